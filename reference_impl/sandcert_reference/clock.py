"""The platform's only source of time."""

from datetime import UTC, datetime, timedelta


class Clock:
    """Real time, until an operator hook moves it."""

    def __init__(self) -> None:
        self._ahead = timedelta()
        self._held: datetime | None = None

    def now(self) -> datetime:
        return self._held or datetime.now(UTC) + self._ahead

    def hold(self, at: datetime) -> None:
        self._held = at.astimezone(UTC)

    def release(self) -> None:
        self._ahead = self.now() - datetime.now(UTC)
        self._held = None
