"""What a command is given: standard input and variables. The answers come back as sums or base64, so that a
fault in output neither hides nor mimics one here."""

import base64
import shlex
from collections.abc import Mapping

from pytest_bdd import parsers, then, when

from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import Outcome, attempt, expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.exec.commands import Ran, run_rows
from sandcert.steps.sandbox.notation import data
from sandcert.steps.sandbox.shell import AMPLE, data_of, md5, succeeded, told
from sandcert.steps.sandbox.tables import naming, records

Given = tuple[Mapping[str, str], Outcome[Result]]


@when("it runs `md5sum` with each of these:", target_fixture="rows")
def sums_each(trial: Trial, sandbox: Sandbox, datatable: list[list[str]]) -> Ran:
    return run_rows(trial, sandbox, [row | {"command": "md5sum"} for row in records(datatable)])


@then("each prints the sum of exactly that input")
def each_got_its_input(trial: Trial, rows: Ran) -> None:
    for row, outcome in rows:
        with naming(row["stdin"]):
            expect_sum(outcome.value(), data_of(trial, row["stdin"]))


def expect_sum(result: Result, of: bytes) -> None:
    expect(md5(of).encode() in succeeded(result).stdout, f"the sum {md5(of)}", told(result))


@when("it runs a command with these variables:", target_fixture="variables")
def runs_with_variables(sandbox: Sandbox, datatable: list[list[str]]) -> Given:
    return show_variables(sandbox, {row["name"]: data(row["value"]).decode() for row in records(datatable)})


@when(parsers.parse("it runs a command with {count:d} variables, each holding its number"), target_fixture="variables")
def runs_with_many(sandbox: Sandbox, count: int) -> Given:
    return show_variables(sandbox, {f"SANDCERT_{number}": str(number) for number in range(count)})


def show_variables(sandbox: Sandbox, env: Mapping[str, str]) -> Given:
    # After `true &&`, since NAME=value put before a command line reaches only its first command.
    script = "printf '%s\\000' " + " ".join(f'"${{{name}-(not set)}}"' for name in env)
    command = f"true && sh -c {shlex.quote(script)} | base64"
    return env, attempt(lambda: sandbox.run(command, timeout=AMPLE, env=dict(env)))


@then("a program that the command starts sees each value exactly")
def sees_variables(variables: Given) -> None:
    env, outcome = variables
    result = succeeded(outcome.value())
    try:
        seen = base64.b64decode(result.stdout).split(b"\0")[:-1]
    except ValueError:
        seen = []
    expect(len(seen) == len(env), f"{len(env)} values in base64", told(result))
    for (name, value), observed in zip(env.items(), seen, strict=True):
        expect_equal(observed, value.encode(), f"the variable {name}")
