"""What a target or its driver says of itself. Reports keep this apart from what was observed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# What a requirement can be `@about`, and so what a driver can supply or fail to show.
ASPECTS = {
    "lifetime": "a sandbox ends by itself when its time is up",
    "lifecycle": "creating, destroying and the status of a sandbox",
    "readiness": "a new sandbox takes calls at once",
    "timeout": "a command is ended at its time-out",
    "stdin": "a command's standard input",
    "cwd": "a command's working directory",
    "env": "a command's own variables",
    "streams": "stdout and stderr arrive apart",
    "binary-output": "output that is not UTF-8 text",
    "files": "reading and writing files other than by command",
    "parents": "a write makes missing parent folders",
    "network": "turning a sandbox's network off",
}
# The numbers that a target can declare. The page of the docs that gives their meaning and default is named.
LIMITS = (
    # drivers.md
    *("max_file_bytes", "max_command_timeout", "concurrent_calls", "kill_grace"),
    *("default_command_timeout", "background_lifetime"),
    # isolation.md
    *("destroy_seconds", "status_seconds", "process_end_seconds", "expiry_seconds", "listing_seconds"),
    *("crash_status_seconds", "min_lifetime", "max_lifetime", "memory_bytes", "disk_bytes", "max_processes"),
    # launch-checklist.md
    *("environment_status_seconds", "permit_seconds"),
    # fleet.md
    *("ticket_life", "heartbeat_interval", "heartbeat_timeout", "status_sync", "revocation_delay"),
    # governance.md
    *("decision_delay_seconds", "mcp_settle_seconds", "terminal_close_seconds"),
)


@dataclass(frozen=True)
class Declaration:
    """Set as the attribute `declaration` of a provider or platform. Every field is optional."""

    versions: Mapping[str, str] = field(default_factory=dict)
    """Of the driver's SDK and the server, as really found."""
    supplies: frozenset[str] = frozenset()
    """Aspects that the driver does itself. They are not credited to the vendor."""
    cannot_show: frozenset[str] = frozenset()
    """Aspects that the transport hides. They are not held against the vendor."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """Numbers that differ from the defaults, by the names in `LIMITS`."""
    notes: tuple[str, ...] = ()
    host_address: str | None = None
    """Where a sandbox with a network finds the machine that runs the suite, if not on loopback."""

    def __post_init__(self) -> None:
        if unknown := {*self.supplies, *self.cannot_show} - ASPECTS.keys():
            raise ValueError(f"unknown aspects {sorted(unknown)}; choose from {', '.join(ASPECTS)}")
        # A mistyped limit would leave the default in force, and the target would be failed by that.
        if unknown := self.limits.keys() - LIMITS:
            raise ValueError(f"unknown limits {sorted(unknown)}; choose from {', '.join(LIMITS)}")
        if wrong := [
            name for name, limit in self.limits.items() if not (isinstance(limit, int | float) and limit >= 0)
        ]:
            raise ValueError(f"the limits {wrong} must be numbers, and not negative")


def declaration_of(target: object) -> Declaration:
    return getattr(target, "declaration", None) or Declaration()
