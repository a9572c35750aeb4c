"""Who takes part, and how an act turned out."""

import re

from pytest_bdd import given

from sandcert.contract.platform.organisations import Role
from sandcert.engine.checks import attempt
from sandcert.engine.trial import Trial
from sandcert.steps.fleet.world import Fleet, act, fact, sentence


def words(listing: str) -> list[str]:
    """ "a, b and c" and "a or b" as lists."""
    return [word for word in re.split(r", | and | or ", listing) if word and word != "nothing"]


def _roles(people: str) -> dict[str, Role]:
    return {each.split()[-1]: "admin" if each.startswith("the admin ") else "member" for each in words(people)}


@given(sentence("an organisation with <people>"), target_fixture="fleet")
def an_organisation(trial: Trial, people: str) -> Fleet:
    fleet = Fleet(trial)
    attempt(lambda: fleet.add_organisation(_roles(people))).value()
    return fleet


@act("another organisation with <people>")
def another_organisation(fleet: Fleet, people: str) -> None:
    fleet.add_organisation(_roles(people))


@act("<user> has an enrolled machine")
def has_enrolled(fleet: Fleet, user: str) -> None:
    fleet.enrol(user)


@act("<user> has an online machine")
def has_online(fleet: Fleet, user: str) -> None:
    fleet.enrol(user)
    fleet.beat(user)


@fact("it succeeds")
def succeeds(fleet: Fleet) -> None:
    fleet.outcome().value()


@fact('it is refused as "<causes>"')
def is_refused(fleet: Fleet, causes: str) -> None:
    fleet.outcome().refusal(*words(causes))
