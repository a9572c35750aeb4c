"""The disk as commands see it. Judging a write by a read alone would pass two faults that cancel out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import Mismatch, expect, expect_equal, show
from sandcert.steps.sandbox.shell import md5, printf, sh

_PLAIN = re.compile(r"[\w/][\w./-]*", re.ASCII)


@dataclass(frozen=True)
class File:
    path: str
    content: bytes
    label: str
    """How a failure names it."""
    place: str
    """The plain path by which commands find it."""


def naming_file(path: str) -> str:
    """A command that sets `$f` to the path, whatever is in it."""
    if _PLAIN.fullmatch(path):
        return f"f={path}"
    # The last letter keeps a line feed at the end from being dropped.
    return f"f=$({printf(path.encode() + b'x')}); f=${{f%x}}"


def make(sandbox: Sandbox, files: Sequence[File]) -> None:
    sh(sandbox, " && ".join(f'{naming_file(each.place)} && {printf(each.content)} > "$f"' for each in files))


def expect_on_disk(sandbox: Sandbox, files: Sequence[File]) -> None:
    if not files:
        return
    command = "; ".join(f"{naming_file(each.place)}; see" for each in files)
    seen = sh(sandbox, f'see() {{ if [ -f "$f" ]; then md5sum < "$f"; else echo missing; fi; }}; {command}')
    sums = [line.split()[0] for line in seen.splitlines() if line.strip()]
    expect(len(sums) == len(files), f"commands to be able to read {len(files)} files", seen)
    for each, found in zip(files, sums, strict=True):
        if found != md5(each.content):
            raise Mismatch(f"commands to find {each.label}", _described(sandbox, each, found))


def _described(sandbox: Sandbox, file: File, found: str) -> str:
    if found == "missing":
        return "no such file"
    size, *start = sh(sandbox, f'{naming_file(file.place)}; wc -c < "$f"; head -c 16 < "$f" | od -An -tx1').split()
    return f"other content: {size} bytes for {len(file.content)}, starting (in hex) {' '.join(start)}"


def expect_content(observed: object, file: File) -> None:
    expect(isinstance(observed, bytes | bytearray), "a read to give bytes", show(observed))
    expect_equal(observed, file.content, "what is read")
