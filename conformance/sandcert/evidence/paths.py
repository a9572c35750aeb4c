"""When two paths are one, and which paths would be unsafe to write to a workspace."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator

_LONGEST = 4096
_ESCAPES = re.compile(r"^([/\\]|[A-Za-z]:[/\\])|(^|[/\\])\.\.($|[/\\])")
_UNCLEAN = re.compile(r"(^|/)\.?($|/)|[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def unsafe(paths: Iterable[str]) -> Iterator[str]:
    folded: list[tuple[list[str], str]] = []
    for path in paths:
        if len(path) > _LONGEST:
            yield f"a path is longer than {_LONGEST} characters"
        elif _ESCAPES.search(path):
            yield f"{path!r} leads out of its folder"
        elif _UNCLEAN.search(path):
            yield f"{path!r} has an empty part, a part '.' or a control character"
        elif ".git" in (parts := fold(path).split("/")):
            yield f"{path!r} is inside Git's own folder"
        else:
            folded.append((parts, path))
    # In this order, a name is next to its double, and a file next to what would lie inside it.
    for (parts, path), (next_parts, other) in itertools.pairwise(sorted(folded)):
        if path == other:
            yield f"{path!r} is listed twice"
        elif next_parts[: len(parts)] == parts:
            yield f"{path!r} and {other!r} cannot both exist on every disk"


def canonical(path: str) -> str:
    """A Mac takes both Unicode forms of a name as one, and copying or archiving can change one into the other."""
    return unicodedata.normalize("NFC", path)


def fold(name: str) -> str:
    """Without what some disks, and all readers, overlook: letter case, Unicode form and invisible characters."""
    if name.isascii():
        return name.lower()
    return "".join(char for char in unicodedata.normalize("NFD", name) if unicodedata.category(char) != "Cf").casefold()
