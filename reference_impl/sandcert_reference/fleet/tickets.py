"""Enrollment tickets: a row in `sandbox_enrollments`, handed out as a signed JWT."""

import secrets
import shlex
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import jwt
import sqlalchemy as sa

from sandcert.contract.platform.enrollment import FleetSandbox, Invitation, TicketState
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.keys import Keys
from sandcert_reference.fleet.refusals import LONGEST_PATH, refusal, refuse_if
from sandcert_reference.fleet.registry import Registry
from sandcert_reference.fleet.settings import Settings
from sandcert_reference.rules import tickets
from sandcert_reference.site import Service
from sandcert_reference.store.fleet import enrollments

PURPOSE = "sandbox-enrollment"
_TICKETS = sa.select(enrollments.c.jti, enrollments.c.sandbox_id, enrollments.c.issued_to, enrollments.c.expires_at)
_BY_JTI = _TICKETS.where(enrollments.c.jti == sa.bindparam("key"))
_NEWEST = _TICKETS.where(enrollments.c.sandbox_id == sa.bindparam("key")).order_by(enrollments.c.expires_at.desc())


@dataclass(frozen=True)
class Ticket:
    jti: str
    sandbox_id: str
    issued_to: str
    expires_at: datetime


@dataclass(frozen=True)
class InstallPage:
    """What the holder of an install link is shown."""

    state: TicketState
    sandbox: FleetSandbox
    seconds_left: int
    command: str | None


class Tickets(Service):
    def issue(self, user: str, sandbox_id: str, *, reuse: bool = False) -> Invitation:
        """The caller has checked the user's right to it. With `reuse`, a ticket that is still good is given again."""
        with self.site.database.write() as connection:
            sandbox = self.site.get(Registry).lock(connection, sandbox_id)
            self.require_unbound(sandbox)
            ticket = (self.still_good(connection, sandbox) if reuse else None) or self._add(connection, user, sandbox)
        token = self.sign(ticket, sandbox)
        command = self.command(sandbox.organisation, token)
        return Invitation(sandbox_id=sandbox.id, ticket=token, expires_at=ticket.expires_at, command=command)

    def look_up(self, token: str) -> InstallPage:
        """Refusals: `ticket_invalid`."""
        ticket, sandbox = self.open(token)
        state = self.state(ticket, sandbox)
        if state != "active":
            return InstallPage(state, sandbox, 0, None)
        left = ticket.expires_at - self.site.clock.now()
        return InstallPage(state, sandbox, int(left.total_seconds()), self.command(sandbox.organisation, token))

    def open(self, token: str) -> tuple[Ticket, FleetSandbox]:
        """The signature shows that this platform issued it; all else is read from its row."""
        jti = self.claims(token)["jti"]
        with self.site.database.read() as connection:
            row = connection.execute(_BY_JTI, {"key": jti}).first()
        if row is None or (sandbox := self.site.get(Registry).find(row.sandbox_id)) is None:
            raise refusal("ticket_invalid")
        return Ticket(*row), sandbox

    def claims(self, token: str) -> dict[str, Any]:
        if len(token) > LONGEST_PATH or not token.isascii():
            raise refusal("ticket_invalid")
        try:
            # The library would judge expiry by the system's clock, not the platform's.
            return jwt.decode(token, self._key, ["HS256"], audience=PURPOSE, options={"verify_exp": False})
        except jwt.InvalidTokenError:
            raise refusal("ticket_invalid") from None

    def sign(self, ticket: Ticket, sandbox: FleetSandbox) -> str:
        claims = {"jti": ticket.jti, "aud": PURPOSE, "org": sandbox.organisation, "sub": sandbox.owner}
        return jwt.encode(claims | {"exp": int(ticket.expires_at.timestamp())}, self._key, "HS256")

    def state(self, ticket: Ticket, sandbox: FleetSandbox) -> TicketState:
        return tickets.state(ticket.expires_at, sandbox, self.site.clock.now())

    def expiry(self) -> datetime:
        return tickets.expiry(self.site.clock.now().replace(microsecond=0))  # a JWT counts whole seconds

    def require_unbound(self, sandbox: FleetSandbox) -> None:
        refuse_if(tickets.why_not_issue(sandbox))

    def still_good(self, connection: sa.Connection, sandbox: FleetSandbox) -> Ticket | None:
        newest = self.newest(connection, sandbox.id)
        return newest if newest and self.state(newest, sandbox) == "active" else None

    def newest(self, connection: sa.Connection, sandbox_id: str) -> Ticket | None:
        row = connection.execute(_NEWEST.limit(1), {"key": sandbox_id}).first()
        return Ticket(*row) if row else None

    def command(self, organisation: str, token: str) -> str | None:
        url = self.site.get(Settings).agent_facing_url(organisation)
        return shlex.join(["sandcert-agent", "enroll", "--url", url, "--ticket", token]) if url else None

    def _add(self, connection: sa.Connection, user: str, sandbox: FleetSandbox) -> Ticket:
        ticket = Ticket(secrets.token_hex(16), sandbox.id, user, self.expiry())
        connection.execute(enrollments.insert(), asdict(ticket))
        self.site.get(AuditLog).record(
            sandbox.organisation, "issue_ticket", actor=user, sandbox_id=sandbox.id, connection=connection
        )
        return ticket

    @property
    def _key(self) -> bytes:
        return self.site.get(Keys).signing_key(PURPOSE)
