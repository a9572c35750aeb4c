import io
import json
from pathlib import Path

import pytest
import zstandard

from sandcert.evidence.harness import folder_name
from sandcert.evidence.session_log import read_log

LOGS = Path(__file__).parent / "logs"
V4, V0, KILLED = ((LOGS / f"{name}.jsonl.zstd").read_bytes() for name in ("v4", "v0", "v4-killed"))


def plain(data):
    return zstandard.open(io.BytesIO(data)).read()


def read(data):
    events = []
    return read_log(io.BytesIO(data), events.append), events


def with_line(number, change):
    lines = plain(V4).splitlines(keepends=True)
    lines[number] = change(lines[number])
    return b"".join(lines)


def with_fields(number, **fields):
    return with_line(number, lambda line: json.dumps(json.loads(line) | fields).encode() + b"\n")


@pytest.mark.parametrize(
    "saved", [bytes, plain, lambda data: b"\xef\xbb\xbf" + plain(data).replace(b"\n", b"\r\n").rstrip()]
)
@pytest.mark.parametrize(("data", "version"), [(V4, 4), (V0, 0)], ids=["v4", "v0"])
def test_real_logs_are_read_whole(data, version, saved):
    log, events = read(saved(data))
    assert (log.verdict, log.harness_version, log.session_id, log.unfinished) == ("whole", version, "task-001", "")
    assert log.events == json.loads(plain(data).splitlines()[-1])["seq"] + 1
    call, result = (next(each.text for each in events if each.kind == kind) for kind in ("tool/call", "tool/result"))
    assert call.startswith("echo first 报告")
    assert result.strip() == "first 报告"


@pytest.mark.parametrize(
    ("data", "verdict", "words"),
    [
        pytest.param(plain(V4)[:-20], "torn", "last line", id="plain, last line cut short"),
        pytest.param(V4[:-2], "torn", "last zstd frame", id="cut inside the last checksum"),
        pytest.param(V4[:-30], "torn", "a whole turn", id="last 30 bytes cut"),
        pytest.param(with_line(5, lambda line: line[:30] + b"\n"), "damaged", "line 6: not valid JSON", id="bad line"),
        pytest.param(with_line(5, lambda line: line[:30]), "damaged", "line 6: not valid JSON", id="glued lines"),
        pytest.param(with_line(5, lambda line: b""), "damaged", "seq is 5 where 4 is due", id="gap"),
        pytest.param(with_line(5, lambda line: line * 2), "damaged", "seq is 4 where 5 is due", id="repeat"),
        pytest.param(with_fields(3, type="new/thing"), "damaged", "'new/thing' is unknown", id="unknown type"),
        pytest.param(with_fields(3, type="new/thing", ignorable=True), "whole", "", id="ignorable type"),
        pytest.param(plain(V4).replace(b"second", b"edited"), "whole", "", id="edited text cannot be seen"),
        pytest.param(with_fields(0, version=5), "unsupported", "v5 is newer", id="newer format"),
        pytest.param(with_fields(0, taskId="t"), "damaged", "taskId: unknown field", id="foreign header field"),
        pytest.param(with_line(0, lambda line: b""), "damaged", "line 1", id="no header"),
        pytest.param(V4[:40], "damaged", "no event", id="torn header"),
        pytest.param(V4 + b"appended", "damaged", "is corrupt", id="appended data"),
    ],
)
def test_each_kind_of_damage_gets_its_verdict(data, verdict, words):
    log, _ = read(data)
    assert log.verdict == verdict
    assert words in log.reason


def test_a_blank_first_line_after_a_bom_is_no_damage():
    assert read(b"\xef\xbb\xbf\r\n" + plain(V4)) == read(V4)


def test_a_cut_checksum_costs_no_event_and_a_cut_frame_costs_its_batch():
    assert read(V4[:-30])[0].events < read(V4[:-2])[0].events == read(V4)[0].events


def test_a_harness_that_was_killed_leaves_a_whole_log_that_stops_in_a_tool_call():
    log, _ = read(KILLED)
    assert (log.verdict, log.unfinished) == ("whole", "a tool call")


def test_no_cut_after_the_first_events_is_taken_for_damage():
    third_frame = V0.index(V0[:4], V0.index(V0[:4], 1) + 1)
    assert {read_log(io.BytesIO(V0[:cut])).verdict for cut in range(third_frame, len(V0), 3)} == {"torn", "whole"}
    assert all(read_log(io.BytesIO(V0[: third_frame + more])).verdict == "torn" for more in range(1, 12))


def test_no_flipped_bit_before_the_last_frame_is_taken_for_a_torn_tail_or_changes_an_event():
    _, sound = read(V0)
    for at in range(0, V0.rindex(V0[:4]), 5):
        log, events = read(V0[:at] + bytes([V0[at] ^ 1 << at % 8]) + V0[at + 1 :])
        assert log.verdict == "damaged" or (log.verdict, events) == ("whole", sound), at


@pytest.mark.parametrize(("given", "name"), [("a b/c", "a~0020b~002Fc"), ("..", "~002E~002E"), ("😀", "~D83D~DE00")])
def test_an_id_is_spelled_as_harness_spells_it(given, name):
    assert folder_name(given) == name
