"""Lists of sandboxes, by role, a page at a time in the order of their names."""

import sqlalchemy as sa

from sandcert.contract.platform.enrollment import SandboxPage, Scope
from sandcert_reference.fleet.organisations import Organisations
from sandcert_reference.fleet.refusals import one_of, page_size, plain
from sandcert_reference.fleet.registry import LIVE, SANDBOXES, Registry
from sandcert_reference.site import Service
from sandcert_reference.store import fleet as tables

_COLUMNS = tables.sandboxes.c


class Inventory(Service):
    def sandboxes(self, user: str, scope: Scope, cursor: str | None = None, limit: int = 50) -> SandboxPage:
        query = SANDBOXES.where(self.within(user, scope)).order_by(_COLUMNS.name).limit(page_size(limit) + 1)
        if cursor is not None:
            query = query.where(_COLUMNS.name > plain(cursor, "the cursor"))
        with self.site.database.read() as connection:
            rows = connection.execute(query).all()
        page = [self.site.get(Registry).record(row) for row in rows[:limit]]
        return SandboxPage(sandboxes=page, next=page[-1].name if len(rows) > limit else None)

    def within(self, user: str, scope: Scope) -> sa.ColumnElement[bool]:
        one_of(scope, Scope, "the scope")
        people = self.site.get(Organisations)
        if scope == "all":
            return LIVE & (_COLUMNS.organisation == people.admin(user).organisation)
        reader = people.user(user)
        if scope == "mine":
            return LIVE & (_COLUMNS.user_id == reader.id)
        return LIVE & (_COLUMNS.organisation == reader.organisation) & (_COLUMNS.mode == "dedicated_sandbox")
