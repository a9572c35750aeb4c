"""Organisations, their users and their licences.

Every other fleet operation names its acting `user` by id, and the platform enforces that user's role. A user
who may not know that a thing exists is refused with `not_found`, and one who may not do it with `forbidden`;
the suite takes either. Text that is empty, too long or not printable is refused with `invalid`.
"""

from typing import Literal, Protocol

from pydantic import Field

from sandcert.contract.platform import Record, topic

Role = Literal["member", "admin"]
Tier = Literal["STANDARD", "PROFESSIONAL", "ENTERPRISE"]
Feature = Literal["mcp.personal", "sandbox.user_pc", "sandbox.dedicated", "sandbox.decision_audit"]


class User(Record):
    id: str = Field(description="Unique across all organisations.")
    organisation: str
    role: Role = "member"
    name: str = ""
    email: str | None = None
    provider: str = Field(default="local", description="`auto_provisioned` for the placeholder of an unknown sender.")


@topic("organisations")
class Organisations(Protocol):
    """Gives scenarios somewhere to run that nobody will miss."""

    def create(self, name: str) -> str:
        """Make an organisation with every feature licensed and switched on, and return its id.

        A platform that cannot raises `Unsupported`; the user then names `disposable_organisations`.
        """

    def add_user(self, organisation: str, name: str, role: Role) -> User:
        """Add a user. Refusals: `not_found`."""

    def remove(self, organisation: str) -> None:
        """Remove an organisation that `create` made, with its users and sandboxes."""


@topic("licences")
class Licences(Protocol):
    """Tiers rise STANDARD, PROFESSIONAL, ENTERPRISE, and each includes those below."""

    def set_tier(self, organisation: str, tier: Tier) -> None:
        """Change the licence, with effect from the next call. Refusals: `not_found`."""

    def features(self, organisation: str) -> list[Feature]:
        """What the licence includes. Refusals: `not_found`."""
