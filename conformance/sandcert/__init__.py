"""A conformance and acceptance suite for platforms that run AI agents in sandboxes."""

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import RateLimited, Refused, SandboxGone, Unavailable, Unsupported, UsageError
from sandcert.contract.sandbox import Provider, Result, Sandbox

__all__ = [
    "Declaration",
    "Provider",
    "RateLimited",
    "Refused",
    "Result",
    "Sandbox",
    "SandboxGone",
    "Unavailable",
    "Unsupported",
    "UsageError",
]
