"""The system calls that Python lacks. Numbers from 424 on are the same on every architecture."""

import ctypes
import os
import struct

NEW_MOUNTS, NEW_CGROUP, NEW_UTS, NEW_IPC = 0x20000, 0x2000000, 0x4000000, 0x8000000
NEW_USER, NEW_PID, NEW_NETWORK = 0x10000000, 0x20000000, 0x40000000
NO_SUID, NO_DEVICES, NO_EXEC, BIND, RECURSIVE, PRIVATE = 0x2, 0x4, 0x8, 0x1000, 0x4000, 0x40000
SET_PARENT_DEATH_SIGNAL, SET_DUMPABLE, DROP_BOUNDING_CAPABILITY, SET_NO_NEW_PRIVILEGES = 1, 4, 24, 38

_OPENAT2, _PIDFD_GETFD, _MOUNT_SETATTR = 437, 438, 442
_CURRENT_FOLDER = -100
_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes | None) -> int:
    result: int = getattr(_libc, name)(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), name)
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    call("mount", source.encode(), target.encode(), kind.encode(), flags, options.encode())


def make_read_only(path: str) -> None:
    """The mount at `path` and all below it."""
    read_only, recursive = 0x1, 0x8000
    attributes = struct.pack("4Q", read_only | NO_SUID | NO_DEVICES, 0, 0, 0)
    call("syscall", _MOUNT_SETATTR, _CURRENT_FOLDER, path.encode(), recursive, attributes, len(attributes))


def open_without_magic_links(path: bytes, flags: int) -> int:
    """Links such as /proc/self/exe lead to what the caller holds, wherever that is."""
    no_magic_links = 0x2
    how = struct.pack("3Q", flags | os.O_CLOEXEC, 0o666 if flags & os.O_CREAT else 0, no_magic_links)
    return call("syscall", _OPENAT2, _CURRENT_FOLDER, path, how, len(how))


def copy_descriptor(process: int, descriptor: int) -> int:
    handle = os.pidfd_open(process)
    try:
        return call("syscall", _PIDFD_GETFD, handle, descriptor, 0)
    finally:
        os.close(handle)


def leave_keyring() -> None:
    """No namespace covers the session keyring, which may hold the launching user's secrets."""
    join_new = 1
    if keyctl := {"x86_64": 250, "aarch64": 219}.get(os.uname().machine):
        _libc.syscall(keyctl, join_new, None)  # a kernel may have no keyrings


def drop_capabilities() -> None:
    """For good: no program that is started later regains one."""
    version_3 = 0x20080522
    for capability in range(64):
        if _libc.prctl(DROP_BOUNDING_CAPABILITY, capability, 0, 0, 0):
            break
    call("capset", struct.pack("Ii", version_3, 0), bytes(24))
    prctl(SET_NO_NEW_PRIVILEGES, 1)
