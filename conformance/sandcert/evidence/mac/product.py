"""From a path or bytes to a verdict."""

import io
from datetime import UTC, datetime
from pathlib import Path

from sandcert.evidence.mac import binary, macho
from sandcert.evidence.mac.policy import Policy
from sandcert.evidence.mac.verdict import Findings, Verdict


def verify(product: Path | bytes, policy: Policy) -> Verdict:
    """Verify a Mach-O file. Bad content gives a verdict with its cause; an unreadable path, OSError."""
    findings = Findings()
    with io.BytesIO(product) if isinstance(product, bytes) else product.open("rb") as file:
        binary.check(macho.Span.of(file), "", policy.roots, findings)
    now = datetime.now(UTC)
    breaches = [problem for code in findings.code for problem in policy.breaches(code, now)]
    return Verdict(tuple(findings.code), tuple(findings.integrity), tuple(breaches))
