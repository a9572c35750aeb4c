"""Whether a call may go to the one sandbox that its mode names. No rule here picks another."""

from sandcert.contract.platform.enrollment import FleetSandbox
from sandcert.contract.platform.organisations import User
from sandcert.contract.platform.routing import Mode
from sandcert_reference.rules import roles


def is_managed(mode: Mode) -> bool:
    """It has a database row, health checks and audit, and so is fit for production."""
    return mode != "agent_direct"


def why_not_reach(sandbox: FleetSandbox) -> str | None:
    if sandbox.status == "online":
        return None
    return "revoked" if sandbox.status == "revoked" else "offline"


def why_not_personal(sandbox: FleetSandbox | None) -> str | None:
    return why_not_reach(sandbox) if sandbox and sandbox.computer else "no_sandbox"


def why_not_dedicated(user: User, sandbox: FleetSandbox | None) -> str | None:
    return why_not_reach(sandbox) if sandbox and roles.is_shared_with(user, sandbox) else "not_found"
