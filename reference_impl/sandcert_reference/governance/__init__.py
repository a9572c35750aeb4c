"""Governance: the permission gate, the audit streams and personal MCP."""

from sandcert_reference.site import Service

TOPICS: dict[str, type[Service]] = {}
NOTES: tuple[str, ...] = ()
