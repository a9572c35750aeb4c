"""The audit stream of what the platform and its users do. The gate's decisions are another stream."""

from datetime import datetime
from typing import Literal, Protocol

from sandcert.contract.platform import Record, topic


class AuditEvent(Record):
    id: str
    at: datetime
    action: str
    """`enroll`, `revoke`, `route` or `open_terminal`. A platform may record more."""
    outcome: Literal["ok", "refused"] = "ok"
    actor: str | None = None
    """The user's id. For `enroll`, the user who asked for the ticket."""
    sandbox_id: str | None = None
    detail: str = ""
    """For a refusal, its cause. Never a secret."""


class AuditFilter(Record):
    """An event must match every field that is given."""

    action: str | None = None
    outcome: Literal["ok", "refused"] | None = None
    actor: str | None = None
    sandbox_id: str | None = None
    since: datetime | None = None
    """At or after."""
    until: datetime | None = None
    """Before."""


class AuditPage(Record):
    events: list[AuditEvent]
    next: str | None = None
    """The `cursor` of the next page, if there is one."""


@topic("platform_audit")
class PlatformAudit(Protocol):
    """An act is on record for every managed sandbox, personal or dedicated, and by whichever call it was done.

    So a message that is routed is a `route`, and `machines.delete` is a `revoke`. What the platform refused is left
    out, or has the outcome `refused`. The log outlasts a restart. An event may take `decision_delay_seconds` to appear.
    """

    def events(
        self, user: str, where: AuditFilter | None = None, cursor: str | None = None, limit: int = 50
    ) -> AuditPage:
        """List the events of an admin's own organisation, newest first. Refusals: `forbidden`, `invalid`."""
