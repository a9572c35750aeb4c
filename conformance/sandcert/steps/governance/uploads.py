"""Batches that the suite uploads itself, as an agent would, and searches over them."""

from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from sandcert.contract.platform.governance import Decision, DecisionFilter, Decisions, DecisionUploads
from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.engine.threads import together
from sandcert.steps.fleet.paging import MOST_PAGES
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import Fleet, act, fact
from sandcert.steps.governance.decisions import search, stored
from sandcert.steps.governance.machines import Table, rows

_START = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
"""Second 0 of every scenario: recent, so that no rule of retention applies."""


def _decision(name: str, second: float = 0, **fields: Any) -> Decision:
    said: dict[str, Any] = {"source": "path", "verdict": "allow"} | fields
    return Decision(event_id=name, occurred_at=_START + timedelta(seconds=second), **said)


def _upload(fleet: Fleet, user: str, batch: list[Decision]) -> None:
    fleet.trial.topic(DecisionUploads).upload(fleet.credentials[user], batch)


def _numbered(count: int) -> list[Decision]:
    return [_decision(f"n{number}", number // 7) for number in range(count)]


def _filter(fleet: Fleet, written: str) -> DecisionFilter:
    fields: dict[str, Any] = {}
    for name, value, *zone in (each.split() for each in words(written)):
        if name in ("since", "until"):
            east = timedelta(hours=int(zone[-1].removeprefix("UTC")) if zone else 0)
            fields[name] = (_START + timedelta(seconds=float(value))).astimezone(timezone(east))
        elif name == "machine":
            fields["sandbox_id"] = fleet.sandbox_ids[value]
        else:
            fields[name] = value
    return DecisionFilter(**fields)


@act("<user>'s machine uploads:")
def uploads(fleet: Fleet, user: str, datatable: Table) -> None:
    batch = [_decision(row.pop("id"), float(row.pop("second")), **row) for row in rows(datatable)]
    _upload(fleet, user, batch)


@act("<user>'s machine uploads the decisions? <names>")
def uploads_named(fleet: Fleet, user: str, names: str) -> None:
    _upload(fleet, user, [_decision(name) for name in words(names)])


@act("<user>'s machine uploads \"<name>\" in the name of <other>'s machine")
def uploads_as_another(fleet: Fleet, user: str, name: str, other: str) -> None:
    batch = [_decision(name, sandbox_id=fleet.sandbox_ids[other])]
    attempt(lambda: _upload(fleet, user, batch))  # it may be refused, or filed under its true sender


@act('a stranger uploads "<name>" in the name of <other>\'s machine, with a made-up credential')
def stranger_uploads(fleet: Fleet, name: str, other: str) -> None:
    batch = [_decision(name, sandbox_id=fleet.sandbox_ids[other])]
    fleet.trial.topic(DecisionUploads).upload(fleet.trial.unique("credential"), batch)


@act("<user>'s machine uploads one batch of <count> decisions, <rounds> times at once")
def uploads_at_once(fleet: Fleet, user: str, count: int, rounds: int) -> None:
    batch = _numbered(count)
    together([lambda: _upload(fleet, user, batch)] * rounds)


@act("<user>'s machine uploads <count> decisions, seven in each second")
def uploads_many(fleet: Fleet, user: str, count: int) -> None:
    _upload(fleet, user, _numbered(count))


@act("<user> searches the decisions")
def searches(fleet: Fleet, user: str) -> None:
    search(fleet, user, DecisionFilter())


@act('<user> searches the decisions with the filter "<written>"')
def searches_with(fleet: Fleet, user: str, written: str) -> None:
    search(fleet, user, _filter(fleet, written))


@fact("<user>'s searches of the decisions find:")
def searches_find(fleet: Fleet, user: str, datatable: Table) -> None:
    for row in rows(datatable):
        wanted = words(row.get("in any order") or row["newest first"])
        found = [each.event_id for each in stored(fleet, user, _filter(fleet, row["filter"]), len(wanted), limit=2)]
        if "in any order" in row:
            found.sort()
        expect_equal(found, wanted, f"the decisions for the filter '{row['filter']}'")


@fact('<user> finds no decision, with or without the filter "<written>"')
def finds_none(fleet: Fleet, user: str, written: str) -> None:
    expect_equal(search(fleet, user, DecisionFilter()), [], "the decisions")
    outcome = attempt(lambda: search(fleet, user, _filter(fleet, written)))
    if outcome.result != []:
        outcome.refusal("not_found", "forbidden")


@fact("<user> finds each of the <count> decisions once, newest first, in pages of <rounds>")
def pages(fleet: Fleet, user: str, count: int, rounds: int) -> None:
    _require_whole(stored(fleet, user, DecisionFilter(), count, rounds), count)


@fact("<user> finds each of the <count> decisions once in pages of <rounds>, while <other>'s machine adds newer ones")
def pages_while_growing(fleet: Fleet, user: str, count: int, rounds: int, other: str) -> None:
    stored(fleet, user, DecisionFilter(), count)
    found: list[Decision] = []
    cursor = None
    for number in range(min(count + 1, MOST_PAGES)):
        page = fleet.trial.topic(Decisions).search(fleet.id_of(user), DecisionFilter(), rounds, cursor)
        found += [each for each in page.decisions if not each.event_id.startswith("late")]
        if (cursor := page.next) is None:
            break
        _upload(fleet, other, [_decision(f"late{number}", 1000 + number)])
    _require_whole(found, count)


def _require_whole(found: list[Decision], count: int) -> None:
    expect_equal(sorted(each.event_id for each in found), sorted(each.event_id for each in _numbered(count)), "the ids")
    times = [each.occurred_at for each in found]
    expect(times == sorted(times, reverse=True), "the newest first", [each.event_id for each in found])


@fact("<user> finds that decision with every field as it was sent:")
def kept_whole(fleet: Fleet, user: str, datatable: Table) -> None:
    (row,) = rows(datatable)
    sent = _decision(row.pop("id"), float(row.pop("second")), **row).model_dump(exclude={"sandbox_id"})
    found = [each.model_dump(exclude={"sandbox_id"}) for each in stored(fleet, user, DecisionFilter(), 1)]
    expect_equal(found, [sent], "the decisions")
