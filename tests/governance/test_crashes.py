from support.decision_storm import storm


def test_no_decision_is_lost_or_doubled_when_agent_and_server_are_killed(tmp_path):
    tally = storm(tmp_path, count=2000, kills=4)

    assert tally.made >= 2000
    assert (tally.lost, tally.doubled) == (0, 0)
