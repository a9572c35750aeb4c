"""The lifetime and lifecycle that a driver supplies where its target has none. They last as long as this process."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from sandcert.contract.errors import SandboxGone


class Life:
    """Calls `clean_up` once: when the time is up, or on `end`. If that fails, the next `end` raises its error."""

    def __init__(self, name: str, lifetime: float, clean_up: Callable[[], object]) -> None:
        self.over = False
        self._name, self._clean_up = name, clean_up
        self._lock = threading.Lock()
        self._unreported: Exception | None = None
        self._timer = threading.Timer(lifetime, self._expire)
        self._timer.daemon = True
        self._timer.start()

    def end(self) -> None:
        self._expire()
        error, self._unreported = self._unreported, None
        if error:
            raise error

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """The end waits for this block."""
        with self._lock:
            self._check()
            yield

    @contextlib.contextmanager
    def spanning(self) -> Iterator[None]:
        """A call that the end overtakes raises `SandboxGone`, whatever it came to."""
        self._check()
        try:
            yield
        finally:
            self._check()

    def _expire(self) -> None:
        with self._lock:
            if not self.over:
                self.over = True
                self._timer.cancel()
                try:
                    self._clean_up()
                except Exception as error:
                    self._unreported = error

    def _check(self) -> None:
        if self.over:
            raise SandboxGone(f"sandbox {self._name} has ended")
