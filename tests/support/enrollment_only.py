"""A sound platform with just enrollment, as unlike the reference as the contract allows.

Its tickets are random and forgotten once used, and each invitation replaces a pending sandbox. It has no hook.
"""

import secrets
import threading
from datetime import UTC, datetime, timedelta

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import Refused, Unsupported
from sandcert.contract.platform.enrollment import Enrolled, FleetSandbox, Invitation
from sandcert.contract.platform.organisations import User


class EnrollmentOnly:
    def __init__(self, life=600, fixed_organisations=False):
        self.declaration = Declaration(limits={"ticket_life": life})
        self.organisations = self.enrollment = self
        self.life, self.fixed_organisations = timedelta(seconds=life), fixed_organisations
        self.users, self.sandboxes, self.tickets = {}, {}, {}
        self.made = set()
        self.lock = threading.Lock()

    def create(self, name):
        if self.fixed_organisations:
            raise Unsupported("organisations come from the company directory")
        self.made.add(name)
        return name

    def remove(self, organisation):
        self.made.remove(organisation)

    def add_user(self, organisation, name, role):
        self.users[name] = User(id=name, organisation=organisation, role=role)
        return self.users[name]

    def invite(self, user):
        with self.lock:
            for old in [each for each in self.sandboxes.values() if each.owner == user and each.status != "revoked"]:
                if old.computer:
                    raise Refused("slot_taken")
                self._change(old, status="revoked")
            organisation = self.users[user].organisation
            made = FleetSandbox(id=secrets.token_hex(8), organisation=organisation, owner=user, status="pending")
            self.sandboxes[made.id] = made
            ticket = secrets.token_hex(16)
            self.tickets[ticket] = Invitation(
                sandbox_id=made.id, ticket=ticket, expires_at=datetime.now(UTC) + self.life
            )
            return self.tickets[ticket]

    def redeem(self, ticket, computer, organisation=None):
        with self.lock:
            if (state := self.ticket_state(ticket)) != "active":
                raise Refused("ticket_expired" if state == "expired" else "ticket_invalid")
            sandbox = self.sandboxes[self.tickets[ticket].sandbox_id]
            if organisation not in (None, sandbox.organisation):
                raise Refused("ticket_invalid")
            del self.tickets[ticket]
            self._change(sandbox, computer=computer)
            return Enrolled(sandbox_id=sandbox.id, credential=secrets.token_hex(16))

    def ticket_state(self, ticket):
        found = self.tickets.get(ticket)
        if found is None or self.sandboxes[found.sandbox_id].status == "revoked":
            raise Refused("ticket_invalid")
        return "active" if datetime.now(UTC) < found.expires_at else "expired"

    def sandbox(self, user, sandbox_id):
        actor, found = self.users[user], self.sandboxes[sandbox_id]
        if found.owner != user and (actor.role, actor.organisation) != ("admin", found.organisation):
            raise Refused("forbidden")
        return found

    def revoke(self, user, sandbox_id):
        with self.lock:
            self._change(self.sandbox(user, sandbox_id), status="revoked")

    def _change(self, sandbox, **fields):
        self.sandboxes[sandbox.id] = sandbox.model_copy(update=fields)
