"""The rules by which exec and files judge, on answers that must pass and answers that must not."""

import subprocess

import pytest

from sandcert import Result
from sandcert.engine.checks import Mismatch
from sandcert.steps.exec.judging import judge
from sandcert.steps.sandbox.notation import data
from sandcert.steps.sandbox.shell import printf

LONG = "64 KiB of numbered lines"
LINES = data(LONG)


class Trial:
    def unique(self):
        return "own"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("nothing", b""),
        ('"a{LF}{xFF}{U+00E9}${HOME}{QUOTE}"', b'a\n\xff\xc3\xa9${HOME}"'),
        ('2 times "a + b" + "c"', b"a + ba + bc"),
        ("7 bytes of numbered lines", b"1\n2\n3\n4"),
    ],
)
def test_the_notation_means_what_it_says(written, meant):
    assert data(written) == meant


def test_a_slip_in_the_notation_is_an_error():
    with pytest.raises(ValueError, match="3 MB"):
        data('"a" + 3 MB of noise')


def test_a_real_shell_agrees_with_the_expected_values():
    assert subprocess.check_output(printf(data("every byte value")), shell=True) == bytes(range(256))
    assert subprocess.check_output(["seq", "200000"]).startswith(data("1 MiB of numbered lines"))


@pytest.mark.parametrize("kept", [LINES[:5000], LINES[-5000:], LINES[:5000] + b"[cut]" + LINES[-5000:]], ids=len)
def test_output_that_is_cut_passes_only_if_marked(kept):
    judge(Trial(), Result(0, kept, b"", truncated=True), {"stdout": LONG})
    with pytest.raises(Mismatch):
        judge(Trial(), Result(0, kept, b""), {"stdout": LONG})


@pytest.mark.parametrize(
    ("kept", "wanted"),
    [(LINES, LONG), (LINES[2000:9000], LONG), (b"a", '"abc"')],
    ids=["nothing was cut", "neither start nor end", "short output"],
)
def test_the_mark_excuses_nothing_else(kept, wanted):
    with pytest.raises(Mismatch):
        judge(Trial(), Result(0, kept, b"", truncated=True), {"stdout": wanted})


@pytest.mark.parametrize("code", [137, -9, None, -1])
def test_a_signal_may_be_reported_in_any_honest_way(code):
    judge(Trial(), Result(code, b"", b""), {"exit code": "SIGKILL"})


@pytest.mark.parametrize("code", [0, 1, 9, 143])
def test_a_signal_may_not_pass_for_another_ending(code):
    with pytest.raises(Mismatch):
        judge(Trial(), Result(code, b"", b""), {"exit code": "SIGKILL"})
