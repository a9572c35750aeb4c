"""Entitlements, which a signature holds twice: as an XML property list and as DER."""

import plistlib
from collections.abc import Iterator

from sandcert.evidence.mac import limits
from sandcert.evidence.mac.verdict import Cause, parsing, require

_DEBUGGING = ("com.apple.security.get-task-allow", "get-task-allow")  # on macOS; on iOS
# ASN.1 (class, tag)
_BOOLEAN, _INTEGER, _STRING, _ARRAY = (0, 1), (0, 2), (0, 12), (0, 16)
_VERSIONED = (1, 16)
_DICTIONARIES = ((2, 16), (0, 17))  # before macOS 12, a plain SET

_Element = tuple[tuple[int, int], bytes]


def from_xml(data: bytes) -> dict[str, object]:
    _check_size(data)
    with parsing("the XML copy of the entitlements"):
        # codesign embeds the file as it was written, and plistlib refuses leading spaces.
        return _checked(plistlib.loads(data.strip(b" \t\r\n\0"), fmt=plistlib.FMT_XML))


def from_der(data: bytes) -> dict[str, object]:
    _check_size(data)
    with parsing("the DER copy of the entitlements"):
        (top,) = _elements(data)
        if top[0] == _VERSIONED:
            _, top = _elements(top[1])
        return _checked(_value(top, 0))


def allow_debugging(entitlements: dict[str, object]) -> bool:
    return any(entitlements.get(key, False) is not False for key in _DEBUGGING)


def _check_size(data: bytes) -> None:
    small = len(data) <= limits.ENTITLEMENTS
    require(small, Cause.TOO_LARGE, f"the entitlements are over {limits.ENTITLEMENTS} bytes")


def _check_depth(depth: int) -> None:
    require(depth < limits.EXPRESSION_DEPTH, Cause.TOO_LARGE, "the entitlements are nested too deeply")


def _checked(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise ValueError("not a dictionary")
    return {key: _plain(each, 1) for key, each in value.items()}


def _plain(value: object, depth: int) -> object:
    """Only what JSON can hold, so that a verdict can always be written out. The rare rest becomes text."""
    _check_depth(depth)
    if isinstance(value, dict):
        return {key: _plain(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each, depth + 1) for each in value]
    if isinstance(value, str) or (isinstance(value, int) and value.bit_length() <= 64):
        return value
    return value.hex() if isinstance(value, bytes) else str(value)


def _elements(data: bytes) -> Iterator[_Element]:
    """asn1crypto can step through untyped elements only by copying what is left each time."""
    offset = 0
    while offset < len(data):
        identifier, length = data[offset : offset + 2]
        start = offset + 2
        if length & 0x80:  # the number of bytes that hold the length
            start += length & 0x7F
            length = int.from_bytes(data[offset + 2 : start])
        offset = start + length
        if offset > len(data):
            raise ValueError("it is cut short")
        yield (identifier >> 6, identifier & 0x1F), data[start:offset]


def _value(element: _Element, depth: int) -> object:
    _check_depth(depth)
    tag, contents = element
    if tag in _DICTIONARIES:
        pairs = [tuple(_elements(pair)) for _, pair in _elements(contents)]
        entries = {key[1].decode(): _value(value, depth + 1) for key, value in pairs}
        if len(entries) != len(pairs):
            raise ValueError("a key is repeated")
        return entries
    if tag == _ARRAY:
        return [_value(each, depth + 1) for each in _elements(contents)]
    if tag == _BOOLEAN:
        return any(contents)
    if tag == _INTEGER:
        return int.from_bytes(contents, signed=True)
    return contents.decode() if tag == _STRING else contents
