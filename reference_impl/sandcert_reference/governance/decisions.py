"""The stream of the gate's decisions, `sandbox_decision_events`."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import FleetSandbox
from sandcert.contract.platform.governance import Decision, DecisionFilter, DecisionPage, Source, Verdict
from sandcert_reference.agent.wire import LARGEST_BATCH, LONGEST_TEXT
from sandcert_reference.fleet.access import Access
from sandcert_reference.fleet.organisations import Licences, Organisations
from sandcert_reference.fleet.refusals import page_size
from sandcert_reference.fleet.registry import Registry
from sandcert_reference.site import Service
from sandcert_reference.store.governance import decisions as table

Row = tuple[Any, ...]
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_LATEST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
_EVENT_ID = re.compile(r"[!-~]{1,128}")
_COLUMNS = [column.name for column in table.c if column.name != "id"]
# Plain SQL, since building a statement's parameters row by row would cost more than storing them.
_INTO = f"INSERT INTO {table.name} ({', '.join(_COLUMNS)})"
_SQLITE = f"{_INTO} VALUES ({', '.join('?' * len(_COLUMNS))}) ON CONFLICT DO NOTHING"
_ARRAYS = ", ".join("%b::bigint[]" if name == "occurred_at" else "%b::text[]" for name in _COLUMNS)
_POSTGRESQL = f"{_INTO} SELECT * FROM unnest({_ARRAYS}) ON CONFLICT DO NOTHING"
_NEWEST = sa.select(table).order_by(table.c.occurred_at.desc(), table.c.id.desc())
_NEWEST_IDS = _NEWEST.with_only_columns(table.c.id)


def _microseconds(time: datetime) -> int:
    if time.utcoffset() is None:
        raise Refused("invalid", "a time has no zone")
    return (time - _EPOCH) // _MICROSECOND


class DecisionUploads(Service):
    def upload(self, credential: str, decisions: list[Decision]) -> None:
        """Stored whatever the licence or the switch says now: they govern reading, and a gap cannot be mended."""
        sandbox = self.uploader(credential)
        if len(decisions) > LARGEST_BATCH:
            raise Refused("too_large", f"a batch may hold {LARGEST_BATCH:,} decisions")
        # In one order, so that two copies of a batch cannot deadlock.
        if rows := sorted(self.row(sandbox, decision) for decision in decisions):
            self.store(rows)

    def uploader(self, credential: str) -> FleetSandbox:
        return self.site.get(Access).authenticate(credential)

    def row(self, sandbox: FleetSandbox, each: Decision) -> Row:
        texts = (each.actor, each.path, each.access, each.session, each.reason, each.matched_command)
        if not _EVENT_ID.fullmatch(each.event_id):
            raise Refused("invalid", "an event id is from 1 to 128 printable ASCII characters")
        if "\0" in "".join(texts) or max(map(len, texts)) > LONGEST_TEXT:
            raise Refused("invalid", f"a text in {each.event_id} holds a NUL, or over {LONGEST_TEXT} characters")
        if not 0 <= (at := _microseconds(each.occurred_at)) <= _LATEST:
            raise Refused("invalid", f"the time of {each.event_id} is out of range")
        return (sandbox.organisation, sandbox.id, each.event_id, at, each.source, each.verdict, *texts)

    def store(self, rows: list[Row]) -> None:
        with self.site.database.write() as connection:
            if self.site.database.is_sqlite:
                connection.exec_driver_sql(_SQLITE, rows)
            else:
                connection.exec_driver_sql(_POSTGRESQL, tuple(map(list, zip(*rows, strict=True))))


class Decisions(Service):
    def search(self, actor: str, where: DecisionFilter, limit: int = 100, cursor: str | None = None) -> DecisionPage:
        conditions = [self.scope(self.reader(actor), where), *self.period(where), *self.after(cursor)]
        most = page_size(limit) + 1
        # Of each range only the ids: they are in the index, and a subquery of every column is slow to build.
        newest = _NEWEST_IDS.where(*conditions).limit(most)
        ranges = [
            newest.where(table.c.source == source, table.c.verdict == verdict).subquery().select()
            for source in ([where.source] if where.source else get_args(Source))
            for verdict in ([where.verdict] if where.verdict else get_args(Verdict))
        ]
        with self.site.database.read() as connection:
            rows = connection.execute(_NEWEST.where(table.c.id.in_(sa.union_all(*ranges))).limit(most)).all()
        page = [Decision(**row._asdict() | {"occurred_at": _EPOCH + row.occurred_at * _MICROSECOND}) for row in rows]
        following = f"{rows[limit - 1].occurred_at}.{rows[limit - 1].id}" if len(rows) > limit else None
        return DecisionPage(decisions=page[:limit], next=following)

    def reader(self, actor: str) -> str:
        """The organisation whose decisions the actor may read."""
        admin = self.site.get(Organisations).admin(actor)
        self.site.get(Licences).require(admin.organisation, "sandbox.decision_audit")
        return admin.organisation

    def scope(self, organisation: str, where: DecisionFilter) -> sa.ColumnElement[bool]:
        if where.sandbox_id is None:
            return table.c.organisation == organisation
        # One condition or the other, so that the database cannot pick the wrong index.
        sandbox = self.site.get(Registry).find(where.sandbox_id)
        return table.c.sandbox_id == sandbox.id if sandbox and sandbox.organisation == organisation else sa.false()

    def period(self, where: DecisionFilter) -> list[sa.ColumnElement[bool]]:
        since = [table.c.occurred_at >= _microseconds(where.since)] if where.since else []
        return since + ([table.c.occurred_at < _microseconds(where.until)] if where.until else [])

    def after(self, cursor: str | None) -> list[sa.ColumnElement[bool]]:
        if cursor is None:
            return []
        if not re.fullmatch(r"[0-9]{1,18}\.[0-9]{1,18}", cursor):
            raise Refused("invalid", "the cursor is not one that a page gave")
        last = (sa.literal(int(part), sa.BigInteger) for part in cursor.split("."))
        return [sa.tuple_(table.c.occurred_at, table.c.id) < sa.tuple_(*last)]
