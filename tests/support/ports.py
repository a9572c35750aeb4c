"""A port that a test must know before its server starts."""

import contextlib
import socket


@contextlib.contextmanager
def reserved_port():
    """The kernel hands it to nobody else, and refuses connections until a server with SO_REUSEADDR listens on it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
