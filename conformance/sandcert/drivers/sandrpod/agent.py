"""A direct agent: the user's agent program, run on this machine with a throwaway folder as its home."""

import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from sandcert.contract.errors import Unavailable, UsageError
from sandcert.drivers import marks
from sandcert.drivers.sandrpod.api import Api

_START_PATIENCE = 20.0
_CONNECTED = "is online"
# An agent offers this machine to the server, so it must not outlive the suite. This ends it when its input ends.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&- </dev/null'


def named_agent() -> str | None:
    named = os.environ.get("SANDRPOD_AGENT", "").strip()
    if not named:
        return None
    if found := shutil.which(os.path.expanduser(named)):  # noqa: PTH111 - a Path would drop a leading ./
        return str(Path(found).absolute())
    raise UsageError(f"SANDRPOD_AGENT names {named!r}, which is no program that can be run")


class Agent:
    """Its folder holds `work` and `home`; `private` holds what the agent alone uses."""

    def __init__(self, program: str, api: Api, name: str, folder: Path, private: Path) -> None:
        self.name, self.folder = name, folder
        self._program, self._api, self._private = program, api, private
        self._process: subprocess.Popen[bytes] | None = None
        self._mark = marks.new_range()[0]
        for each in (folder / "work", folder / "home", private / "tmp"):
            each.mkdir(parents=True, exist_ok=True)

    def start(self, options: Sequence[str], environment: Mapping[str, str]) -> None:
        """Returns once the server has the agent as running."""
        settings = {
            "HOME": str(self.folder / "home"),
            "TMPDIR": str(self._private / "tmp"),
            "SANDRPOD_TOKEN": self._api.token,  # not an argument, which every user of this machine could read
        }
        arguments = ["-api-url", self._api.url, "-name", self.name, "-work-dir", str(self.folder / "work")]
        log = self._private / "agent.log"
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                marks.marked(["/bin/sh", "-c", _TETHER, "sh", self._program, *arguments, *options], self._mark),
                env={**environment, **settings},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        give_up = time.monotonic() + _START_PATIENCE
        # The record may still say RUNNING of an agent that ran before, so this one's own word is needed too.
        while _CONNECTED not in (said := log.read_text(errors="replace")) or self._api.state(self.name) != "RUNNING":
            last_words = said.strip().rpartition("\n")[2]
            if "bad handshake" in said:
                raise UsageError("SandrPod turned the agent away; a direct agent's token needs the admin role")
            if self._process.poll() is not None:
                raise UsageError(f"{self._program} ended at once; is it SandrPod's agent? It said: {last_words}")
            if time.monotonic() > give_up:
                raise Unavailable(f"the agent did not connect in {_START_PATIENCE:g} s. It said: {last_words}")
            time.sleep(0.02)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()

    def remove(self) -> None:
        """Commands get process groups of their own and outlive the agent, but they inherit its mark."""
        self.kill()
        marks.kill([self._mark], ())
        for each in (self.folder, self._private):
            shutil.rmtree(each, ignore_errors=True)
