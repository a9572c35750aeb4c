"""Writing and reading a file through the sandbox's own calls."""

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.shell import data_of, path_of


@given(parsers.re(r'"(?P<path>[^"]+)" was written with (?P<written>.+)'))
@when(parsers.re(r'"(?P<path>[^"]+)" is written with (?P<written>.+)'))
def is_written(trial: Trial, sandbox: Sandbox, path: str, written: str) -> None:
    sandbox.write(path_of(trial, path), data_of(trial, written))


@given(parsers.re(r'reading "(?P<path>[^"]+)" gives (?P<written>.+)'))
@then(parsers.re(r'reading "(?P<path>[^"]+)" gives (?P<written>.+)'))
def reading_gives(trial: Trial, sandbox: Sandbox, path: str, written: str) -> None:
    expect_equal(sandbox.read(path_of(trial, path)), data_of(trial, written), f"the file {path}")


@given(parsers.re(r'reading "(?P<path>[^"]+)" finds no such file'))
@then(parsers.re(r'reading "(?P<path>[^"]+)" finds no such file'))
def reading_finds_nothing(trial: Trial, sandbox: Sandbox, path: str) -> None:
    outcome = attempt(lambda: sandbox.read(path_of(trial, path)))
    expect(isinstance(outcome.error, FileNotFoundError), f"reading {path} to raise FileNotFoundError", str(outcome))
