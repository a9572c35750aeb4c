"""The file API. It runs in the agent, so paths and links mean what they mean to a command, with the same rights."""

# ruff: noqa: PTH103, PTH120

import errno
import os
import stat
from io import FileIO

from . import limits, linux


def read(path: bytes) -> bytes:
    with _open(path, os.O_RDONLY, "r") as file:
        return file.readall()


def write(path: bytes, data: bytes) -> None:
    if len(data) > limits.FILE_BYTES:
        raise _error(errno.EFBIG)
    if (parent := os.path.dirname(path)) and not os.path.lexists(parent):
        os.makedirs(parent, exist_ok=True)
    with _open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, "w") as file:
        rest = memoryview(data)
        while rest:
            rest = rest[file.write(rest) :]


def _open(path: bytes, flags: int, mode: str) -> FileIO:
    if b"\0" in path:
        raise _error(errno.EINVAL)
    descriptor = linux.open_without_magic_links(path, flags | os.O_NONBLOCK | os.O_NOCTTY)
    kind = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(kind):  # a FIFO or a device may never end
        os.close(descriptor)
        raise _error(errno.EISDIR) if stat.S_ISDIR(kind) else OSError(errno.EINVAL, "Not a regular file")
    return FileIO(descriptor, mode)


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
