"""What a task may use: tools, credentials and side effects."""

from datetime import datetime
from typing import Literal, Protocol

from pydantic import Field

from sandcert.contract.platform import Record, topic
from sandcert.contract.platform.sessions import Turn


@topic("tools")
class Tools(Protocol):
    def call(self, task_id: str, tool: str, argument: str) -> Turn:
        """Use a tool in the task's sandbox, as a turn of its session. Refuses `tool_not_granted`, `environment_gone`.

        `read-file` gives the text at a path, and `make-patch` a diff of it against the input. `shell`, `run-tests`
        and `network` take a command. A sandbox has no network unless `network` is granted.
        """


class Credential(Record):
    reference: str
    value: str = Field(repr=False)
    access_token: str = Field(repr=False, description="What must be shown to look the value up.")


class Lease(Record):
    """One resolution of a reference, for one operation."""

    reference: str
    revoked: bool


@topic("credentials")
class Credentials(Protocol):
    def register(self, workspace_id: str, credential: Credential) -> None:
        """Keep a secret for the tasks of one workspace. A reference that is registered again gets the new value."""

    def run(self, task_id: str, command: str, variables: tuple[str, ...], access_token: str) -> Turn:
        """Run one command with these of the task's variables resolved.

        Refuses `credential_not_granted`, `bad_access_token`, `environment_gone`, and `tool_not_granted` without
        `shell`.
        """

    def leases(self, task_id: str) -> tuple[Lease, ...]:
        """Each resolution so far."""


class Action(Record):
    """A side effect, and the shell command that has it."""

    kind: Literal["production-write", "publish", "delete", "push", "outbound"]
    command: str


class Permit(Record):
    token: str = Field(repr=False)
    issued_at: datetime
    expires_at: datetime = Field(description="The first moment at which it no longer works.")


@topic("effects")
class Effects(Protocol):
    def confirm(self, task_id: str, action: Action, person: str) -> Permit:
        """A person allows this one action of this task, once and soon.

        Refuses `no_approver`, and `self_approval` for the agent's name in any letter case.
        """

    def perform(self, task_id: str, action: Action, token: str | None) -> Turn:
        """Run the action's command where it has a network. The task's own sandbox gains nothing by it.

        Refuses `not_confirmed` (no permit, or that of another action or task), `permit_used` and `permit_expired`.
        """
