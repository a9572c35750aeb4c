"""The decisions that one machine has uploaded."""

from sandcert.drivers.sandrpod_platform.audit import Inbox


def at(hour):
    return {"event_id": str(hour), "occurred_at": f"2027-01-02T{hour}:00:00Z", "source": "path", "decision": "deny"}


def test_decisions_that_come_after_a_search_take_their_place_in_the_next():
    inbox = Inbox("pc")
    inbox.take([at(10), at(12)])
    assert [each.event_id for each in inbox.newest_first()] == ["12", "10"]

    inbox.take([at(12), at(11), at(13)])
    assert [each.event_id for each in inbox.newest_first()] == ["13", "12", "11", "10"]
