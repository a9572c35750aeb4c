"""What the user asks of a signature, beyond its being intact."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from sandcert.contract.errors import UsageError
from sandcert.evidence.mac.trust import apple_roots
from sandcert.evidence.mac.verdict import Cause, Code, Kind, Problem, Signer, Slice


@dataclass(frozen=True)
class Policy:
    team_id: str
    kind: Kind = Kind.DEVELOPER_ID
    roots: tuple[bytes, ...] = field(default_factory=apple_roots, repr=False)  # DER; given ones replace Apple's

    def __post_init__(self) -> None:
        team_id = self.team_id.strip()
        if not re.fullmatch("[A-Za-z0-9]{10}", team_id):
            raise UsageError(f"a Team ID is ten letters and digits, such as 2DC432GLL2, not {self.team_id!r}")
        if self.kind not in list(Kind):
            raise UsageError(f"the kind of signature is one of {', '.join(Kind)}, not {self.kind!r}")
        object.__setattr__(self, "team_id", team_id.upper())
        object.__setattr__(self, "kind", Kind(self.kind))

    def breaches(self, code: Code, now: datetime) -> Iterator[Problem]:
        """Only intact slices are judged: what a broken signature claims is worth nothing."""
        for each in code.slices:
            if each.intact and each.signer is None:
                by = "by the linker" if each.linker_signed else "ad hoc"
                yield Problem(Cause.AD_HOC, f"signed {by}, which anyone can do", code.path, each.arch)
            elif each.signer:
                for cause, broken, detail in self._rules(each, each.signer, now):
                    if broken:
                        yield Problem(cause, detail, code.path, each.arch)

    def _rules(self, each: Slice, signer: Signer, now: datetime) -> list[tuple[Cause, bool, str]]:
        outside_store = self.kind is Kind.DEVELOPER_ID
        return [
            (
                Cause.OTHER_TEAM,
                signer.team_id not in (None, self.team_id),
                f"signed by team {signer.team_id}, expected {self.team_id}",
            ),
            (
                Cause.WRONG_KIND,
                signer.kind is not self.kind,
                f"the certificate is for {signer.kind or 'another purpose'}, expected {self.kind}",
            ),
            (Cause.WEAK_SEAL, not each.strong_hash, "the code is hashed with SHA-1 alone"),
            (Cause.NO_TIMESTAMP, outside_store and not signer.timestamp, "there is no secure timestamp"),
            (
                Cause.EXPIRED,
                not signer.timestamp and not signer.valid_from <= now <= signer.valid_until,
                f"there is no timestamp, and the certificate is valid only from {signer.valid_from:%Y-%m-%d} "
                f"to {signer.valid_until:%Y-%m-%d}",
            ),
            (
                Cause.NO_HARDENED_RUNTIME,
                outside_store and each.executable and not each.hardened_runtime,
                "the hardened runtime is off",
            ),
            (
                Cause.DEBUGGABLE,
                self.kind is not Kind.DEVELOPMENT and each.debuggable,
                "the get-task-allow entitlement lets a debugger take it over",
            ),
        ]
