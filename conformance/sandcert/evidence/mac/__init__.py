"""Apple code signatures, verified offline on any system. docs/mac.md lists the checks and their limits."""

from sandcert.evidence.mac.policy import Policy
from sandcert.evidence.mac.product import verify
from sandcert.evidence.mac.trust import apple_roots, read_roots
from sandcert.evidence.mac.verdict import Cause, Code, Kind, Problem, Slice, Verdict

__all__ = [
    "Cause",
    "Code",
    "Kind",
    "Policy",
    "Problem",
    "Slice",
    "Verdict",
    "apple_roots",
    "read_roots",
    "verify",
]
