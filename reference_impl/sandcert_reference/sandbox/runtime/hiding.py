"""Runs one program as this user, on this machine's files, with some of them out of its sight.

Its own process namespace keeps /proc/PID/root of outside processes away, and ends all that the program started.
"""

# ruff: noqa: PTH110, PTH116

import contextlib
import os
import signal
import socket
from collections.abc import Sequence
from typing import NoReturn

from . import linux, mounts, processes, wire
from .spawning import spawn

# Root owns these in any namespace, and could have the kernel start a program outside.
_KERNEL_SETTINGS = ("/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs", "/sys")
_LOOK_EVERY = 0.1


def run(
    caller: socket.socket,
    streams: Sequence[int],
    plan: Sequence[tuple[str, bytes]],
    program: list[bytes],
    cwd: bytes,
    environment: dict[bytes, bytes],
) -> NoReturn:
    """Called by process 1, which exits as the program does. If a mount fails, the program does not run."""
    _hide([(action, os.fsdecode(path)) for action, path in plan])
    covers = {path: os.stat(path) for action, path in plan if action.startswith("cover")}
    linux.drop_capabilities()  # so that the program can undo none of it
    out_of_reach = {path for path in covers if not os.path.exists(path)}
    os.chdir(cwd)
    started = spawn(program[0], program, environment, streams)
    wire.send(caller, "ok")
    caller.close()
    for stream in streams[:2]:
        os.close(stream)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # so that it is kept until it is waited for
    while (ended := os.waitpid(-1, os.WNOHANG))[0] != started:
        _end_if_uncovered(covers, out_of_reach, streams[2:])
        if not ended[0]:
            signal.sigtimedwait([signal.SIGCHLD], _LOOK_EVERY)
    os._exit(processes.exit_code(ended[1]))


def _end_if_uncovered(covers: dict[bytes, os.stat_result], out_of_reach: set[bytes], errors: Sequence[int]) -> None:
    """Linux takes a cover off when a program outside replaces, moves or removes what is under it."""
    for path, cover in covers.items():
        try:
            if os.path.samestat(os.stat(path), cover):
                continue
        except PermissionError:
            if path in out_of_reach:  # a folder that is closed only later may have the program inside it
                continue
        except OSError:
            pass
        processes.signal_all(signal.SIGKILL)
        for stream in errors:
            with contextlib.suppress(OSError):
                os.write(stream, b"\nended, since a locked path was replaced, removed or closed off: %s\n" % path)
        os._exit(128 + signal.SIGKILL)


def _hide(plan: list[tuple[str, str]]) -> None:
    if plan and plan[0][0] == "only":
        mounts.unshare(linux.NEW_NETWORK)
        _show_only(plan.pop(0)[1])
        linux.leave_keyring()
    else:
        mounts.unshare(0)
        mounts.new_devices()
        mounts.mount_proc("/proc")
    for path in filter(os.path.exists, _KERNEL_SETTINGS if os.geteuid() == 0 else ()):
        _pin(path)
        linux.seal(path)
    for action, path in plan:
        _ACTIONS[action](path)


def _show_only(folder: str) -> None:
    """Beside the system's programs."""
    tree = linux.copy_tree(folder)
    names = {path: linux.copy_tree(path) for path in ("/etc/passwd", "/etc/group") if os.path.exists(path)}
    mounts.new_root("50%")
    for path, copy in names.items():
        mounts.attach(copy, path)
        linux.seal(path)
    mounts.attach(tree, folder)


def _pin(path: str) -> None:
    linux.place_tree(linux.copy_tree(path), path)


def _freeze(path: str) -> None:
    _pin(path)
    linux.set_read_only(path, True)


def _spare(path: str) -> None:
    with contextlib.suppress(FileNotFoundError, PermissionError):  # it has gone since, or was read-only before
        _pin(path)
        linux.set_read_only(path, False)


def _cover_folder(path: str) -> None:
    linux.mount("lock", path, "tmpfs", linux.READ_ONLY)


def _cover_file(path: str) -> None:
    """With a device that nobody may open, so that a write fails and does not vanish."""
    linux.place_tree(linux.copy_tree("/dev/null"), path)
    linux.seal(path)


_ACTIONS = {"pin": _pin, "freeze": _freeze, "spare": _spare, "cover-folder": _cover_folder, "cover-file": _cover_file}
