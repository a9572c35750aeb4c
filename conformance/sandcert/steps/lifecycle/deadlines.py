"""Moving a sandbox's end: extending, pausing and resuming. The fixture `clock` says when its time is up."""

import math
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotTested, attempt, expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.ending import bound, expect_gone
from sandcert.steps.lifecycle.expiry import (
    EARLY_SLACK,
    Timed,
    expect_not_early,
    expect_on_time,
    follow,
    short_lifetime,
    timed,
)
from sandcert.steps.lifecycle.service import create_with, lifetime_for, service
from sandcert.steps.sandbox.shell import sh

_PAST = 1.5
"""How long after a deadline a sandbox that should have outlived it is asked."""
_CLOCK_ERROR = 60
"""Between this machine and the service."""


def in_time(trial: Trial, seconds: int, create: Any, prepare: Callable[[Timed], object]) -> Timed:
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


def extend(trial: Trial, seconds: int, short: Timed) -> Timed:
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
    return in_time(trial, seconds, service(trial).create, partial(extend, trial, more))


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


@then("it can be resumed")
def is_resumed(trial: Trial, sandbox: Any) -> None:
    sandbox.resume(lifetime=lifetime_for(trial))


@when("it is paused and resumed")
def is_paused_and_resumed(trial: Trial, sandbox: Any) -> None:
    sandbox.pause()
    is_resumed(trial, sandbox)


@then("resuming it raises SandboxGone")
def cannot_resume(trial: Trial, sandbox: Any) -> None:
    expect_gone(attempt(lambda: sandbox.resume(lifetime=lifetime_for(trial))), "resuming")


@given(parsers.parse("a sandbox that pauses when its {seconds:d} seconds are up"), target_fixture="clock")
def pauses_on_expiry(trial: Trial, seconds: int) -> Timed:
    return in_time(trial, seconds, service(trial).create_auto_pausing, lambda new: new.sandbox.write("0.txt", b"0"))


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
    is_resumed(trial, sandbox)
    found = sh(sandbox, f"for n in {' '.join(map(str, acknowledged))}; do cat $n.txt 2>/dev/null; echo; done")
    expect_equal(found.split(), list(map(str, acknowledged)), "the contents of the files")
