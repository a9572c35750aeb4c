"""HTTP clients for a driver whose calls come from many threads."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import httpx

from sandcert.contract.errors import UsageError

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def token_in(variable: str) -> str:
    """Empty if there is none."""
    token = os.environ.get(variable, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError(f"{variable} holds characters that no token has")
    return token


class Clients:
    """A client for each call under way: in a pool that threads share, httpx can close a connection that is in use."""

    def __init__(self, *, connect_timeout: float, **options: Any) -> None:
        """`options` are those of `httpx.Client`."""
        self._options: dict[str, Any] = {
            "verify": httpx.create_ssl_context(),  # slow to make, so made once
            "timeout": httpx.Timeout(None, connect=connect_timeout),  # the suite's own deadline covers the answer
            "mounts": {f"all://{host}": None for host in _LOOPBACK},  # never through a proxy
            # Idle connections are dropped before a server would, so that no call is lost to that race.
            "limits": httpx.Limits(keepalive_expiry=1),
            **options,
        }
        self._idle: list[httpx.Client] = []

    @contextlib.contextmanager
    def borrow(self) -> Iterator[httpx.Client]:
        try:
            client = self._idle.pop()
        except IndexError:
            client = httpx.Client(**self._options)
        try:
            yield client
        finally:
            self._idle.append(client)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
