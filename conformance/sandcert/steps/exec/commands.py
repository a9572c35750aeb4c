"""Tables of commands.

A row's arguments are `command`, `stdin`, `cwd` and `env` (NAME=data, with `; ` between two). Its expected values are
`exit code`, `stdout`, `stderr` and `prints` (stdout, less the white space round it).
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, cast

from pytest_bdd import parsers, then, when

from sandcert.contract.capabilities import LosesReplies
from sandcert.contract.errors import Unavailable, Unsupported
from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import Outcome, attempt, expect, expect_equal, show
from sandcert.engine.trial import Trial
from sandcert.steps.exec.judging import judge
from sandcert.steps.sandbox.notation import data, spelled
from sandcert.steps.sandbox.shell import AMPLE, data_of, own, path_of, refused, told
from sandcert.steps.sandbox.tables import attempt_each, attempt_or_refuse, naming, records, width

Row = Mapping[str, str]
Ran = list[tuple[Row, Outcome[Result]]]


def command_of(trial: Trial, written: str) -> str:
    return spelled(own(trial, written)).decode()


def run_row(trial: Trial, sandbox: Sandbox, row: Row, timeout: float | None = None) -> Result:
    """Only the arguments that the row names are passed."""
    arguments: dict[str, Any] = {}
    if "stdin" in row:
        arguments["stdin"] = data_of(trial, row["stdin"])
    if "cwd" in row:
        arguments["cwd"] = path_of(trial, row["cwd"].strip('"'))
    if "env" in row:
        pairs = (pair.split("=", 1) for pair in re.split(r"; (?=\w+=)", row["env"]) if "=" in pair)
        arguments["env"] = {name: data_of(trial, value).decode() for name, value in pairs}
    return sandbox.run(command_of(trial, row["command"]), timeout=timeout or _ample_for(trial, row), **arguments)


def _ample_for(trial: Trial, row: Row) -> float:
    """Megabytes take a while on a slow line or a busy machine."""
    size = sum(len(data_of(trial, row[name])) for name in ("stdin", "stdout", "stderr", "prints") if name in row)
    return 2 * AMPLE if size > 1_000_000 else AMPLE


def run_rows(trial: Trial, sandbox: Sandbox, rows: Sequence[Row], at_once: int | None = None) -> Ran:
    return attempt_each(lambda row: run_row(trial, sandbox, row), rows, at_once or width(trial))


def label(row: Row) -> str:
    given = "".join(f" with {name} {row[name]}" for name in ("stdin", "cwd", "env") if name in row)
    return show(row["command"]) + given


@when("it runs each of these:", target_fixture="rows")
def runs_each(trial: Trial, sandbox: Sandbox, datatable: list[list[str]], here: str = "") -> Ran:
    table = [[cell.replace("{here}", here.rstrip("/")) for cell in row] for row in datatable]
    return run_rows(trial, sandbox, records(table))


@when("it runs these in turn:", target_fixture="rows")
def runs_in_turn(trial: Trial, sandbox: Sandbox, datatable: list[list[str]]) -> Ran:
    return run_rows(trial, sandbox, records(datatable), at_once=1)


@when(parsers.re(r"it runs this for each N (?:in|from) (?P<values>.+):"), target_fixture="rows")
def runs_for_each(trial: Trial, sandbox: Sandbox, values: str, datatable: list[list[str]]) -> Ran:
    """`{N}` in a cell stands for the number."""
    first, to, last = values.partition(" to ")
    numbers = range(int(first), int(last) + 1) if to else map(int, values.split(", "))
    rows = [
        {heading: cell.replace("{N}", str(number)) for heading, cell in row.items()}
        for number in numbers
        for row in records(datatable)
    ]
    return run_rows(trial, sandbox, rows)


@then("each ends as its row says")
def each_as_said(trial: Trial, rows: Ran) -> None:
    for row, outcome in rows:
        with naming(label(row)):
            judge(trial, outcome.value(), row)


@then("each raises an error, fails, times out, or ends as its row says")
def each_refused_or_as_said(trial: Trial, rows: Ran) -> None:
    each_as_said(trial, [(row, each) for row, each in rows if not (is_refusal(each) or each.value().timed_out)])


@then("each raises an error or fails")
def each_is_refused(rows: Ran) -> None:
    for row, outcome in rows:
        if isinstance(outcome.error, Unsupported):
            outcome.value()  # it cannot take the argument at all, which shows nothing
        with naming(label(row)):
            expect(is_refusal(outcome), "an error or a failing exit code", str(outcome))


def is_refusal(outcome: Outcome[Result]) -> bool:
    if outcome.result is None:
        return refused(outcome)
    return outcome.result.exit_code != 0 and not outcome.result.timed_out


@when(parsers.re(r"it runs a command that counts a quoted word of (?P<size>\d+) letters"), target_fixture="ran")
def runs_long_command(sandbox: Sandbox, size: str) -> Outcome[Result]:
    command = f"word='{'x' * int(size)}'; echo ${{#word}}"
    return attempt_or_refuse(lambda: sandbox.run(command, timeout=AMPLE))


@then(parsers.re(r"it is refused, or prints (?P<written>.+)"))
def refused_or_prints(ran: Outcome[Result], written: str) -> None:
    if not is_refusal(ran):
        expect(ran.value().stdout.strip() == data(written), f"a refusal, or {written}", told(ran.value()))


@then(parsers.re(r"the noted command prints the same when given (?P<env>.+)"))
def as_noted_with_env(trial: Trial, sandbox: Sandbox, noted: tuple[str, str], env: str) -> None:
    command, before = noted
    judge(trial, result := run_row(trial, sandbox, {"command": command, "env": env}), {})
    expect_equal(result.stdout.decode(errors="replace").strip(), before, f"the output of `{command}`")


@when(parsers.re(r"the reply to `(?P<command>.*)` is lost on its way back"), target_fixture="ran")
def loses_reply(trial: Trial, sandbox: Sandbox, command: str) -> Outcome[Result]:
    cast(LosesReplies, trial.provider).lose_next_reply(sandbox.id)
    try:
        return attempt(lambda: sandbox.run(own(trial, command), timeout=AMPLE))
    except Unavailable as outage:  # the one that the case asked for
        return Outcome(error=outage)


@then(parsers.re(r"the call raises an error, or gives exit code (?P<code>\d+)"))
def raises_or_exits(trial: Trial, ran: Outcome[Result], code: str) -> None:
    if ran.error is None:
        judge(trial, ran.value(), {"exit code": code})
