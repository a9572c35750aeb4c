"""The caller's side of a pseudo-terminal in a sandbox."""

import os
import select
import termios
import threading
import time
from collections.abc import Callable

_TURN = 0.1


class Terminal:
    def __init__(self, master: int, kill: Callable[[], None]) -> None:
        os.set_blocking(master, False)
        self._master = os.fdopen(master, "r+b", buffering=0)
        self._kill = kill
        self._lock = threading.Lock()

    def send(self, data: bytes) -> None:
        while data:
            if self._wait(select.POLLOUT, _TURN) & select.POLLHUP:
                raise EOFError("the terminal has ended")
            with self._lock:
                data = data[self._master.write(data) or 0 :]

    def receive(self, *, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        while True:
            left = max(deadline - time.monotonic(), 0)
            self._wait(select.POLLIN, min(left, _TURN))  # in turns, to notice a close on another thread
            try:
                with self._lock:
                    data: bytes | None = self._master.read(1 << 16)
            except (OSError, ValueError):
                data = b""
            if data == b"":
                raise EOFError("the terminal has ended")
            if data or not left:
                return data or b""

    def resize(self, *, rows: int, columns: int) -> None:
        with self._lock:
            termios.tcsetwinsize(self._master, (rows, columns))

    def close(self) -> None:
        self._kill()
        with self._lock:
            self._master.close()

    def _wait(self, event: int, seconds: float) -> int:
        poll = select.poll()
        with self._lock:
            if self._master.closed:
                return select.POLLHUP
            poll.register(self._master, event)
        return next((events for _, events in poll.poll(seconds * 1000)), 0)
