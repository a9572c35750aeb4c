"""The platform audit stream, `sandbox_audit_log`."""

import contextlib
import re
from collections.abc import Iterator

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert.contract.platform.organisations import User
from sandcert.contract.platform.platform_audit import AuditEvent, AuditFilter, AuditPage
from sandcert_reference.fleet.organisations import Organisations
from sandcert_reference.fleet.refusals import page_size, plain
from sandcert_reference.site import Service
from sandcert_reference.store.fleet import audit_log

_APPEND = audit_log.insert().inline()


class AuditLog(Service):
    def record(
        self,
        organisation: str,
        action: str,
        *,
        actor: str | None,
        sandbox_id: str | None = None,
        detail: str = "",
        refused: bool = False,
        connection: sa.Connection | None = None,
    ) -> None:
        """Pass the `connection` of the change that is recorded: then both happen, or neither."""
        row = {
            "organisation": organisation,
            "at": self.site.clock.now(),
            "action": action,
            "outcome": "refused" if refused else "ok",
            "actor": actor,
            "sandbox_id": sandbox_id,
            "detail": detail,
        }
        with contextlib.nullcontext(connection) if connection else self.site.database.write() as writing:
            writing.execute(_APPEND, row)

    @contextlib.contextmanager
    def refusals(self, user: User, action: str, sandbox_id: str | None = None) -> Iterator[None]:
        """Record a refusal that the block raises. Enter this outside any transaction."""
        if sandbox_id is not None:
            plain(sandbox_id, "the sandbox id")
        try:
            yield
        except Refused as no:
            self.record(user.organisation, action, actor=user.id, sandbox_id=sandbox_id, detail=no.code, refused=True)
            raise

    def events(
        self, user: str, where: AuditFilter | None = None, cursor: str | None = None, limit: int = 50
    ) -> AuditPage:
        admin = self.site.get(Organisations).admin(user)
        query = self.matching(admin.organisation, where or AuditFilter())
        if cursor is not None:
            if not re.fullmatch("[0-9]{1,18}", cursor):
                raise Refused("invalid", "the cursor is not one that a page gave")
            query = query.where(audit_log.c.id < int(cursor))
        with self.site.database.read() as connection:
            rows = connection.execute(query.order_by(audit_log.c.id.desc()).limit(page_size(limit) + 1)).all()
        events = [AuditEvent(**{**row._asdict(), "id": str(row.id)}) for row in rows[:limit]]
        return AuditPage(events=events, next=events[-1].id if len(rows) > limit else None)

    def matching(self, organisation: str, where: AuditFilter) -> sa.Select[*tuple[object, ...]]:
        query = sa.select(audit_log).where(audit_log.c.organisation == organisation)
        for name, value in where.model_dump(exclude_none=True, exclude={"since", "until"}).items():
            query = query.where(audit_log.c[name] == plain(value, f"the filter's {name}"))
        if any(time and (time.utcoffset() is None or not 1 < time.year < 9999) for time in (where.since, where.until)):
            raise Refused("invalid", "a time in the filter has no zone, or is at an end of the calendar")
        if where.since:
            query = query.where(audit_log.c.at >= where.since)
        if where.until:
            query = query.where(audit_log.c.at < where.until)
        return query
