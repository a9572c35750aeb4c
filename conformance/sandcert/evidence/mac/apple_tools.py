"""What to ask Apple's own tools about a product, and what their answers mean. Nothing here runs a tool.

Exit statuses decide. The text is read only where one status has two meanings.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sandcert.evidence.mac import trust
from sandcert.evidence.mac.policy import Policy
from sandcert.evidence.mac.verdict import Kind

Status = Literal["pass", "fail", "not_tested"]


def by_exit_status(exit_code: int, output: str) -> Status:
    return "pass" if exit_code == 0 else "fail"


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: tuple[str, ...]
    judge: Callable[[int, str], Status] = by_exit_status

    @property
    def command(self) -> list[str]:
        return [*(["xcrun"] if self.tool == "stapler" else []), self.tool, *self.arguments]


def gatekeeper_on(exit_code: int, output: str) -> Status:
    return "pass" if exit_code == 0 and "assessments enabled" in output else "not_tested"


def assessment(exit_code: int, output: str) -> Status:
    """A Gatekeeper that is turned off accepts everything, and says so."""
    return "not_tested" if "override=security disabled" in output else by_exit_status(exit_code, output)


def staple(exit_code: int, output: str) -> Status:
    """Stapling is optional, so only a ticket that is there can fail. 68 also means Apple's service was down."""
    absent = exit_code in (65, 66) and "does not have a ticket stapled" in output
    return "not_tested" if absent or exit_code == 68 else by_exit_status(exit_code, output)


XCODE_VERSION = Call("xcodebuild", ("-version",))
GATEKEEPER_STATUS = Call("spctl", ("--status",), gatekeeper_on)


def requirement(policy: Policy) -> str:
    """`codesign --verify` alone accepts ad-hoc code and any team."""
    leaf_markers, issuer_marker = trust.MARKERS[policy.kind]
    leaf = " or ".join(f"certificate leaf[field.{trust.APPLE}.{marker}]" for marker in leaf_markers)
    return (
        f"anchor apple generic and certificate 1[field.{trust.APPLE}.{issuer_marker}] and ({leaf})"
        f' and certificate leaf[subject.OU] = "{policy.team_id}"'
    )


def checks(item: Path, policy: Policy, *, notarized: bool, gatekeeper: bool) -> Iterator[Call]:
    """The calls for one bundle or tool. Its path is absolute, so that it cannot pass for an option."""
    path = str(item)
    yield Call("codesign", ("--verify", "--deep", "--strict", "--verbose=2", f"-R={requirement(policy)}", path))
    if policy.kind is not Kind.DEVELOPER_ID or not notarized:
        return  # Gatekeeper passes only notarized Developer ID code
    yield Call("codesign", ("--verify", "--verbose=4", "-R=notarized", "--check-notarization", path))
    if item.suffix.lower() == ".app":  # spctl judges only apps, and a bare tool cannot be stapled
        if gatekeeper:
            options = ("--assess", "--type", "execute", "-vv", "--ignore-cache", "--no-cache")
            yield Call("spctl", (*options, path), assessment)
        yield Call("stapler", ("validate", path), staple)
