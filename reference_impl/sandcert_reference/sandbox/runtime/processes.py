"""Starts a sandbox's shells, and finds all that one of them has started."""

# ruff: noqa: PTH103, PTH123, PTH208

import contextlib
import fcntl
import os
import resource
import signal
import struct
import termios
import time
from collections.abc import Iterator, Mapping, Sequence

from . import linux
from .spawning import spawn
from .walls import HOME

# Linux no longer enforces RLIMIT_LOCKS, but every descendant inherits it, also after setsid, a double fork or
# `env -i`. A command's processes are those that have its mark as that limit.
_MARK = 10
_LONGEST_ARGUMENT = 100_000
_ENVIRONMENT = {
    b"PATH": b"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    b"HOME": HOME.encode(),
    b"USER": b"user",
    b"LANG": b"C.UTF-8",
}


def exit_code(status: int) -> int:
    """As a shell gives it."""
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def start_command(mark: int, command: bytes, cwd: bytes, env: Mapping[bytes, bytes], streams: Sequence[int]) -> int:
    with contextlib.ExitStack() as stack:
        if len(command) > _LONGEST_ARGUMENT:
            script = stack.enter_context(open(linux.file_in_memory(), "wb"))
            script.write(b"exec 3<&-; " + command)
            script.flush()
            streams = [*streams, script.fileno()]
            command = b". /proc/self/fd/3"
        os.chdir(cwd)
        stack.callback(go_home)
        return _shell(mark, [b"-c", b"--", command], env, streams)


def start_terminal(mark: int, rows: int, columns: int) -> int:
    """Returns the terminal's master side."""
    master, slave = os.openpty()
    try:
        fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        # Opening it by name makes it the new session's controlling terminal.
        _shell(mark, [b"-i"], {b"TERM": b"xterm"}, [os.fsencode(os.ttyname(slave)), 0, 0])
    except BaseException:
        os.close(master)
        raise
    finally:
        os.close(slave)
    return master


def go_home() -> None:
    """A command may have removed or locked the working directory."""
    try:
        os.makedirs(HOME, exist_ok=True)
        os.chdir(HOME)
    except OSError:
        os.chdir("/")


def kill(mark: int, session: int | None = None) -> None:
    """Those with the mark or in the session, until none is left, since they may fork meanwhile."""

    def look() -> list[int]:
        return [process for process, its in _running() if its == session or _mark_of(process) == mark]

    while found := look() or look():  # one look misses a child whose parent forks and exits while /proc is read
        for number in (signal.SIGSTOP, signal.SIGKILL):  # stopped first, so that none acts on another's death
            for process in found:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, number)
        time.sleep(0.002)


def signal_all(number: int) -> None:
    """Every process of the sandbox but the agent."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, number)


def _shell(mark: int, arguments: list[bytes], env: Mapping[bytes, bytes], streams: Sequence[int | bytes]) -> int:
    resource.setrlimit(_MARK, (mark, resource.getrlimit(_MARK)[1]))
    return spawn(b"/bin/sh", [b"sh", *arguments], {**_ENVIRONMENT, **env}, streams)


def _running() -> Iterator[tuple[int, int]]:
    """Each process with its session."""
    for name in os.listdir("/proc"):
        if name.isdigit() and name != "1":
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
                fields = status.read().rpartition(b")")[2].split()
                state, session, threads = fields[0], int(fields[3]), int(fields[17])
                if state != b"Z" or threads > 1:
                    yield int(name), session


def _mark_of(process: int) -> int | None:
    try:
        return resource.prlimit(process, _MARK)[0]
    except OSError:
        return None
