"""Logs of the Harness releases between the oldest and the newest.

harness-v3.jsonl.zstd was written by 0.1.5rc1 against a scripted model. Its system prompt, tool descriptions and working
directory were replaced, and it was then compressed.
"""

import io
import json
from pathlib import Path

import pytest
import zstandard

from sandcert.evidence.session_log import read_log
from support.evidence import objections

V3 = Path(__file__).with_name("harness-v3.jsonl.zstd").read_bytes()


def log_of(version, *kinds, **header):
    head = {"type": "session", "version": version, "id": "s", "createdAt": 1, "delegationDepth": 0}
    head |= ({"isSeeded": False} if version >= 2 else {}) | header
    events = [{"type": kind, "seq": seq, "time": 1, "data": {}} for seq, kind in enumerate(kinds)]
    return "".join(json.dumps(each) + "\n" for each in [head, *events]).encode()


def verdict(data):
    return read_log(io.BytesIO(data)).verdict


def test_a_real_v3_log_is_read_whole():
    events = []
    log = read_log(io.BytesIO(V3), events.append)
    assert (log.verdict, log.harness_version, log.events, log.unfinished) == ("whole", 3, 17, "")
    assert next(each.text for each in events if each.kind == "tool/result").startswith("first 报告")


@pytest.mark.parametrize(
    ("version", "kind", "expected"),
    [
        (0, "model/selection", "whole"),
        (0, "session-log-deepseek/delivery-accepted", "whole"),
        (0, "steering/message", "whole"),
        (0, "assistant/attempt", "damaged"),
        (1, "assistant/chunk", "whole"),
        (2, "tool/code-dispatch", "whole"),
        (2, "assistant/attempt", "whole"),
        (4, "assistant/chunk", "damaged"),
    ],
)
def test_each_format_has_its_own_event_types(version, kind, expected):
    assert verdict(log_of(version, kind)) == expected


@pytest.mark.parametrize("header", [{"createdAt": -1}, {"delegationDepth": -1}, {"origin": "user"}])
def test_a_header_that_harness_would_refuse_is_damaged(header):
    assert verdict(log_of(4, "plan/mode", **header)) == "damaged"


def test_a_log_may_have_been_packed_by_pzstd():
    frame = zstandard.compress(log_of(4, "plan/mode"))
    assert verdict(b"\x50\x2a\x4d\x18\x04\0\0\0" + len(frame).to_bytes(4, "little") + frame) == "whole"


def test_the_older_log_that_an_upgrade_leaves_behind_does_not_hold_up_the_gate(task):
    session_id = json.loads((task / "task.json").read_text())["session_id"]
    (task / "session.v3.jsonl").write_bytes(log_of(3, "plan/mode", id=session_id))
    (task / "session.v4.jsonl").write_bytes(log_of(4, "plan/mode", id=session_id))
    assert objections(task) == {}
