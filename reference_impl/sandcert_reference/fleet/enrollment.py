"""Binding a machine to a sandbox, and ending that."""

import secrets

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import Computer, Enrolled, FleetSandbox, Invitation, TicketState
from sandcert.contract.platform.organisations import User
from sandcert_reference.fleet.access import Access
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.organisations import Organisations, new_id
from sandcert_reference.fleet.refusals import LONGEST_PATH, plain, refuse_if
from sandcert_reference.fleet.registry import Registry, credential_hash
from sandcert_reference.fleet.tickets import Ticket, Tickets
from sandcert_reference.rules import fleet_states, tickets
from sandcert_reference.site import Service
from sandcert_reference.store.fleet import enrollments, sandboxes

_MARK_USED = enrollments.update().where(enrollments.c.jti == sa.bindparam("key"))


class Enrollment(Service):
    def invite(self, user: str, *, reuse: bool = False) -> Invitation:
        owner = self.site.get(Organisations).user(user)
        self.site.get(Access).require_mode(owner.organisation, "user_sandbox")
        try:
            return self.site.get(Tickets).issue(user, self.slot(owner).id, reuse=reuse)
        except Refused as no:
            if no.code != "revoked":
                raise
        # It was revoked this very moment, which freed the slot.
        return self.site.get(Tickets).issue(user, self.slot(owner).id, reuse=reuse)

    def slot(self, owner: User) -> FleetSandbox:
        """The user's sandbox. Of several callers that find none, the unique index lets one make it."""
        while (sandbox := self.site.get(Registry).personal(owner.id)) is None:
            row = {"id": new_id("sbx"), "name": new_id("pc"), "organisation": owner.organisation, "user_id": owner.id}
            with self.site.database.write() as connection:
                connection.execute(
                    self.site.database.insert(sandboxes).on_conflict_do_nothing(),
                    row | {"mode": "user_sandbox", "kind": "agent_direct", "status": "pending"},
                )
        return sandbox

    def redeem(self, ticket: str, computer: Computer, organisation: str | None = None) -> Enrolled:
        found, sandbox = self.site.get(Tickets).open(ticket)
        issuer = User(id=found.issued_to, organisation=sandbox.organisation)
        with self.site.get(AuditLog).refusals(issuer, "enroll", sandbox.id):
            self.check_computer(computer)
            self.site.get(Access).require_mode(sandbox.organisation, sandbox.mode)
            return self.claim(found, computer, organisation)

    def claim(self, ticket: Ticket, computer: Computer, joining: str | None) -> Enrolled:
        """The ticket is judged and used under the database's lock on its sandbox, so one redemption wins."""
        with self.site.database.write() as connection:
            sandbox = self.site.get(Registry).lock(connection, ticket.sandbox_id)
            self.judge(ticket, sandbox, joining)
            return self.bind(connection, ticket, sandbox, computer)

    def check_computer(self, computer: Computer) -> None:
        plain(computer.hostname, "the host name")
        plain(computer.os, "the OS", optional=True)
        plain(computer.arch, "the architecture", optional=True)
        plain(computer.work_dir, "the work directory", longest=LONGEST_PATH, optional=True)

    def judge(self, ticket: Ticket, sandbox: FleetSandbox, joining: str | None) -> None:
        refuse_if(tickets.why_not_redeem(self.site.get(Tickets).state(ticket, sandbox), sandbox, joining))

    def bind(self, connection: sa.Connection, ticket: Ticket, sandbox: FleetSandbox, computer: Computer) -> Enrolled:
        now, credential = self.site.clock.now(), f"agent-{secrets.token_urlsafe(32)}"
        connection.execute(_MARK_USED, {"key": ticket.jti, "used_at": now})
        self.site.get(Registry).change(
            connection,
            sandbox.id,
            status=fleet_states.after("pending", "contact"),
            computer=computer.model_dump(),
            credential_hash=credential_hash(credential),
            last_heartbeat=now,
        )
        self.site.get(AuditLog).record(
            sandbox.organisation,
            "enroll",
            actor=ticket.issued_to,
            sandbox_id=sandbox.id,
            detail=computer.hostname,
            connection=connection,
        )
        return Enrolled(sandbox_id=sandbox.id, credential=credential)

    def ticket_state(self, ticket: str) -> TicketState:
        return self.site.get(Tickets).look_up(ticket).state

    def sandbox(self, user: str, sandbox_id: str) -> FleetSandbox:
        return self.site.get(Access).visible(self.site.get(Organisations).user(user), sandbox_id)

    def revoke(self, user: str, sandbox_id: str) -> None:
        actor = self.site.get(Organisations).user(user)
        with self.site.get(AuditLog).refusals(actor, "revoke", sandbox_id):
            self.site.get(Access).controlled(actor, sandbox_id)
        self.end(sandbox_id, actor=user)

    def uninstall(self, credential: str) -> None:
        """The agent gives up its own sandbox. Refusals: `bad_credential`, `revoked`."""
        self.end(self.site.get(Access).authenticate(credential).id, actor=None)

    def end(self, sandbox_id: str, actor: str | None) -> None:
        registry = self.site.get(Registry)
        with self.site.database.write() as connection:
            sandbox = registry.lock(connection, sandbox_id)
            if status := fleet_states.after(sandbox.status, "revoke"):
                registry.change(connection, sandbox_id, status=status, revoked_at=self.site.clock.now())
                self.site.get(AuditLog).record(
                    sandbox.organisation, "revoke", actor=actor, sandbox_id=sandbox_id, connection=connection
                )
