"""Test machines: SandrPod's real agent, each in a throwaway folder on this machine."""

import json
import os
import re
import secrets
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from sandcert.contract.errors import Unsupported
from sandcert.contract.platform.machines import AttachedMachine, MachineSetup, Prompt, Trouble
from sandcert.drivers.sandrpod.agent import Agent
from sandcert.drivers.sandrpod.api import Api
from sandcert.drivers.sandrpod_platform.audit import Inbox, Receiver
from sandcert.drivers.sandrpod_platform.owner import Owner
from sandcert.drivers.sandrpod_platform.people import People

_UPLOAD_PATIENCE = 10.0


@dataclass
class _Machine:
    user: str
    api: Api
    agent: Agent
    owner: Owner
    inbox: Inbox
    settings: dict[str, str]

    @property
    def data(self) -> Path:
        return self.agent.folder / "home/.sandrpod"

    def start(self) -> None:
        self.agent.kill()
        self.agent.start([], self.settings)

    def has_uploaded_all(self) -> bool:
        """By the agent's own cursor, so that events which it skips are not waited for."""
        log, cursor = self.data / "audit/active.log", self.data / "audit/audit.cursor"
        offset = json.loads(cursor.read_bytes() or "{}").get("offset", 0) if cursor.exists() else 0
        return not log.is_file() or offset >= log.stat().st_size


class Lab:
    def __init__(self, program: str, people: People, receiver: Receiver, folder: Path) -> None:
        self._program, self._people, self._receiver, self._folder = program, people, receiver, folder
        self._machines: dict[str, _Machine] = {}

    def attach(self, owner: str, setup: MachineSetup, ticket: str | None = None) -> AttachedMachine:
        if ticket:
            raise Unsupported("SandrPod has no enrollment tickets")
        if setup.folds_case:
            raise Unsupported("the driver has no disk that ignores letter case")
        if any("*" in lock for lock in setup.locks):
            raise Unsupported("SandrPod's locks are paths, not patterns")
        machine = self._new_machine(owner, setup)
        name, folder = machine.agent.name, machine.agent.folder
        _lay_out(folder, setup)
        if setup.locks or setup.grants:
            machine.start()  # it writes its default locks only into a store that has no rule yet
            machine.agent.kill()
            _add_rules(machine.data / "permissions.json", folder, setup)
        if setup.mcp_json is not None:
            _write_mcp_json(machine.data, setup.mcp_json)
        machine.start()
        return AttachedMachine(sandbox_id=name, folder=str(folder))

    def silence(self, sandbox_id: str) -> None:
        self._machines[sandbox_id].agent.kill()

    def wake(self, sandbox_id: str) -> None:
        self._machines[sandbox_id].start()

    def inspect(self, sandbox_id: str, path: str) -> bytes | None:
        file = self._machines[sandbox_id].agent.folder / path
        return file.read_bytes() if file.is_file() else None

    def prompts(self, sandbox_id: str) -> list[Prompt]:
        return list(self._machines[sandbox_id].owner.asked)

    def flush(self, sandbox_id: str) -> None:
        """The agent uploads when it starts, and then only every 30 s."""
        machine, began = self._machines[sandbox_id], time.monotonic()
        machine.start()
        give_up = time.monotonic() + _UPLOAD_PATIENCE
        while not machine.has_uploaded_all() and time.monotonic() < give_up:
            if machine.inbox.trouble != "none" and machine.inbox.last_upload > began:
                return
            time.sleep(0.02)

    def disturb(self, sandbox_id: str, trouble: Trouble) -> None:
        if trouble == "disk_full":
            raise Unsupported("the driver cannot fill the agent's disk")
        self._machines[sandbox_id].inbox.trouble = trouble

    def remove(self, sandbox_id: str) -> None:
        if machine := self._machines.pop(sandbox_id, None):
            machine.agent.remove()
            machine.owner.close()
            machine.api.delete(sandbox_id)

    def remove_all(self, user: str) -> None:
        for name, machine in list(self._machines.items()):
            if machine.user == user:
                self.remove(name)

    def _new_machine(self, user: str, setup: MachineSetup) -> _Machine:
        person, name = self._people.get(user), f"sandcert-{secrets.token_hex(6)}"
        api = self._people.for_agent(user)
        folder = Path(tempfile.mkdtemp(dir=self._folder)).resolve()
        private = Path(tempfile.mkdtemp(dir=self._folder))
        inbox = self._receiver.inboxes[name] = Inbox(name)
        settings = {
            "PATH": os.environ.get("PATH", os.defpath),
            "SANDRPOD_AUTHZ_SOCKET": str(private / "ask"),
            "SANDRPOD_AUDIT_UPLOAD_URL": self._receiver.url,
            "SANDRPOD_AUDIT_UPLOAD_TOKEN": inbox.token,
            "SANDRPOD_MCP_OAUTH": "false",  # it would listen on a fixed port
            **({"SANDRPOD_PERMISSION_MODE": setup.mode} if setup.mode else {}),
        }
        agent = Agent(self._program, api, name, folder, private)
        owner = Owner(private / "ask", setup.answers, patient=setup.patient)
        machine = self._machines[name] = _Machine(user, api, agent, owner, inbox, settings)
        person.may_allow_sessions |= "allow_session" in setup.answers
        person.sandboxes.append(name)
        return machine


def _lay_out(folder: Path, setup: MachineSetup) -> None:
    for path in (*setup.files, *setup.links):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
    for path, data in setup.files.items():
        (folder / path).write_bytes(data)
    for path, target in setup.links.items():
        (folder / path).symlink_to(folder / target)


def _add_rules(store: Path, folder: Path, setup: MachineSetup) -> None:
    if not store.exists():  # the gate is off
        return
    rules = json.loads(store.read_bytes())
    rules["rules"] += [{"path": str(folder / lock), "mode": "deny", "scope": "hardlock"} for lock in setup.locks]
    rules["rules"] += [
        {"path": str(folder / grant.path), "mode": grant.access, "scope": "permanent"} for grant in setup.grants
    ]
    store.write_text(json.dumps(rules))


def _write_mcp_json(data: Path, text: str) -> None:
    """As it is, except that SandrPod has its own spelling of `"disabled": true`."""
    data.mkdir(exist_ok=True)
    (data / "mcp.json").write_bytes(re.sub(r'"disabled":\s*true', '"sandrpod": {"enabled": false}', text).encode())
