"""Commands that are under way at the same time."""

from concurrent.futures import Future

from pytest_bdd import given, parsers, then

from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import NotApplicable, Outcome, attempt
from sandcert.engine.guard import in_background
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.commands import prints
from sandcert.steps.sandbox.shell import AMPLE, own, succeeded
from sandcert.steps.sandbox.tables import width


@given(parsers.parse("the target takes {count:d} calls at a time"))
def takes_calls(trial: Trial, count: int) -> None:
    if width(trial) < count:
        raise NotApplicable(f"the target declares at most {width(trial)} calls at a time")


@given(parsers.re(r"`(?P<command>.*)` is under way, waiting for \"(?P<file>[^\"]+)\""), target_fixture="other")
def under_way(trial: Trial, sandbox: Sandbox, command: str, file: str) -> Future[Outcome[Result]]:
    """The command runs once the file is there, or after 20 seconds without it, when it prints nothing."""
    takes_calls(trial, 2)
    script = own(trial, f": > @waiting; {until(file)} && {command}")
    other = in_background(lambda: attempt(lambda: sandbox.run(script, timeout=2 * AMPLE)))
    sandbox.run(own(trial, until("@waiting")), timeout=AMPLE)
    return other


def until(file: str) -> str:
    return f"n=0; while [ ! -e {file} ] && [ $((n += 1)) -le 400 ]; do sleep 0.05; done; [ -e {file} ]"


@then(parsers.re(r"the command that was under way prints (?P<written>.+)"))
def other_prints(trial: Trial, other: Future[Outcome[Result]], written: str) -> None:
    succeeded(other.result().value())
    prints(trial, other.result(), written)
