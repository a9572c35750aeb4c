"""A late time-out is held against a target only as far as its load does not explain it."""

import time

import pytest

from sandcert import Result
from sandcert.engine.checks import Mismatch, NotTested, Outcome
from sandcert.steps.exec.pulse import beside_pulse
from sandcert.steps.exec.timeouts import Timed, each_timed_out, none_late, none_overdue

ROW = {"command": "sleep 3; echo overdue; sleep 12", "time-out": "1", "back within": "5"}
OVERDUE = Result(None, b"overdue\n", b"", timed_out=True)


def timings(result, *, seconds, excused):
    return [(ROW, Outcome(Timed(result, seconds, excused)))]


@pytest.mark.parametrize("judge", [none_late, lambda found: none_overdue(found, "overdue")], ids=["answer", "ending"])
def test_the_same_delay_passes_on_a_busy_target_and_fails_on_an_idle_one(judge):
    judge(timings(OVERDUE, seconds=8, excused=9))
    with pytest.raises(Mismatch):
        judge(timings(OVERDUE, seconds=8, excused=0.3))


def test_a_command_that_finished_before_a_busy_target_could_end_it_shows_nothing():
    with pytest.raises(NotTested):
        each_timed_out(timings(Result(0, b"", b""), seconds=15, excused=20))
    with pytest.raises(Mismatch):
        each_timed_out(timings(Result(0, b"", b""), seconds=15, excused=0.3))


def test_no_load_excuses_a_time_out_that_is_not_reported():
    with pytest.raises(Mismatch):
        each_timed_out(timings(Result(137, b"", b""), seconds=2, excused=20))


def test_the_pulse_tells_how_long_a_beat_was_held_up():
    beats = []

    def work():
        while not beats:
            time.sleep(0.05)
        return "done"

    result, slowest = beside_pulse(work, lambda: (beats.append(1), time.sleep(0.3)))

    assert result == "done"
    assert slowest >= 0.3
