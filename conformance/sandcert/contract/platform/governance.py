"""The owner's side of the gate, the stream of its decisions, and personal MCP servers."""

from datetime import datetime
from typing import Literal, Protocol

from pydantic import Field

from sandcert.contract.platform import Record, topic
from sandcert.contract.platform.machines import Answer, Grant, Prompt

Source = Literal["path", "exec", "pty"]
Verdict = Literal["allow", "deny", "warn"]
McpState = Literal["online", "partial", "offline", "unconfigured"]


@topic("consent")
class Consent(Protocol):
    """For a computer's owner, or the admins of a dedicated machine. Others get `forbidden` or `not_found`."""

    def pending(self, actor: str, sandbox_id: str) -> list[Prompt]:
        """The questions that wait for an answer."""

    def answer(self, actor: str, sandbox_id: str, prompt_id: str, answer: Answer) -> None:
        """Refusals: `not_found` for a prompt that has been answered or has timed out."""

    def grants(self, actor: str, sandbox_id: str) -> list[Grant]:
        """The grants in force, by absolute path."""

    def withdraw(self, actor: str, sandbox_id: str, path: str) -> None:
        """Remove every grant on exactly this path, with effect from the next call."""


class Decision(Record):
    """One answer of the gate."""

    event_id: str
    """Fixed when the agent records it, and unique on that machine."""
    occurred_at: datetime
    source: Source
    verdict: Verdict
    sandbox_id: str = ""
    """Set by the platform, from the uploader's credential."""
    actor: str = ""
    """Who made the call, which need not be the owner. Empty if the agent is not told."""
    path: str = ""
    """Absolute, with links resolved."""
    access: str = ""
    session: str = ""
    reason: str = ""
    matched_command: str = ""


class DecisionFilter(Record):
    """Every field that is set must match. `since` is inclusive and `until` is not."""

    sandbox_id: str | None = None
    source: Source | None = None
    verdict: Verdict | None = None
    since: datetime | None = None
    until: datetime | None = None


class DecisionPage(Record):
    decisions: list[Decision]
    next: str | None = None
    """The cursor of the following page. None on the last."""


@topic("decisions")
class Decisions(Protocol):
    def search(self, actor: str, where: DecisionFilter, limit: int = 100, cursor: str | None = None) -> DecisionPage:
        """The decisions in the actor's organisation, newest first. Refusals: `forbidden`, `unlicensed`, `invalid`."""


@topic("decision_uploads")
class DecisionUploads(Protocol):
    def upload(self, credential: str, decisions: list[Decision]) -> None:
        """Store a machine's batch, whole or not at all, skipping events that this machine has sent before.

        Refusals: `bad_credential`, `revoked`, `invalid`, `too_large`.
        """


class McpServer(Record):
    name: str
    ready: bool
    tools: int = 0
    error: str = ""
    """Why it is not ready. Empty while it is still starting."""


class McpStatus(Record):
    state: McpState
    servers: list[McpServer] = Field(default_factory=list)
    """Those that are not disabled."""
    tools: int = 0
    """Of the servers that are ready."""
    error: str = ""
    """Why there is no list, such as a broken mcp.json."""


@topic("personal_mcp")
class PersonalMcp(Protocol):
    def status(self, actor: str) -> McpStatus:
        """The servers in mcp.json on the actor's own computer, as they are now. Refusals: `disabled`, `unlicensed`."""
