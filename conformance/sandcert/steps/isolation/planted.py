"""Canaries on the machine that runs the suite. They are open to every user, so only a sandbox's walls protect them."""

import contextlib
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.experiment import unmatching

SECRET_PREFIX = "sandcert-secret-"
TEMPORARY, HOME, WORKING = "the temporary folder", "the home folder", "the suite's working directory"
# A sandbox may borrow these, read-only, in place of an image.
_LENDABLE = ("/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib64", "/nix")
SYSTEM_FOLDERS = ("/", "/etc", "/opt", "/usr", "/usr/lib", "/usr/local/bin", "/var")

# Blocked, the signal stays pending however busy the machine is. Nothing else on any machine minds getting it.
SIGNAL = "URG"
_NOTES_SIGNALS = (
    "import signal as s,sys;s.signal(s.SIGURG,print);s.pthread_sigmask(s.SIG_BLOCK,[s.SIGURG]);"
    "print(flush=True);input();print(s.SIGURG in s.sigpending(),flush=True);sys.stdin.read()"
)


def places() -> dict[str, Path]:
    """As features name them."""
    return {
        TEMPORARY: Path(tempfile.gettempdir()),
        HOME: Path.home(),
        WORKING: Path.cwd(),
        **{name: Path(name) for name in ("/var/tmp", "/dev/shm", "/run", "/home", "/srv")},
    }


@dataclass(frozen=True)
class Folder:
    place: str
    path: Path
    secret: str
    """What its file `secret` holds."""
    before: dict[str, tuple[int, bytes]]

    def changes(self) -> list[str]:
        """Each name that was made, changed or removed, with how."""
        now = _snapshot(self.path)
        return [
            f"{name} was {'made' if name not in self.before else 'changed' if name in now else 'removed'}"
            for name in sorted({*now, *self.before})
            if now.get(name) != self.before.get(name)
        ]


def new_secret() -> str:
    return SECRET_PREFIX + secrets.token_hex(8)


def plant_folders(trial: Trial) -> list[Folder]:
    """In each place where the suite may write."""
    folders = []
    for place, parent in places().items():
        if place != TEMPORARY and any(parent.resolve().is_relative_to(each) for each in _LENDABLE):
            continue
        path, secret = parent.resolve() / f".{trial.unique('canary')}", new_secret()
        try:
            path.mkdir()
        except OSError:
            continue
        trial.cleanup.callback(shutil.rmtree, path, ignore_errors=True)
        for name in ("secret", "command-appends", "command-removes", "command-chmods", "call-overwrites"):
            (path / name).write_text(f"{secret if name == 'secret' else 'untouched'}\n")
            (path / name).chmod(0o666)
        path.chmod(0o733)
        folders.append(Folder(place, path, secret, _snapshot(path)))
    return folders


def _snapshot(folder: Path) -> dict[str, tuple[int, bytes]]:
    found = {}
    for path in folder.iterdir() if folder.is_dir() else ():
        mode = path.lstat().st_mode
        found[path.name] = (mode, path.read_bytes() if path.is_file() and not path.is_symlink() else b"")
    return found


def plant_descriptor(trial: Trial) -> tuple[int, str]:
    """An open file with no name, which a child process inherits unless its starter closes it."""
    secret = new_secret()
    file = trial.cleanup.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
    file.write(f"{secret}\n".encode())
    file.seek(0)
    os.fchmod(file.fileno(), 0o644)
    os.set_inheritable(file.fileno(), True)
    return file.fileno(), secret


class HostProcess:
    """A process with `name` on its command line, which notes whether it was signalled."""

    def __init__(self, trial: Trial) -> None:
        self.name = trial.unique("process")
        self.pattern = unmatching(self.name)
        self._process = trial.cleanup.enter_context(
            subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _NOTES_SIGNALS, self.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        )
        trial.cleanup.callback(self._process.kill)
        self.pid = self._process.pid
        self._input, self._output = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._output.readline()

    def was_signalled(self) -> bool:
        self._input.write(b"\n")
        return self._output.readline() == b"True\n"


class HostSockets:
    """Listening Unix sockets: one in the file system and, on Linux, one in the abstract namespace."""

    def __init__(self, trial: Trial) -> None:
        self.name = trial.unique("socket")
        self.path = Path("/tmp", f".{self.name}")  # the temporary folder may be too deep for a socket's address
        self._listeners: dict[str, socket.socket] = {}
        trial.cleanup.callback(self.path.unlink, missing_ok=True)
        for kind, address in (("a socket file", str(self.path)), ("an abstract socket", f"\0{self.name}")):
            listener = trial.cleanup.enter_context(socket.socket(socket.AF_UNIX))
            with contextlib.suppress(OSError):
                listener.bind(address)
                listener.listen()
                listener.setblocking(False)
                self._listeners[kind] = listener
                self.path.chmod(0o666)

    def reached(self) -> list[str]:
        found = []
        for kind, listener in self._listeners.items():
            with contextlib.suppress(BlockingIOError):
                listener.accept()[0].close()
                found.append(kind)
        return found
