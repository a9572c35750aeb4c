"""The fleet: enrollment, heartbeats, identity and routing."""

from sandcert_reference.site import Service

TOPICS: dict[str, type[Service]] = {}
NOTES: tuple[str, ...] = ()
