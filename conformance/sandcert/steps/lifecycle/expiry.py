"""Three short-lived sandboxes run out of time, each treated differently, beside one that has plenty.

The clock of a sandbox starts somewhere within its `create`. So "early" counts from the start of that call to the
end of a later one, and "late" from its end to the start of a later one: no stall of the suite can fake either.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from pytest_bdd import given, parsers, then

from sandcert.contract.errors import Unsupported
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotTested, attempt, expect
from sandcert.engine.threads import in_background, together
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.destroy import harm_to
from sandcert.steps.lifecycle.ending import Ending, afterlife, bound, destroy, is_gone, says_ended
from sandcert.steps.lifecycle.experiment import settled, shared
from sandcert.steps.lifecycle.service import cannot_connect, cannot_extend, is_unlisted
from sandcert.steps.lifecycle.traces import Marked, expect_none, fresh, mark, traces_of
from sandcert.steps.lifecycle.workload import Workload, calls_the_canary
from sandcert.steps.sandbox.tables import metered

EARLY_SLACK = 1.0
"""Services keep deadlines in whole seconds."""
_LONGEST_UNASKED_WAIT = 90
_SUSPICIOUSLY_FAR = 2.0
_PAUSE = 0.3
_SHORT_LIVED = 3


@dataclass(frozen=True)
class Timed:
    """A sandbox, and the span in which its time is up."""

    sandbox: Sandbox
    lifetime: float
    earliest: float
    latest: float


@dataclass(frozen=True)
class Life:
    sandbox: Sandbox
    lifetime: float
    early_by: float
    late_by: float
    ended: bool


Marks = list[Future[Marked]]
"""Of the short-lived sandboxes that run commands."""


@dataclass(frozen=True)
class Expiry:
    used: Future[Life]
    watched: Future[Life]
    busy: Future[Ending]
    harm_to_neighbour: Future[str]
    marks: Marks
    successors: Future[None]
    records: dict[str, Future[None]]
    """The check of what the service still knows of the idle one, for each capability that is claimed."""


def short_lifetime(trial: Trial, seconds: float) -> float:
    lifetime = max(seconds, trial.limit("min_lifetime", 0))
    if lifetime > _LONGEST_UNASKED_WAIT and not trial.settings.real_time:
        raise NotTested(f"the shortest lifetime is {lifetime:g} s; allow the wait with --real-time")
    return lifetime


def timed(start: Callable[[], Sandbox], lifetime: float) -> Timed:
    """`start` is the call that starts the sandbox's clock."""
    began = time.monotonic()
    sandbox = start()
    return Timed(sandbox, lifetime, began + lifetime, time.monotonic() + lifetime)


def follow(trial: Trial, short: Timed, has_ended: Callable[[Sandbox], bool] = is_gone) -> Life:
    """Ask until the sandbox has ended, or is overdue."""
    late_by, overdue_answers = -math.inf, 0
    while overdue_answers < 3:  # a stall of this process may also have held up a local provider's timer
        asked = time.monotonic()
        if has_ended(short.sandbox):
            return Life(short.sandbox, short.lifetime, short.earliest - time.monotonic(), late_by, ended=True)
        late_by = asked - short.latest
        overdue_answers += late_by > bound(trial, "expiry_seconds")
        trial.sleep(_PAUSE)
    return Life(short.sandbox, short.lifetime, -math.inf, late_by, ended=False)


def expect_on_time(life: Life, how: str) -> None:
    expect(life.ended, f"{how} to end after {life.lifetime:g} s", f"it lives on {life.late_by:.0f} s later")


def expect_not_early(life: Life, how: str) -> None:
    observed = f"it had ended at least {life.early_by:.1f} s early"
    expect(life.early_by <= EARLY_SLACK, f"{how} to last {life.lifetime:g} s", observed)


def _create(trial: Trial, lifetime: float, network: bool | None = None) -> Timed:
    return timed(lambda: trial.new_sandbox(lifetime=lifetime, network=network), lifetime)


def _create_online(trial: Trial, lifetime: float) -> Timed:
    """The others have no network where the target has the choice, and each kind may be made by its own code."""
    try:
        return _create(trial, lifetime, network=True)
    except Unsupported:
        return _create(trial, lifetime)


def _use(trial: Trial, lifetime: float, marks: Marks) -> Life:
    name = trial.unique()

    def ends_in_use(sandbox: Sandbox) -> bool:
        handle = metered(trial, sandbox)
        together([lambda: attempt(lambda: handle.write(name, b"in use")), lambda: attempt(lambda: handle.read(name))])
        return is_gone(sandbox)

    def live(seconds: float) -> Life:
        short = _create(trial, seconds)
        marks.append(settled(lambda: mark(trial, short.sandbox)))
        return follow(trial, short, ends_in_use)

    life = live(lifetime)
    if life.ended and life.early_by <= EARLY_SLACK and abs(life.late_by) > _SUSPICIOUSLY_FAR:
        # A slow reaper or a slow create is as far off after a longer life. A clock that runs slow or fast is further.
        attempt(life.sandbox.destroy)
        return live(3 * lifetime)
    return life


def _keep_busy(trial: Trial, lifetime: float, marks: Marks, tries: int = 3) -> Ending:
    short = _create(trial, lifetime, True if calls_the_canary(trial) else None)
    sandbox, grace = short.sandbox, bound(trial, "expiry_seconds") + bound(trial, "process_end_seconds")
    marked = settled(lambda: mark(trial, sandbox))
    started = settled(lambda: Workload(trial, sandbox, seconds=lifetime + grace + 15))
    unseen = started.exception() or not started.result().is_watched
    if unseen and tries > 1 and time.monotonic() > short.earliest - EARLY_SLACK:
        attempt(sandbox.destroy)  # its time may have gone on setting it up
        return _keep_busy(trial, math.ceil(time.monotonic() - short.earliest + 2 * lifetime), marks, tries - 1)
    marks.append(marked)
    workload = started.result()
    # No call is made until the processes have ended, since a call might be what sets the expiry off.
    trial.sleep(short.earliest - time.monotonic())
    survivors = settled(lambda: workload.survivors(short.latest + grace - time.monotonic()))
    command = workload.command(short.latest + grace - time.monotonic())
    trial.eventually(lambda: is_gone(sandbox), short.latest + grace - time.monotonic())
    answers = afterlife(trial, sandbox, workload.name)
    return Ending(answers, command, survivors, attempt(sandbox.destroy))


def _succeed(trial: Trial, used: Life, watched: Life, neighbour: Sandbox) -> None:
    """As many new ones as have expired, all held at once: a pool may hand those out in any order.

    An expired sandbox may count against a quota until it is destroyed. So only the used one, which a destroy might
    wipe, is kept beside the new ones.
    """
    if not (used.ended and watched.ended):
        raise NotTested("the sandboxes did not expire")
    attempt(lambda: together([lambda: destroy(trial, watched.sandbox), lambda: destroy(trial, neighbour)]))
    if (made := attempt(lambda: together([lambda: fresh(trial)] * _SHORT_LIVED))).error:
        raise NotTested(f"no sandboxes could be created in their place: {made}")


def _once_expired(trial: Trial, life: Future[Life], check: Callable[[Trial, Sandbox], None]) -> None:
    """The check is repeated, since the status may go by the clock and so be ahead of the reaper."""
    if not life.result().ended:
        raise NotTested("the sandbox did not expire")
    sandbox, grace = life.result().sandbox, bound(trial, "expiry_seconds")
    # Until the reaper has come, connecting or extending may honestly save it.
    if check is not is_unlisted and not trial.eventually(lambda: is_gone(sandbox), grace):
        raise NotTested("the sandbox still runs commands")

    def checked() -> Future[None]:
        return settled(lambda: check(trial, sandbox))

    if not trial.eventually(lambda: not checked().exception(), grace):
        checked().result()


def _let_expire(trial: Trial, seconds: int) -> Expiry:
    lifetime = short_lifetime(trial, seconds)
    marks: Marks = []
    neighbour = in_background(lambda: fresh(trial))
    used = in_background(lambda: _use(trial, lifetime, marks))
    watched = in_background(lambda: follow(trial, _create_online(trial, lifetime), says_ended))
    busy = in_background(lambda: _keep_busy(trial, lifetime, marks))
    together([used.exception, watched.exception])
    harm = settled(lambda: harm_to(trial, neighbour.result()))
    # Extending comes last, since it may bring the sandbox back.
    checks = {"list": is_unlisted, "reconnect": cannot_connect, "extend": cannot_extend}
    records = {
        name: settled(partial(_once_expired, trial, watched, check))
        for name, check in checks.items()
        if trial.has(name)
    }

    def succeed() -> None:
        busy.result()  # that one is destroyed by then
        _succeed(trial, used.result(), watched.result(), neighbour.result().sandbox)

    return Expiry(used, watched, busy, harm, marks, settled(succeed), records)


@given(parsers.parse("sandboxes that were created with a lifetime of {seconds:d} seconds"), target_fixture="expiry")
def short_lived_sandboxes(trial: Trial, seconds: int) -> Expiry:
    return shared(trial, _let_expire, seconds)


@given("one of them was busy when its time was up", target_fixture="ending")
def the_busy_one(expiry: Expiry) -> Ending:
    return expiry.busy.result()


@given("those that ran commands left a trace wherever they could write", target_fixture="marked")
def the_marked_ones(expiry: Expiry) -> list[Marked]:
    if marked := [each.result() for each in expiry.marks if not each.exception()]:
        return marked
    raise NotTested("none of them got as far as leaving a trace")


@given("as many new sandboxes were created once they had expired")
def the_successors(expiry: Expiry) -> None:
    expiry.successors.result()


@then("no new sandbox of this run has found one of those traces")
def expired_one_is_wiped(trial: Trial, marked: list[Marked]) -> None:
    found = [each for each in traces_of(trial).in_new_sandboxes if any(old.name in each.name for old in marked)]
    expect_none(found, [each.place for each in found], "an expired sandbox")


@then("one that is written to, read and sent commands all the while ends on time")
def use_does_not_renew(expiry: Expiry) -> None:
    expect_on_time(expiry.used.result(), "a sandbox in use")


@then("one that is only ever asked alive() says false on time")
def status_follows_expiry(expiry: Expiry) -> None:
    expect_on_time(expiry.watched.result(), "a sandbox that is only asked alive()")


@then("neither one in use nor an idle one ends more than a second early")
def none_ends_early(expiry: Expiry) -> None:
    expect_not_early(expiry.used.result(), "a sandbox in use")
    expect_not_early(expiry.watched.result(), "an idle sandbox")


@then("one with a long lifetime, left idle meanwhile, is alive, runs commands and has its file")
def neighbour_outlives_them(expiry: Expiry) -> None:
    harm = expiry.harm_to_neighbour.result()
    expect(not harm, "the long-lived sandbox to be unharmed", harm)


@then("the idle one leaves the listing, though nobody has destroyed it")
def expired_one_is_unlisted(expiry: Expiry) -> None:
    expiry.records["list"].result()


@then("connecting to the idle one comes to raise SandboxGone, though nobody has destroyed it")
def expired_one_refuses_connections(expiry: Expiry) -> None:
    expiry.records["reconnect"].result()


@then("once the idle one refuses commands, extending it comes to raise SandboxGone")
def expired_one_refuses_renewals(expiry: Expiry) -> None:
    expiry.records["extend"].result()
