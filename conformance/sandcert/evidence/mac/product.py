"""From a path or bytes to a verdict."""

import io
import stat
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from sandcert.contract.errors import UsageError
from sandcert.evidence.mac import archive, binary, bundle, macho, tree
from sandcert.evidence.mac.policy import Policy
from sandcert.evidence.mac.verdict import Cause, Findings, Kind, Verdict, require


def verify(product: Path | bytes, policy: Policy) -> Verdict:
    """Verify a Mach-O file, a bundle, a zip or .ipa, or a folder of bundles and tools.

    Whatever the product holds, the answer is a verdict. A path that cannot be read raises OSError, and one
    that is neither a file nor a folder UsageError.
    """
    findings = Findings()
    with findings.about(""):
        if isinstance(product, bytes):
            _check_file(macho.Span.of(io.BytesIO(product)), policy.roots, findings)
        elif product.is_dir():
            bundle.check(tree.from_disk(product), product.resolve().name, policy.roots, findings)
        elif stat.S_ISREG(product.stat().st_mode):
            with product.open("rb") as file:
                _check_file(macho.Span.of(file), policy.roots, findings)
        else:
            raise UsageError(f"{product} is neither a file nor a folder")
    now = datetime.now(UTC)
    breaches = [problem for code in findings.code for problem in policy.breaches(code, now)]
    stapled = not findings.integrity and all(item in findings.tickets for item in findings.items)
    notarized_at = max(findings.tickets[item] for item in findings.items) if stapled else None
    return Verdict(
        code=tuple(findings.code),
        integrity=tuple(findings.integrity),
        policy=(*findings.policy, *breaches),
        items=tuple(findings.items),
        notarized_at=notarized_at,
        warnings=tuple(findings.warnings),
        unknown=tuple(_unknown(findings, policy.kind, stapled=stapled)),
    )


def _check_file(file: macho.Span, roots: Sequence[bytes], findings: Findings) -> None:
    head = file.head(8)
    if macho.is_macho(head):
        findings.items.append("")
        binary.check(file, "", roots, findings)
        return
    if not head.startswith(archive.MAGIC):
        require(file.size, Cause.MALFORMED, "the file is empty")
        require(not head.startswith(b"xar!"), Cause.UNSUPPORTED, "installer packages (.pkg) are not supported")
        disk_image = file.size >= 512 and file.read(file.size - 512, 4) == b"koly"
        require(not disk_image, Cause.UNSUPPORTED, "disk images (.dmg) are not supported")
    require(head.startswith(archive.MAGIC), Cause.MALFORMED, "not a Mach-O file, a zip or an .ipa")
    bundle.check(archive.read(file), "", roots, findings)


def _unknown(findings: Findings, kind: Kind, *, stapled: bool) -> Iterator[str]:
    if not any(each.signer for code in findings.code for each in code.slices):
        return
    yield f"whether Apple has revoked a certificate{' or the ticket' if stapled else ''}"
    if kind is not Kind.DEVELOPER_ID:
        yield "whether a provisioning profile allows this app, its entitlements and a given device"
    elif not stapled:
        yield "whether it is notarized: only a stapled ticket shows that offline"
    yield "whether the system lets it launch"
    for code in findings.code:
        if not all(each.requirement_decided for each in code.slices):
            yield f"whether {code.path or 'it'} meets its designated requirement, which only a Mac can evaluate"
