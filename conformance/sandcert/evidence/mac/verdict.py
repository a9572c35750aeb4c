"""What verification finds: problems by cause, for each slice of each piece of code."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

GENERIC = "generic"  # the one "architecture" of a signed file that is not Mach-O


class Kind(StrEnum):
    """What Apple issued the signing certificate for."""

    DEVELOPER_ID = "developer-id"
    APP_STORE = "app-store"
    DEVELOPMENT = "development"


class Cause(StrEnum):
    """Why a product is refused, gravest first."""

    TOO_LARGE = "too_large"
    UNSUPPORTED = "unsupported"
    MODIFIED = "modified"
    MALFORMED = "malformed"
    UNSIGNED = "unsigned"
    NEEDS_BUNDLE = "needs_bundle"
    UNTRUSTED = "untrusted"
    AD_HOC = "ad_hoc"
    OTHER_TEAM = "other_team"
    WRONG_KIND = "wrong_kind"
    INCONSISTENT = "inconsistent"
    REQUIREMENT_UNMET = "requirement_unmet"
    WEAK_SEAL = "weak_seal"
    BAD_TICKET = "bad_ticket"
    EXPIRED = "expired"
    NO_TIMESTAMP = "no_timestamp"
    NO_HARDENED_RUNTIME = "no_hardened_runtime"
    DEBUGGABLE = "debuggable"


@dataclass(frozen=True)
class Problem:
    cause: Cause
    detail: str
    path: str = ""  # within the product; empty for the product itself
    arch: str = ""

    def __str__(self) -> str:
        where = " ".join(filter(None, [self.path, self.arch and f"({self.arch})"]))
        return f"{where}: {self.detail}" if where else self.detail


class Rejected(Exception):
    """Ends the checks of one slice, file or archive. `verify` turns it into a Problem."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
        self.detail = detail


def require(holds: object, cause: Cause, detail: str) -> None:
    if not holds:
        raise Rejected(cause, detail)


@contextlib.contextmanager
def parsing(what: str) -> Iterator[None]:
    """Call `what` malformed if reading it raises: the ASN.1, plist and zip parsers have no one error type."""
    try:
        yield
    except Rejected:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0][:200] or type(error).__name__
        raise Rejected(Cause.MALFORMED, f"{what} cannot be read: {reason}") from error


@dataclass(frozen=True)
class Signer:
    """The holder of a certificate that leads to a trusted root."""

    name: str
    team_id: str | None
    kind: Kind | None
    timestamp: datetime | None  # a timestamp authority's word, never the signer's own
    valid_from: datetime
    valid_until: datetime


@dataclass(frozen=True)
class Slice:
    """One architecture of a Mach-O file. A slice that is not intact has only its `arch`."""

    arch: str
    intact: bool = False
    executable: bool = False
    identifier: str = ""
    cdhashes: tuple[str, ...] = ()  # one for each CodeDirectory; the one that macOS uses comes first
    strong_hash: bool = False
    linker_signed: bool = False
    hardened_runtime: bool = False
    debuggable: bool = False
    entitlements: Mapping[str, object] = field(default_factory=dict)
    signer: Signer | None = None  # None when signed ad hoc
    requirement_decided: bool = True

    @property
    def cdhash(self) -> str | None:
        return self.cdhashes[0] if self.cdhashes else None


@dataclass(frozen=True)
class Code:
    """One signed file of the product."""

    path: str
    slices: tuple[Slice, ...]
    sealed_as_data: bool = False  # its bundle lists it as a plain file, not as nested code


@dataclass(frozen=True)
class Verdict:
    code: tuple[Code, ...]
    integrity: tuple[Problem, ...]  # is the product what its signer signed?
    policy: tuple[Problem, ...]  # is that the signer, and the way of signing, that was asked for?
    items: tuple[str, ...] = ()  # the paths of the outermost bundles and Mach-O files
    notarized_at: datetime | None = None  # from a stapled ticket that verifies
    warnings: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()  # what cannot be known offline

    @property
    def intact(self) -> bool:
        return not self.integrity

    @property
    def ok(self) -> bool:
        return not self.integrity and not self.policy

    @property
    def problems(self) -> list[Problem]:
        """Every problem, gravest first."""
        order = list(Cause)
        return sorted(self.integrity + self.policy, key=lambda problem: order.index(problem.cause))

    @property
    def cause(self) -> Cause | None:
        return None if self.ok else self.problems[0].cause

    @property
    def reason(self) -> str:
        """The gravest problem in words, or nothing. It can hold names from the product."""
        return "" if self.ok else str(self.problems[0])


@dataclass
class Findings:
    """What the walk through a product has gathered so far."""

    code: list[Code] = field(default_factory=list)
    integrity: list[Problem] = field(default_factory=list)
    policy: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    tickets: dict[str, datetime] = field(default_factory=dict)  # by the path of the bundle
    within_data: bool = False

    def as_data(self) -> "Findings":
        """For code that a bundle seals as plain data. Whatever is wrong with it, the bundle is as it was signed."""
        return replace(self, integrity=self.policy, within_data=True)

    @contextlib.contextmanager
    def about(self, path: str, arch: str = "") -> Iterator[None]:
        """Record a rejection as a problem of integrity, and go on after the block."""
        try:
            yield
        except Rejected as rejected:
            self.integrity.append(Problem(rejected.cause, rejected.detail, path, arch))
