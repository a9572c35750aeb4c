"""The capability `stream`."""

from dataclasses import replace
from functools import partial
from typing import cast

from pytest_bdd import given, parsers, then, when

from sandcert.contract.capabilities import Streams
from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import Outcome, expect
from sandcert.engine.trial import Trial
from sandcert.steps.exec.commands import Ran, Row, command_of, label
from sandcert.steps.exec.judging import judge
from sandcert.steps.sandbox.overlap import comes_true, hold
from sandcert.steps.sandbox.shell import AMPLE, data_of, own, sh
from sandcert.steps.sandbox.tables import attempt_each, naming, records, width

Pieces = dict[str, list[bytes]]


def stream(sandbox: Sandbox, pieces: Pieces, command: str, timeout: float = AMPLE) -> Result:
    out, err = pieces.setdefault("stdout", []), pieces.setdefault("stderr", [])
    return cast(Streams, sandbox).stream(command, timeout=timeout, on_stdout=out.append, on_stderr=err.append)


@given("the pieces that are passed on are kept", target_fixture="pieces")
def keep_pieces() -> dict[str, Pieces]:
    return {}


@when("it streams each of these:", target_fixture="rows")
def streams_each(trial: Trial, sandbox: Sandbox, pieces: dict[str, Pieces], datatable: list[list[str]]) -> Ran:
    def one(row: Row) -> Result:
        return stream(sandbox, pieces.setdefault(row["command"], {}), command_of(trial, row["command"]))

    return attempt_each(one, records(datatable), width(trial))


@then("the pieces of each add up to the same output")
def pieces_add_up(trial: Trial, rows: Ran, pieces: dict[str, Pieces]) -> None:
    for row, outcome in rows:
        joined = {name: b"".join(parts) for name, parts in pieces[row["command"]].items()}
        whole = all(joined[name] == data_of(trial, row[name]) for name in joined if name in row)
        truncated = outcome.value().truncated and not whole
        with naming(f"the pieces of {label(row)}"):
            judge(trial, replace(outcome.value(), **joined, truncated=truncated), row)  # type: ignore[arg-type]


@when(
    parsers.re(r"it streams a command that runs `(?P<first>.*)`, and `(?P<then>.*)` only once that output has arrived"),
    target_fixture="ran",
)
def streams_live(trial: Trial, sandbox: Sandbox, first: str, then: str) -> Outcome[Result]:
    pieces: Pieces = {"stdout": []}
    running = hold(trial, partial(stream, sandbox, pieces), first, "@seen", then)
    arrived = comes_true(trial, lambda: pieces["stdout"] or running.done())
    expect(arrived, "output while the command runs", f"none within {AMPLE:g} s")
    sh(sandbox, own(trial, ": > @seen"))
    return running.result()
