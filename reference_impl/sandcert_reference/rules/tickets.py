"""When an enrollment ticket is good. Every time here is an instant, so zones and DST change nothing."""

from datetime import datetime, timedelta

from sandcert.contract.platform.enrollment import FleetSandbox, TicketState

LIFE = timedelta(minutes=10)
_CAUSES: dict[TicketState, str] = {"used": "ticket_used", "expired": "ticket_expired", "revoked": "revoked"}


def expiry(issued_at: datetime) -> datetime:
    return issued_at + LIFE


def state(expires_at: datetime, sandbox: FleetSandbox, now: datetime) -> TicketState:
    """A sandbox is bound once, so binding uses up every ticket that was issued for it."""
    if sandbox.status == "revoked":
        return "revoked"
    if sandbox.computer:
        return "used"
    return "active" if now < expires_at else "expired"


def why_not_redeem(ticket: TicketState, sandbox: FleetSandbox, joining: str | None) -> str | None:
    if joining not in (None, sandbox.organisation):
        return "wrong_organisation"
    return _CAUSES.get(ticket)


def why_not_issue(sandbox: FleetSandbox) -> str | None:
    if sandbox.status == "revoked":
        return "revoked"
    return "slot_taken" if sandbox.computer else None
