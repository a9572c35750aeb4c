"""What keeps a sandbox in: its own user, namespaces, disk and limits."""

# ruff: noqa: PTH101, PTH102, PTH110, PTH112, PTH114, PTH115, PTH116, PTH123, PTH211

import fcntl
import os
import resource
import socket
import struct

from . import limits, linux

USER = 1000
HOME = "/work"
_NOBODY = 65534
# The host lends its programs, read-only, in place of an image.
_LENT = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_DEVICE_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "ptmx": "pts/ptmx",
}


def become_sandbox_user() -> None:
    """Enter a user namespace. The next child is process 1 of the sandbox."""
    if os.geteuid() == 0 and _host_has(_NOBODY):
        # Even with no capability, user 0 owns the host's files and /proc/sys.
        os.setgroups([])
        os.setresgid(_NOBODY, _NOBODY, _NOBODY)
        os.setresuid(_NOBODY, _NOBODY, _NOBODY)
        linux.prctl(linux.SET_DUMPABLE, 1)
    user, group = os.geteuid(), os.getegid()
    if user == os.stat("/proc/sys/kernel").st_uid == 0:
        raise PermissionError("this is the host's root, with no other user to become")
    linux.call("unshare", linux.NEW_USER | linux.NEW_PID)
    _write("/proc/self/setgroups", "deny")
    _write("/proc/self/uid_map", f"{USER} {user} 1")
    _write("/proc/self/gid_map", f"{USER} {group} 1")
    linux.prctl(linux.SET_DUMPABLE, 0)


def build(name: str) -> None:
    """Called by process 1. Afterwards it has no more rights than the commands that it starts."""
    linux.call("unshare", linux.NEW_MOUNTS | linux.NEW_IPC | linux.NEW_UTS | linux.NEW_CGROUP | linux.NEW_NETWORK)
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
    """The disk is memory that only this mount namespace holds, so that nothing is left however it ends."""
    linux.mount("", "/", flags=linux.RECURSIVE | linux.PRIVATE)
    linux.mount("sandbox", "/tmp", "tmpfs", linux.NO_SUID | linux.NO_DEVICES, f"mode=755,size={limits.DISK_BYTES}")
    os.chdir("/tmp")
    for folder in ("etc", "proc", "dev", "dev/pts", "var", HOME[1:]):
        os.mkdir(folder)
    for folder in ("tmp", "var/tmp", "dev/shm"):
        os.mkdir(folder)
        os.chmod(folder, 0o1777)
    for path in _LENT:
        if os.path.islink(path):
            os.symlink(os.readlink(path), path[1:])
        elif os.path.exists(path):
            _bind(path)
            linux.make_read_only(path[1:])
    for device in _DEVICES:
        _bind(f"/dev/{device}")
    for link, target in _DEVICE_LINKS.items():
        os.symlink(target, f"dev/{link}")
    _write("etc/passwd", f"user:x:{USER}:{USER}::{HOME}:/bin/sh\nnobody:x:{_NOBODY}:{_NOBODY}::/:/bin/false\n")
    _write("etc/group", f"user:x:{USER}:\nnogroup:x:{_NOBODY}:\n")
    _write("etc/hosts", f"127.0.0.1 localhost {name}\n::1 localhost\n")
    linux.mount("devpts", "dev/pts", "devpts", linux.NO_SUID | linux.NO_EXEC, "newinstance,ptmxmode=666")
    linux.mount("proc", "proc", "proc", linux.NO_SUID | linux.NO_DEVICES | linux.NO_EXEC)
    detach = 0x2
    linux.call("pivot_root", b".", b".")
    linux.call("umount2", b".", detach)
    os.chdir(HOME)


def _bind(path: str) -> None:
    if os.path.isdir(path):
        os.mkdir(path[1:])
    else:
        _write(path[1:], "")
    linux.mount(path, path[1:], flags=linux.BIND | linux.RECURSIVE)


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
