"""Names from a sandbox are untrusted, and the workspace may lie on a disk that folds case or Unicode form."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from sandcert.contract.errors import Refused
from sandcert.evidence.paths import fold


def check_path(path: str) -> None:
    parts = path.split("/")
    if path.startswith("/") or ".." in parts:
        raise Refused("path_escapes", f"{path!r} leads out of the workspace")
    if "" in parts or "." in parts or any(unicodedata.category(char) in ("Cc", "Cs") for char in path):
        raise Refused("bad_path", f"{path!r} has an empty part or a character that is not text")
    if ".git" in map(fold, parts):
        raise Refused("git_internals", f"{path!r} is inside Git's own folder")


@dataclass
class _Name:
    spelling: str
    is_file: bool = False
    children: dict[str, "_Name"] = field(default_factory=dict)


def check_paths(paths: Iterable[str]) -> None:
    """Each is a safe name for a file, and they can all exist side by side on any disk."""
    top: dict[str, _Name] = {}
    for path in paths:
        check_path(path)
        folder = top
        for part in path.split("/"):
            name = folder.setdefault(fold(part), _Name(part))
            if name.spelling != part or name.is_file:
                raise _collision(path)
            folder = name.children
        if folder:
            raise _collision(path)
        name.is_file = True


def _collision(path: str) -> Refused:
    return Refused("name_collision", f"{path!r} would take the place of another file or folder")
