"""Compressed files and archives, read as streams within limits. Nothing is unpacked under a name of its own."""

import bz2
import contextlib
import gzip
import hashlib
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, cast

import zstandard

from sandcert.evidence import limits
from sandcert.evidence.disk import chunks
from sandcert.evidence.documents import Malformed
from sandcert.evidence.paths import canonical, unsafe

ZSTD_FRAME, _GZIP = b"\x28\xb5\x2f\xfd", b"\x1f\x8b\x08"
_PACKED = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ\0)|(?P<zip>PK\x03\x04)|(?P<tar>.{257}ustar)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)",  # pzstd begins with a frame that is to be skipped
    re.DOTALL,
)
_BROKEN = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError),
    *(OSError, EOFError, ValueError, OverflowError, IndexError, RecursionError),
)


class Budget:
    """What one file on disk may unpack to, over all its layers."""

    def __init__(self, packed_size: int) -> None:
        self._limit = limits.unpacked(packed_size)
        self._bytes = self._members = 0

    def spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > self._limit:
            raise Malformed(f"it unpacks to over {self._limit:,} bytes, the limit for a file of its size")

    def count_member(self) -> None:
        self._members += 1
        if self._members > limits.ARCHIVE_MEMBERS:
            raise Malformed(f"it has over {limits.ARCHIVE_MEMBERS:,} members")


class _Metered:
    """tarfile and zipfile read a header or a directory in one piece, whatever size it claims."""

    def __init__(self, stream: Any, budget: Budget) -> None:
        self._stream, self._budget = stream, budget

    def read(self, size: int = -1) -> bytes:
        if size > limits.ARCHIVE_DIRECTORY:
            raise Malformed(f"it has a header or directory of over {limits.ARCHIVE_DIRECTORY:,} bytes")
        data: bytes = self._stream.read(limits.ARCHIVE_DIRECTORY if size < 0 else size)
        self._budget.spend(len(data))
        return data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _metered(stream: object, budget: Budget) -> BinaryIO:
    return cast(BinaryIO, _Metered(stream, budget))


def members(file: BinaryIO, size: int) -> dict[str, str]:
    """The hash of each file that a merge of this tar or tar.gz would write."""
    budget, found = Budget(size), []
    compressed = file.read(3) == _GZIP
    file.seek(0)
    stream = _metered(gzip.GzipFile(fileobj=file, mode="rb") if compressed else file, budget)
    try:
        with tarfile.open(fileobj=stream, mode="r:") as archive:
            for member in _listed(archive, budget):
                path = member.name.removeprefix("./")
                if member.isfile() and not member.issparse() and member.size >= 0:
                    found.append((path, hashlib.file_digest(cast(Any, archive.extractfile(member)), "sha256")))
                elif not member.isdir():
                    raise Malformed(f"{path!r} is a link, a device or a sparse file, not a plain file")
                elif path != "." and (problem := next(unsafe([path]), None)):
                    raise Malformed(problem)
            stream.seek(archive.offset)
            if any(chunk.strip(b"\0") for chunk in chunks(stream)):  # tarfile ends silently at a damaged header
                raise Malformed("not a whole tar archive: data follows the last member that can be read")
    except _BROKEN as error:
        raise Malformed(f"not a whole tar or tar.gz archive: {error}") from None
    if problem := next(unsafe(path for path, _ in found), None):
        raise Malformed(problem)
    return {canonical(path): digest.hexdigest() for path, digest in found}


def _listed(archive: tarfile.TarFile, budget: Budget) -> Iterator[tarfile.TarInfo]:
    while member := archive.next():
        budget.count_member()
        archive.members.clear()  # type: ignore[attr-defined]  # it would keep every header
        yield member


def packing(head: bytes) -> str | None:
    """The format that these first bytes announce."""
    return found.lastgroup if (found := _PACKED.match(head)) else None


def look_inside(file: BinaryIO, budget: Budget, look: Callable[[Iterable[bytes]], None], depth: int = 1) -> None:
    """Give `look` the content of each layer. What is broken is read as far as it goes, as anyone could."""
    if depth > limits.PACKING_DEPTH + 1:  # the innermost content is looked at too
        raise Malformed(f"it is packed over {limits.PACKING_DEPTH} layers deep")
    with _as_far_as_it_goes():
        for stream in _contents(file, budget):
            with tempfile.SpooledTemporaryFile(4 * limits.MIB) as spool:
                inner = cast(BinaryIO, spool)
                look(_kept_if_packed(stream, inner, budget))
                look_inside(inner, budget, look, depth + 1)


@contextlib.contextmanager
def _as_far_as_it_goes() -> Iterator[None]:
    try:
        yield
    except _BROKEN:
        return
    except (RuntimeError, MemoryError):  # a zip's password or method, or an xz file's dictionary
        raise Malformed("it is encrypted or packed in an unusual way, so it cannot be searched") from None


def _kept_if_packed(stream: io.BufferedIOBase, keep: BinaryIO, budget: Budget) -> Iterator[bytes]:
    head = b""
    with _as_far_as_it_goes():
        while chunk := stream.read1(limits.CHUNK):  # `read` would drop what it had gathered before a break
            budget.spend(len(chunk))
            if len(head) < limits.HEAD or packing(head):
                keep.write(chunk)
                head = (head + chunk[: limits.HEAD])[: limits.HEAD]
            yield chunk


def _contents(file: BinaryIO, budget: Budget) -> Iterator[Any]:
    file.seek(0)
    kind = packing(file.read(limits.HEAD))
    file.seek(0)
    match kind:
        case "gzip":
            yield gzip.GzipFile(fileobj=file, mode="rb")
        case "bzip2":
            yield bz2.BZ2File(file)
        case "xz":
            with lzma.LZMAFile(file) as stream:
                yield stream
        case "zstd":
            yield zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
        case "zip":
            yield from _zipped(file, budget)
        case "tar":
            yield from _packed_members(file, budget)


def _packed_members(file: BinaryIO, budget: Budget) -> Iterator[Any]:
    """A tar's own bytes have been looked at and counted, so only what is packed again has more to show."""
    own = Budget(file.seek(0, io.SEEK_END))
    file.seek(0)
    with tarfile.open(fileobj=_metered(file, own), mode="r:") as archive:
        for member in _listed(archive, budget):
            if member.isfile() and (stream := archive.extractfile(member)) and packing(stream.read(limits.HEAD)):
                stream.seek(0)
                yield stream


def _zipped(file: BinaryIO, budget: Budget) -> Iterator[Any]:
    with zipfile.ZipFile(_metered(file, budget)) as archive:
        for member in archive.infolist():
            budget.count_member()
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError  # zipfile unpacks the other methods with no bound on memory
            with _as_far_as_it_goes(), archive.open(member) as stream:
                yield stream
