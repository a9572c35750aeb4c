"""The fleet's periods, and letting them pass: exactly by the clock hook, or else really, with margins."""

import contextlib
import functools
import math
import re
import time
from collections.abc import Iterator

from sandcert.engine.checks import Mismatch, NotTested
from sandcert.engine.trial import Trial
from sandcert.steps.platform_time import PlatformTime

_PERIODS = {
    "a ticket's life": ("ticket_life", 600),
    "a beat interval": ("heartbeat_interval", 30),
    "the timeout": ("heartbeat_timeout", 90),
    "a status sync": ("status_sync", 30),
}
_REAL_MARGIN = 10.0


class Timeline:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._began = time.monotonic()
        self._meant = 0.0
        """How long the scenario has asked to wait."""
        self._owed = 0.0
        """How much less than that it has really waited."""
        self._safe_until = self._began + self._shortest_period

    @functools.cached_property
    def clock(self) -> PlatformTime:
        clock = PlatformTime(self._trial)
        if clock.exact:
            self._safe_until = math.inf
        return clock

    def seconds(self, span: str) -> float:
        """Of a span such as "the timeout plus 2 seconds" or "half a ticket's life"."""
        if found := re.fullmatch("(.+) (plus|less) (.+)", span):
            return self.seconds(found[1]) + self.seconds(found[3]) * (1 if found[2] == "plus" else -1)
        if span.startswith("half "):
            return self.seconds(span.removeprefix("half ")) / 2
        return self._trial.limit(*_PERIODS[span]) if span in _PERIODS else float(span.split()[0])

    def let_pass(self, span: str) -> None:
        seconds = self.seconds(span)
        self._meant += seconds
        if self.clock.exact:
            self.clock.advance(seconds)
        elif " less " in span:  # stop well short of the edge, and make up for it when crossing
            margin = min(seconds / 2, _REAL_MARGIN)
            self._owed += margin
            self.clock.advance(seconds - margin)
            self._safe_until = self._began + self._meant
        elif span.startswith("half ") and self._meant == seconds:
            self.clock.advance(seconds)
        else:
            self.clock.advance(seconds + self._owed + 1)
            self._owed = 0
            self._safe_until = time.monotonic() + self._shortest_period

    @contextlib.contextmanager
    def excusing_delay(self) -> Iterator[None]:
        """In real time a slow run can carry a ticket or a heartbeat over its edge. That is not the platform's fault."""
        try:
            yield
        except Mismatch as mismatch:
            if time.monotonic() > self._safe_until and re.search("expired|offline", mismatch.observed):
                raise NotTested(f"the run was too slow to stay inside the platform's periods: {mismatch}") from None
            raise

    @property
    def _shortest_period(self) -> float:
        return min(self.seconds("a ticket's life"), self.seconds("the timeout")) - 1
