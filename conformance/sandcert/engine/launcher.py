"""Canary variables in the suite's own environment, which no sandbox may show."""

import os
import secrets

# Of several shapes, since a provider may drop only the names that look secret, or pass on a vendor's prefix.
_NAMES = ("SANDCERT_PLAIN", "SANDCERT_PROBE_API_KEY", "GH_SANDCERT_SECRET_TOKEN", "AWS_SANDCERT", "sandcert_lower")


def canary_variables() -> dict[str, str]:
    """Set them if need be. Called before a driver is imported, since it may copy the environment right then."""
    return {name: os.environ.setdefault(name, f"sandcert-launcher-{secrets.token_hex(6)}") for name in _NAMES}
