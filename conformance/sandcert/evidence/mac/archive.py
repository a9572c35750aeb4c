"""A zip or .ipa as a tree. Nothing is unpacked under a name that the archive chose."""

import contextlib
import hashlib
import stat
import struct
import tempfile
import zipfile
from collections.abc import Generator, Iterator
from typing import IO, Any, cast

from sandcert.evidence.mac import limits, macho, tree
from sandcert.evidence.mac.verdict import Cause, Rejected, parsing, require
from sandcert.evidence.paths import canonical

MAGIC = b"PK\x03\x04"
_DIRECTORY_ENTRY, _END = b"PK\x01\x02", b"PK\x05\x06"
_LONGEST_DESCRIPTOR = 24  # the sizes that a streaming archiver writes after an entry
_APPLE_DOUBLE = b"\x00\x05\x16\x07"
_IN_MEMORY = 16 * limits.MIB


class _Member(tree.File):
    def __init__(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> None:
        super().__init__(info.file_size)
        self.archive = archive
        self.info = info

    def chunks(self, size: int = macho.CHUNK) -> Generator[bytes, None, None]:
        with parsing(f"the zip entry {self.info.filename}"), self.archive.open(self.info) as file:
            while chunk := file.read(size):
                yield chunk

    @contextlib.contextmanager
    def span(self) -> Iterator[macho.Span]:
        # Seeking back in a compressed entry starts it again, so unpack it once, and hash it on the way.
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
            digest = hashlib.sha256()
            for chunk in self.chunks():
                digest.update(chunk)
                file.write(chunk)
            self.sha256 = digest.digest()
            yield macho.Span.of(file)


class _Guarded:
    """zipfile reads the directory in one piece and builds every entry, so a huge one is refused as it is read."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)

    def read(self, size: int = -1) -> bytes:
        require(size <= limits.ZIP_DIRECTORY, Cause.TOO_LARGE, "the zip's directory is too large")
        data = self.file.read(size)
        if data.startswith(_DIRECTORY_ENTRY):
            tree.check_extent(data.count(_DIRECTORY_ENTRY), 0)
        return data


def read(file: macho.Span) -> tree.Folder:
    with parsing("the zip"):
        # Apple's archivers write UTF-8 names without saying so.
        archive = zipfile.ZipFile(cast(IO[bytes], _Guarded(file.file)), metadata_encoding="utf-8")
        _check_size(archive, file.size)
        _check_layout(archive, file)
    root: tree.Folder = {}
    count = 0
    for info in archive.infolist():
        names = _names(info)
        node = _node(archive, info)
        if names[:1] == ["__MACOSX"] and (node == {} or (isinstance(node, tree.File) and node.sidecar)):
            continue
        count += _insert(root, names, node)
        tree.check_extent(count, len(names))
    return root


def _check_size(archive: zipfile.ZipFile, packed: int) -> None:
    unpacked = sum(info.file_size for info in archive.infolist())
    allowed = min(limits.UNPACKED, max(limits.RATIO_FREE, limits.RATIO * packed))
    detail = f"the zip of {packed} bytes would unpack to {unpacked}; the limit is {allowed}"
    require(unpacked <= allowed, Cause.TOO_LARGE, detail)


def _check_layout(archive: zipfile.ZipFile, file: macho.Span) -> None:
    """Some tools unpack from the front and ignore the directory, so the two must tell the same story."""
    end = 0
    for info in sorted(archive.infolist(), key=lambda info: info.header_offset):
        _check_gap(info.header_offset - end)
        magic, method, name, extra = struct.unpack("<4s4xH16x2H", file.read(info.header_offset, 30))
        same = file.read(info.header_offset + 30, name) == info.orig_filename.encode()
        agree = same and (magic, method) == (MAGIC, info.compress_type)
        require(agree, Cause.MALFORMED, f"the zip describes {info.filename} in two ways")
        end = info.header_offset + 30 + name + extra + info.compress_size
    _check_gap(archive.start_dir - end)
    last = file.read(file.size - len(archive.comment) - 22, 4)
    require(last == _END, Cause.MODIFIED, "data follows the end of the zip")


def _check_gap(size: int) -> None:
    require(size >= 0, Cause.MALFORMED, "entries of the zip overlap")
    require(size <= _LONGEST_DESCRIPTOR, Cause.MALFORMED, "the zip holds data that its directory does not list")


def _names(info: zipfile.ZipInfo) -> list[str]:
    path = info.orig_filename
    require(len(path) <= limits.PATH_LENGTH, Cause.TOO_LARGE, f"a path is over {limits.PATH_LENGTH} characters")
    names = [name for name in canonical(path).split("/") if name not in ("", ".")]
    inside = not path.startswith("/") and ".." not in names and "\0" not in path
    require(inside and (names or path.endswith("/")), Cause.MALFORMED, f"the entry {path} escapes the zip")
    return names


def _node(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> tree.Node:
    if info.orig_filename.endswith("/"):
        return {}
    # zipfile cannot bound what the other methods unpack at once, and macOS reads none of them.
    plain = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not info.flag_bits & 1
    require(plain, Cause.UNSUPPORTED, f"{info.filename} is encrypted, or packed other than by deflate")
    member = _Member(archive, info)
    if stat.S_ISLNK(info.external_attr >> 16):
        return tree.Link(member.read(limits.PATH_LENGTH, f"the link {info.filename}").decode(errors="replace"))
    member.sidecar = info.filename.rpartition("/")[2].startswith("._") and member.head.startswith(_APPLE_DOUBLE)
    return member


def _insert(root: tree.Folder, names: list[str], node: tree.Node) -> int:
    """Gives the number of files and folders that this made."""
    folder, made = root, 0
    for name in names if isinstance(node, dict) else names[:-1]:
        made += name not in folder
        child = folder.setdefault(name, {})
        if not isinstance(child, dict):
            raise Rejected(Cause.MALFORMED, f"the entry {'/'.join(names)} lies under a file or a link")
        folder = child
    if isinstance(node, dict):
        return made
    require(names[-1] not in folder, Cause.MALFORMED, f"the zip holds {'/'.join(names)} twice")
    folder[names[-1]] = node
    return made + 1
