"""The mounts that a sandbox and a hidden command have in common. Process 1 makes them, in its own mount namespace."""

# ruff: noqa: PTH101, PTH102, PTH103, PTH110, PTH114, PTH115, PTH116, PTH211

import os
import stat

from . import linux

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


def unshare(other_namespaces: int) -> None:
    linux.call("unshare", linux.NEW_MOUNTS | linux.NEW_IPC | other_namespaces)
    linux.mount("", "/", flags=linux.RECURSIVE | linux.PRIVATE)


def new_root(size: int | str) -> None:
    """Move to a disk in memory that only this mount namespace holds, so that nothing is left however it ends."""
    linux.mount("sandbox", "/tmp", "tmpfs", linux.NO_SUID | linux.NO_DEVICES, f"mode=755,size={size}")
    os.chdir("/tmp")
    for folder in ("etc", "proc", "dev", "var"):
        os.mkdir(folder)
    for folder in ("tmp", "var/tmp"):
        _shared_folder(folder)
    for path in _LENT:
        if os.path.islink(path):
            os.symlink(os.readlink(path), path[1:])
        elif os.path.exists(path):
            attach(linux.copy_tree(path), path[1:])
            linux.seal(path[1:])
    _furnish_devices("/dev", "dev")
    mount_proc("proc")
    detach = 0x2
    linux.call("pivot_root", b".", b".")
    linux.call("umount2", b".", detach)
    os.chdir("/")


def new_devices() -> None:
    """A /dev with no disks, through which root could read any file."""
    os.chdir("/dev")  # which stays the old one
    linux.mount("dev", "/dev", "tmpfs", linux.NO_SUID | linux.NO_DEVICES, "mode=755")
    _furnish_devices(".", "/dev")


def mount_proc(path: str) -> None:
    linux.mount("proc", path, "proc", linux.NO_SUID | linux.NO_DEVICES | linux.NO_EXEC)


def attach(tree: int, path: str) -> None:
    """Put what `linux.copy_tree` gave at a path that need not exist yet."""
    if stat.S_ISDIR(os.fstat(tree).st_mode):
        os.makedirs(path, exist_ok=True)
    else:
        os.mknod(path)
    linux.place_tree(tree, path)


def _furnish_devices(source: str, folder: str) -> None:
    for name in _DEVICES:
        attach(linux.copy_tree(f"{source}/{name}"), device := f"{folder}/{name}")
        if os.stat(device).st_uid == os.geteuid():  # its owner could chmod the host's; writing to it still works
            linux.set_read_only(device, True)
    for link, target in _DEVICE_LINKS.items():
        os.symlink(target, f"{folder}/{link}")
    _shared_folder(f"{folder}/shm")
    os.mkdir(f"{folder}/pts")
    linux.mount("devpts", f"{folder}/pts", "devpts", linux.NO_SUID | linux.NO_EXEC, "newinstance,ptmxmode=666")


def _shared_folder(path: str) -> None:
    os.mkdir(path)
    os.chmod(path, 0o1777)
