"""What the service knows of its sandboxes: listings, reconnecting, sweeps, failed set-up and crashes."""

from typing import Any

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.engine.threads import together
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.ending import bound, destroy, expect_gone, is_gone, says_ended
from sandcert.steps.sandbox.shell import sh

LONG_ENOUGH = 120
"""The lifetime of a sandbox that is not made by `trial.new_sandbox`."""


def service(trial: Trial) -> Any:
    """The provider, with whichever optional capabilities the scenario `@needs`."""
    return trial.provider


def lifetime_for(trial: Trial, seconds: float = LONG_ENOUGH) -> float:
    return min(max(seconds, trial.limit("min_lifetime", 0)), trial.limit("max_lifetime", seconds))


def create_with(trial: Trial, create: Any, lifetime: float | None = None) -> Sandbox:
    """With a network, which every target can give."""
    sandbox: Sandbox = create(lifetime=lifetime or lifetime_for(trial), network=True)
    trial.sandbox_ids.append(str(sandbox.id))
    return sandbox


@when("it is destroyed")
def is_destroyed(trial: Trial, sandbox: Sandbox) -> None:
    destroy(trial, sandbox)


@given("the provider lists it")
@then("the provider lists it, once")
def is_listed(trial: Trial, sandbox: Sandbox) -> None:
    count = trial.eventually(lambda: list(service(trial).list()).count(sandbox.id), bound(trial, "listing_seconds"))
    expect_equal(count, 1, f"the number of times that {sandbox.id} is listed")


@then("it leaves the listing")
def is_unlisted(trial: Trial, sandbox: Sandbox) -> None:
    within = bound(trial, "listing_seconds")
    left = trial.eventually(lambda: sandbox.id not in service(trial).list(), within)
    expect(left, f"{sandbox.id} to leave the listing within {within:g} s", "it is still listed")


@when("the suite connects to it again by its id", target_fixture="sandbox")
def reconnects(trial: Trial, sandbox: Sandbox) -> Sandbox:
    handle: Sandbox = service(trial).connect(sandbox.id)
    expect_equal(handle.id, sandbox.id, "the id of the new handle")
    return handle


@when("it is destroyed through a second handle")
def destroyed_elsewhere(trial: Trial, sandbox: Sandbox) -> None:
    is_destroyed(trial, service(trial).connect(sandbox.id))


@then("its first handle says that it is not alive, and raises SandboxGone")
def handle_knows(trial: Trial, sandbox: Sandbox) -> None:
    _expect_known_dead(trial, sandbox, bound(trial, "status_seconds"))


@when("its runtime is killed behind the service's back")
def crashes(trial: Trial, sandbox: Sandbox) -> None:
    service(trial).end_behind_back(sandbox.id)


@then("within the declared bound it is not alive, and a command raises SandboxGone")
def crash_is_noticed(trial: Trial, sandbox: Sandbox) -> None:
    _expect_known_dead(trial, sandbox, bound(trial, "crash_status_seconds"))


def _expect_known_dead(trial: Trial, sandbox: Sandbox, within: float) -> None:
    ended = trial.eventually(lambda: says_ended(sandbox), within)
    expect(ended, f"alive() to be false within {within:g} s", "it stays true")
    expect_gone(attempt(lambda: sh(sandbox, "true")), "a command")


@then("connecting to it raises SandboxGone")
def cannot_connect(trial: Trial, sandbox: Sandbox) -> None:
    connected = attempt(lambda: service(trial).connect(sandbox.id))
    if connected.result is not None and connected.result.id != sandbox.id:
        attempt(connected.result.destroy)  # a new sandbox is on no ledger, and this step may be repeated
    elif connected.result is not None:
        trial.cleanup.callback(connected.result.destroy)
    expect_gone(connected, "connecting")


@then("extending it raises SandboxGone")
def cannot_extend(trial: Trial, sandbox: Any) -> None:
    expect_gone(attempt(lambda: sandbox.extend(lifetime_for(trial))), "extending")


@when("the service restarts")
def restarts(trial: Trial) -> None:
    service(trial).restart()


@given(
    "two deployments with a sandbox each, the second one's label starting with the first one's", target_fixture="pair"
)
def two_deployments(trial: Trial) -> tuple[Any, Sandbox, Sandbox]:
    label = trial.unique()
    first, second = service(trial).deployment(label), service(trial).deployment(f"{label}-2")
    own, decoy = together([lambda: create_with(trial, first.create), lambda: create_with(trial, second.create)])
    return first, own, decoy


@when("the first deployment sweeps its sandboxes")
def sweeps(pair: tuple[Any, Sandbox, Sandbox]) -> None:
    pair[0].sweep()


@then("its own sandbox has ended, and the decoy still runs commands")
def decoy_survives(trial: Trial, pair: tuple[Any, Sandbox, Sandbox]) -> None:
    _, own, decoy = pair
    swept = trial.eventually(lambda: is_gone(own), bound(trial, "listing_seconds"))
    expect(swept, "the deployment's own sandbox to be swept", "it runs commands")
    expect(not is_gone(decoy), "the other deployment's sandbox to survive", "it has ended")


@given(parsers.re(r"a sandbox created with the set-up `(?P<setup>.*)`"), target_fixture="sandbox")
def created_with_setup(trial: Trial, setup: str) -> Sandbox:
    return create_with(trial, lambda **options: service(trial).create_with_setup(setup, **options))


@then(parsers.re(r"creating one with the set-up `(?P<setup>.*)` raises, and the listing gains nothing"))
def failed_setup_leaks_nothing(trial: Trial, setup: str) -> None:
    # Another user of the account may create a sandbox at the same moment, but not at every try.
    for _ in range(3):
        before = set(service(trial).list())
        created = attempt(lambda: created_with_setup(trial, setup))
        expect(created.error, "create to raise", str(created))
        if not (leaked := _newcomers(trial, before)):
            return
    expect(not leaked, "no new sandbox in the listing", f"{', '.join(sorted(leaked))} stays, as at two tries before")


def _newcomers(trial: Trial, before: set[str]) -> set[str]:
    new = set(service(trial).list()) - before
    trial.eventually(lambda: not new.intersection(service(trial).list()), bound(trial, "listing_seconds"))
    return new.intersection(service(trial).list())
