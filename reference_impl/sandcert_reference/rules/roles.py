"""Who may do what with a sandbox."""

from sandcert.contract.platform.enrollment import FleetSandbox
from sandcert.contract.platform.organisations import User


def is_admin(user: User) -> bool:
    return user.role == "admin"


def may_control(user: User, sandbox: FleetSandbox) -> bool:
    """Revoke it, or run commands on it directly."""
    return sandbox.owner == user.id or (is_admin(user) and sandbox.organisation == user.organisation)


def may_see(user: User, sandbox: FleetSandbox) -> bool:
    return may_control(user, sandbox) or is_shared_with(user, sandbox)


def is_shared_with(user: User, sandbox: FleetSandbox) -> bool:
    """It is a dedicated machine of the user's organisation."""
    return sandbox.owner == user.organisation
