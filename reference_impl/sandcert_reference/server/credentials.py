"""The server's two credentials. There is no default: each comes from the environment, or is made at random."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path

from sandcert.contract.errors import UsageError
from sandcert.contract.platform.wire import TOKEN_VARIABLE
from sandcert.reading import read_text
from sandcert_reference.secret import kept_secret

E2B_VARIABLE = "E2B_API_KEY"
_PREFIXES = {TOKEN_VARIABLE: "", E2B_VARIABLE: "e2b_"}  # older E2B SDKs insist on this shape


def credential(folder: Path, variable: str, say: Callable[[str], None]) -> str:
    """One that was made is kept in the data folder, for restarts and replicas. Says where, never what."""
    if given := os.environ.get(variable, "").strip():
        return given
    file = folder / variable.lower()
    kept_secret(file, lambda: (_PREFIXES[variable] + secrets.token_hex(20)).encode())
    if not (stored := read_text(file, 4096).strip()):
        raise UsageError(f"{file} is empty; delete it, and a new credential is made")
    say(f"{variable} is in {file}")
    return stored
