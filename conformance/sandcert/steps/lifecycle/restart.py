"""One restart of the service, beside sandboxes whose deadlines and listing it must keep."""

from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial

from pytest_bdd import given, parsers, then

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import Mismatch, NotTested, attempt
from sandcert.engine.threads import in_background
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.deadlines import extend, extended_in_time, in_time, outlives_its_deadline, with_lifetime
from sandcert.steps.lifecycle.experiment import settled, shared
from sandcert.steps.lifecycle.expiry import Life, Timed, expect_on_time, follow, timed
from sandcert.steps.lifecycle.service import create_with, is_listed, service


@dataclass(frozen=True)
class Restart:
    """Each check raises what went wrong. Those that need a capability are there if the target claims it."""

    unextended: Life
    renewals: list[Future[None]]
    listing: Future[None] | None


def _restart_beside_deadlines(trial: Trial, seconds: int, more: int) -> Restart:
    create = service(trial).create
    kept = settled(lambda: _listed_sandbox(trial, more)) if trial.has("list") else None
    early = [settled(lambda: extended_in_time(trial, seconds, more))] if trial.has("extend") else []
    late: list[Future[Timed]] = []

    def restart(unextended: Timed) -> None:
        if not early:
            service(trial).restart()
            return
        if late and not (of_the_last_try := late.pop()).exception():
            attempt(of_the_last_try.result().sandbox.destroy)
        # It is the younger, so whatever is in time for the unextended one is in time for it.
        short = timed(partial(create_with, trial, create, unextended.lifetime), unextended.lifetime)
        service(trial).restart()
        late.append(settled(partial(extend, trial, more, short)))

    def outlives(clock: Future[Timed]) -> Future[None]:
        return in_background(lambda: outlives_its_deadline(trial, clock.result()))

    unextended = in_time(trial, seconds, create, restart)
    renewals = [outlives(clock) for clock in (*early, *late)]
    listing = settled(lambda: is_listed(trial, kept.result())) if kept else None
    life = follow(trial, unextended)
    wait(renewals)
    return Restart(life, renewals, listing)


def _listed_sandbox(trial: Trial, seconds: int) -> Sandbox:
    sandbox = with_lifetime(trial, seconds)
    try:
        is_listed(trial, sandbox)
    except Mismatch:
        raise NotTested("the sandbox was not listed before the restart") from None
    return sandbox


@given(
    parsers.parse("a restart beside sandboxes with {seconds:d} seconds to live, some extended to {more:d} seconds"),
    target_fixture="restart",
)
def a_restart(trial: Trial, seconds: int, more: int) -> Restart:
    return shared(trial, _restart_beside_deadlines, seconds, more)


@then("one extended before the restart and one extended after it still run a command after their first deadline")
def both_outlive(restart: Restart) -> None:
    for renewal in restart.renewals:
        renewal.result()


@then("one that was not extended ends on time")
def timer_survives(restart: Restart) -> None:
    expect_on_time(restart.unextended, "a sandbox from before the restart")


@then("one with a long lifetime is still listed, once")
def listing_survives(restart: Restart) -> None:
    assert restart.listing
    restart.listing.result()
