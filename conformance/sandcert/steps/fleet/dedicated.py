"""The organisation's own machines, and the lists of sandboxes."""

from collections.abc import Sequence
from typing import cast

from sandcert.contract.platform.enrollment import Dedicated, FleetSandbox, Inventory, MachineKind, Scope
from sandcert.engine.checks import expect, expect_equal
from sandcert.steps.fleet.paging import every_page
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import TEAM, Fleet, act, computer, fact

_OTHER = "another team"


def _create(fleet: Fleet, user: str, holder: str, name: str, kind: str = "agent_direct", image: str = "") -> None:
    made = fleet.trial.topic(Dedicated).create(fleet.id_of(user), name, cast(MachineKind, kind), image or None)
    fleet.viewers[holder] = user
    fleet.note_sandbox(holder, made.id)


@act("<user> creates the team's sandbox")
def creates(fleet: Fleet, user: str) -> None:
    _create(fleet, user, TEAM, fleet.trial.unique("team"))


@act('<user> creates the team\'s sandbox of the kind "<kind>" with the image "<text>"')
def creates_of_kind(fleet: Fleet, user: str, kind: str, text: str) -> None:
    _create(fleet, user, TEAM, fleet.trial.unique("team"), kind, text)


@act("<user> creates another dedicated sandbox")
def creates_another(fleet: Fleet, user: str) -> None:
    _create(fleet, user, _OTHER, fleet.trial.unique("team"))


@act("<user> creates a sandbox with the name of the team's sandbox")
def creates_namesake(fleet: Fleet, user: str) -> None:
    _create(fleet, user, _OTHER, fleet.sandbox(TEAM).name)


@act("<user> asks for a ticket for <holder>'s sandbox")
def asks_for(fleet: Fleet, user: str, holder: str) -> None:
    fleet.keep(holder, fleet.trial.topic(Dedicated).invite(fleet.id_of(user), fleet.sandbox_ids[holder]))


@act("<user> has brought the team's sandbox online")
def brings_online(fleet: Fleet, user: str) -> None:
    if TEAM not in fleet.sandbox_ids:
        creates(fleet, user)
    asks_for(fleet, user, TEAM)
    fleet.redeem(TEAM, fleet.ticket(TEAM), computer("builder"))
    fleet.beat(TEAM)


@act("<user> has brought another dedicated sandbox online")
def brings_another_online(fleet: Fleet, user: str) -> None:
    creates_another(fleet, user)
    asks_for(fleet, user, _OTHER)
    fleet.redeem(_OTHER, fleet.ticket(_OTHER), computer("spare"))
    fleet.beat(_OTHER)


@fact('the team\'s sandbox is of the kind "<kind>" and has the image "<text>"')
def has_image(fleet: Fleet, kind: str, text: str) -> None:
    sandbox = fleet.sandbox(TEAM)
    expect_equal((sandbox.kind, sandbox.image or ""), (kind, text), "the sandbox's kind and image")


@act('<user> asks for the list "<text>"')
def asks_for_list(fleet: Fleet, user: str, text: str) -> None:
    fleet.trial.topic(Inventory).sandboxes(fleet.id_of(user), cast(Scope, text))


def _listed(fleet: Fleet, user: str, scope: str, count: int) -> list[FleetSandbox]:
    def fetch(cursor: str | None) -> tuple[Sequence[FleetSandbox], str | None]:
        page = fleet.trial.topic(Inventory).sandboxes(fleet.id_of(user), cast(Scope, scope), cursor, count)
        return page.sandboxes, page.next

    return every_page(fetch, count, "sandboxes")


@fact('the list "<scope>" tells <user> that <holder>\'s sandbox is "<text>"')
def list_has_status(fleet: Fleet, scope: str, user: str, holder: str, text: str) -> None:
    shown = [each.status for each in _listed(fleet, user, scope, 50) if each.id == fleet.sandbox_ids[holder]]
    expect_equal(shown, [text], f"the listed status of {holder}'s sandbox")


@fact('in pages of <count>, the list "<text>" shows <user> the sandboxes of <holders>')
def paged_list_shows(fleet: Fleet, count: int, text: str, user: str, holders: str) -> None:
    shown = [each.id for each in _listed(fleet, user, text, count)]
    names = {sandbox_id: holder for holder, sandbox_id in fleet.sandbox_ids.items()}
    if fleet.tenancy.is_declared(fleet.users[user].organisation):  # it may hold others from before
        shown = [each for each in shown if each in names]
    wanted = sorted(each for each in words(holders) if each != "nobody")
    expect_equal(sorted(names.get(each, each) for each in shown), wanted, f'the owners in {user}\'s list "{text}"')


@fact('the list "<text>" shows <user> the sandboxes of <holders>')
def list_shows(fleet: Fleet, text: str, user: str, holders: str) -> None:
    paged_list_shows(fleet, 50, text, user, holders)


@act("<user> creates <count> dedicated sandboxes")
def creates_many(fleet: Fleet, user: str, count: int) -> None:
    for number in range(count):
        _create(fleet, user, f"team {number}", fleet.trial.unique("team"))


@fact('the list "<text>" shows <user> each of them')
def list_is_whole(fleet: Fleet, text: str, user: str) -> None:
    missing = set(fleet.sandbox_ids.values()) - {each.id for each in _listed(fleet, user, text, 50)}
    fleet.trial.sandbox_ids[:] = sorted(missing)[:5]
    expect(not missing, f"all {len(fleet.sandbox_ids)} sandboxes", f"{len(missing)} are missing")
