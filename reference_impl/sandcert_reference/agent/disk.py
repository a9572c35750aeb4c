"""File operations on paths that the gate has judged.

A judged path has no link in it. Opening follows none, so a link that was swapped in after the check leads nowhere.
"""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from sandcert.contract.errors import Refused
from sandcert.contract.platform.machines import FolderEntry
from sandcert_reference.agent.wire import LARGEST_FILE, printable

_PASS_THROUGH = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
_CAUSES = {errno.ENOENT: "no_such_file", errno.ENOTDIR: "no_such_file", errno.ELOOP: "denied"}


class Disk:
    def resolve(self, path: Path) -> str:
        """A link that dangles resolves to where it points."""
        return os.path.realpath(path)

    def locate(self, path: Path) -> str:
        """Where the entry itself is, even if it is a link."""
        return self.resolve(path) if path.name == ".." else str(Path(self.resolve(path.parent), path.name))

    def read(self, path: str) -> bytes:
        with self._file(path, os.O_RDONLY) as descriptor, open(descriptor, "rb", closefd=False) as file:
            data = file.read(LARGEST_FILE + 1)
        if len(data) > LARGEST_FILE:
            raise Refused("too_large", f"{path} has more than {LARGEST_FILE:,} bytes")
        return data

    def write(self, path: str, data: bytes) -> None:
        with self._file(path, os.O_WRONLY | os.O_CREAT) as descriptor, open(descriptor, "wb", closefd=False) as file:
            file.truncate()
            file.write(data)

    def list_files(self, path: str) -> list[FolderEntry]:
        entries = []
        with self.open(path, os.O_RDONLY | os.O_DIRECTORY) as descriptor, os.scandir(descriptor) as found:
            for entry in found:
                with contextlib.suppress(FileNotFoundError):  # removed meanwhile
                    facts = entry.stat(follow_symlinks=False)  # a link's target has not been judged
                    is_folder = stat.S_ISDIR(facts.st_mode)
                    entries.append(FolderEntry(name=printable(entry.name), is_folder=is_folder, size=facts.st_size))
        return sorted(entries, key=lambda each: each.name)

    def delete(self, path: str) -> None:
        with self.parent(path) as (folder, name):
            os.unlink(name, dir_fd=folder)

    @contextlib.contextmanager
    def _file(self, path: str, flags: int) -> Iterator[int]:
        with self.open(path, flags) as descriptor:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise Refused("invalid", f"{path} is not a regular file")
            yield descriptor

    @contextlib.contextmanager
    def open(self, path: str, flags: int) -> Iterator[int]:
        with self.parent(path) as (folder, name):
            # Without O_NONBLOCK a named pipe would hang the call.
            descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=folder)
            try:
                yield descriptor
            finally:
                os.close(descriptor)

    @contextlib.contextmanager
    def parent(self, path: str) -> Iterator[tuple[int, str]]:
        folder = os.open("/", _PASS_THROUGH)
        try:
            for name in Path(path).parts[1:-1]:
                above, folder = folder, os.open(name, _PASS_THROUGH, dir_fd=folder)
                os.close(above)
            yield folder, Path(path).name or "."
        except OSError as error:
            raise Refused(_CAUSES.get(error.errno or 0, "invalid"), f"{path}: {error.strerror}") from None
        finally:
            os.close(folder)
