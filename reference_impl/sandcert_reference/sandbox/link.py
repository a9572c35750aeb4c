"""Calls to a sandbox's agent.

An agent listens on an abstract socket, which goes when it goes. So the kernel's list of sockets is the list of
sandboxes: it cannot be stale, and no crash leaves anything behind. Names are public, so each call carries a key.
"""

import contextlib
import os
import select
import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sandcert.contract.errors import SandboxGone, Unavailable
from sandcert_reference.sandbox.runtime import linux, wire


class SandboxPaused(RuntimeError):
    """The call needs a running sandbox."""


@dataclass(frozen=True)
class Link:
    name: str
    key: bytes = field(repr=False)

    @property
    def id(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def address(self) -> str:
        return f"\0{self.name}"

    def call(self, operation: str, *arguments: object, about: str | None = None) -> Any:
        with self.request(operation, *arguments) as connection:
            return self.reply(connection, about)[1]

    def request(self, operation: str, *arguments: object) -> socket.socket:
        connection = self._connect()
        try:
            wire.send(connection, operation, *arguments, key=self.key)
        except ConnectionError:
            connection.close()
            raise self._gone() from None
        return connection

    def reply(self, connection: socket.socket, about: str | None = None) -> tuple[str, Any]:
        """The next reply that is no error. `about` is the path that an error names."""
        try:
            kind, *rest = wire.receive(connection)
        except (EOFError, ConnectionError):
            raise self._gone() from None
        match kind:
            case "failed":
                raise OSError(*rest, about)
            case "invalid":
                raise ValueError(*rest)
            case "paused":
                raise SandboxPaused(f"sandbox {self.id} is paused")
            case "lost":
                raise Unavailable("502 Bad Gateway: the reply was lost")
        return kind, rest[0] if rest else None

    @contextlib.contextmanager
    def ending(self) -> Iterator[int]:
        """Gives the warden's process descriptor, and then waits until the warden has exited."""
        with self._connect() as connection:
            try:
                warden = linux.open_process(_peer(connection)[0])
            except ProcessLookupError:
                raise self._gone() from None
        try:
            yield warden
            poll = select.poll()
            poll.register(warden, select.POLLIN)
            poll.poll()
        finally:
            os.close(warden)

    def _connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.setblocking(True)  # whatever default the process has
        # Another user could take the name of a sandbox that has ended, and must not get the key.
        if connection.connect_ex(self.address) or _peer(connection)[1] != os.geteuid():
            connection.close()
            raise self._gone()
        return connection

    def _gone(self) -> SandboxGone:
        return SandboxGone(f"sandbox {self.id} has ended")


def names(prefix: str) -> list[str]:
    """Of the sockets that listen now."""
    listening = "00010000"
    # Twice: the kernel gives a page at a time, and skips a socket if one before it goes between two pages.
    table = "".join(Path("/proc/net/unix").read_text("latin-1") for _ in range(2))
    rows = (row.split() for row in table.splitlines() if f" @{prefix}" in row)
    return sorted({row[7][1:] for row in rows if row[3] == listening})


def _peer(connection: socket.socket) -> tuple[int, ...]:
    """The process and user that began to listen."""
    return struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
