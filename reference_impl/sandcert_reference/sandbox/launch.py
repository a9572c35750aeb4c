"""This process's launcher. Providers share it, and it runs only while one of them is open."""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from sandcert.contract.errors import Unavailable, Unsupported
from sandcert_reference.sandbox.runtime import wire

_START = "import sys; sys.path.append(sys.argv[1]); from runtime.launcher import main; main()"


class _Launcher:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users: set[object] = set()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def launch(self, user: object, lifeline: int, *order: object) -> None:
        """Returns once the sandbox answers."""
        ours, theirs = socket.socketpair()
        with ours:
            try:
                with theirs, self._lock:
                    self._users.add(user)
                    socket.send_fds(self._orders(), [b"."], [theirs.fileno(), lifeline])
                wire.send(ours, *order)
                kind, *cause = wire.receive(ours)
            except (EOFError, OSError) as error:
                raise Unavailable(f"the sandbox launcher did not answer: {error!r}") from None
        if kind != "ok":
            raise Unsupported(f"Linux namespaces are unavailable ({cause[0]})")

    def release(self, user: object) -> None:
        with self._lock:
            self._users.discard(user)
            if not self._users:
                self._stop()

    def _orders(self) -> socket.socket:
        if self._running is None or self._running[0].poll() is not None:
            self._stop()
            ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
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


LAUNCHER = _Launcher()
