"""What the lines of a DeepSeek Harness log must hold, in each format from v0 (0.1.1) to v4 (0.2.1)."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from sandcert.contract.manifests import SessionEvent
from sandcert.evidence.documents import Malformed, parse_json

_APPLICATION_ID = 1146308688
_EPOCH = datetime.fromtimestamp(0, UTC)
_YEAR_9000 = 221_845_392_000_000
_NEWEST = 4
_ALWAYS = """
    agent-preset/selected agent/inbox/spliced approval/asked approval/decided approval/policy assistant/message
    command/done command/run compaction/end compaction/prune compaction/start compaction/summary feedback/record
    goal/change hook/invoked hook/result llm/retry llm/retry-started permission/preset plan/mode request/context
    request/header sandbox/mode schedule/change session/end-seed session/title session/title-llm-request step/end
    step/start subagent/descriptor team/member team/message/delivered team/message/queued team/task todo/write
    tool-workflow/agent-end tool-workflow/agent-start tool-workflow/run-end tool-workflow/run-start tool/call
    tool/result turn/end turn/start user/message web/deepseek-search-llm-request
    model/selection session-log-deepseek/delivery-accepted subagent/model-selection-policy
"""
_UNTIL_V2 = """
    assistant/chunk compact/end compact/prune compact/start compact/summary steering/message tool/code-dispatch
    tool/code-dispatch-start
"""
_SINCE_V2 = """
    assistant/attempt deliverables/presented developer/message feedback/message-delete feedback/message-put
    image/offload job/registered job/settled subagent/catalog system/message tool/ptc-dispatch tool/ptc-dispatch-start
    working-directory/change workspace/changes
"""
_PACKED_ROWS = ("text-chunks", "reasoning-chunks", "tool-call-chunks")


class OtherFormat(Exception):
    """It may be sound, but sandcert cannot tell."""


class _HeaderV0(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    type: Literal["session"]
    version: int
    id: str
    createdAt: NonNegativeInt
    delegationDepth: NonNegativeInt
    cwd: str | None = None
    parentSession: str | None = None
    origin: Literal["subagent"] | None = None
    agentPreset: str | None = None
    seedLength: int | None = None


class _HeaderV2(_HeaderV0):
    isSeeded: bool
    seedLength: None = None


class _Envelope(BaseModel):
    model_config = ConfigDict(strict=True)

    type: str
    seq: int
    time: int = Field(ge=0, le=_YEAR_9000)
    data: Any
    ignorable: bool = False


class Reader:
    """Takes a log's header, and then each record in turn."""

    def __init__(self, header: dict[str, Any]) -> None:
        version = header.get("version")
        if type(version) is not int or version < 0:
            raise Malformed("the header has no format version")
        if version > _NEWEST:
            raise OtherFormat(f"Harness log format v{version} is newer than this sandcert reads (v0 to v{_NEWEST})")
        self.version = version
        self.session_id = (_HeaderV0 if version < 2 else _HeaderV2).model_validate(header).id
        self._types = {
            *_ALWAYS.split(),
            *(_UNTIL_V2.split() if version <= 2 else ()),
            *(_SINCE_V2.split() if version >= 2 else ()),
        }
        self._due = 0
        self._turn_open = False
        self._call_open = False

    @property
    def unfinished(self) -> str:
        return "a tool call" if self._call_open else "a turn" if self._turn_open else ""

    def take(self, record: dict[str, Any]) -> int:
        """Returns how many events the record stands for."""
        envelope, count = self._unpacked(record)
        check_seq(envelope.seq, self._due)
        if envelope.type not in self._types and not envelope.ignorable:
            raise Malformed(f"the event type {envelope.type!r} is unknown in v{self.version}, and not ignorable")
        self._due += count
        if envelope.type in ("turn/start", "turn/end"):
            self._turn_open, self._call_open = envelope.type == "turn/start", False
        elif envelope.type in ("tool/call", "tool/result"):
            self._call_open = envelope.type == "tool/call"
        return count

    def event(self, record: dict[str, Any]) -> SessionEvent:
        envelope, _ = self._unpacked(record)
        at = _EPOCH + timedelta(milliseconds=envelope.time)
        return SessionEvent(seq=envelope.seq, kind=envelope.type, text=text_of(envelope.type, envelope.data), at=at)

    def _unpacked(self, record: dict[str, Any]) -> tuple[_Envelope, int]:
        """Before v2, a row can pack several streamed deltas, with the gaps in time between them."""
        if self.version >= 2 or record.get("type") not in _PACKED_ROWS:
            return _Envelope.model_validate(record), 1
        first = {"type": "assistant/chunk", "seq": record.get("seq0"), "time": record.get("time0")}
        envelope = _Envelope.model_validate(record | first)
        match envelope.data:
            case {"dt": [*gaps], "texts": [*deltas]} | {"dt": [*gaps], "args": [*deltas]} if (
                len(deltas) == len(gaps) + 1
            ):
                return envelope, len(deltas)
        raise Malformed("a packed row's deltas and times do not match")


def check_seq(seq: int, due: int) -> None:
    if seq != due:
        raise Malformed(f"seq is {seq} where {due} is due: an event is missing, repeated or moved")


def text_of(kind: str, data: Any) -> str:
    """A tool call's arguments and a result's text as they were given. Any other event as JSON."""
    match kind, data:
        case "tool/call", {"arguments": str(arguments)}:
            try:
                given = parse_json(arguments.encode(errors="replace"))
            except Malformed:  # a model may write anything
                return arguments
            return "\n".join(map(str, given.values())) if isinstance(given, dict) else arguments
        case ("tool/result", {"message": {"content": [{"content": [*blocks]}]} | {"content": [*blocks]}}):
            return "".join(str(block.get("text", "")) for block in blocks if isinstance(block, dict))
    return json.dumps(data, ensure_ascii=False)


def name_database(head: bytes) -> str:
    if int.from_bytes(head[68:72]) == _APPLICATION_ID:
        return "it is Harness's SQLite session store, which no shipped build writes and sandcert does not read"
    return "it is an SQLite database; export the session as JSON lines"


def folder_name(session_id: str) -> str:
    """Harness spells each UTF-16 unit outside a few safe characters as `~XXXX`."""
    unsafe = "." if session_id in (".", "..") else r"[^A-Za-z0-9._-]"
    return re.sub(unsafe, lambda char: "~" + char[0].encode("utf-16-be").hex("~", 2).upper(), session_id)
