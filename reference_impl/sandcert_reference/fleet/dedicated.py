"""The organisation's own machines, created first and bound later."""

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import FleetSandbox, Invitation, MachineKind
from sandcert_reference.fleet.access import Access
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.organisations import Organisations, new_id
from sandcert_reference.fleet.refusals import one_of, plain, refusal
from sandcert_reference.fleet.settings import Settings
from sandcert_reference.fleet.tickets import Tickets
from sandcert_reference.rules import roles
from sandcert_reference.site import Service
from sandcert_reference.store.fleet import sandboxes


class Dedicated(Service):
    def create(self, user: str, name: str, kind: MachineKind, image: str | None = None) -> FleetSandbox:
        admin, access = self.site.get(Organisations).admin(user), self.site.get(Access)
        access.require_mode(admin.organisation, "dedicated_sandbox")
        one_of(kind, MachineKind, "the kind")
        made = new_id("sbx")
        row = {"id": made, "name": plain(name, "the name").strip(), "organisation": admin.organisation, "kind": kind}
        entry = row | {"image": self.image(admin.organisation, kind, image), "mode": "dedicated_sandbox"}
        try:
            with self.site.database.write() as connection:
                connection.execute(sandboxes.insert(), entry | {"status": "pending"})
                self.site.get(AuditLog).record(
                    admin.organisation, "create", actor=user, sandbox_id=made, connection=connection
                )
        except sa.exc.IntegrityError:
            raise refusal("name_taken") from None
        return access.visible(admin, made)

    def image(self, organisation: str, kind: MachineKind, asked: str | None) -> str | None:
        if kind == "docker":
            return (
                plain(asked, "the image") if asked else self.site.get(Settings).of(organisation).default_image or None
            )
        if asked:
            raise Refused("invalid", "only a Docker sandbox has an image")
        return None

    def invite(self, user: str, sandbox_id: str) -> Invitation:
        actor, access = self.site.get(Organisations).user(user), self.site.get(Access)
        sandbox = access.controlled(actor, sandbox_id)
        # A ticket for an employee's slot would let an admin put any machine in that employee's place.
        if not roles.is_shared_with(actor, sandbox):
            raise refusal("not_found")
        access.require_mode(sandbox.organisation, sandbox.mode)
        return self.site.get(Tickets).issue(user, sandbox.id)
