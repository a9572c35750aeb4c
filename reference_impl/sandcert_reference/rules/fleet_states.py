"""The life of an enrolled sandbox.

Every transition is in `TRANSITIONS`, and the diagram in docs/fleet.md is drawn from it. A pair that is not
there cannot happen: so nothing leaves `revoked`, whatever arrives late.
"""

from datetime import datetime, timedelta
from typing import Literal

from sandcert.contract.platform.enrollment import SandboxStatus

Event = Literal["contact", "timeout", "revoke"]

BEAT_INTERVAL = timedelta(seconds=30)
MISSED_BEATS = 3

TRANSITIONS: dict[tuple[SandboxStatus, Event], SandboxStatus] = {
    ("pending", "contact"): "online",
    ("online", "contact"): "online",
    ("online", "timeout"): "offline",
    ("offline", "contact"): "online",
    ("pending", "revoke"): "revoked",
    ("online", "revoke"): "revoked",
    ("offline", "revoke"): "revoked",
}


def after(status: SandboxStatus, event: Event) -> SandboxStatus | None:
    return TRANSITIONS.get((status, event))


def silent_since(now: datetime) -> datetime:
    """An agent last heard at or before this instant has timed out."""
    return now - MISSED_BEATS * BEAT_INTERVAL


def status_at(stored: SandboxStatus, last_heartbeat: datetime | None, now: datetime) -> SandboxStatus:
    """The true status, which the stored one follows only at the next sweep."""
    if last_heartbeat and last_heartbeat <= silent_since(now):
        return after(stored, "timeout") or stored
    return stored
