"""The sandboxes table, read as the contract's records. It checks no role: `Access` does."""

import hashlib
from typing import Any

import sqlalchemy as sa

from sandcert.contract.platform.enrollment import FleetSandbox, SandboxStatus
from sandcert_reference.fleet.refusals import LONGEST_PATH, plain
from sandcert_reference.rules import fleet_states
from sandcert_reference.site import Service
from sandcert_reference.store.fleet import sandboxes, users

SANDBOXES = sa.select(sandboxes, users.c.name.label("user_name")).outerjoin(users)
LIVE = sandboxes.c.revoked_at.is_(None)
_BY_ID = SANDBOXES.where(sandboxes.c.id == sa.bindparam("key"))
_LOCKED = _BY_ID.with_for_update(of=sandboxes)
_BY_USER = SANDBOXES.where(sandboxes.c.user_id == sa.bindparam("key"), LIVE)
_BY_CREDENTIAL = SANDBOXES.where(sandboxes.c.credential_hash == sa.bindparam("key"))
_UPDATE = sandboxes.update().where(sandboxes.c.id == sa.bindparam("key"))


def credential_hash(credential: str) -> str:
    return hashlib.sha256(credential.encode()).hexdigest()


class Registry(Service):
    def find(self, sandbox_id: str) -> FleetSandbox | None:
        return self._first(_BY_ID, plain(sandbox_id, "the sandbox id"))

    def personal(self, user: str) -> FleetSandbox | None:
        """The user's one sandbox that is not revoked."""
        return self._first(_BY_USER, user)

    def with_credential(self, credential: str) -> FleetSandbox | None:
        checked = plain(credential, "the credential", longest=LONGEST_PATH, optional=True)
        return self._first(_BY_CREDENTIAL, credential_hash(checked))

    def lock(self, connection: sa.Connection, sandbox_id: str) -> FleetSandbox:
        """Read a sandbox, and have the database keep every other writer off it until the transaction ends."""
        return self.record(connection.execute(_LOCKED, {"key": sandbox_id}).one())

    def change(self, connection: sa.Connection, sandbox_id: str, **columns: object) -> None:
        connection.execute(_UPDATE, {"key": sandbox_id, **columns})

    def status(self, row: sa.Row[Any]) -> SandboxStatus:
        return fleet_states.status_at(row.status, row.last_heartbeat, self.site.clock.now())

    def record(self, row: sa.Row[Any]) -> FleetSandbox:
        return FleetSandbox(
            id=row.id,
            name=row.name,
            organisation=row.organisation,
            owner=row.user_id or row.organisation,
            owner_name=row.user_name or "",
            owner_type="user" if row.user_id else "corp",
            mode=row.mode,
            kind=row.kind,
            image=row.image,
            status=self.status(row),
            computer=row.computer,
            last_heartbeat=row.last_heartbeat,
        )

    def _first(self, query: sa.Executable, key: str) -> FleetSandbox | None:
        with self.site.database.read() as connection:
            row = connection.execute(query, {"key": key}).first()
        return self.record(row) if row else None
