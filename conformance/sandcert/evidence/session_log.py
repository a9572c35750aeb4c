"""Session logs, read as a stream: DeepSeek Harness's (v0 to v4, plain or zstd) and sandcert's own JSON lines.

A crash can only tear the end of a log. Anything wrong before the end is damage.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Literal

import zstandard
from pydantic import ValidationError

from sandcert.contract.manifests import SessionEvent
from sandcert.evidence import harness, limits
from sandcert.evidence.disk import chunks
from sandcert.evidence.documents import Malformed, parse_json
from sandcert.evidence.packed import ZSTD_FRAME, Budget, packing
from sandcert.reading import describe, field_name

_SQLITE = b"SQLite format 3\0"
_LINE = re.compile(rb"\S[^\n]*")
_SIP = 256  # zstd has no cap on one call's output, and this much input gives at most 8 MiB


@dataclass
class Log:
    verdict: Literal["whole", "torn", "damaged", "unsupported"] = "whole"
    reason: str = ""
    events: int = 0
    """How many could be read."""
    harness_version: int | None = None
    session_id: str | None = None
    task_ids: set[str] = field(default_factory=set)
    unfinished: str = ""
    """What had begun and not ended where the log stops."""


class _Torn(Exception):
    pass


def read_log(file: BinaryIO, on_event: Callable[[SessionEvent], None] | None = None) -> Log:
    """Whatever the file holds, the answer is a verdict. `on_event` sees each event up to the first flaw."""
    log = Log()
    try:
        _read(file, log, on_event)
    except _Torn as torn:
        log.verdict, log.reason = "torn", str(torn)
    except harness.OtherFormat as other:
        log.verdict, log.reason = "unsupported", str(other)
    except Malformed as damage:
        log.verdict, log.reason = "damaged", str(damage)
    if log.verdict in ("whole", "torn") and not log.events:
        log.verdict, log.reason = "damaged", f"it holds no event{log.reason and f': {log.reason}'}"
    return log


def _read(file: BinaryIO, log: Log, on_event: Callable[[SessionEvent], None] | None) -> None:
    head, size = file.read(100), file.seek(0, 2)
    file.seek(0)
    if head.startswith(_SQLITE):
        raise harness.OtherFormat(harness.name_database(head))
    reader: harness.Reader | _OwnReader | None = None
    for number, line, ended in _lines(_frames(file, Budget(size)) if packing(head) == "zstd" else chunks(file)):
        if number == 1 and line.strip() == codecs.BOM_UTF8:  # a blank line too
            continue
        try:
            record = _record(number, line, ended)
            if reader is None and record.get("type") == "session":
                reader = harness.Reader(record)
                log.harness_version, log.session_id = reader.version, reader.session_id
                continue
            reader = reader or _OwnReader(log.task_ids)
            log.events += reader.take(record)
            log.unfinished = reader.unfinished
            if on_event:
                on_event(reader.event(record))
        except Malformed as error:
            raise Malformed(f"line {number}: {error}") from None
        except ValidationError as error:
            raise Malformed(f"line {number}: {describe(error)}") from None


def _record(number: int, line: bytes, ended: bool) -> dict[str, Any]:
    try:
        record = parse_json(line)
    except Malformed:
        if ended:
            raise
        raise _Torn(f"its last line, {number}, is cut short") from None
    if not isinstance(record, dict):
        raise Malformed("not a JSON object")
    return record


class _OwnReader:
    unfinished = ""

    def __init__(self, task_ids: set[str]) -> None:
        self._task_ids = task_ids
        self._due = 0

    def take(self, record: dict[str, Any]) -> int:
        event = self.event(record)
        harness.check_seq(event.seq, self._due)
        self._due += 1
        if event.task_id is not None and len(self._task_ids) < 2:  # two already show a stranger
            self._task_ids.add(event.task_id)
        return 1

    def event(self, record: dict[str, Any]) -> SessionEvent:
        # An event may have fields of its own, so a `TASK_ID` would otherwise be passed over as one.
        respelled = {field_name(key): value for key, value in record.items()}
        return SessionEvent.model_validate(respelled | record)


def _lines(pieces: Iterator[bytes]) -> Iterator[tuple[int, bytes, bool]]:
    """Each line that is not blank: its number, its bytes, and whether a line break ends it."""
    number, rest = 1, bytearray()
    for piece in pieces:
        whole, line_break, begun = piece.rpartition(b"\n")
        if line_break:
            text, at = bytes(rest) + whole, 0
            rest.clear()
            for line in _LINE.finditer(text):
                number, at = number + text.count(b"\n", at, line.start()), line.end()
                yield number, line[0], True
            number += text.count(b"\n", at) + 1
        rest += begun
        if len(rest) > limits.LOG_LINE:
            raise Malformed(f"line {number} is longer than the limit of {limits.LOG_LINE:,} bytes")
    if rest.strip():
        yield number, bytes(rest.strip()), False


def _frames(file: BinaryIO, budget: Budget) -> Iterator[bytes]:
    decompressor = zstandard.ZstdDecompressor(max_window_size=limits.ZSTD_WINDOW)
    number, data = 0, b""
    while data := data or file.read(_SIP):
        number, start = number + 1, file.tell() - len(data)
        frame = decompressor.decompressobj()
        while data and not frame.eof:
            try:
                piece = frame.decompress(data)
            except zstandard.ZstdError as error:
                raise Malformed(f"zstd frame {number} is corrupt: {str(error).rpartition(': ')[2]}") from None
            budget.spend(len(piece))
            yield piece
            data = frame.unused_data if frame.eof else file.read(_SIP)
        if not frame.eof:
            file.seek(start + 1)
            if ZSTD_FRAME in file.read(limits.LOG_LINE):  # a changed length makes a frame swallow those after it
                raise Malformed(f"zstd frame {number} is corrupt: it runs into the next one")
            raise _Torn(f"its last zstd frame, {number}, is cut short, and may have held a whole turn")
