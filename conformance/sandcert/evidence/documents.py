"""JSON documents as people save them. What could be read in two ways is refused, with the place and the cause."""

import json
import re
from collections import Counter
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sandcert.evidence import limits
from sandcert.reading import describe, field_name

M = TypeVar("M", bound=BaseModel)

OWN_FIELD = r"^(x[-_]|\$schema$)"
"""Fields that a platform may add. Any other unknown one is refused, since it may be a typo."""

_NAMED_BY_USER = ("files", "credentials")  # as tables, their keys are paths and variables
_IN_ANY_CASE = ("role", "status", "kind", "state", "environment", "task_class", "cause", "input_version")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


class Malformed(Exception):
    """The message gives the place and the cause, and quotes no value."""


def parse_json(data: bytes) -> Any:
    try:
        text = data.decode("utf-8-sig")
        if _containers(text) > limits.DOCUMENT_CONTAINERS < _containers(_STRING.sub("", text)):
            raise Malformed(f"more than {limits.DOCUMENT_CONTAINERS:,} lists and objects")
        return _DECODER.decode(text)
    except UnicodeDecodeError as error:
        raise Malformed(f"not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if b"\n" in data else ""
        raise Malformed(f"not valid JSON at {line}column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise Malformed("nested too deeply") from None
    except ValueError:
        raise Malformed("a number has too many digits") from None


def parse(model: type[M], data: bytes, *, as_signed: bool = False) -> M:
    """Field names and fixed words may be in any letter case, unless a signature covers their spelling."""
    document = parse_json(data)
    if not isinstance(document, dict):
        raise Malformed("not a JSON object")
    try:
        document = document if as_signed else _spelled(document)
        if isinstance(version := document.get("format"), int) and version > 1:
            raise Malformed(f"format {version} is newer than this sandcert reads; upgrade sandcert")
        return model.model_validate(document, extra="forbid")
    except ValidationError as error:
        raise Malformed(describe(error)) from None
    except RecursionError:
        raise Malformed("nested too deeply") from None


def _containers(text: str) -> int:
    return text.count("{") + text.count("[")


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Malformed(f"the key {key!r} is given twice")
    return table


_DECODER = json.JSONDecoder(object_pairs_hook=_table)


def _spelled(value: Any, field: str = "") -> Any:
    if isinstance(value, str):
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise Malformed(f"{field}: half of a surrogate pair is not text")
        return value.strip().lower() if field in _IN_ANY_CASE else value
    if isinstance(value, list):
        return [_spelled(each) for each in value]
    if isinstance(value, dict) and field not in _NAMED_BY_USER:
        pairs = [(field_name(key), each) for key, each in value.items()]
        return _table([(key, _spelled(each, key)) for key, each in pairs if not re.match(OWN_FIELD, key)])
    return value
