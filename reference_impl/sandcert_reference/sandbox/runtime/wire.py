"""One connection for each call: the key, a request, then replies, each a tuple that starts with its kind."""

import contextlib
import marshal
import os
import socket
import struct
from collections.abc import Sequence
from typing import Any

KEY_BYTES = 32
SANDBOX, HIDDEN = b".", b"h"  # what the launcher can be asked for
_WORTH_A_COPY = 1 << 16
_LENGTH = struct.Struct("!Q")


def send(connection: socket.socket, *message: Any, key: bytes = b"", descriptors: Sequence[int] = ()) -> None:
    body = marshal.dumps(message)
    head = key + _LENGTH.pack(len(body))
    if descriptors:
        socket.send_fds(connection, [head, body], descriptors)
        return
    for part in (head + body,) if len(body) < _WORTH_A_COPY else (head, body):
        connection.sendall(part, socket.MSG_NOSIGNAL)


def receive(connection: socket.socket) -> Any:
    """The next message. Raises `EOFError` if the other end has gone."""
    (length,) = _LENGTH.unpack(exactly(connection, _LENGTH.size))
    return marshal.loads(exactly(connection, length))


def exactly(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := connection.recv(size - len(data), socket.MSG_WAITALL)):
            raise EOFError
        data += more
    return data


def descriptor(connection: socket.socket) -> int:
    """The descriptor that came with the next message, which stays unread."""
    _, ancillary, _, _ = connection.recvmsg(1, socket.CMSG_SPACE(4), socket.MSG_PEEK | socket.MSG_CMSG_CLOEXEC)
    return int(struct.unpack("i", ancillary[0][2])[0]) if ancillary else -1


def pipe(reader: contextlib.ExitStack, writer: contextlib.ExitStack) -> tuple[int, int]:
    """Each end is closed with its stack."""
    read_end, write_end = os.pipe()
    reader.callback(os.close, read_end)
    writer.callback(os.close, write_end)
    return read_end, write_end
