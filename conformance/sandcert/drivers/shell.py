"""What a driver supplies where its target only runs commands. A driver that uses a part of this declares it."""

import errno
import os
import posixpath
import re
import shlex
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping

from sandcert.contract.errors import Unsupported
from sandcert.contract.sandbox import Result

MOST_OUTPUT = 128 << 20
MISSING = 44
"""The exit code of a read that finds no file."""
_FILE_TIMEOUT = 120


def with_surroundings(command: str, cwd: str | None, env: Mapping[str, str] | None) -> str:
    """The command, in that folder and with those variables. Its line numbers stay the same."""
    prefix = "" if cwd is None else f"cd {_word(cwd)} || exit; "
    for name, value in (env or {}).items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise Unsupported(f"a shell cannot set the variable {name!r}")
        prefix += f"export {name}={shlex.quote(value)}; "
    return prefix + command


class Output:
    """Collects a command's two streams. One that never stops is cut, and the result says so."""

    def __init__(self) -> None:
        self._streams = (bytearray(), bytearray())
        self._truncated = False

    def add(self, chunk: bytes, *, stderr: bool) -> None:
        kept = self._streams[stderr]
        room = MOST_OUTPUT - len(kept)
        self._truncated |= len(chunk) > room
        kept += chunk[:room]

    def result(self, exit_code: int | None, timed_out: bool) -> Result:
        stdout, stderr = map(bytes, self._streams)
        return Result(None if timed_out else exit_code, stdout, stderr, timed_out, self._truncated)


class FilesByCommand(ABC):
    """`read` and `write` as commands, so that they reach exactly what a command reaches."""

    def __init__(self) -> None:
        self._writing: dict[str, threading.Lock] = {}

    @abstractmethod
    def run(self, command: str, *, timeout: float, stdin: bytes = b"") -> Result: ...

    def read(self, path: str) -> bytes:
        return self._on_file(path, f'[ -e "$f" ] || exit {MISSING}; regular; cat "$f"')

    def write(self, path: str, data: bytes) -> None:
        with self._writing.setdefault(posixpath.normpath(path), threading.Lock()):
            self._on_file(path, '[ ! -e "$f" ] || regular; [ -d "${f%/*}/" ] || mkdir -p "${f%/*}"; cat >"$f"', data)

    def _on_file(self, path: str, script: str, stdin: bytes = b"") -> bytes:
        if "\0" in path:
            raise OSError(errno.EINVAL, "a path cannot hold a NUL byte", path)
        regular = 'regular() { [ -f "$f" ] || { echo "not a regular file" >&2; exit 1; }; }'  # a FIFO would hang
        result = self._run_for_file(f"f={_word(path)}; {regular}; {script}", stdin)
        if result.exit_code == MISSING:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        if result.exit_code != 0 or result.truncated:
            cause = result.stderr.decode(errors="replace").strip() or "the transfer did not finish"
            raise OSError(errno.EIO, cause, path)
        return result.stdout

    def _run_for_file(self, script: str, stdin: bytes) -> Result:
        return self.run(script, timeout=_FILE_TIMEOUT, stdin=stdin)


def _word(path: str) -> str:
    """Never taken for an option, nor looked up on CDPATH."""
    return shlex.quote(posixpath.join(".", path))
