"""Tasks: placement, sessions, returning files, permissions and the Mac."""

from sandcert_reference.site import Service

TOPICS: dict[str, type[Service]] = {}
NOTES: tuple[str, ...] = ()
