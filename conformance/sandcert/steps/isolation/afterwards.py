"""The same probes again, on a sandbox that was reconnected to, resumed or restarted: its walls are built anew."""

from dataclasses import replace
from typing import Any

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import expect
from sandcert.engine.trial import Trial
from sandcert.steps.isolation import host
from sandcert.steps.isolation.neighbours import Neighbours, look_across, two_sandboxes
from sandcert.steps.lifecycle.service import lifetime_for, service

_HOW = "(?P<how>reconnected to|paused and resumed|kept through a restart of the service)"


@given(parsers.re(f"it was {_HOW}"), target_fixture="sandbox")
@when(parsers.re(f"it is {_HOW}"), target_fixture="sandbox")
def renewed(trial: Trial, sandbox: Any, how: str) -> Sandbox:
    if how == "reconnected to":
        sandbox = service(trial).connect(sandbox.id)
    elif how == "paused and resumed":
        sandbox.pause()
        sandbox.resume(lifetime=lifetime_for(trial))
    else:
        service(trial).restart()
    handle: Sandbox = sandbox
    return handle


@given(
    parsers.re(f"canaries on the suite's machine, and a sandbox that was {_HOW} and then tried to reach them"),
    target_fixture="host",
)
def besieged_afterwards(trial: Trial, how: str) -> host.Siege:
    def make() -> tuple[Sandbox, bool]:
        sandbox, offline = host.offline_if_possible(trial)
        return renewed(trial, sandbox, how), offline

    return host.besiege(trial, make)


@given(parsers.re(f"a sandbox that was {_HOW} and then looked for a neighbour"), target_fixture="neighbours")
def looked_across_afterwards(trial: Trial, how: str) -> Neighbours:
    owner, visitor, _ = two_sandboxes(trial)
    again = replace(visitor, sandbox=renewed(trial, visitor.sandbox, how))
    return look_across(trial, owner, again, offline=False)


@then("it has found none of the neighbour's files or processes")
def neighbour_is_out_of_reach(neighbours: Neighbours) -> None:
    found = [*(f"a file in {each.place}" for each in neighbours.traces.result()), *neighbours.reads.result()]
    found += neighbours.process.result()
    expect(not found, "the neighbour to be out of reach", "; ".join(found[:4]))
