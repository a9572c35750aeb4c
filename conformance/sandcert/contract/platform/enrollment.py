"""How a computer becomes a sandbox, stays one, and stops being one."""

from datetime import datetime
from typing import Literal, Protocol

from pydantic import Field

from sandcert.contract.platform import Record, topic

SandboxStatus = Literal["pending", "online", "offline", "revoked"]
TicketState = Literal["active", "used", "expired", "revoked"]
ManagedMode = Literal["user_sandbox", "dedicated_sandbox"]
MachineKind = Literal["agent_direct", "docker"]


class Computer(Record):
    """What an agent says of the machine that it runs on."""

    hostname: str
    os: str = ""
    arch: str = ""
    work_dir: str = ""


class FleetSandbox(Record):
    id: str
    organisation: str
    owner: str = Field(description="The id of the user, or of the organisation if `owner_type` is `corp`.")
    status: SandboxStatus
    computer: Computer | None = Field(default=None, description="None until a machine is bound.")
    last_heartbeat: datetime | None = None
    name: str = ""
    owner_name: str = ""
    owner_type: Literal["user", "corp"] = "user"
    mode: ManagedMode = "user_sandbox"
    kind: MachineKind = Field(default="agent_direct", description="`agent_direct` is a physical machine.")
    image: str | None = None


class Invitation(Record):
    sandbox_id: str
    ticket: str = Field(repr=False)
    expires_at: datetime = Field(description="The first instant at which the ticket no longer works.")
    command: str | None = Field(
        default=None,
        repr=False,
        description="One line for a POSIX shell that installs the agent. None while there is no agent-facing URL.",
    )


class Enrolled(Record):
    sandbox_id: str
    credential: str = Field(repr=False, description="The agent's own secret, for all that it sends from now on.")


@topic("enrollment")
class Enrollment(Protocol):
    """A user's own computer. A user has at most one sandbox that is not revoked."""

    def invite(self, user: str) -> Invitation:
        """Give a ticket for the user's `pending` sandbox, which is made if the user has none.

        Refusals: `slot_taken` (a machine is bound already), `disabled`, `unlicensed`.
        """

    def redeem(self, ticket: str, computer: Computer, organisation: str | None = None) -> Enrolled:
        """Bind a machine, once. `organisation` is the one that the machine means to join, if it says.

        Refusals: `ticket_invalid`, `ticket_expired`, `ticket_used` (a machine is bound to its sandbox),
        `revoked`, `wrong_organisation`, `invalid` (such as an empty host name), `disabled`, `unlicensed`.
        A refusal leaves the ticket as it was.
        """

    def ticket_state(self, ticket: str) -> TicketState:
        """What a listing of tickets shows for this one. Refusals: `ticket_invalid`."""

    def sandbox(self, user: str, sandbox_id: str) -> FleetSandbox:
        """Show a sandbox, also a revoked one, to its owner or an admin; a dedicated one to every member.

        Refusals: `not_found`, `forbidden`.
        """

    def revoke(self, user: str, sandbox_id: str) -> None:
        """End a sandbox for good, as its owner (unbinding) or an admin. Doing it again changes nothing.

        Refusals: `not_found`, `forbidden`.
        """


@topic("heartbeats")
class Heartbeats(Protocol):
    def beat(self, credential: str) -> float:
        """An agent says that it is there, and is told in how many seconds to say so again.

        Its sandbox is online by the time that this returns.
        Refusals: `revoked` and `bad_credential`, which are final; `disabled`, after which it keeps trying.
        """


@topic("dedicated")
class Dedicated(Protocol):
    """The organisation's own machines: created first, bound later, through `enrollment.redeem`."""

    def create(self, user: str, name: str, kind: MachineKind, image: str | None = None) -> FleetSandbox:
        """Make an unbound entry, as an admin. Only a `docker` one has an image: this, or the default.

        Refusals: `forbidden`, `name_taken` (in any organisation), `invalid`, `disabled`, `unlicensed`.
        """

    def invite(self, user: str, sandbox_id: str) -> Invitation:
        """Give a ticket for an unbound entry, as an admin, as often as asked.

        Refusals: `not_found`, `forbidden`, `slot_taken` (it is bound), `revoked`, `disabled`, `unlicensed`.
        """


Scope = Literal["mine", "dedicated", "all"]


class SandboxPage(Record):
    sandboxes: list[FleetSandbox]
    next: str | None = Field(default=None, description="The `cursor` of the next page, if there is one.")


@topic("inventory")
class Inventory(Protocol):
    def sandboxes(self, user: str, scope: Scope, cursor: str | None = None, limit: int = 50) -> SandboxPage:
        """List the sandboxes of the user's organisation that are not revoked. Only admins may list `all`.

        Refusals: `forbidden`, `invalid`.
        """
