"""The C library's `posix_spawn`. A Python built for glibc before 2.26, as conda's is, cannot start a session."""

import ctypes
import os
from collections.abc import Mapping, Sequence

from .linux import libc

_DEFAULT_SIGNALS, _NEW_SESSION = 0x4, 0x80
_ROOM = ctypes.c_long * 256  # for any of the library's own structures


def spawn(path: bytes, arguments: list[bytes], env: Mapping[bytes, bytes], streams: Sequence[int | bytes]) -> int:
    """In a session of its own, and with no signal ignored.

    The streams become its descriptors from 0 on, in that order. Each is a descriptor, or a path to open.
    """
    if any(not name or b"=" in name[1:] for name in env):
        raise ValueError("illegal environment variable name")
    words, variables = _strings(arguments), _strings([b"=".join(pair) for pair in env.items()])
    attributes, signals, actions, process = _ROOM(), _ROOM(), _ROOM(), ctypes.c_int()
    libc.sigfillset(signals)
    _check(libc.posix_spawnattr_init(attributes))
    _check(libc.posix_spawnattr_setsigdefault(attributes, signals))
    _check(libc.posix_spawnattr_setflags(attributes, _DEFAULT_SIGNALS | _NEW_SESSION))
    _check(libc.posix_spawn_file_actions_init(actions))
    try:
        for number, stream in enumerate(streams):
            if isinstance(stream, int):
                _check(libc.posix_spawn_file_actions_adddup2(actions, stream, number))
            else:
                _check(libc.posix_spawn_file_actions_addopen(actions, number, stream, os.O_RDWR, 0))
        _check(libc.posix_spawn(ctypes.byref(process), path, actions, attributes, words, variables), path)
    finally:
        libc.posix_spawn_file_actions_destroy(actions)
    return process.value


def _strings(items: list[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    if any(b"\0" in item for item in items):
        raise ValueError("embedded null byte")
    return (ctypes.c_char_p * (len(items) + 1))(*items)


def _check(error: int, about: bytes | None = None) -> None:
    if error:
        raise OSError(error, os.strerror(error), about)
