"""What keeps a sandbox in: its own user, namespaces, disk and limits."""

# ruff: noqa: PTH102, PTH116, PTH123

import fcntl
import os
import resource
import socket
import struct

from . import limits, linux, mounts

USER = 1000
HOME = "/work"
_NOBODY = 65534


def become_sandbox_user() -> None:
    if os.geteuid() == 0 and _host_has(_NOBODY):
        # Even with no capability, user 0 owns the host's files and /proc/sys.
        os.setgroups([])
        os.setresgid(_NOBODY, _NOBODY, _NOBODY)
        os.setresuid(_NOBODY, _NOBODY, _NOBODY)
        linux.prctl(linux.SET_DUMPABLE, 1)
    if os.geteuid() == os.stat("/proc/sys/kernel").st_uid == 0:
        raise PermissionError("this is the host's root, with no other user to become")
    enter_namespaces_as(USER, USER)


def enter_namespaces_as(user: int, group: int) -> None:
    """Enter a user namespace, under these ids. The next child is process 1 of a process namespace."""
    outside = os.geteuid(), os.getegid()
    linux.call("unshare", linux.NEW_USER | linux.NEW_PID)
    _write("/proc/self/setgroups", "deny")
    _write("/proc/self/uid_map", f"{user} {outside[0]} 1")
    _write("/proc/self/gid_map", f"{group} {outside[1]} 1")
    linux.prctl(linux.SET_DUMPABLE, 0)


def build(name: str) -> None:
    """Called by process 1. Afterwards it has no more rights than the commands that it starts."""
    mounts.unshare(linux.NEW_UTS | linux.NEW_CGROUP | linux.NEW_NETWORK)
    socket.sethostname(name)
    _raise_loopback()
    os.umask(0o022)
    _make_disk(name)
    _write("/proc/sys/user/max_user_namespaces", "0")
    for kind, most in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_DATA, limits.MEMORY_BYTES),
        (resource.RLIMIT_FSIZE, limits.FILE_BYTES),
        (resource.RLIMIT_NPROC, limits.PROCESSES),
    ):
        allowed = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if allowed == resource.RLIM_INFINITY else min(most, allowed),) * 2)
    linux.leave_keyring()
    linux.drop_capabilities()


def _make_disk(name: str) -> None:
    mounts.new_root(limits.DISK_BYTES)
    _write("/etc/passwd", f"user:x:{USER}:{USER}::{HOME}:/bin/sh\nnobody:x:{_NOBODY}:{_NOBODY}::/:/bin/false\n")
    _write("/etc/group", f"user:x:{USER}:\nnogroup:x:{_NOBODY}:\n")
    _write("/etc/hosts", f"127.0.0.1 localhost {name}\n::1 localhost\n")
    os.mkdir(HOME)
    os.chdir(HOME)


def _raise_loopback() -> None:
    set_flags, up = 0x8914, 0x1
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


def _host_has(user: int) -> bool:
    with open("/proc/self/uid_map", "rb") as ranges:
        return any(int(first) <= user < int(first) + int(count) for first, _, count in map(bytes.split, ranges))


def _write(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)
