"""Reads a tar archive in memory. Nothing is ever extracted to disk under a name that the archive chose."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Callable, Sequence

from sandcert.contract.errors import Refused
from sandcert_reference.rules.returns import Entry, EntryType

HEADER_BYTES = 8 << 20
"""Room for headers beyond the limit on content: about 10,000 members."""
_GZIP = b"\x1f\x8b"


def unpack(data: bytes, limit: int, check: Callable[[Sequence[Entry]], None]) -> dict[str, bytes]:
    """The archive's files. `check` sees the list of members before any content is read."""
    try:
        if data.startswith(_GZIP):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + HEADER_BYTES + 1)
        if len(data) > limit + HEADER_BYTES:
            raise Refused("too_large", f"unpacked, the archive is over the limit of {limit} bytes")
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            members = [each for each in archive if not (each.isdir() and each.name == ".")]
            if data[archive.offset :].strip(b"\0"):  # tarfile stops at a damaged header without a word
                raise tarfile.ReadError("data follows the last member")
            if any(each.size < 0 for each in members):
                raise tarfile.ReadError("a member has a negative size")
            check([Entry(_path(each), _type(each), each.size) for each in members])
            return {
                _path(each): file.read() for each in members if each.isfile() and (file := archive.extractfile(each))
            }
    except (tarfile.TarError, OSError, EOFError, zlib.error, ValueError, RecursionError) as error:
        raise Refused("bad_archive", f"not a whole tar archive: {error}") from None


def _path(member: tarfile.TarInfo) -> str:
    return member.name.removeprefix("./")


def _type(member: tarfile.TarInfo) -> EntryType:
    if member.issym() or member.islnk():
        return "link"
    return "file" if member.isfile() else "folder" if member.isdir() else "device"
