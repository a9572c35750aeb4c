"""A long stall excuses a late time-out, so it must not be the last word on one."""

from types import SimpleNamespace

import pytest

from sandcert import Result
from sandcert.engine.checks import Mismatch, Outcome
from sandcert.steps.exec import timeouts

TABLE = [["command", "time-out", "back within"], ["sleep 12 &", "1", "5"]]
TRIAL = SimpleNamespace(limit=lambda name, default: default, observe=lambda line: None)


def judge(monkeypatch, *tries):
    """Each try is the seconds that the call took, and the longest stall beside it. Returns how many were made."""
    waiting = list(tries)

    def measured(work, beat):
        seconds, stall = waiting.pop(0)
        timed = timeouts.Timed(Result(0, b"", b""), seconds)
        return [(dict(zip(*TABLE, strict=True)), Outcome(timed))], stall

    monkeypatch.setattr(timeouts, "beside_pulse", measured)
    timeouts.none_late(timeouts.runs_each_timed(TRIAL, None, "beside", TABLE))
    return len(tries) - len(waiting)


def test_a_time_out_that_never_comes_is_found_once_the_stall_is_over(monkeypatch):
    with pytest.raises(Mismatch):
        judge(monkeypatch, (12, 4), (12, 0.1))


def test_a_target_that_is_always_that_busy_is_still_excused(monkeypatch):
    assert judge(monkeypatch, (12, 4), (12, 4), (12, 4)) == 2


def test_a_call_that_was_on_time_is_not_made_again(monkeypatch):
    assert judge(monkeypatch, (1.1, 4), (12, 0.1)) == 1


def test_lateness_that_the_stall_does_not_explain_gets_no_second_chance(monkeypatch):
    with pytest.raises(Mismatch):
        judge(monkeypatch, (30, 4), (1.1, 0.1))
