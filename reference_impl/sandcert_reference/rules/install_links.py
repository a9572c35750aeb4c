"""The link that a user without a sandbox is sent."""

from ipaddress import ip_address
from urllib.parse import urlsplit

_CONTAINER_DOMAINS = (".docker.internal", ".containers.internal", ".svc", ".cluster.local")


def is_public(base_url: str) -> bool:
    """An employee's browser could open it. A company's own network counts; a container's or the server's does not."""
    host = (urlsplit(base_url).hostname or "").removesuffix(".")
    try:
        address = ip_address(host)
    except ValueError:
        # A name without a dot is `localhost`, or a service that only its neighbours can look up.
        return "." in host and not host.endswith(_CONTAINER_DOMAINS)
    return not (address.is_loopback or address.is_unspecified)


def link(base_url: str, ticket: str) -> str:
    return f"{base_url.removesuffix('/')}/sandbox-install?token={ticket}"
