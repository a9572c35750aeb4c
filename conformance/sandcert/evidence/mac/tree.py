"""A product's files as one tree, whether they lie in a folder or in a zip. Links are never followed on disk."""

import abc
import contextlib
import functools
import hashlib
import itertools
import os
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from sandcert.evidence.mac import limits, macho
from sandcert.evidence.mac.verdict import Cause, Rejected, require
from sandcert.evidence.paths import canonical, fold

_MOST_STEPS = 4 * limits.PATH_DEPTH  # in following one link, so that a loop ends


class File(abc.ABC):
    sidecar = False  # holds the extended attributes of another file, which macOS folds in when it unpacks

    def __init__(self, size: int) -> None:
        self.size = size

    @abc.abstractmethod
    def chunks(self, size: int = macho.CHUNK) -> Generator[bytes, None, None]: ...

    @abc.abstractmethod
    def span(self) -> contextlib.AbstractContextManager[macho.Span]: ...

    @functools.cached_property
    def head(self) -> bytes:
        if self.size <= macho.CHUNK:  # opening costs more than hashing, and the hash is wanted next
            data = b"".join(self.chunks())
            self.sha256 = hashlib.sha256(data).digest()
            return data[:8]
        with contextlib.closing(self.chunks(8)) as chunks:
            return next(chunks, b"")

    @functools.cached_property
    def sha256(self) -> bytes:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.digest()

    def read(self, limit: int, what: str) -> bytes:
        require(self.size <= limit, Cause.TOO_LARGE, f"{what} is over {limit} bytes")
        return b"".join(self.chunks())


@dataclass(frozen=True)
class Link:
    target: str


Folder: TypeAlias = dict[str, "File | Link | Folder"]
Node: TypeAlias = File | Link | Folder


class _OnDisk(File):
    def __init__(self, path: str, size: int) -> None:
        super().__init__(size)
        self.path = Path(path)

    def chunks(self, size: int = macho.CHUNK) -> Generator[bytes, None, None]:
        with self.path.open("rb", buffering=0) as file:
            while chunk := file.read(size):
                yield chunk

    @contextlib.contextmanager
    def span(self) -> Iterator[macho.Span]:
        with self.path.open("rb") as file:
            yield macho.Span.of(file)


def join(path: str, name: str) -> str:
    return f"{path}/{name}" if path and name else path or name


def find(node: Node | None, path: str) -> Node | None:
    for name in path.split("/"):
        node = node.get(name) if isinstance(node, dict) else None
    return node


def leaves(folder: Folder, whole: Collection[str], path: str = "") -> Iterator[tuple[str, Node]]:
    """Every file and link by path, but the folders in `whole` as one item each."""
    for name, node in folder.items():
        here = join(path, name)
        if isinstance(node, dict) and here not in whole:
            yield from leaves(node, whole, here)
        else:
            yield here, node


def overlaps(paths: Iterable[str], guarded: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each path that a Mac's disk would put at or under a guarded one of another spelling, with that one."""
    spellings = {fold(path): path for path in guarded}
    for path in paths:
        for place in itertools.accumulate(fold(path).split("/"), join):
            if (other := spellings.get(place, path)) != path:
                yield path, other


def stays_within(root: Folder, link: Sequence[str]) -> bool:
    """Whether the link with these path components, followed through other links, ends inside `root`."""
    above: list[Node | None] = [root]
    ahead = list(reversed(link))
    for _ in range(_MOST_STEPS):
        if not ahead:
            return True
        name = ahead.pop()
        if name == "..":
            above.pop()
            if not above:
                return False
        elif isinstance(node := find(above[-1], name), Link):
            if node.target.startswith("/"):
                return False
            ahead += reversed(canonical(node.target).split("/"))
        elif name not in ("", "."):
            above.append(node)
    return False


def from_disk(path: Path) -> Folder:
    root: Folder = {}
    waiting, count = [(str(path), root, 1)], 0
    while waiting:
        place, folder, depth = waiting.pop()
        with os.scandir(place) as entries:
            for entry in entries:
                count += 1
                check_extent(count, depth)
                name = canonical(entry.name)
                require(name not in folder, Cause.MALFORMED, f"{entry.path} is there in two Unicode forms")
                folder[name] = node = _node(entry)
                if isinstance(node, dict):
                    waiting.append((entry.path, node, depth + 1))
    return root


def check_extent(count: int, depth: int) -> None:
    require(count <= limits.ENTRIES, Cause.TOO_LARGE, f"there are over {limits.ENTRIES} files and folders")
    require(depth <= limits.PATH_DEPTH, Cause.TOO_LARGE, f"folders are nested over {limits.PATH_DEPTH} deep")


def _node(entry: os.DirEntry[str]) -> Node:
    if entry.is_symlink():
        return Link(os.readlink(entry.path))  # noqa: PTH115 (Path would tidy the text that was sealed)
    if entry.is_dir():
        return {}
    if entry.is_file():
        return _OnDisk(entry.path, entry.stat().st_size)
    raise Rejected(Cause.MALFORMED, f"{entry.path} is neither a file, a folder nor a link")
