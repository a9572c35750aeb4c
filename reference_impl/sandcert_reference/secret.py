"""Keys and tokens that the platform makes for itself."""

import hmac
from collections.abc import Callable
from pathlib import Path

from sandcert_reference.disk import write_whole


def kept_secret(path: Path, make: Callable[[], bytes]) -> bytes:
    """Made on first use. Replicas that start together all get the same one."""
    if not path.exists():
        write_whole(path, make(), replace=False)
    return path.read_bytes()


def same_secret(given: str, known: str) -> bool:
    return hmac.compare_digest(given.encode(), known.encode())
