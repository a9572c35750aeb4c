"""Searches of the platform's own audit log."""

from collections.abc import Sequence
from typing import Any

from sandcert.contract.platform.machines import Machines
from sandcert.contract.platform.platform_audit import AuditEvent, AuditFilter, PlatformAudit
from sandcert.engine.checks import expect, expect_equal
from sandcert.steps.fleet.paging import every_page
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import Fleet, act, fact
from sandcert.steps.governance.decisions import awaited
from sandcert.steps.governance.machines import Table, rows

_ACTIONS = ("enroll", "revoke", "route", "open_terminal")


def events(fleet: Fleet, user: str, where: AuditFilter, limit: int = 2) -> list[AuditEvent]:
    def fetch(cursor: str | None) -> tuple[Sequence[AuditEvent], str | None]:
        page = fleet.trial.topic(PlatformAudit).events(fleet.id_of(user), where, cursor, limit)
        return page.events, page.next

    return every_page(fetch, limit, "events")


def _succeeded(fleet: Fleet, user: str, where: AuditFilter, at_least: int) -> list[AuditEvent]:
    """A platform may record more kinds of act than it must."""

    def look() -> list[AuditEvent]:
        return [each for each in events(fleet, user, where) if each.action in _ACTIONS and each.outcome == "ok"]

    return awaited(fleet, look, at_least)


@act("<user> searches the platform's audit log")
def searches(fleet: Fleet, user: str) -> None:
    events(fleet, user, AuditFilter())


@act("<user> searches the platform's audit log for <holder>'s machine")
def searches_for(fleet: Fleet, user: str, holder: str) -> None:
    events(fleet, user, AuditFilter(sandbox_id=fleet.sandbox_ids[holder]))


@act("<user> takes <holder>'s machine out of service by deleting it")
def deletes(fleet: Fleet, user: str, holder: str) -> None:
    fleet.trial.topic(Machines).delete(fleet.id_of(user), fleet.sandbox_ids[holder])


@act("<user> has tried in vain to revoke <other>'s machine")
def tried_in_vain(fleet: Fleet, user: str, other: str) -> None:
    fleet.do(lambda: fleet.enrollment.revoke(fleet.id_of(user), fleet.sandbox_ids[other]))
    fleet.outcome().refusal("forbidden", "not_found")


@fact("<user>'s searches of the platform's audit log, in pages of two, find these acts that succeeded:")
def searches_find(fleet: Fleet, user: str, datatable: Table) -> None:
    people = {each.id: name for name, each in fleet.users.items()}
    holders = {sandbox: name for name, sandbox in fleet.sandbox_ids.items()}
    for row in rows(datatable):
        said: dict[str, Any] = dict(each.split() for each in words(row["filter"]))
        if "actor" in said:
            said["actor"] = fleet.id_of(said["actor"])
        if "machine" in said:
            said["sandbox_id"] = fleet.sandbox_ids[said.pop("machine")]
        wanted = words(row["actor, action and machine, newest first"])
        found = [
            f"{people.get(each.actor or '', each.actor)} {each.action} {holders.get(each.sandbox_id or '')}"
            for each in _succeeded(fleet, user, AuditFilter(**said), len(wanted))
        ]
        expect_equal(found, wanted, f"the acts for '{row['filter']}'")


@fact("for the time of each event, <user>'s filter `since` takes that instant in and `until` leaves it out")
def period(fleet: Fleet, user: str) -> None:
    everything = events(fleet, user, AuditFilter(), 50)
    expect(everything, "some events", "none")
    for at in {each.at for each in everything}:
        since, until = events(fleet, user, AuditFilter(since=at), 50), events(fleet, user, AuditFilter(until=at), 50)
        expect_equal(since, [each for each in everything if each.at >= at], f"the events since {at}")
        expect_equal(until, [each for each in everything if each.at < at], f"the events until {at}")


@fact("<user> finds in the platform's audit log that <other> opened a terminal on <holder>'s machine")
def terminal_is_audited(fleet: Fleet, user: str, other: str, holder: str) -> None:
    """And that no other was opened."""
    opened = [(each.actor, each.sandbox_id) for each in _succeeded(fleet, user, AuditFilter(action="open_terminal"), 1)]
    expect_equal(opened, [(fleet.id_of(other), fleet.sandbox_ids[holder])], "who opened a terminal, and where,")


@fact('<user> finds in the platform\'s audit log no event that mentions "<word>", and none with the action <actions>')
def no_decision_among_events(fleet: Fleet, user: str, word: str, actions: str) -> None:
    found = events(fleet, user, AuditFilter(), 50)
    strays = [each for each in found if word in each.model_dump_json() or each.action in words(actions)]
    expect(not strays, "none of the gate's decisions", strays)
