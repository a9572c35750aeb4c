"""The system calls that Python, or some builds of it, lack. Numbers from 424 on are the same on every architecture."""

import ctypes
import errno
import os
import struct

NEW_MOUNTS, NEW_CGROUP, NEW_UTS, NEW_IPC = 0x20000, 0x2000000, 0x4000000, 0x8000000
NEW_USER, NEW_PID, NEW_NETWORK = 0x10000000, 0x20000000, 0x40000000
READ_ONLY, NO_SUID, NO_DEVICES, NO_EXEC, RECURSIVE, PRIVATE = 0x1, 0x2, 0x4, 0x8, 0x4000, 0x40000
SET_PARENT_DEATH_SIGNAL, SET_DUMPABLE, DROP_BOUNDING_CAPABILITY, SET_NO_NEW_PRIVILEGES = 1, 4, 24, 38

_OPEN_TREE, _MOVE_MOUNT, _OPENAT2, _MOUNT_SETATTR = 428, 429, 437, 442
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN, _PIDFD_GETFD = 424, 434, 438
_CURRENT_FOLDER, _AND_BELOW = -100, 0x8000
libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes | None, about: str = "") -> int:
    result: int = getattr(libc, name)(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), about or name)
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    call("mount", source.encode(), os.fsencode(target), kind.encode(), flags, options.encode(), about=target)


def copy_tree(path: str) -> int:
    """A bind mount of the path and all below it, which is nowhere until `place_tree`."""
    clone = 0x1
    return call(
        "syscall", _OPEN_TREE, _CURRENT_FOLDER, os.fsencode(path), clone | _AND_BELOW | os.O_CLOEXEC, about=path
    )


def place_tree(tree: int, path: str) -> None:
    by_descriptor, follow_links = 0x4, 0x10
    try:
        target = (_CURRENT_FOLDER, os.fsencode(path))
        call("syscall", _MOVE_MOUNT, tree, b"", *target, by_descriptor | follow_links, about=path)
    finally:
        os.close(tree)


def seal(path: str) -> None:
    """The mount at `path` and all below it become read-only, and their devices cannot be opened."""
    _set_attributes(path, _AND_BELOW, READ_ONLY | NO_SUID | NO_DEVICES, 0)


def set_read_only(path: str, wanted: bool) -> None:
    """Only the mount at `path`."""
    _set_attributes(path, 0, *((READ_ONLY, 0) if wanted else (0, READ_ONLY)))


def _set_attributes(path: str, flags: int, added: int, removed: int) -> None:
    attributes = struct.pack("4Q", added, removed, 0, 0)
    call("syscall", _MOUNT_SETATTR, _CURRENT_FOLDER, os.fsencode(path), flags, attributes, len(attributes), about=path)


def open_without_magic_links(path: bytes, flags: int) -> int:
    """Links such as /proc/self/exe lead to what the caller holds, wherever that is."""
    no_magic_links = 0x2
    how = struct.pack("3Q", flags | os.O_CLOEXEC, 0o666 if flags & os.O_CREAT else 0, no_magic_links)
    return call("syscall", _OPENAT2, _CURRENT_FOLDER, path, how, len(how))


def file_in_memory() -> int:
    close_on_exec = 0x1
    return call("memfd_create", b"command", close_on_exec)


def open_process(process: int) -> int:
    """A descriptor that stays this process's when its id is reused, and is readable once it has exited."""
    return call("syscall", _PIDFD_OPEN, process, 0, about="pidfd_open")


def signal_process(handle: int, number: int) -> None:
    call("syscall", _PIDFD_SEND_SIGNAL, handle, number, None, 0, about="pidfd_send_signal")


def copy_descriptor(process: int, descriptor: int) -> int:
    handle = open_process(process)
    try:
        return call("syscall", _PIDFD_GETFD, handle, descriptor, 0)
    finally:
        os.close(handle)


def leave_keyring() -> None:
    """No namespace covers the session keyring, which may hold the launching user's secrets."""
    join_new = 1
    if keyctl := {"x86_64": 250, "aarch64": 219}.get(os.uname().machine):
        try:
            call("syscall", keyctl, join_new, None, about="keyctl")
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.EPERM):  # with these, no command has keyrings either
                raise


def drop_capabilities() -> None:
    """For good: no program that is started later regains one."""
    version_3 = 0x20080522
    for capability in range(64):
        if libc.prctl(DROP_BOUNDING_CAPABILITY, capability, 0, 0, 0):
            break
    call("capset", struct.pack("Ii", version_3, 0), bytes(24))
    prctl(SET_NO_NEW_PRIVILEGES, 1)
