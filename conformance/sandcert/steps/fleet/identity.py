"""Ids on channels, and the users that they resolve to."""

from sandcert.contract.platform.organisations import User
from sandcert.contract.platform.routing import Identity
from sandcert.engine.checks import expect, expect_equal
from sandcert.steps.fleet.world import Fleet, act, fact


def _resolve(fleet: Fleet, sender: str, channel: str, member: str) -> User:
    organisation = fleet.users[member].organisation
    return fleet.trial.topic(Identity).resolve(organisation, channel, fleet.tenancy.fresh(sender))


@act('<user> links <other> to "<text>" on <channel>')
def links(fleet: Fleet, user: str, other: str, text: str, channel: str) -> None:
    fleet.trial.topic(Identity).link(fleet.id_of(user), fleet.id_of(other), channel, fleet.tenancy.fresh(text))


@act("<user> links <other> to these ids")
def links_all(fleet: Fleet, user: str, other: str, datatable: list[list[str]]) -> list[list[str]]:
    for channel, sender in datatable:
        links(fleet, user, other, sender, channel)
    return datatable


@fact('"<text>" on <channel> in <other>\'s organisation resolves to <user>')
def resolves_to(fleet: Fleet, text: str, channel: str, other: str, user: str) -> None:
    expect_equal(_resolve(fleet, text, channel, other).id, fleet.id_of(user), f'the user of "{text}" on {channel}')


@fact("each of those ids resolves to <user>")
def all_resolve_to(fleet: Fleet, user: str) -> None:
    for channel, sender in fleet.outcome().value():
        resolves_to(fleet, sender, channel, user, user)


@fact('"<text>" on <channel> in <other>\'s organisation resolves to a placeholder')
def resolves_to_placeholder(fleet: Fleet, text: str, channel: str, other: str) -> None:
    found = _resolve(fleet, text, channel, other)
    known = {*(each.id for each in fleet.users.values()), *fleet.placeholders.values()}
    expect(found.id not in known, f'"{text}" on {channel} to be a new user', found)
    wanted = (fleet.users[other].organisation, "member", "auto_provisioned")
    expect_equal((found.organisation, found.role, found.provider), wanted, "its organisation, role and provider")
    expect((found.email or "").endswith(".invalid"), "an address that ends in .invalid", repr(found.email))
    fleet.placeholders[text, channel, other] = found.id


@fact('"<text>" on <channel> in <other>\'s organisation resolves to the same placeholder again')
def resolves_again(fleet: Fleet, text: str, channel: str, other: str) -> None:
    expect_equal(_resolve(fleet, text, channel, other).id, fleet.placeholders[text, channel, other], "the user")
