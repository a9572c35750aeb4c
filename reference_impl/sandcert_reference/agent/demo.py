"""A real agent for a demonstration. It is an ordinary process, but serves nothing outside its own folder."""

import contextlib
import os
import site
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from sandcert_reference.agent.home import Home


@contextlib.contextmanager
def confined_agent(url: str, ticket: str, folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Its home is `folder/home` and its work folder `folder/work`. If it was enrolled before, it runs again."""
    folder = folder.resolve()
    enroll = ["enroll", "--url", url, "--ticket", ticket, "--work-dir", str(folder / "work"), "--confine", str(folder)]
    arguments = ["run"] if Home(folder / "home").identity.exists() else enroll
    environment = {name: os.environ[name] for name in ("PATH", "LANG", "PYTHONPATH") if name in os.environ}
    # Python would look for the user's packages under the new home, where callers can write.
    environment |= {"HOME": str(folder / "home"), "PYTHONUSERBASE": site.getuserbase()}
    command = [sys.executable, "-P", "-m", "sandcert_reference.agent", *arguments]
    with subprocess.Popen(command, env=environment) as process:
        try:
            yield process
        finally:
            process.terminate()
