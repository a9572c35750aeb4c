"""What must hold once a sandbox has ended, by whatever cause. The steps judge the fixture `ending`."""

import shlex
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from pytest_bdd import parsers, then

from sandcert.contract.errors import SandboxGone
from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import Outcome, attempt, expect
from sandcert.engine.threads import together
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.experiment import listed
from sandcert.steps.sandbox.shell import AMPLE, told
from sandcert.steps.sandbox.tables import metered

# The bounds in seconds that a target may declare differently, with their defaults.
BOUNDS = {
    "destroy_seconds": 0,
    "status_seconds": 1,
    "process_end_seconds": 5,
    "listing_seconds": 10,
    "expiry_seconds": 10,
    "crash_status_seconds": 20,
}


def bound(trial: Trial, name: str) -> float:
    return trial.limit(name, BOUNDS[name])


def is_gone(sandbox: Sandbox) -> bool:
    """Whether commands have stopped working. Which error they give is judged apart."""
    return attempt(lambda: sandbox.run("true", timeout=AMPLE)).error is not None


def destroy(trial: Trial, sandbox: Sandbox) -> None:
    """Also waits for as long as the target declares that it takes."""
    sandbox.destroy()
    if patience := bound(trial, "destroy_seconds"):
        trial.eventually(lambda: is_gone(sandbox), patience)


def says_ended(sandbox: Sandbox) -> bool:
    return not sandbox.alive()


@dataclass(frozen=True)
class Afterlife:
    """How a sandbox that should have ended answered."""

    said_ended: Outcome[bool]
    calls: dict[str, Outcome[object]]
    ran_on_host: bool
    signs_of_life: list[str]
    """After those calls."""


@dataclass(frozen=True)
class Ending:
    afterlife: Afterlife
    command: Outcome[Result] | None
    survivors: Future[list[str]]
    destroyed_again: Outcome[None]


def afterlife(trial: Trial, sandbox: Sandbox, old_file: str) -> Afterlife:
    sandbox = metered(trial, sandbox)
    # The status comes first: a handle that learns of the end only from a failed call would pass afterwards.
    said_ended = attempt(lambda: trial.eventually(lambda: says_ended(sandbox), bound(trial, "status_seconds")))
    on_host = trial.folder() / "ran-on-the-host"
    calls: dict[str, Callable[[], object]] = {
        "running a command": lambda: sandbox.run(f"echo > {shlex.quote(str(on_host))}", timeout=AMPLE),
        "reading a file that it had": lambda: sandbox.read(old_file),
        "reading a file that it never had": lambda: sandbox.read(trial.unique()),
        "writing a file": lambda: sandbox.write(trial.unique(), b"too late"),
    }
    outcomes = _all(calls)
    # A background start may be accepted and then fail, which is no sign of life.
    again = _all({"alive() is true": sandbox.alive, "a command runs": partial(_runs_a_command, sandbox)})
    return Afterlife(said_ended, outcomes, on_host.exists(), [sign for sign, seen in again.items() if seen.result])


def _runs_a_command(sandbox: Sandbox) -> bool:
    return sandbox.run("true", timeout=AMPLE).exit_code == 0


def _all(calls: dict[str, Callable[[], object]]) -> dict[str, Outcome[object]]:
    def tried(call: Callable[[], object]) -> Callable[[], Outcome[object]]:
        return lambda: attempt(call)

    return dict(zip(calls, together(map(tried, calls.values())), strict=True))


def expect_gone(outcome: Outcome[object], what: str) -> None:
    expect(isinstance(outcome.error, SandboxGone), f"{what} to raise SandboxGone", str(outcome))


@then("each of these raises SandboxGone:")
def calls_are_refused(ending: Ending, datatable: list[list[str]]) -> None:
    for call in listed(datatable):
        expect_gone(ending.afterlife.calls[call], call)


@then("alive() says false")
def status_says_ended(ending: Ending) -> None:
    expect(ending.afterlife.said_ended.value(), "alive() to be false", "it stays true")


@then("a command sent to it has not written its marker on this machine")
def nothing_ran_on_the_host(ending: Ending) -> None:
    expect(not ending.afterlife.ran_on_host, "no marker on this machine", "the command ran here and wrote it")


@then("after a command, a read and a write were sent to it, it is still not alive and runs nothing")
def is_not_revived(ending: Ending) -> None:
    signs = ending.afterlife.signs_of_life
    expect(not signs, "the sandbox to stay ended", " and ".join(signs))


@then("the caller of the running command gets an answer, and it is not success")
def command_is_cut_off(ending: Ending) -> None:
    expect(ending.command, "an answer to the command that was running", "its caller is still waiting")
    if ending.command and (result := ending.command.result):
        expect(result.exit_code != 0, "an error, or an exit code other than 0", told(result))


@then("seen from outside, none of its processes is left")
def no_process_is_left(ending: Ending) -> None:
    survivors = ending.survivors.result()
    expect(not survivors, "every process to have ended", f"still running: {'; '.join(survivors)}")


@then(parsers.re("destroying it (again|now) raises nothing"))
def destroying_again_is_quiet(ending: Ending) -> None:
    ending.destroyed_again.value()
