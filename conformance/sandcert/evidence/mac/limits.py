"""The most that a product may hold. Sizes are in bytes. docs/mac.md repeats these."""

MIB = 1024 * 1024

SLICES = 16
LOAD_COMMANDS = 4 * MIB
SIGNATURE = 64 * MIB  # SHA-1 and SHA-256 page hashes of 4 GiB of code fit
DETACHED = MIB  # each file of a signature that is kept in _CodeSignature
CMS = 256 * 1024  # also a requirement set
CERTIFICATES = 16
ENTITLEMENTS = 256 * 1024
TICKET = 4 * MIB
INFO_PLIST = 4 * MIB
SEAL = 48 * MIB
EXPRESSION_DEPTH = 64  # of a requirement, and of entitlements
COMPARED_VALUES = 1000  # in a list that a requirement searches

ENTRIES = 100_000
SEAL_TAGS = 25 * ENTRIES  # enough for every file to be in both of the seal's lists
SEAL_CONTAINERS = 3 * ENTRIES
PATH_DEPTH = 64
PATH_LENGTH = 1024  # also a link's target; macOS allows no more
BUNDLE_DEPTH = 8
ZIP_DIRECTORY = 32 * MIB
UNPACKED = 16 * 1024 * MIB
RATIO = 100  # unpacked size to archive size; real apps stay under 10
RATIO_FREE = 128 * MIB  # this much may unpack at any ratio
