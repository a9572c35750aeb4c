"""The two audit streams, filtered and paged."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TypeVar

import sqlalchemy as sa
from pydantic import ValidationError
from starlette.responses import Response

from sandcert.contract.errors import Refused
from sandcert.contract.platform.governance import Decision, DecisionFilter
from sandcert.contract.platform.platform_audit import AuditEvent, AuditFilter
from sandcert.reading import describe
from sandcert_reference.console.rendering import label
from sandcert_reference.console.tabs import PAGE
from sandcert_reference.console.visit import Visit
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.registry import SANDBOXES, Registry
from sandcert_reference.governance.decisions import Decisions
from sandcert_reference.store.fleet import sandboxes, users

F = TypeVar("F", AuditFilter, DecisionFilter)


def audit(visit: Visit) -> Response:
    page = visit.get(AuditLog).events(visit.user.id, _filter(visit, AuditFilter), visit.query.get("cursor"), PAGE)
    return visit.page("audit.html", page=page, names=_names(visit, page.events))


def decisions(visit: Visit) -> Response:
    page = visit.get(Decisions).search(visit.user.id, _filter(visit, DecisionFilter), PAGE, visit.query.get("cursor"))
    return visit.page("decisions.html", page=page, names=_names(visit, page.decisions))


def _filter(visit: Visit, model: type[F]) -> F:
    try:
        where = model.model_validate({name: text for name, text in visit.query.items() if name in model.model_fields})
    except ValidationError as error:
        raise Refused("invalid", f"the filter is not valid: {describe(error)}") from None
    # The form's fields are labelled UTC, and send no zone.
    times = {name: time for name, time in where if isinstance(time, datetime) and time.tzinfo is None}
    return where.model_copy(update={name: time.replace(tzinfo=UTC) for name, time in times.items()})


def _names(visit: Visit, rows: Sequence[AuditEvent | Decision]) -> dict[str, str]:
    """By id, within the reader's organisation: a refused call or a machine can put any id in a row."""
    own = visit.user.organisation
    people = sa.select(users).where(users.c.id.in_({row.actor for row in rows}))
    machines = SANDBOXES.where(sandboxes.c.id.in_({row.sandbox_id for row in rows}))
    with visit.site.database.read() as connection:
        names = {row.id: row.name for row in connection.execute(people) if row.organisation == own}
        found = [row for row in connection.execute(machines) if row.organisation == own]
    return names | {row.id: label(visit.get(Registry).record(row)) for row in found}
