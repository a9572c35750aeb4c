"""The layout of thin and universal Mach-O files: where the slices and their signatures lie."""

import io
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, cast

from sandcert.evidence.mac import limits
from sandcert.evidence.mac.verdict import Cause, parsing, require

# By magic: the byte order, and whether the slice is 64-bit.
_THIN = {
    b"\xcf\xfa\xed\xfe": ("<", True),
    b"\xce\xfa\xed\xfe": ("<", False),
    b"\xfe\xed\xfa\xcf": (">", True),
    b"\xfe\xed\xfa\xce": (">", False),
}
# By magic: the layout of an entry (CPU, subtype, offset, size, alignment).
_UNIVERSAL = {b"\xca\xfe\xba\xbe": struct.Struct(">5I"), b"\xca\xfe\xba\xbf": struct.Struct(">2I2QI4x")}
_CPUS = {7: "i386", 0x1000007: "x86_64", 12: "arm", 0x100000C: "arm64", 0x200000C: "arm64_32", 18: "ppc"}
_SUBTYPES = {("arm64", 2): "arm64e", ("x86_64", 8): "x86_64h", ("arm", 9): "armv7", ("arm", 11): "armv7s"}
_SUBTYPE_MASK = 0xFFFFFF  # the top byte holds capability flags
_SEGMENT_32, _SEGMENT_64, _CODE_SIGNATURE = 0x1, 0x19, 0x1D
_EXECUTABLE = 2
_LOADABLE = {_EXECUTABLE, 6, 7, 8, 11}  # also library, dynamic linker, plug-in, kernel extension
_SHRANK = "the file shrank while it was being read"
CHUNK = 256 * 1024  # stays in the processor's cache between being read and being hashed


@dataclass(frozen=True)
class Span:
    """A range of an open file. Nothing outside it can be read."""

    file: IO[bytes]
    start: int
    size: int

    @classmethod
    def of(cls, file: IO[bytes]) -> "Span":
        return cls(file, 0, file.seek(0, os.SEEK_END))

    def part(self, offset: int, size: int) -> "Span":
        require(offset + size <= self.size, Cause.MALFORMED, "the file is cut short, or points past its end")
        return Span(self.file, self.start + offset, size)

    def read(self, offset: int, size: int) -> bytes:
        self.file.seek(self.part(offset, size).start)
        data = self.file.read(size)
        require(len(data) == size, Cause.MODIFIED, _SHRANK)
        return data

    def head(self, size: int) -> bytes:
        return self.read(0, min(size, self.size))

    def chunks(self) -> Iterator[bytes]:
        for offset in range(0, self.size, CHUNK):
            yield self.read(offset, min(CHUNK, self.size - offset))

    def pages(self, size: int) -> Iterator[list[memoryview]]:
        """The pages, some at a time, as views of one buffer that the next batch overwrites. The last may be short."""
        buffer = memoryview(bytearray(min(CHUNK, self.size)))
        views: list[memoryview] = []
        self.file.seek(self.start)
        for offset in range(0, self.size, CHUNK):
            if not views or self.size - offset < CHUNK:
                buffer = buffer[: self.size - offset]
                views = [buffer[start : start + size] for start in range(0, len(buffer), size)]
            filled = cast(io.BufferedIOBase, self.file).readinto(buffer)
            require(filled == len(buffer), Cause.MODIFIED, _SHRANK)
            yield views


@dataclass(frozen=True)
class Image:
    """What the load commands of one slice say."""

    executable: bool
    code: Span  # everything before the signature
    signature: bytes
    info_plist: Span | None


def is_macho(head: bytes) -> bool:
    """Judge by 8 bytes. A Java class shares the universal magic, followed by a version of 45 or more."""
    return head[:4] in _THIN or (head[:4] in _UNIVERSAL and 0 < int.from_bytes(head[4:8]) <= limits.SLICES)


def is_loadable(file: Span) -> bool:
    """Tell code that can run from object files, static libraries and debug symbols, which nobody signs."""
    head = file.head(8)
    if not is_macho(head):
        return False
    offsets = [entry[2] for entry in _entries(file)] if head[:4] in _UNIVERSAL else [0]
    headers = [file.read(offset, 16) for offset in offsets]
    return any(
        header[:4] in _THIN and struct.unpack_from(_THIN[header[:4]][0] + "I", header, 12)[0] in _LOADABLE
        for header in headers
    )


def slices(file: Span) -> dict[str, Span]:
    """The slices by architecture. No signature covers what lies round them, so nothing may hide there."""
    require(is_macho(file.head(8)), Cause.MALFORMED, "not a Mach-O file")
    if file.head(4) in _THIN:
        return {_arch(*_cpu(file)): file}
    entries = _entries(file)
    found: dict[str, Span] = {}
    end = 8 + len(entries) * _UNIVERSAL[file.head(4)].size
    for cpu, subtype, offset, size, alignment in sorted(entries, key=lambda entry: entry[2]):
        arch = _arch(cpu, subtype)
        require(offset >= end, Cause.MALFORMED, f"the {arch} slice overlaps what precedes it")
        require(arch not in found, Cause.MALFORMED, f"there are two {arch} slices")
        require(alignment < 32 and offset % (1 << alignment) == 0, Cause.MALFORMED, f"{arch} is misaligned")
        found[arch] = file.part(offset, size)
        own_cpu, own_subtype = _cpu(found[arch])
        same = own_cpu == cpu and own_subtype & _SUBTYPE_MASK == subtype & _SUBTYPE_MASK
        require(same, Cause.MODIFIED, f"the slice listed as {arch} is for another processor")
        hidden = any(chunk.strip(b"\0") for chunk in file.part(end, offset - end).chunks())
        require(not hidden, Cause.MODIFIED, f"there is data in the gap before the {arch} slice")
        end = offset + size
    require(end == file.size, Cause.MODIFIED, f"{file.size - end} bytes follow the last slice")
    return found


def image(span: Span) -> Image:
    order, wide = _THIN[span.head(4)]
    file_type, count, size = struct.unpack(order + "3I", span.read(12, 12))
    require(size <= limits.LOAD_COMMANDS, Cause.MALFORMED, f"the load commands claim {size} bytes")
    signatures: list[tuple[int, ...]] = []
    linkedit_end, info_plist = None, None
    with parsing("a load command"):
        for kind, command in _commands(span.read(32 if wide else 28, size), count, order):
            if kind == _CODE_SIGNATURE:
                signatures.append(struct.unpack_from(order + "2I", command, 8))
            elif kind in (_SEGMENT_32, _SEGMENT_64):
                name, end, sections = _segment(command, order, wide=kind == _SEGMENT_64)
                if name == b"__LINKEDIT":
                    linkedit_end = end
                elif name == b"__TEXT" and b"__info_plist" in sections:
                    info_plist = span.part(*sections[b"__info_plist"])
    require(signatures, Cause.UNSIGNED, "not signed")
    require(len(signatures) == 1, Cause.MALFORMED, "there is more than one signature command")
    offset, length = signatures[0]
    span.part(offset, length)
    extra = span.size - offset - length
    require(not extra, Cause.MODIFIED, f"{extra} bytes follow the signature")
    require(linkedit_end == span.size, Cause.MODIFIED, "__LINKEDIT does not end where the slice ends")
    require(length <= limits.SIGNATURE, Cause.TOO_LARGE, f"the signature is over {limits.SIGNATURE} bytes")
    return Image(file_type == _EXECUTABLE, span.part(0, offset), span.read(offset, length), info_plist)


def _entries(file: Span) -> list[tuple[int, ...]]:
    entry = _UNIVERSAL[file.head(4)]
    return list(entry.iter_unpack(file.read(8, int.from_bytes(file.read(4, 4)) * entry.size)))


def _cpu(span: Span) -> tuple[int, int]:
    require(span.head(4) in _THIN, Cause.MALFORMED, "a slice is not Mach-O code")
    cpu, subtype = struct.unpack(_THIN[span.head(4)][0] + "2I", span.read(4, 8))
    return cpu, subtype


def _arch(cpu: int, subtype: int) -> str:
    family = _CPUS.get(cpu, f"cpu{cpu:#x}")
    return _SUBTYPES.get((family, subtype & _SUBTYPE_MASK), family)


def _commands(data: bytes, count: int, order: str) -> Iterator[tuple[int, bytes]]:
    offset = 0
    for _ in range(count):
        kind, size = struct.unpack_from(order + "2I", data, offset)
        require(8 <= size <= len(data) - offset, Cause.MALFORMED, "a load command has an impossible size")
        yield kind, data[offset : offset + size]
        offset += size


def _segment(command: bytes, order: str, *, wide: bool) -> tuple[bytes, int, dict[bytes, tuple[int, int]]]:
    """A segment's name, its end in the file, and the offset and size of each section."""
    header = struct.Struct(order + ("8x16s16x2Q8xI4x" if wide else "8x16s8x2I8xI4x"))
    section = struct.Struct(order + ("16s24xQI28x" if wide else "16s20x2I24x"))
    name, offset, size, count = header.unpack_from(command)
    rows = section.iter_unpack(command[header.size : header.size + count * section.size])
    return name.rstrip(b"\0"), offset + size, {row[0].rstrip(b"\0"): (row[2], row[1]) for row in rows}
