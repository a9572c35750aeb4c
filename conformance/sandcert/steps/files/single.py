"""Steps about one file, and about what a target may choose."""

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotApplicable, expect, show
from sandcert.engine.trial import Trial
from sandcert.steps.files.batches import Writes, files_of
from sandcert.steps.files.disk import expect_on_disk
from sandcert.steps.sandbox.files import is_written
from sandcert.steps.sandbox.shell import AMPLE, data_of, own, path_of, refused
from sandcert.steps.sandbox.tables import attempt_each, attempt_or_refuse, width


@given(parsers.re(r"its disk allows it: `(?P<command>.*)`"))
def disk_allows(trial: Trial, sandbox: Sandbox, command: str) -> None:
    if sandbox.run(own(trial, command), timeout=AMPLE).exit_code != 0:
        raise NotApplicable(f"the sandbox's disk does not allow `{command}`")


@when(parsers.re(r'"(?P<path>[^"]+)" is written with (?P<written>.+), unless the target refuses'))
def written_unless_refused(trial: Trial, sandbox: Sandbox, path: str, written: str) -> None:
    outcome = attempt_or_refuse(lambda: is_written(trial, sandbox, path, written))
    if refused(outcome):
        raise NotApplicable(f"the target refuses the write: {outcome}")
    outcome.value()


@when(parsers.re(r'a write to "(?P<path>[^"]+)" is tried'))
def write_is_tried(trial: Trial, sandbox: Sandbox, path: str) -> None:
    attempt_or_refuse(lambda: is_written(trial, sandbox, path, '"overwritten"'))


@when(parsers.re(r'"(?P<path>[^"]+)" is written with each of (?P<contents>.+) at the same time'))
def written_together(trial: Trial, sandbox: Sandbox, path: str, contents: str) -> None:
    outcomes = attempt_each(lambda each: is_written(trial, sandbox, path, each), contents.split(", "), width(trial))
    if all(outcome.error for _, outcome in outcomes):  # a target may refuse all but one
        outcomes[0][1].value()


@then(parsers.re(r'reading "(?P<path>[^"]+)" gives one of (?P<contents>.+), whole'))
def gives_one_of(trial: Trial, sandbox: Sandbox, path: str, contents: str) -> None:
    found = sandbox.read(path_of(trial, path))
    expect(found in [data_of(trial, each) for each in contents.split(", ")], f"one of {contents}", show(found))


@then(parsers.re(r'"(?P<path>[^"]+)" holds (?P<old>.+) if its write raised an error'))
def unchanged_if_refused(trial: Trial, sandbox: Sandbox, writes: Writes, path: str, old: str) -> None:
    if any(outcome.error for file, outcome in writes if file.path == path_of(trial, path)):
        expect_on_disk(sandbox, files_of(trial, [{"path": f'"{path}"', "content": old}]))


@then(parsers.parse("for {examples:d} generated contents, commands and a read find exactly what was written"))
def generated_contents(trial: Trial, sandbox: Sandbox, examples: int) -> None:
    from sandcert.properties import files

    files.contents_round_trip(trial, sandbox, examples)


@then(parsers.parse("for {examples:d} generated names, commands and a read find the file under exactly that name"))
def generated_names(trial: Trial, sandbox: Sandbox, examples: int) -> None:
    from sandcert.properties import files

    files.names_round_trip(trial, sandbox, examples)
