"""What counts as a true report of a command's ending and output."""

import bisect
from collections.abc import Mapping

from sandcert.contract.sandbox import Result
from sandcert.engine.checks import expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.shell import data_of, told

NEVER_CUT = 4096
"""Output up to this size must be whole."""
_LONGEST_NOTICE = 512
_SIGNALS = {"ABRT": 6, "KILL": 9, "SEGV": 11, "PIPE": 13, "ALRM": 14, "TERM": 15}


def judge(trial: Trial, result: Result, row: Mapping[str, str]) -> None:
    """Hold a result to the cells `exit code` (0 if empty), `stdout`, `stderr` and `prints`."""
    expect(not result.timed_out, "no time-out", told(result))
    kinds = {type(result.stdout), type(result.stderr)}
    expect(kinds <= {bytes, bytearray}, "stdout and stderr to be bytes", told(result))
    pairs = {name: (getattr(result, name), data_of(trial, row[name])) for name in ("stdout", "stderr") if name in row}
    if "prints" in row:
        pairs["what it prints"] = (result.stdout.strip(), data_of(trial, row["prints"]).strip())
    if result.truncated:
        _judge_cut(pairs, result)
        if result.exit_code in (*_codes_of("KILL"), *_codes_of("TERM"), *_codes_of("PIPE")):
            return  # a target may end a command that overruns its limit on output
    else:
        for name, (observed, wanted) in pairs.items():
            expect_equal(observed, wanted, name)
    _judge_ending(result, row.get("exit code", "0"))


def _judge_ending(result: Result, wanted: str) -> None:
    code = result.exit_code
    if wanted == "not 0":
        expect(code != 0, "an exit code other than 0", told(result))
    elif wanted.startswith("SIG"):
        expect(code in _codes_of(wanted[3:]), f"an ending that shows {wanted}, or no exit code", told(result))
    else:
        expect(type(code) is not bool and code == int(wanted), f"exit code {wanted}", told(result))


def _codes_of(signal: str) -> tuple[int | None, ...]:
    """As shells, Python and ksh report a signal, and as Go and ssh say that there is no code."""
    number = _SIGNALS[signal]
    return 128 + number, -number, 256 + number, None, -1, 255


def _judge_cut(pairs: Mapping[str, tuple[bytes, bytes]], result: Result) -> None:
    large = sum(len(wanted) for _, wanted in pairs.values()) > NEVER_CUT
    lost = any(observed != wanted for observed, wanted in pairs.values())
    expect(large and lost, "`truncated` only where long output was cut", f"`truncated` with {told(result)}")
    for name, (observed, wanted) in pairs.items():
        if wanted.startswith(observed):  # the usual cut, told without a search through megabytes
            continue
        true = _shared_start(observed, wanted) + _shared_start(observed[::-1], wanted[::-1])
        expect(
            len(observed) - true <= _LONGEST_NOTICE,
            f"{name}, if cut, to be the true start or end with at most a short notice",
            f"{len(observed):,} bytes, of which {true:,} are",
        )


def _shared_start(one: bytes, other: bytes) -> int:
    sizes = range(1, min(len(one), len(other)) + 1)
    return bisect.bisect(sizes, False, key=lambda size: one[:size] != other[:size])
