"""This process's launcher. Providers and agents share it, and it runs only while one of them is open."""

import contextlib
import errno
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from sandcert_reference.sandbox.runtime import wire

_START = "import sys; sys.path.append(sys.argv[1]); from runtime.launcher import main; main()"


class LaunchError(OSError):
    def __init__(self, cause: str, number: int | None) -> None:
        hint = "; the limits in /proc/sys/user allow no more namespaces" if number == errno.ENOSPC else ""
        super().__init__(cause + hint)
        self.is_passing = number in (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EDQUOT)
        """The machine is short of something, and does not refuse namespaces as such."""


class _Launcher:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users: set[object] = set()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def launch(self, user: object, kind: bytes, descriptors: Sequence[int], *order: object) -> socket.socket:
        """Returns the connection to what was started, once that runs. Raises OSError with the cause."""
        ours, theirs = _pair(socket.SOCK_STREAM)
        with contextlib.ExitStack() as unless_started:
            unless_started.enter_context(ours)
            try:
                with theirs, self._lock:
                    self._users.add(user)
                    socket.send_fds(self._orders(), [kind], [theirs.fileno(), *descriptors])
                wire.send(ours, *order)
                outcome, *cause = wire.receive(ours)
            except (EOFError, OSError) as error:
                outcome, cause = "failed", [f"the launcher did not answer: {error!r}", errno.EAGAIN]
            if outcome != "ok":
                raise LaunchError(*cause) if outcome == "failed" else LaunchError("it did not start", errno.EAGAIN)
            unless_started.pop_all()
        return ours

    def release(self, user: object) -> None:
        with self._lock:
            self._users.discard(user)
            if not self._users:
                self._stop()

    def _orders(self) -> socket.socket:
        if self._running is None or self._running[0].poll() is not None:
            self._stop()
            ours, theirs = _pair(socket.SOCK_SEQPACKET)
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parent)],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    env={name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
                    start_new_session=True,  # out of reach of the terminal's Ctrl-C
                )
            self._running = process, ours
        return self._running[1]

    def _stop(self) -> None:
        if self._running:
            (process, orders), self._running = self._running, None
            orders.shutdown(socket.SHUT_RDWR)
            orders.close()
            process.wait()


def _pair(kind: int) -> tuple[socket.socket, socket.socket]:
    pair = socket.socketpair(socket.AF_UNIX, kind)
    for end in pair:
        end.setblocking(True)  # a default time-out in this process would make the launcher's end non-blocking too
    return pair


LAUNCHER = _Launcher()
