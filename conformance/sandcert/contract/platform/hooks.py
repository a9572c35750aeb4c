"""Operator hooks that act on the whole platform. Never offer them in production."""

from datetime import datetime
from typing import Protocol

from sandcert.contract.platform import topic


@topic("clock", hook=True, whole_platform=True)
class Clock(Protocol):
    """Moves the platform's time, only ever forward."""

    def now(self) -> datetime:
        """The platform's time."""

    def hold(self, at: datetime) -> None:
        """Move to `at`, stand still there, and do the periodic work that has fallen due."""

    def release(self) -> None:
        """Let time run on from where it stands."""

    def set_zone(self, hours_east: int | None) -> None:
        """Make the server's local time zone this far from UTC. None restores its own."""


@topic("process", hook=True, whole_platform=True)
class Process(Protocol):
    def restart(self) -> None:
        """Lose everything that is only in memory, as a crash would, and return once ready again."""
