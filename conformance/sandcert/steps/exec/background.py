"""The capability `background`."""

import math
from typing import cast

from pytest_bdd import given, parsers, when

from sandcert.contract.capabilities import Process, StartsProcesses
from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import NotApplicable, Outcome, attempt
from sandcert.engine.trial import Trial
from sandcert.steps.exec.commands import Ran, Row, command_of
from sandcert.steps.sandbox.overlap import until
from sandcert.steps.sandbox.shell import AMPLE, own, sh
from sandcert.steps.sandbox.tables import attempt_each, records, width

_LONGEST_WAIT = 1.0


@when("it starts each of these in the background, and waits for it:", target_fixture="rows")
def starts_each(trial: Trial, sandbox: Sandbox, datatable: list[list[str]]) -> Ran:
    def one(row: Row) -> Result:
        return cast(StartsProcesses, sandbox).start(command_of(trial, row["command"])).wait(timeout=AMPLE)

    return attempt_each(one, records(datatable), width(trial))


@given(parsers.re(r'it has started `(?P<command>.*)`, which has made "(?P<file>[^"]+)"'), target_fixture="process")
def has_started(trial: Trial, sandbox: Sandbox, command: str, file: str) -> Process:
    process = cast(StartsProcesses, sandbox).start(own(trial, command))
    sh(sandbox, own(trial, until(file)))
    return process


@when(parsers.parse("the caller waits {seconds:g} seconds for it"), target_fixture="ran")
def waits(process: Process, seconds: float) -> Outcome[Result]:
    return attempt(lambda: process.wait(timeout=seconds))


@when("the caller kills it, and waits for it", target_fixture="ran")
def kills(process: Process) -> Outcome[Result]:
    process.kill()
    return waits(process, AMPLE)


@given(parsers.parse("the target declares no background_lifetime under {least:g} seconds"))
def keeps_background_processes(trial: Trial, least: float) -> None:
    if (seconds := trial.limit("background_lifetime", math.inf)) < least:
        raise NotApplicable(f"the target declares that it ends background processes after {seconds:g} s")


@when("the target's default time-out for commands passes, or 1 second if it declares none")
def default_timeout_passes(trial: Trial) -> None:
    keeps_background_processes(trial, math.inf)
    seconds = trial.limit("default_command_timeout", _LONGEST_WAIT)
    if seconds > _LONGEST_WAIT and not trial.settings.real_time:
        trial.observe(f"waited {_LONGEST_WAIT:g} s only: waiting {seconds:g} s needs the setting `real_time`")
        seconds = _LONGEST_WAIT
    trial.sleep(seconds)
