"""Moving a sandbox's end: extending, pausing and resuming. The fixture `clock` says when its time is up."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import Mismatch, NotTested, attempt, expect, expect_equal
from sandcert.engine.guard import in_background
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.ending import bound, expect_gone
from sandcert.steps.lifecycle.experiment import settled, shared
from sandcert.steps.lifecycle.expiry import (
    EARLY_SLACK,
    Life,
    Timed,
    expect_not_early,
    expect_on_time,
    follow,
    short_lifetime,
    timed,
)
from sandcert.steps.lifecycle.service import create_with, is_listed, lifetime_for, service
from sandcert.steps.sandbox.shell import sh

_PAST = 1.5
"""How long after a deadline a sandbox that should have outlived it is asked."""
_CLOCK_ERROR = 60
"""Between this machine and the service."""


def _in_time(trial: Trial, seconds: int, create: Any, prepare: Callable[[Timed], object]) -> Timed:
    """A short-lived sandbox on which `prepare` was done before its time was up, however slow the target is."""
    lifetime = short_lifetime(trial, seconds)
    for _ in range(3):
        short = timed(partial(create_with, trial, create, lifetime), lifetime)
        prepared = attempt(partial(prepare, short))
        if time.monotonic() < short.earliest - EARLY_SLACK:
            prepared.value()
            return short
        lifetime = math.ceil(time.monotonic() - short.earliest + 2 * lifetime)
        attempt(short.sandbox.destroy)
    raise NotTested("the sandbox's time was up before it was set up, three times over")


def _extend(trial: Trial, seconds: int, short: Timed) -> Timed:
    sandbox: Any = short.sandbox
    sandbox.extend(lifetime_for(trial, seconds))
    return short


@given(parsers.parse("a sandbox with a lifetime of {seconds:d} seconds"), target_fixture="sandbox")
def with_lifetime(trial: Trial, seconds: int) -> Sandbox:
    return trial.new_sandbox(lifetime=lifetime_for(trial, seconds))


@given(
    parsers.parse("a sandbox with {seconds:d} seconds to live, which was extended to {more:d} seconds in time"),
    target_fixture="clock",
)
def extended_in_time(trial: Trial, seconds: int, more: int) -> Timed:
    return _in_time(trial, seconds, service(trial).create, partial(_extend, trial, more))


@dataclass(frozen=True)
class Restart:
    """Each check raises what went wrong. Those that need a capability are there if the target claims it."""

    unextended: Life
    renewals: list[Future[None]]
    listing: Future[None] | None


def _restart_beside_deadlines(trial: Trial, seconds: int, more: int) -> Restart:
    create = service(trial).create
    kept = settled(lambda: _listed_sandbox(trial)) if trial.has("list") else None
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
        late.append(settled(partial(_extend, trial, more, short)))

    def outlives(clock: Future[Timed]) -> Future[None]:
        return in_background(lambda: outlives_its_deadline(trial, clock.result()))

    unextended = _in_time(trial, seconds, create, restart)
    renewals = [outlives(clock) for clock in (*early, *late)]
    listing = settled(lambda: is_listed(trial, kept.result())) if kept else None
    life = follow(trial, unextended)
    wait(renewals)
    return Restart(life, renewals, listing)


def _listed_sandbox(trial: Trial) -> Sandbox:
    sandbox = trial.new_sandbox()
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


@then("it still runs a command after its first deadline")
def outlives_its_deadline(trial: Trial, clock: Timed) -> None:
    trial.sleep(clock.latest + _PAST - time.monotonic())
    ran = attempt(lambda: sh(clock.sandbox, "true"))
    expect(ran.error is None, f"a command to run after the first {clock.lifetime:g} s", str(ran))


@when(parsers.parse("its lifetime is set to {seconds:d} seconds from now"), target_fixture="clock")
def is_extended(trial: Trial, sandbox: Any, seconds: int) -> Timed:
    lifetime = short_lifetime(trial, seconds)
    return timed(lambda: sandbox.extend(lifetime) or sandbox, lifetime)


@when(parsers.parse("it is paused, and resumed with a lifetime of {seconds:d} seconds"), target_fixture="clock")
def is_resumed_briefly(trial: Trial, sandbox: Any, seconds: int) -> Timed:
    lifetime = short_lifetime(trial, seconds)
    sandbox.pause()
    return timed(lambda: sandbox.resume(lifetime=lifetime) or sandbox, lifetime)


@then("it ends then, neither early nor late")
def ends_then(trial: Trial, clock: Timed) -> None:
    life = follow(trial, clock)
    expect_not_early(life, "the sandbox")
    expect_on_time(life, "the sandbox")


@then("extending it raises SandboxGone")
def cannot_extend(trial: Trial, sandbox: Any) -> None:
    expect_gone(attempt(lambda: sandbox.extend(lifetime_for(trial))), "extending")


@then(parsers.parse("the deadline that it tells is {seconds:d} seconds away, to within a minute"))
def tells_its_deadline(trial: Trial, sandbox: Any, seconds: int) -> None:
    deadline = sandbox.deadline()
    expect(deadline.tzinfo, "a deadline with a time zone", deadline)
    left, wanted = deadline.timestamp() - time.time(), lifetime_for(trial, seconds)
    expect(abs(left - wanted) <= _CLOCK_ERROR, f"a deadline in {wanted:g} s", f"one in {left:.0f} s")


@then("connecting to it again, with no options, does not bring its deadline forward")
def connecting_keeps_the_deadline(trial: Trial, sandbox: Any) -> None:
    before = sandbox.deadline()
    after = service(trial).connect(sandbox.id).deadline()
    expect(after >= before - timedelta(seconds=2), f"the deadline to stay at {before}", f"it is now {after}")


@given("it has been paused")
@when("it is paused")
def is_paused(sandbox: Any) -> None:
    sandbox.pause()


@when("it is paused and resumed")
def is_paused_and_resumed(trial: Trial, sandbox: Any) -> None:
    sandbox.pause()
    sandbox.resume(lifetime=lifetime_for(trial))


@then("resuming it raises SandboxGone")
def cannot_resume(trial: Trial, sandbox: Any) -> None:
    expect_gone(attempt(lambda: sandbox.resume(lifetime=lifetime_for(trial))), "resuming")


@given(parsers.parse("a sandbox that pauses when its {seconds:d} seconds are up"), target_fixture="clock")
def pauses_on_expiry(trial: Trial, seconds: int) -> Timed:
    return _in_time(trial, seconds, service(trial).create_auto_pausing, lambda new: new.sandbox.write("0.txt", b"0"))


@when("numbered files are written to it until it has paused", target_fixture="acknowledged")
def written_until_paused(trial: Trial, clock: Timed) -> list[int]:
    """A service that wakes a sandbox for each call never refuses one, so the writing stops at the bound."""
    numbers, overdue = [0], clock.latest + bound(trial, "expiry_seconds")
    trial.sleep(clock.earliest - EARLY_SLACK - time.monotonic())
    while time.monotonic() < overdue:
        if attempt(lambda: clock.sandbox.write(f"{len(numbers)}.txt", b"%d" % len(numbers))).error:
            break
        numbers.append(len(numbers))
        trial.sleep(0.1)
    return numbers


@then("it can be resumed, and has every file whose write was acknowledged")
def has_every_write(trial: Trial, clock: Timed, acknowledged: list[int]) -> None:
    sandbox: Any = clock.sandbox
    sandbox.resume(lifetime=lifetime_for(trial))
    found = sh(sandbox, f"for n in {' '.join(map(str, acknowledged))}; do cat $n.txt 2>/dev/null; echo; done")
    expect_equal(found.split(), list(map(str, acknowledged)), "the contents of the files")
