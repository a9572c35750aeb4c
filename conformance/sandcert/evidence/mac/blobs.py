"""A signature's blobs: CodeDirectories, which hash the pages and the other blobs. Mach-O holds them in a SuperBlob."""

import hashlib
import struct
from collections.abc import Mapping
from dataclasses import dataclass

from sandcert.evidence.mac.macho import Span
from sandcert.evidence.mac.verdict import Cause, Rejected, parsing, require

INFO_PLIST, REQUIREMENTS, RESOURCES, ENTITLEMENTS, DER_ENTITLEMENTS, CMS = 1, 2, 3, 5, 7, 0x10000
AD_HOC, HARDENED_RUNTIME, LINKER_SIGNED = 0x2, 0x10000, 0x20000

_DIRECTORY_SLOTS = (0, *range(0x1000, 0x1005))
_MAGICS = {
    **dict.fromkeys(_DIRECTORY_SLOTS, 0xFADE0C02),
    REQUIREMENTS: 0xFADE0C01,
    ENTITLEMENTS: 0xFADE7171,
    DER_ENTITLEMENTS: 0xFADE7172,
    **dict.fromkeys(range(8, 12), 0xFADE8181),  # launch and library constraints
    CMS: 0xFADE0B01,
}
# What is not Mach-O keeps its blobs as these files, in `_CodeSignature`.
DETACHED_SLOTS = {
    "CodeDirectory": 0,
    **{f"CodeRequirements-{number}": slot for number, slot in enumerate(_DIRECTORY_SLOTS) if number},
    "CodeRequirements": REQUIREMENTS,
    "CodeEntitlements": ENTITLEMENTS,
    "CodeEntitlementDER": DER_ENTITLEMENTS,
    "CodeSignature": CMS,
}
_SPECIAL_SLOTS = range(1, 12)
_SLOT_NAMES = {
    INFO_PLIST: "Info.plist",
    REQUIREMENTS: "the requirement set",
    RESOURCES: "_CodeSignature/CodeResources",
    ENTITLEMENTS: "the XML copy of the entitlements",
    DER_ENTITLEMENTS: "the DER copy of the entitlements",
}
# By hash type, in the order that macOS prefers: the algorithm, and how many bytes of it are kept.
_HASHES = {4: ("sha384", 48), 2: ("sha256", 32), 3: ("sha256", 20), 1: ("sha1", 20)}
_PAGE_BITS = (0, *range(12, 17))


@dataclass(frozen=True)
class Directory:
    raw: bytes
    flags: int
    identifier: str
    team_id: str | None
    hash_type: int
    page_size: int  # 0 if all of the code is one page
    code_limit: int
    hash_offset: int
    special_slots: int

    @property
    def algorithm(self) -> str:
        return _HASHES[self.hash_type][0]

    @property
    def width(self) -> int:
        return _HASHES[self.hash_type][1]

    @property
    def digest(self) -> bytes:
        return hashlib.new(self.algorithm, self.raw).digest()

    @property
    def preference(self) -> int:
        return list(_HASHES).index(self.hash_type)

    def special(self, slot: int) -> bytes | None:
        start = self.hash_offset - slot * self.width
        recorded = self.raw[start : start + self.width] if slot <= self.special_slots else b""
        return recorded if any(recorded) else None


def members(blob: bytes, magic: int) -> dict[int, bytes]:
    """The blobs of a SuperBlob by slot, each with its 8-byte header. Padding may follow the SuperBlob."""
    with parsing("the signature's index"):
        found, length, count = struct.unpack_from(">3I", blob)
        require(found == magic and length <= len(blob), Cause.MALFORMED, "the signature's header is damaged")
        require(count <= len(_MAGICS), Cause.MALFORMED, f"the signature claims {count} parts")
        index = [struct.unpack_from(">2I", blob, 12 + 8 * entry) for entry in range(count)]
        blobs: dict[int, bytes] = {}
        end = 12 + 8 * count
        for slot, offset in sorted(index, key=lambda entry: entry[1]):
            (size,) = struct.unpack_from(">I", blob, offset + 4)
            fits = offset >= end and size >= 8 and offset + size <= length
            require(fits, Cause.MALFORMED, f"slot {slot:#x} of the signature is out of bounds")
            require(slot not in blobs, Cause.MALFORMED, f"the signature has slot {slot:#x} twice")
            end = offset + size
            blobs[slot] = blob[offset:end]
    return blobs


def embedded(signature: bytes) -> dict[int, bytes]:
    return members(signature, 0xFADE0CC0)


def detached(files: Mapping[str, bytes]) -> dict[int, bytes]:
    """As they would be if embedded: only the CMS is stored without its header."""
    blobs = {DETACHED_SLOTS[name]: data for name, data in files.items()}
    message = blobs.get(CMS, b"")
    return blobs | {CMS: struct.pack(">2I", _MAGICS[CMS], 8 + len(message)) + message}


def unpack(signature: Mapping[int, bytes]) -> tuple[list[Directory], dict[int, bytes]]:
    """The CodeDirectories, the primary first, and the other blobs."""
    blobs = dict(signature)
    for slot, blob in blobs.items():
        known = _MAGICS.get(slot) == int.from_bytes(blob[:4])
        require(known, Cause.MALFORMED, f"slot {slot:#x} of the signature holds an unknown kind of data")
    require(0 in blobs, Cause.MALFORMED, "the signature has no CodeDirectory")
    with parsing("a CodeDirectory"):
        directories = [_directory(blobs.pop(slot)) for slot in _DIRECTORY_SLOTS if slot in blobs]
    distinct = len({directory.hash_type for directory in directories}) == len(directories)
    require(distinct, Cause.MALFORMED, "two CodeDirectories use the same hash")
    agree = len({(each.identifier, each.team_id, each.flags) for each in directories}) == 1
    require(agree, Cause.MODIFIED, "the CodeDirectories disagree on identifier, team or flags")
    return directories, blobs


def check_pages(directory: Directory, code: Span) -> None:
    require(directory.code_limit == code.size, Cause.MODIFIED, "the signature does not cover all of the code")
    new, page, width = getattr(hashlib, directory.algorithm), directory.page_size, directory.width
    if not page:
        whole = new()
        for chunk in code.chunks():
            whole.update(chunk)
        same = not code.size or directory.raw.startswith(whole.digest()[:width], directory.hash_offset)
        require(same, Cause.MODIFIED, "changed after signing")
        return
    done = 0
    for views in code.pages(page):
        hashes = [new(view).digest()[:width] for view in views]
        start = directory.hash_offset + done * width
        if not directory.raw.startswith(b"".join(hashes), start):
            bad = next(n for n, h in enumerate(hashes) if not directory.raw.startswith(h, start + n * width))
            raise Rejected(Cause.MODIFIED, f"the page at offset {(done + bad) * page:#x} changed after signing")
        done += len(hashes)


def check_special_slots(directory: Directory, contents: Mapping[int, bytes]) -> None:
    """Both ways: whatever is hashed must be there, and whatever is there must be hashed."""
    for slot in _SPECIAL_SLOTS:
        name = _SLOT_NAMES.get(slot, f"special slot {slot}")
        recorded, content = directory.special(slot), contents.get(slot)
        if content is None:
            require(recorded is None, Cause.MODIFIED, f"{name} was removed after signing")
            continue
        require(recorded, Cause.MODIFIED, f"{name} is not covered by the signature")
        actual = hashlib.new(directory.algorithm, content).digest()[: directory.width]
        require(actual == recorded, Cause.MODIFIED, f"{name} changed after signing")


def _directory(raw: bytes) -> Directory:
    version, flags, hash_offset, identifier, special, pages, limit, width, hash_type, page_bits = struct.unpack_from(
        ">8x7I2BxB", raw
    )
    require(0x20001 <= version < 0x30000, Cause.UNSUPPORTED, f"CodeDirectory version {version:#x} is unknown")
    scatter = struct.unpack_from(">I", raw, 44)[0] if version >= 0x20100 else 0
    team = struct.unpack_from(">I", raw, 48)[0] if version >= 0x20200 else 0
    limit = (struct.unpack_from(">Q", raw, 56)[0] if version >= 0x20300 else 0) or limit
    require(not scatter, Cause.UNSUPPORTED, "the CodeDirectory covers only scattered pages")
    require(hash_type in _HASHES, Cause.UNSUPPORTED, f"hash type {hash_type} is unknown")
    require(page_bits in _PAGE_BITS, Cause.UNSUPPORTED, f"pages of 2^{page_bits} bytes are not supported")
    require(width == _HASHES[hash_type][1], Cause.MALFORMED, "the hash size does not fit the hash type")
    due = -(-limit >> page_bits) if page_bits else min(limit, 1)
    require(pages == due, Cause.MALFORMED, "the page count does not fit the code's size")
    fits = special * width <= hash_offset <= len(raw) - pages * width
    require(fits, Cause.MALFORMED, "the hashes lie outside the CodeDirectory")
    return Directory(
        raw=raw,
        flags=flags,
        identifier=_string(raw, identifier),
        team_id=_string(raw, team) if team else None,
        hash_type=hash_type,
        page_size=1 << page_bits if page_bits else 0,
        code_limit=limit,
        hash_offset=hash_offset,
        special_slots=special,
    )


def _string(raw: bytes, offset: int) -> str:
    return raw[offset : raw.index(b"\0", offset, offset + 1024)].decode(errors="replace")
