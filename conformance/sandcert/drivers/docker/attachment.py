"""The connection to one exec. The SDK's own reader cannot send input meanwhile, and over TLS it stalls."""

import contextlib
import select
import socket
import ssl
import struct
from collections.abc import Iterator
from typing import Any

from docker import APIClient

_HEADER = struct.Struct(">BxxxL")
_STDERR = 2
_PIECE = 1 << 18
_NOT_YET = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class Attachment:
    """Used by one thread at a time, as TLS demands."""

    def __init__(self, api: APIClient, execution: str) -> None:
        reader: Any = api.exec_start(execution, socket=True)
        self.close = reader._response.close
        self._socket: socket.socket = getattr(reader, "_sock", reader)
        self._socket.setblocking(False)
        self._received = bytearray()

    def exchange(self, data: bytes, *, then_end: bool, patience: float | None = None) -> Iterator[tuple[bool, bytes]]:
        """Sends `data`, while yielding each piece of output and whether it is of stderr.

        Raises TimeoutError if nothing moves either way for `patience` seconds.
        """
        unsent = memoryview(data)
        while True:
            if unsent and not (unsent := self._send(unsent)) and then_end:
                with contextlib.suppress(OSError):  # a TLS socket's own shutdown would also stop decrypting
                    socket.socket.shutdown(self._socket, socket.SHUT_WR)
            try:
                piece = self._socket.recv(_PIECE)
            except _NOT_YET:
                waiting = select.poll()
                waiting.register(self._socket, select.POLLIN | (select.POLLOUT if unsent else 0))
                if not waiting.poll(patience and patience * 1000):
                    raise TimeoutError from None
                continue
            except ConnectionError:  # the end of a command that left input unread
                return
            if not piece:
                return
            self._received += piece
            yield from self._frames()

    def _send(self, unsent: memoryview) -> memoryview:
        try:
            return unsent[self._socket.send(unsent[:_PIECE]) :]
        except _NOT_YET:
            return unsent
        except OSError:  # nobody reads any more
            return unsent[:0]

    def _frames(self) -> Iterator[tuple[bool, bytes]]:
        while len(self._received) >= _HEADER.size:
            stream, size = _HEADER.unpack_from(self._received)
            if len(self._received) < (end := _HEADER.size + size):
                return
            frame = bytes(self._received[_HEADER.size : end])
            del self._received[:end]
            yield stream == _STDERR, frame
