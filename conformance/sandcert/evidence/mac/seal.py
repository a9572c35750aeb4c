"""A bundle's seal, `_CodeSignature/CodeResources`: its list of files, links and nested code."""

import plistlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sandcert.evidence.mac import limits
from sandcert.evidence.mac.verdict import Cause, parsing, require
from sandcert.evidence.paths import canonical

# The signer writes the rules, and macOS refuses any that leave out more than these do. So a pattern from a
# product is only ever compared with these, and never run.
_ALLOWED_OMISSIONS = {
    r"^(.*/)?\.DS_Store$",
    r"^Info\.plist$",
    r"^PkgInfo$",
    r"^Resources/.*\.lproj/locversion.plist$",
    r"^.*\.lproj/locversion.plist$",
}
_IDENTIFIER = re.compile(r'identifier (?:"([^"\\]*)"|(\w+)) and ')


@dataclass(frozen=True)
class Entry:
    """Exactly one of `sha256`, `link` and `cdhash` is set."""

    sha256: bytes | None = None
    link: str | None = None
    cdhash: str | None = None
    identifier: str | None = None  # that every slice of nested code must have
    optional: bool = False


@dataclass(frozen=True)
class Seal:
    entries: Mapping[str, Entry]
    omissions: tuple[str, ...]

    def omits(self, path: str) -> bool:
        return any(re.fullmatch(pattern, path) for pattern in self.omissions)


def read(data: bytes) -> Seal:
    # plistlib builds whatever it is given, so count first. Zero bytes mean UTF-16, which would evade the count.
    require(b"\0" not in data, Cause.MALFORMED, "the seal is not XML in UTF-8")
    containers = data.count(b"<dict") + data.count(b"<array")
    small = data.count(b"<") <= limits.SEAL_TAGS and containers <= limits.SEAL_CONTAINERS
    require(small, Cause.TOO_LARGE, "the seal has too many entries")
    with parsing("the seal"):
        seal = plistlib.loads(data, fmt=plistlib.FMT_XML)
        modern = "files2" in seal and "rules2" in seal
        require(modern, Cause.WEAK_SEAL, "the seal is of the obsolete kind that covers only Resources")
        rules = seal["rules2"]
        require(rules.get("^.*") is True, Cause.WEAK_SEAL, "the seal's rules do not cover every file")
        omissions = [pattern for pattern, rule in rules.items() if isinstance(rule, dict) and rule.get("omit")]
        for pattern in omissions:
            require(pattern in _ALLOWED_OMISSIONS, Cause.WEAK_SEAL, f"the seal leaves out whatever matches {pattern}")
        entries = {canonical(path): _entry(path, entry) for path, entry in seal["files2"].items()}
    return Seal(entries, tuple(omissions))


def _entry(path: str, entry: Any) -> Entry:
    fields = entry if isinstance(entry, dict) else {}
    optional = fields.get("optional") is True
    if "cdhash" in fields:
        named = _IDENTIFIER.match(fields.get("requirement", ""))
        return Entry(cdhash=fields["cdhash"].hex(), identifier=named and (named[1] or named[2]), optional=optional)
    if "symlink" in fields:
        return Entry(link=canonical(fields["symlink"]), optional=optional)
    require(isinstance(fields.get("hash2"), bytes), Cause.WEAK_SEAL, f"the seal has no SHA-256 hash of {path}")
    return Entry(sha256=fields["hash2"], optional=optional)
