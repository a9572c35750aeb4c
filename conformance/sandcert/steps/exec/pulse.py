"""The control of a check against the clock: how long the target takes, at that very time, over nothing at all."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

from sandcert.engine.threads import in_background

T = TypeVar("T")
_PAUSE = 0.4


def beside_pulse(work: Callable[[], T], beat: Callable[[], object]) -> tuple[T, float]:
    """What `work` gave, and the longest that a `beat` was held up meanwhile, by the target or by this machine."""
    due = time.monotonic() + _PAUSE
    working, slowest = in_background(work), 0.0
    while not wait([working], due - time.monotonic()).done:
        beat()
        slowest = max(slowest, time.monotonic() - due)
        due = time.monotonic() + _PAUSE
    return working.result(), max(slowest, time.monotonic() - due)
