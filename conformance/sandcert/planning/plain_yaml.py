"""YAML as lists, tables and text. No scalar is given a type here, so `no` can be a name and `1.10` a version."""

from typing import Any

import yaml

from sandcert.evidence.documents import Malformed

DEPTH = 32
VALUES = 300_000
"""With each alias counted as all that it stands for."""
CHARACTERS = 16 << 20

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_UNSEEN = {"\t": "a tab", "\xa0": "a no-break space", "\u3000": "a wide space", "```": "a Markdown fence"}
_NOTHING = ("", "~", "null", "Null", "NULL")


def load(text: str) -> Any:
    try:
        return _Builder(text).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        near = "".join(text.split("\n")[max(line - 2, 0) : line])
        hints = "".join(f"; it has {name} there" for char, name in _UNSEEN.items() if char in near)
        raise Malformed(f"not valid YAML at line {line}: {error.problem}{hints}") from None
    except yaml.YAMLError:
        raise Malformed("not valid YAML: it holds a control character") from None


class _Builder:
    """Works on the parser's events, so that a limit ends the reading before anything large is built."""

    def __init__(self, text: str) -> None:
        self._events = yaml.parse(text, _LOADER)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = self._characters = 0

    def document(self) -> Any:
        documents = [
            self._value(next(self._events), 0) for each in self._events if isinstance(each, yaml.DocumentStartEvent)
        ]
        filled = [each for each in documents if each is not None]
        if len(filled) > 1:
            raise Malformed("it holds several YAML documents; put all tasks in one")
        return filled[0] if filled else None

    def _value(self, event: Any, depth: int) -> Any:
        if depth > DEPTH:
            raise _at(event, f"nested over {DEPTH} deep")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _at(event, "an alias has no anchor before it")
            value, values, characters = self._anchors[event.anchor]
            self._count(event, values, characters)
            return value
        values, characters = self._values, self._characters
        self._count(event, 1, len(getattr(event, "value", "")))
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NOTHING else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, depth + 1))
        else:
            value = self._table(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - values, self._characters - characters
        return value

    def _table(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._value(event, depth)
            if not isinstance(key, str):
                raise _at(event, "a key must be text")
            if key in own:
                raise _at(event, f"the key {key!r} is given twice")
            own[key] = self._value(next(self._events), depth)
        merged = own.pop("<<", [])
        for table in merged if isinstance(merged, list) else [merged]:
            if not isinstance(table, dict):
                raise _at(event, "only tables can be merged with <<")
            for key, value in table.items():
                own.setdefault(key, value)
        return own

    def _count(self, event: Any, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > VALUES or self._characters > CHARACTERS:
            raise _at(event, f"over {VALUES:,} values or {CHARACTERS:,} characters, with its aliases spelled out")


def _at(event: Any, problem: str) -> Malformed:
    return Malformed(f"line {event.start_mark.line + 1}: {problem}")
