"""Getting a sandbox, running a command in it, and judging the fixture `ran`."""

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import Outcome, attempt, expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.shell import AMPLE, data_of, own, sh, succeeded, told


@given("a sandbox", target_fixture="sandbox")
def a_sandbox(trial: Trial) -> Sandbox:
    """Other cases may have used it, and will. Leave it working, and write file names as `@name`."""
    return trial.borrow_sandbox()


@given("a new sandbox", target_fixture="sandbox")
def a_new_sandbox(trial: Trial) -> Sandbox:
    return trial.new_sandbox()


@given("its working directory is {here}", target_fixture="here")
def working_directory(sandbox: Sandbox) -> str:
    return sh(sandbox, "pwd")


@given(parsers.re(r"it has run `(?P<command>.*)`"))
@when(parsers.re(r"a command runs `(?P<command>.*)`"))
def has_run(trial: Trial, sandbox: Sandbox, command: str) -> None:
    sh(sandbox, own(trial, command))


@given(parsers.re(r"`(?P<command>.*)` will tidy up"))
def will_tidy(trial: Trial, sandbox: Sandbox, command: str) -> None:
    trial.cleanup.callback(runs, trial, sandbox, command)


@when(parsers.re(r"it runs `(?P<command>.*)`"), target_fixture="ran")
def runs(trial: Trial, sandbox: Sandbox, command: str) -> Outcome[Result]:
    return attempt(lambda: sandbox.run(own(trial, command), timeout=AMPLE))


@when(parsers.re(r"it runs `(?P<command>.*)` with a time-out of (?P<seconds>[\d.]+) seconds?"), target_fixture="ran")
def runs_with_timeout(trial: Trial, sandbox: Sandbox, command: str, seconds: str) -> Outcome[Result]:
    return attempt(lambda: sandbox.run(own(trial, command), timeout=float(seconds)))


@when("it runs:", target_fixture="ran")
def runs_script(trial: Trial, sandbox: Sandbox, docstring: str) -> Outcome[Result]:
    return runs(trial, sandbox, docstring)


@then("the command succeeds")
def succeeds(ran: Outcome[Result]) -> None:
    succeeded(ran.value())


@then("the command fails")
def fails(ran: Outcome[Result]) -> None:
    result = ran.value()
    expect(result.exit_code != 0 and not result.timed_out, "the command to fail, with no time-out", told(result))


@then(parsers.parse("the exit code is {code:d}"))
def exit_code_is(ran: Outcome[Result], code: int) -> None:
    result = ran.value()
    exact = type(result.exit_code) is not bool and result.exit_code == code
    expect(exact and not result.timed_out, f"exit code {code}", told(result))


@then(parsers.re(r"it prints (?P<written>.+)"))
def prints(trial: Trial, ran: Outcome[Result], written: str) -> None:
    """For requirements that are not about output: white space round it does not count."""
    result, wanted = ran.value(), data_of(trial, written).strip()
    expect(result.stdout.strip() == wanted, f"the command to print {written}", told(result))


@then("it prints:")
def prints_lines(trial: Trial, ran: Outcome[Result], docstring: str) -> None:
    expect_equal(ran.value().stdout.strip(), own(trial, docstring).encode().strip(), "what the command prints")


@given(parsers.re(r"`(?P<command>.*)` prints (?P<written>.+)"))
@then(parsers.re(r"`(?P<command>.*)` prints (?P<written>.+)"))
def command_prints(trial: Trial, sandbox: Sandbox, command: str, written: str) -> None:
    prints(trial, runs(trial, sandbox, command), written)


@given(parsers.re(r"what `(?P<command>.*)` prints is noted"), target_fixture="noted")
def note(trial: Trial, sandbox: Sandbox, command: str) -> tuple[str, str]:
    return command, sh(sandbox, own(trial, command))


@then("the noted command prints the same")
def prints_as_noted(trial: Trial, sandbox: Sandbox, noted: tuple[str, str]) -> None:
    command, before = noted
    expect_equal(sh(sandbox, own(trial, command)), before, f"the output of `{command}`")


@when(
    parsers.parse("it runs `{command}`, QUIET being {short:g} seconds, or {long:g} with the setting `real_time`"),
    target_fixture="ran",
)
def runs_quietly(trial: Trial, sandbox: Sandbox, command: str, short: float, long: float) -> Outcome[Result]:
    longest = trial.limit("max_command_timeout", float("inf"))
    quiet = min(long if trial.settings.real_time else short, longest / 2)
    script = own(trial, command).replace("$QUIET", f"{quiet:g}")
    return attempt(lambda: sandbox.run(script, timeout=min(quiet + AMPLE, longest)))
