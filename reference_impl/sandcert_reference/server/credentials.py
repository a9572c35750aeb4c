"""The server's two credentials. There is no default: each comes from the environment, or is made at random."""

import os
import secrets
from pathlib import Path

from sandcert.contract.platform.wire import TOKEN_VARIABLE

E2B_VARIABLE = "E2B_API_KEY"
_PREFIXES = {TOKEN_VARIABLE: "", E2B_VARIABLE: "e2b_"}  # older E2B SDKs insist on this shape


def credential_file(folder: Path, variable: str) -> Path:
    return folder / variable.lower()


def credential(folder: Path, variable: str) -> str:
    """One that was made is kept in the data folder, for restarts and replicas, and is never printed."""
    if given := os.environ.get(variable, "").strip():
        return given
    file = credential_file(folder, variable)
    if not file.exists():
        draft = file.with_suffix(f".{os.getpid()}")
        draft.touch(0o600)
        draft.write_text(_PREFIXES[variable] + secrets.token_hex(20))
        try:
            os.link(draft, file)  # of replicas that start together, one wins
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return file.read_text().strip()
