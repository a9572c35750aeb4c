"""What the gate's decisions on a test machine leave in their audit stream."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from sandcert.contract.platform.governance import Decision, DecisionFilter, Decisions
from sandcert.engine.checks import expect, expect_equal
from sandcert.engine.threads import together
from sandcert.steps.fleet.paging import every_page
from sandcert.steps.fleet.world import Fleet, act, fact
from sandcert.steps.governance.lab import Attempt, TestMachine
from sandcert.steps.governance.machines import Computers, Table, rows

T = TypeVar("T")
_CLOCK_SKEW = timedelta(minutes=20)


def search(fleet: Fleet, user: str, where: DecisionFilter, limit: int = 100) -> list[Decision]:
    def fetch(cursor: str | None) -> tuple[Sequence[Decision], str | None]:
        page = fleet.trial.topic(Decisions).search(fleet.id_of(user), where, limit, cursor)
        return page.decisions, page.next

    return every_page(fetch, limit, "decisions")


def awaited(fleet: Fleet, look: Callable[[], list[T]], at_least: int) -> list[T]:
    """What a search of either audit stream finds, which a platform may write a moment after the act."""
    found: list[T] = []

    def enough() -> bool:
        found[:] = look()
        return len(found) >= at_least

    fleet.trial.eventually(enough, fleet.trial.limit("decision_delay_seconds", 3))
    return found


def stored(fleet: Fleet, user: str, where: DecisionFilter, at_least: int, limit: int = 100) -> list[Decision]:
    return awaited(fleet, lambda: search(fleet, user, where, limit), at_least)


def delivered(fleet: Fleet, user: str, machine: TestMachine, at_least: int) -> list[Decision]:
    machine.lab.flush(machine.id)
    return stored(fleet, user, DecisionFilter(sandbox_id=machine.id), at_least)


def _fits(decision: Decision, wanted: dict[str, str]) -> bool:
    return wanted.items() <= decision.model_dump().items()


def _require_actor(decision: Decision, actor: str) -> None:
    expect(decision.actor in ("", actor), f"the actor {actor}, or none", decision)


@act("<holder>'s agent tries to upload its decisions")
def flushes(fleet: Fleet, computers: Computers, holder: str) -> None:
    computers[holder].lab.flush(computers[holder].id)


@fact("<user> finds (?=exactly|among others)<how> these decisions of <holder>'s machine:")
def finds_decisions(fleet: Fleet, computers: Computers, user: str, how: str, holder: str, datatable: Table) -> None:
    """An empty cell matches anything."""
    machine = computers[holder]
    table = [
        {name.replace(" ", "_"): machine.path(cell) for name, cell in row.items() if cell} for row in rows(datatable)
    ]
    left = delivered(fleet, user, machine, len(table))
    if how != "exactly":  # the others may have made up the number while these are still on their way
        look = functools.partial(search, fleet, user, DecisionFilter(sandbox_id=machine.id))
        awaited(fleet, lambda: [each for each in look() if any(_fits(each, wanted) for wanted in table)], len(table))
        left = look()
    seen = [(each.source, each.verdict, each.path, each.access, each.matched_command) for each in left]
    for wanted in table:
        match = next((each for each in left if _fits(each, wanted)), None)
        expect(match, f"a decision with {wanted}", seen)
        left = [each for each in left if each is not match]
    expect(how != "exactly" or not left, "no other decision", left)


@fact("<user> finds that each decision of <holder>'s machine names that machine, no actor but <other>, and its time")
def attributed(fleet: Fleet, computers: Computers, user: str, holder: str, other: str) -> None:
    machine = computers[holder]
    found = delivered(fleet, user, machine, 1)
    expect(found, "a decision", "none")
    for each in found:
        expect(each.sandbox_id == machine.id, f"the sandbox {machine.id}", each)
        _require_actor(each, fleet.id_of(other))
        expect(abs(each.occurred_at - datetime.now(UTC)) < _CLOCK_SKEW, "a time within 20 minutes of now", each)


@fact('of <count> or more decisions of <holder>\'s machine, <user> finds none about "<path>" by anyone but <other>')
def not_misattributed(
    fleet: Fleet, computers: Computers, count: int, holder: str, user: str, path: str, other: str
) -> None:
    """There is none if the platform kept the caller away from the gate."""
    machine = computers[holder]
    for each in delivered(fleet, user, machine, count):
        if each.path == machine.path(path):
            _require_actor(each, fleet.id_of(other))


@act('<user> reads "<path>" <count> times, up to eight at once')
def reads_often(fleet: Fleet, computers: Computers, user: str, path: str, count: int) -> None:
    machine = computers[user]

    def read(times: int) -> None:
        for _ in range(times):
            machine.calls.read(machine.owner, machine.id, machine.path(path))

    together(functools.partial(read, len(range(start, count, 8))) for start in range(min(count, 8)))


@fact("<user> finds <count> decisions of <holder>'s machine, no two with the same id")
def counts(fleet: Fleet, computers: Computers, user: str, count: int, holder: str) -> None:
    ids = Counter(each.event_id for each in delivered(fleet, user, computers[holder], count))
    expect_equal((ids.total(), len(ids)), (count, count), "the number of decisions, and of different ids,")


@fact(
    '<other>\'s call to (?=write|run)<kind> "<target>" is either denied, '
    "or found by <user> once the log can be written again"
)
def refused_or_late(fleet: Fleet, computers: Computers, other: str, kind: str, target: str, user: str) -> None:
    machine = computers[other]
    call = Attempt(machine, kind, target)
    outcome = call.make()
    machine.lab.disturb(machine.id, "none")
    if outcome.error:
        call.require("denied", outcome)
    else:
        found = delivered(fleet, user, machine, 2)
        recorded = any(each.source == "exec" if kind == "run" else each.path == machine.path(target) for each in found)
        expect(recorded, f"{call.label} to be refused or recorded", found)


@fact('<user> finds the word "<word>" in no decision of <holder>\'s machine')
def word_is_absent(fleet: Fleet, computers: Computers, user: str, word: str, holder: str) -> None:
    found = delivered(fleet, user, computers[holder], 1)
    expect(found, "a decision", "none")
    expect(not any(word in each.model_dump_json() for each in found), f"no decision to hold {word}", found)
