"""Finds all that a local command has started, by a number that its processes inherit.

On Linux the number is the limit on file locks, which the kernel no longer enforces, and which survives setsid, a double
fork and `env -i`. Elsewhere it is a variable.
"""

import contextlib
import os
import resource
import secrets
import shutil
import signal
import sys
from collections.abc import Container, Sequence

import psutil

_PRLIMIT = shutil.which("prlimit")
_LOCKS = 10
_VARIABLE = "SANDCERT_COMMAND"


def new_range() -> range:
    first = (secrets.randbits(36) + 1) << 24
    return range(first, first + (1 << 24))


def marked(words: Sequence[str], mark: int) -> list[str]:
    return [_PRLIMIT, f"--locks={mark}:", "--", *words] if _PRLIMIT else ["env", f"{_VARIABLE}={mark}", *words]


def kill(marks: Container[int], sessions: Container[int]) -> None:
    """The processes with one of these marks or in one of these sessions."""
    stopped: set[int] = set()
    while more := {pid for pid in psutil.pids() if pid not in stopped and _belongs(pid, marks, sessions)}:
        _signal(more, signal.SIGSTOP)  # so that none forks, or acts on another's death
        stopped |= more
    _signal(stopped, signal.SIGKILL)


def _belongs(pid: int, marks: Container[int], sessions: Container[int]) -> bool:
    with contextlib.suppress(psutil.Error, OSError, ValueError):
        return pid > 0 and (os.getsid(pid) in sessions or _mark_of(pid) in marks)
    return False


def _mark_of(pid: int) -> int:
    if sys.platform == "linux" and _PRLIMIT:
        return resource.prlimit(pid, _LOCKS)[0]
    return int(psutil.Process(pid).environ().get(_VARIABLE, 0))


def _signal(pids: set[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
