"""Letting a platform's time pass: by its clock hook, or else really, if the user allows that."""

import functools
from datetime import UTC, datetime, timedelta

from sandcert.contract.platform.hooks import Clock
from sandcert.engine.checks import NotTested
from sandcert.engine.trial import Trial


class PlatformTime:
    """With the hook, time stands still between calls of `advance`, so a scenario can test an exact edge.

    A scenario that uses this carries `@needs:clock`.
    """

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self.exact = trial.has("clock")
        if not self.exact and not trial.settings.real_time:
            raise NotTested("the platform has no clock hook; allow waiting with --real-time")
        if self.exact:
            # A whole second, because tokens count in those.
            self._now = self._clock.now().replace(microsecond=0) + timedelta(seconds=2)
            trial.cleanup.callback(self._clock.release)
            self._clock.hold(self._now)

    @functools.cached_property
    def _clock(self) -> Clock:
        return self._trial.topic(Clock)

    def now(self) -> datetime:
        return self._now if self.exact else datetime.now(UTC)

    def advance(self, seconds: float) -> None:
        if self.exact:
            self._now += timedelta(seconds=seconds)
            self._clock.hold(self._now)
        else:
            self._trial.sleep(seconds)
