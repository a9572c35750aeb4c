"""Short commands by which the server does what the sandbox contract has no call for."""

import posixpath

from starlette.exceptions import HTTPException

from sandcert_reference.e2b.hosting import HOME, Hosted
from sandcert_reference.e2b.wire import in_thread

PATIENCE = 60.0
MISSING, EXISTS, WRONG_KIND = 44, 49, 40
"""Exit codes by which such a command refuses."""
_REFUSALS = {MISSING: (404, "does not exist"), EXISTS: (409, "exists already"), WRONG_KIND: (400, "is not a folder")}


async def sh(hosted: Hosted, command: str, subject: str = "it", stdin: bytes = b"") -> str:
    result = await in_thread(lambda: hosted.sandbox.run(command, timeout=PATIENCE, stdin=stdin))
    if result.exit_code in _REFUSALS:
        status, words = _REFUSALS[result.exit_code]
        raise HTTPException(status, f"{subject} {words}")
    if result.exit_code != 0:
        raise HTTPException(500, result.stderr.decode(errors="replace").strip() or f"no answer about {subject}")
    return result.stdout.decode(errors="replace")


def absolute(path: str) -> str:
    """`..` is left for the sandbox to resolve, since it may follow a link."""
    if "\0" in path:
        raise HTTPException(400, "a path cannot hold a NUL")
    parts = posixpath.join(HOME, path.removeprefix("~/")).split("/")
    return "/" + "/".join(part for part in parts if part not in ("", "."))
