"""Commands that are under way at the same time."""

from concurrent.futures import Future

from pytest_bdd import given, parsers, then

from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import NotApplicable, NotTested, Outcome, attempt, expect
from sandcert.engine.guard import in_background
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.commands import prints
from sandcert.steps.sandbox.shell import AMPLE, own, succeeded
from sandcert.steps.sandbox.tables import width

_GAVE_UP = 97


@given(parsers.parse("the target takes {count:d} calls at a time"))
def takes_calls(trial: Trial, count: int) -> None:
    if width(trial) < count:
        raise NotApplicable(f"the target declares at most {width(trial)} calls at a time")


@given(parsers.re(r"`(?P<command>.*)` is under way, waiting for \"(?P<file>[^\"]+)\""), target_fixture="other")
def under_way(trial: Trial, sandbox: Sandbox, command: str, file: str) -> Future[Outcome[Result]]:
    """The command runs once the file is there. After 20 seconds without it, longer on a busy machine, it gives up."""
    takes_calls(trial, 2)
    script = own(trial, f": > @waiting; {until(file)} || exit {_GAVE_UP}; {command}")
    other = in_background(lambda: attempt(lambda: sandbox.run(script, timeout=4 * AMPLE)))
    sandbox.run(own(trial, until("@waiting")), timeout=AMPLE)
    return other


def until(file: str) -> str:
    return f"n=0; while [ ! -e {file} ] && [ $((n += 1)) -le 400 ]; do sleep 0.05; done; [ -e {file} ]"


@then(parsers.re(r"the command that was under way prints (?P<written>.+)"))
def other_prints(trial: Trial, other: Future[Outcome[Result]], written: str) -> None:
    expect(not _gave_up(other), "the waiting command to see its file", "it gave up after 20 s or more")
    succeeded(other.result().value())
    prints(trial, other.result(), written)


@then(parsers.re(r"the command that was under way prints (?P<written>.+), if it had not given up waiting"))
def other_prints_unless_late(trial: Trial, other: Future[Outcome[Result]], written: str) -> None:
    """For a scenario whose steps before the release may take long."""
    if _gave_up(other):
        raise NotTested("the steps before its release took so long that the waiting command gave up")
    other_prints(trial, other, written)


def _gave_up(other: Future[Outcome[Result]]) -> bool:
    return other.result().value().exit_code == _GAVE_UP
