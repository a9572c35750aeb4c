"""The files of a folder, read without following a link or waiting on a pipe."""

import hashlib
import io
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, cast

from sandcert.evidence import limits
from sandcert.evidence.documents import Malformed
from sandcert.evidence.paths import canonical


@dataclass(slots=True, eq=False)
class File:
    location: str
    type: Literal["file", "link", "device, pipe or socket"]
    size: int
    sha256: str | None = None
    """Known once it has been read."""

    def open(self) -> BinaryIO:
        """It may have been swapped since it was listed, so its type is checked again."""
        if self.type != "file":
            raise Malformed(f"a {self.type}, not a plain file")
        descriptor = os.open(self.location, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise Malformed("no longer a plain file")
        return os.fdopen(descriptor, "rb", buffering=0)

    def read(self, limit: int = limits.DOCUMENT) -> bytes:
        if self.size > limit:
            raise Malformed(f"larger than the limit of {limit:,} bytes")
        with self.open() as stream:
            return stream.read(self.size)

    def digest(self) -> str:
        """A link counts as the word `link`, a zero byte and its target."""
        if self.type == "link":
            return hashlib.sha256(b"link\0" + os.readlink(os.fsencode(self.location))).hexdigest()  # noqa: PTH115
        with self.open() as stream:
            return hashlib.file_digest(cast(io.FileIO, stream), "sha256").hexdigest()


def is_gitkeep(path: str, file: File) -> bool:
    """The empty file that keeps a folder in Git."""
    return path.rpartition("/")[2] == ".gitkeep" and file.type == "file" and not file.size


def chunks(stream: BinaryIO) -> Iterator[bytes]:
    while chunk := stream.read(limits.CHUNK):
        yield chunk


def walk(root: Path, on_empty: Callable[[str], object] = lambda folder: None) -> dict[str, File]:
    """Everything but folders, in order of its canonical path from `root`."""
    files: dict[str, File] = {}
    waiting, count = [(str(root), "")], 0
    while waiting:
        location, prefix = waiting.pop()
        if prefix.count("/") > limits.FOLDER_DEPTH:
            raise Malformed(f"folders are nested over {limits.FOLDER_DEPTH} deep")
        before = count
        with os.scandir(location) as entries:
            for entry in entries:
                if (count := count + 1) > limits.ENTRIES:
                    raise Malformed(f"more than {limits.ENTRIES:,} files and folders")
                path = prefix + canonical(entry.name)
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((entry.path, f"{path}/"))
                elif path in files:
                    raise Malformed(f"{path} is there in two Unicode forms")
                elif entry.is_file(follow_symlinks=False):
                    files[path] = File(entry.path, "file", entry.stat(follow_symlinks=False).st_size)
                else:
                    files[path] = File(entry.path, "link" if entry.is_symlink() else "device, pipe or socket", 0)
        if prefix and count == before:
            on_empty(prefix)
    return dict(sorted(files.items()))


def cause(error: Exception) -> str:
    return (isinstance(error, OSError) and error.strerror) or str(error)
