"""How features write bytes and names.

Data is one or more terms joined by ` + `:

    "text{LF}"     UTF-8. In braces: a name from NAMED, a byte such as {xFF}, or a character such as {U+FEFF}
    300 times "é"
    nothing
    every byte value
    2 MiB of noise               also `bytes` and `KiB`; always the same, and no part repeats another
    4 MiB of numbered lines      1, 2, 3 ... each with a line feed, cut at that size

Braces take the place of backslashes, which Gherkin's tables and the shell would each read in their own way.
"""

import functools
import random
import re

NAMED = {"NUL": 0, "TAB": 9, "LF": 10, "CR": 13, "ESC": 27, "SPACE": 32, "QUOTE": 34, "BACKSLASH": 92, "BAR": 124}
_UNITS = {"byte": 1, "bytes": 1, "KiB": 1 << 10, "MiB": 1 << 20}
_BRACED = re.compile(rf"\{{({'|'.join(NAMED)}|x[0-9A-F]{{2}}|U\+[0-9A-F]{{4,6}})\}}".encode())
_TERM = re.compile(
    r'(?:(?:(?P<times>\d+) times )?"(?P<text>[^"]*)"'
    r"|(?P<count>\d+) (?P<unit>bytes?|KiB|MiB) of (?P<kind>noise|numbered lines)"
    r"|(?P<word>nothing|every byte value))(?: \+ |\Z)"
)


def data(written: str) -> bytes:
    """The bytes that a feature means."""
    parts, at = [], 0
    while at < len(written):
        term = _TERM.match(written, at)
        if term is None:
            raise ValueError(f"not in the notation for data: {written[at:]}")
        parts.append(_term(term))
        at = term.end()
    return b"".join(parts)


def spelled(text: str) -> bytes:
    """Text without its quotes, with what stands in braces put in."""
    return _BRACED.sub(lambda found: _braced(found[1].decode()), text.encode())


def _term(term: re.Match[str]) -> bytes:
    if term["word"]:
        return b"" if term["word"] == "nothing" else bytes(range(256))
    if term["kind"]:
        make = noise if term["kind"] == "noise" else numbered_lines
        return make(int(term["count"]) * _UNITS[term["unit"]])
    return spelled(term["text"]) * int(term["times"] or 1)


def _braced(name: str) -> bytes:
    if name.startswith("U+"):
        return chr(int(name[2:], 16)).encode()
    return bytes([NAMED[name] if name in NAMED else int(name[1:], 16)])


@functools.lru_cache(maxsize=8)
def noise(size: int) -> bytes:
    return random.Random(size).randbytes(size)


@functools.lru_cache(maxsize=4)
def numbered_lines(size: int) -> bytes:
    """What `seq` prints from 1, cut at `size`."""
    blocks = ["".join(f"{number}\n" for number in range(1, 1000)).encode()]
    thousand = "".join(f"#{number:03}\n" for number in range(1000)).encode()
    length = len(blocks[0])
    while length < size:
        blocks.append(thousand.replace(b"#", b"%d" % len(blocks)))
        length += len(blocks[-1])
    return b"".join(blocks)[:size]
