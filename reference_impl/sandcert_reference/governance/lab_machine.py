"""A test machine: the real agent on threads, confined to a throwaway folder, with a direct link to the platform."""

import contextlib
import os
import unicodedata
from pathlib import Path

from sandcert.contract.errors import Refused, Unavailable
from sandcert.contract.platform.governance import Decision
from sandcert.contract.platform.machines import Access, MachineSetup, Prompt
from sandcert_reference.agent.agent import Agent, Parts
from sandcert_reference.agent.disk import Disk
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.home import Home, Permissions, save
from sandcert_reference.agent.owner import Owner
from sandcert_reference.agent.wire import PROMPT_SECONDS, Call, Reply, printable, reply_to
from sandcert_reference.fleet.heartbeats import Heartbeats
from sandcert_reference.fleet.refusals import refusal
from sandcert_reference.governance.decisions import DecisionUploads
from sandcert_reference.governance.switchboard import Switchboard
from sandcert_reference.rules.gate import ANYWHERE
from sandcert_reference.site import Site


def inside(folder: Path, path: str) -> Path:
    if "\0" in path or not Path(os.path.realpath(folder / path)).is_relative_to(folder):
        raise Refused("invalid", f"{path!r} is outside the machine's folder")
    return folder / path


def furnish(folder: Path, setup: MachineSetup) -> Place:
    place = Place(Home(folder / "home"), folder / "work", confine=folder)
    place.home.create()
    place.work_dir.mkdir()
    for name in (*setup.files, *setup.links):
        inside(folder, name).parent.mkdir(parents=True, exist_ok=True)
    for name, data in setup.files.items():
        inside(folder, name).write_bytes(data)
    for name, target in setup.links.items():
        inside(folder, name).symlink_to(inside(folder, target))
    permissions = Permissions(
        locks=[lock if lock.startswith(ANYWHERE) else str(inside(folder, lock)) for lock in setup.locks],
        grants=[grant.model_copy(update={"path": str(inside(folder, grant.path))}) for grant in setup.grants],
    )
    permissions.mode = setup.mode or permissions.mode
    save(permissions, place.home.permissions)
    if setup.mcp_json is not None:
        place.home.mcp.write_text(setup.mcp_json, encoding="utf-8")
    return place


class ScriptedOwner(Owner):
    def __init__(self, setup: MachineSetup) -> None:
        super().__init__(PROMPT_SECONDS if setup.patient else 0.01)
        self.answers = list(setup.answers)
        self.asked: list[Prompt] = []

    def ask(self, path: str, access: Access) -> str | None:
        self.asked.append(Prompt(path=printable(path), access=access))
        return self.answers.pop(0) if self.answers else super().ask(path, access)


class FoldingDisk(Disk):
    """Stands in for a Mac's disk: any spelling opens a file, and resolving a path keeps the spelling."""

    def parent(self, path: str) -> contextlib.AbstractContextManager[tuple[int, str]]:  # type: ignore[override]
        def folded(name: str) -> str:
            return unicodedata.normalize("NFC", name).lower()

        found = Path("/")
        for name in Path(path).parts[1:]:
            others = found.iterdir() if found.is_dir() and not (found / name).exists() else ()
            found = next((each for each in others if folded(each.name) == folded(name)), found / name)
        return super().parent(str(found))


class LabMachine:
    """It is its agent's uplink, and the platform's link to that agent."""

    def __init__(
        self, site: Site, sandbox_id: str, credential: str, place: Place, owner: ScriptedOwner, parts: Parts
    ) -> None:
        self.site, self.sandbox_id, self.credential = site, sandbox_id, credential
        self.place, self.owner, self.parts = place, owner, parts
        self.trouble = "none"
        self.last_beat = site.clock.now()
        self.agent: Agent | None = None
        self._key = ""

    @property
    def awake(self) -> Agent | None:
        return self.agent if self.agent and not self.agent.stopped.is_set() else None

    def wake(self) -> None:
        self.silence()
        self.agent = agent = Agent(self.place, self, self.owner, self.parts)
        keep = agent.gate.log

        def keep_if_there_is_room(decision: Decision) -> None:
            if self.trouble == "disk_full":
                raise OSError("no space left on device")
            keep(decision)

        agent.gate.log = keep_if_there_is_room
        agent.beat()
        self.dial()
        agent.start()

    def dial(self) -> None:
        if self.awake:
            self._key = self.site.get(Switchboard).connect(self.sandbox_id, self)

    def silence(self) -> None:
        if agent := self.awake:
            agent.stop()
            self.site.get(Switchboard).disconnect(self.sandbox_id, self._key)

    def heartbeat(self) -> None:
        self.last_beat = self.site.clock.now()
        self.site.get(Heartbeats).beat(self.credential)

    def upload(self, decisions: list[Decision]) -> None:
        trouble = self.trouble
        if trouble != "receiver_down":
            self.site.get(DecisionUploads).upload(self.credential, decisions)
        if trouble in ("receiver_down", "acknowledgements_lost"):
            raise Unavailable("the upload got no answer")

    def ask(self, call: Call) -> Reply:
        if agent := self.awake:
            reply = reply_to(call, agent.serve)
            if not agent.stopped.is_set():
                return reply
        raise refusal("offline")

    def hang_up(self, *, revoked: bool) -> None:
        if agent := self.awake:
            agent.hung_up(revoked=revoked)
