"""Commands that are under way at the same time.

A held command never gives up on the suite, which may be stalled. It is the suite that gives up on the target, and it
counts its patience in turns of its own, so that a stall uses up only one.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future

from pytest_bdd import given, parsers, then

from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import Hung, NotApplicable, NotTested, Outcome, attempt, blame_target, expect
from sandcert.engine.threads import in_background
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.commands import prints
from sandcert.steps.sandbox.shell import AMPLE, own, succeeded
from sandcert.steps.sandbox.tables import width

Held = Future[Outcome[Result]]
_LONGEST_HOLD = 4 * AMPLE
_TURN = 0.02


@given(parsers.parse("the target takes {count:d} calls at a time"))
def takes_calls(trial: Trial, count: int) -> None:
    if width(trial) < count:
        raise NotApplicable(f"the target declares at most {width(trial)} calls at a time")


def until(file: str, seconds: float = 20) -> str:
    """A command that waits for the file, longer on a busy machine, and fails without it."""
    return f"n=0; while [ ! -e {file} ] && [ $((n += 1)) -le {seconds * 20:.0f} ]; do sleep 0.05; done; [ -e {file} ]"


def comes_true(trial: Trial, condition: Callable[[], object]) -> bool:
    for _ in range(round(AMPLE / _TURN)):
        if condition():
            return True
        trial.sleep(_TURN)
    return False


def hold(trial: Trial, run: Callable[..., Result], before: str, file: str, after: str) -> Held:
    """Start a command that waits for the file between its two parts."""
    takes_calls(trial, 2)
    seconds = min(_LONGEST_HOLD, trial.limit("max_command_timeout", _LONGEST_HOLD))
    script = own(trial, f"{before}; {until(file, seconds)} && {after}")

    def call() -> Outcome[Result]:
        began = time.monotonic()
        outcome = attempt(lambda: run(script, timeout=seconds))
        if time.monotonic() - began >= seconds:
            raise NotTested(f"the suite was held up for the {seconds:g} s that a command can wait")
        return outcome

    return in_background(call)


@given(parsers.re(r"`(?P<command>.*)` is under way, waiting for \"(?P<file>[^\"]+)\""), target_fixture="other")
def under_way(trial: Trial, sandbox: Sandbox, command: str, file: str) -> Held:
    other = hold(trial, sandbox.run, ": > @waiting", file, command)
    look = in_background(lambda: sandbox.run(own(trial, until("@waiting", AMPLE)), timeout=2 * AMPLE))
    if not comes_true(trial, lambda: look.done() or other.done()):
        blame_target(silence := Hung(f"two commands were not under way together within {AMPLE:g} s"))
        raise silence
    if not other.done():
        succeeded(look.result())
    return other


@then(parsers.re(r"the command that was under way prints (?P<written>.+)"))
def other_prints(trial: Trial, other: Held, written: str) -> None:
    expect(comes_true(trial, other.done), "the waiting command to see its file", f"it waits on after {AMPLE:g} s")
    succeeded(other.result().value())
    prints(trial, other.result(), written)
