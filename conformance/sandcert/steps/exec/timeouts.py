"""Time-outs. A busy machine delays a command and never hurries it, so each check leans one way only."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import NotTested, Outcome, attempt, expect
from sandcert.engine.trial import Trial
from sandcert.steps.exec.commands import Row, label, run_row
from sandcert.steps.exec.judging import NEVER_CUT
from sandcert.steps.exec.pulse import beside_pulse
from sandcert.steps.exec.tickers import names_in
from sandcert.steps.sandbox.notation import data
from sandcert.steps.sandbox.shell import AMPLE, own, sh, succeeded, told
from sandcert.steps.sandbox.tables import attempt_each, naming, records, width

_CLOCK_SLACK = 0.1
_LONG_STALL = 5.0
_STRETCHES = (1, 4, 12)
_ROUND_TRIPS = 3
"""What starting a command, asking it to stop and killing it may take, in commands that do nothing."""


@dataclass(frozen=True)
class Timed:
    result: Result
    seconds: float
    excused: float = 0
    """The seconds of lateness that the target's load accounts for."""


Timings = list[tuple[Row, Outcome[Timed]]]


@when(
    parsers.re("it runs each of these with its time-out(?P<beside>, while `true` is timed beside them)?:"),
    target_fixture="timings",
)
def runs_each_timed(trial: Trial, sandbox: Sandbox, beside: str | None, datatable: list[list[str]]) -> Timings:
    """Without `true` beside them, only the stalls of this machine are excused.

    A row that only a long stall would excuse is run once more, since that stall may hide a time-out that never came.
    """
    timings = _time_each(trial, sandbox, records(datatable), bool(beside))
    if doubtful := [at for at, (row, outcome) in enumerate(timings) if _hidden_by_a_stall(row, outcome.result)]:
        again = _time_each(trial, sandbox, [timings[at][0] for at in doubtful], bool(beside))
        for at, timing in zip(doubtful, again, strict=False):
            timings[at] = timing
    return timings


def _hidden_by_a_stall(row: Row, timed: Timed | None) -> bool:
    if timed is None or timed.excused <= _LONG_STALL:
        return False
    timeout = float(row["time-out"])
    return timeout + _LONG_STALL < timed.seconds <= float(row.get("back within", timeout)) + timed.excused


def _time_each(trial: Trial, sandbox: Sandbox, rows: Sequence[Row], beside: bool) -> Timings:
    def timed(row: Row) -> Timed:
        began = time.monotonic()
        return Timed(run_row(trial, sandbox, row, float(row["time-out"])), time.monotonic() - began)

    beats = beside and width(trial) > 1
    timings, slowest = beside_pulse(
        lambda: attempt_each(timed, rows, width(trial) - beats),
        lambda: beats and attempt(lambda: sandbox.run("true", timeout=AMPLE)),
    )
    trial.observe(f"the longest delay beside them was {slowest:.2f} s")
    return [
        (row, Outcome(replace(outcome.result, excused=_ROUND_TRIPS * slowest)) if outcome.result else outcome)
        for row, outcome in timings
    ]


def to_its_time_out(run: Callable[..., Result], timeout: float) -> Outcome[Result]:
    """For a command that outlasts its time-out by far. A stall of this machine also holds up a driver's timer."""
    outcome, stall = beside_pulse(lambda: attempt(lambda: run(timeout=timeout)), lambda: None)
    if outcome.result and not outcome.result.timed_out and stall > _LONG_STALL:
        raise NotTested(f"this machine stood still for {stall:.0f} s, in which the command may have finished")
    return outcome


def _load_explains(row: Row, timed: Timed) -> bool:
    return 0 < timed.seconds - float(row["time-out"]) <= timed.excused


@then("each is reported as timed out, and not as a success")
def each_timed_out(timings: Timings) -> None:
    for row, outcome in timings:
        with naming(label(row)):
            result = outcome.value().result
            if not result.timed_out and result.exit_code == 0 and _load_explains(row, outcome.value()):
                raise NotTested(f"the target was too busy to end {label(row)} before it finished")
            expect(result.timed_out, f"a time-out after {row['time-out']} s", told(result))
            expect(result.exit_code != 0 or "exit 0" in row["command"], "no exit code 0", "exit code 0")


@then("none returned before its time-out")
def none_early(timings: Timings) -> None:
    for row, outcome in timings:
        seconds, timeout = outcome.value().seconds, float(row["time-out"])
        expect(seconds >= timeout - _CLOCK_SLACK, f"{label(row)} to get {timeout} s", f"it got {seconds:.2f} s")


@then(parsers.parse('none printed "{word}", unless it was late by no more than three times the slowest `true`'))
def none_overdue(timings: Timings, word: str) -> None:
    for row, outcome in timings:
        timed = outcome.value()
        in_time = word.encode() not in timed.result.stdout or _load_explains(row, timed)
        expect(in_time, f"{label(row)} to be ended after {row['time-out']} s", f"it ran for {timed.seconds:.1f} s")


@then("each was back within its seconds, plus three times the slowest `true`")
def none_late(timings: Timings) -> None:
    for row, outcome in timings:
        seconds, limit = outcome.value().seconds, float(row["back within"]) + outcome.value().excused
        expect(seconds <= limit, f"{label(row)} to return within {limit:.1f} s", f"it took {seconds:.1f} s")


@when(
    parsers.re(r'this runs into a time-out of (?P<seconds>[\d.]+) seconds?, having made (?P<files>".+"):'),
    target_fixture="ran",
)
def times_out(trial: Trial, sandbox: Sandbox, seconds: str, files: str, docstring: str) -> Outcome[Result]:
    """The files show that the command got under way. If it did not, it gets more time."""
    names = own(trial, names_in(files))
    for stretch in _STRETCHES:
        outcome = to_its_time_out(partial(sandbox.run, own(trial, docstring)), float(seconds) * stretch)
        look = attempt(partial(sandbox.run, f"ls {names}", timeout=AMPLE))
        if outcome.error or look.error or look.value().exit_code == 0:
            return outcome
        sh(sandbox, f"rm -f {names}")
    raise NotTested(f"the command did not make {files} before its time-out")


@then("it is reported as timed out")
def timed_out(ran: Outcome[Result]) -> None:
    expect(ran.value().timed_out, "a time-out", told(ran.value()))


@then(parsers.re(r"(?P<stream>stdout|stderr) holds (?P<written>.+)"))
def holds(ran: Outcome[Result], stream: str, written: str) -> None:
    """A target may add a notice of the time-out."""
    result, wanted = ran.value(), data(written)
    kept = getattr(result, stream)
    cut = result.truncated and len(wanted) > NEVER_CUT and (wanted[:16] in kept or wanted[-16:] in kept)
    expect(wanted in kept or cut, f"{stream} to hold {written}", told(result))


@given(parsers.re(r"it has run `(?P<command>.*)` with a time-out of (?P<seconds>[\d.]+) seconds?"))
def has_run_with_timeout(trial: Trial, sandbox: Sandbox, command: str, seconds: str) -> None:
    """A busy target may need more time even for a quick command."""
    for stretch in _STRETCHES:
        result = sandbox.run(own(trial, command), timeout=float(seconds) * stretch)
        if not result.timed_out:
            break
    succeeded(result)
