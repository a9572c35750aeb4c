"""The hook that attaches test machines. Each lives in the replica that made it, and is reached like an agent."""

import dataclasses
import shutil
import tempfile
import weakref
from datetime import timedelta
from pathlib import Path

from sandcert.contract.errors import Refused, Unsupported, UsageError
from sandcert.contract.platform.machines import AttachedMachine, MachineSetup, Prompt, Trouble
from sandcert_reference.agent.agent import Parts, host_facts
from sandcert_reference.agent.confinement import namespaces
from sandcert_reference.agent.wire import Call, Reply, reply_to
from sandcert_reference.fleet.enrollment import Enrollment
from sandcert_reference.fleet.refusals import plain
from sandcert_reference.governance.lab_machine import FoldingDisk, LabMachine, ScriptedOwner, furnish, inside
from sandcert_reference.governance.switchboard import Switchboard
from sandcert_reference.site import Service, Site

# Not on the service: these stand for other computers, which a restart of the platform does not end.
_MACHINES: weakref.WeakKeyDictionary[Site, dict[str, "Controls"]] = weakref.WeakKeyDictionary()
_BEAT_DUE = timedelta(seconds=10)


class Controls:
    """The hand on a test machine's power switch, as a link of its own."""

    def __init__(self, machine: LabMachine, folder: Path) -> None:
        self.machine, self.folder = machine, folder
        self._name, self._key = f"lab-{machine.sandbox_id}", ""

    def dial(self) -> None:
        self._key = self.machine.site.get(Switchboard).connect(self._name, self)

    def ask(self, call: Call) -> Reply:
        return reply_to(call, self._serve)

    def hang_up(self, *, revoked: bool) -> None:
        pass

    def _serve(self, call: Call) -> Reply:
        machine = self.machine
        match call.operation:
            case "silence":
                machine.silence()
            case "wake":
                machine.wake()
            case "inspect":
                path = inside(self.folder, call.path)
                return Reply(data=path.read_bytes()) if path.is_file() else Reply(closed=True)
            case "prompts":
                return Reply(prompts=machine.owner.asked)
            case "flush" if agent := machine.awake:
                agent.flush()
            case "disturb":
                machine.trouble = call.text
            case "remove":
                machine.silence()
                machine.site.get(Switchboard).disconnect(self._name, self._key)
                _MACHINES[machine.site].pop(machine.sandbox_id, None)
                shutil.rmtree(self.folder, ignore_errors=True)
        return Reply()


class MachineLab(Service):
    parts = Parts()

    def attach(self, owner: str, setup: MachineSetup, ticket: str | None = None) -> AttachedMachine:
        try:
            namespaces()
        except OSError as error:
            raise Unsupported(f"test machines need Linux user namespaces; allow them here: {error}") from None
        enrollment = self.site.get(Enrollment)
        folder = Path(tempfile.mkdtemp(prefix="machine-", dir=self.site.folder))
        try:
            place = furnish(folder, setup)
            enrolled = enrollment.redeem(ticket or enrollment.invite(owner).ticket, host_facts(place))
        except (Refused, OSError, ValueError, UsageError) as error:
            shutil.rmtree(folder)
            raise error if isinstance(error, Refused) else Refused("invalid", str(error)) from None
        parts = dataclasses.replace(self.parts, disk=FoldingDisk) if setup.folds_case else self.parts
        machine = LabMachine(self.site, enrolled.sandbox_id, enrolled.credential, place, ScriptedOwner(setup), parts)
        self._attached[enrolled.sandbox_id] = controls = Controls(machine, folder)
        controls.dial()
        machine.wake()
        return AttachedMachine(sandbox_id=enrolled.sandbox_id, folder=str(folder))

    def silence(self, sandbox_id: str) -> None:
        self._ask(sandbox_id, "silence")

    def wake(self, sandbox_id: str) -> None:
        self._ask(sandbox_id, "wake")

    def inspect(self, sandbox_id: str, path: str) -> bytes | None:
        reply = self._ask(sandbox_id, "inspect", path=path)
        return None if reply.closed else reply.data

    def prompts(self, sandbox_id: str) -> list[Prompt]:
        return self._ask(sandbox_id, "prompts").prompts

    def flush(self, sandbox_id: str) -> None:
        self._ask(sandbox_id, "flush")

    def disturb(self, sandbox_id: str, trouble: Trouble) -> None:
        self._ask(sandbox_id, "disturb", text=trouble)

    def remove(self, sandbox_id: str) -> None:
        self._ask(sandbox_id, "remove")

    def recover(self) -> None:
        for controls in list(self._attached.values()):
            controls.dial()
            controls.machine.dial()

    def tick(self) -> None:
        """Test machines live in the platform's time, so moving the clock does not silence them."""
        for machine in [controls.machine for controls in list(self._attached.values())]:
            if (agent := machine.awake) and self.site.clock.now() - machine.last_beat >= _BEAT_DUE:
                agent.beat()

    @property
    def _attached(self) -> dict[str, Controls]:
        return _MACHINES.setdefault(self.site, {})

    def _ask(self, sandbox_id: str, operation: str, path: str = "", text: str = "") -> Reply:
        name = f"lab-{plain(sandbox_id, 'the sandbox id')}"
        return self.site.get(Switchboard).ask(name, Call(operation=operation, path=path, text=text))
