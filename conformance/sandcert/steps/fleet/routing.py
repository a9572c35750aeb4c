"""Where a user's calls go, in each mode."""

import functools
from typing import cast

from sandcert.contract.platform.routing import Mode, Orchestrator, Route, Routing
from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.races import at_once
from sandcert.steps.fleet.world import TEAM, Fleet, act, fact

DIRECT_URL = "http://direct.sandcert.invalid"


def _route(fleet: Fleet, user: str, calls: str) -> Route:
    """`calls` is "personal calls", "direct calls", "calls for Bob's sandbox" or "calls for no named sandbox"."""
    mode: Mode = "agent_direct" if calls == "direct calls" else "user_sandbox"
    named = fleet.sandbox_ids.get(TEAM)
    if calls == "calls for no named sandbox":
        mode, named = "dedicated_sandbox", None
    elif calls.startswith("calls for "):
        holder = calls.removeprefix("calls for ").removesuffix("'s sandbox")
        mode, named = "dedicated_sandbox", fleet.sandbox_ids.get(holder) or fleet.trial.unique("missing")
    return fleet.trial.topic(Routing).route(
        fleet.id_of(user), Orchestrator(mode=mode, sandbox_id=named, url=DIRECT_URL)
    )


@fact("<user>'s personal calls go to <holder>'s sandbox")
def personal_calls_go(fleet: Fleet, user: str, holder: str) -> None:
    expect_equal(_route(fleet, user, "personal calls").sandbox_id, fleet.sandbox_ids[holder], f"{user}'s route")


@fact("<user>'s calls for the team's sandbox go there")
def dedicated_calls_go(fleet: Fleet, user: str) -> None:
    routed = _route(fleet, user, "calls for the team's sandbox")
    expect_equal(routed.sandbox_id, fleet.sandbox_ids[TEAM], f"{user}'s route")


@fact("<user>'s direct calls go to the configured URL")
def direct_calls_go(fleet: Fleet, user: str) -> None:
    routed = _route(fleet, user, "direct calls")
    expect_equal((routed.url, routed.sandbox_id), (DIRECT_URL, None), f"the URL and sandbox of {user}'s route")


@fact('<user>\'s (?=personal calls|direct calls|calls for)<calls> are refused as "<causes>"')
def calls_are_refused(fleet: Fleet, user: str, calls: str, causes: str) -> None:
    attempt(lambda: _route(fleet, user, calls)).refusal(*words(causes))


@act("<people> each make <count> personal calls at once")
def overlapping_calls(fleet: Fleet, people: str, count: int) -> list[tuple[str, Route]]:
    callers = words(people) * count
    outcomes = at_once(functools.partial(_route, fleet, user, "personal calls") for user in callers)
    return [(user, outcome.value()) for user, outcome in zip(callers, outcomes, strict=True)]


@fact("every call went to its caller's own sandbox")
def went_to_own(fleet: Fleet) -> None:
    for user, routed in fleet.outcome().value():
        expect_equal(routed.sandbox_id, fleet.sandbox_ids[user], f"{user}'s route")


@fact('an orchestrator in the mode "<text>" is <verdict> for production')
def fitness(fleet: Fleet, text: str, verdict: str) -> None:
    orchestrator = Orchestrator(mode=cast(Mode, text), sandbox_id=fleet.trial.unique("team"), url=DIRECT_URL)
    found = "fit" if fleet.trial.topic(Routing).fit_for_production(orchestrator) else "unfit"
    expect(found == verdict, f"the mode {text} to be {verdict}", found)
