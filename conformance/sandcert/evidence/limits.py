"""The most that evidence may hold. Sizes are in bytes. docs/evidence.md repeats these."""

MIB = 1 << 20

ENTRIES = 500_000
FOLDER_DEPTH = 64
DOCUMENT = 16 * MIB
DOCUMENT_CONTAINERS = 300_000  # each costs some hundred times its two bytes once parsed
LOG_LINE = 16 * MIB
ZSTD_WINDOW = 32 * MIB
ARCHIVE_MEMBERS = 100_000
ARCHIVE_DIRECTORY = 16 * MIB  # also one header of a tar file
PACKING_DEPTH = 6  # a tar.gz counts as two
RATIO = 200
RATIO_FREE = 128 * MIB

HEAD = 512  # enough to tell a packed file by
CHUNK = MIB


def unpacked(packed_size: int) -> int:
    return max(RATIO_FREE, RATIO * packed_size)
