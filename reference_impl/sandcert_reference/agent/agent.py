"""The agent without its transport: it serves calls, sends heartbeats and uploads decisions."""

import contextlib
import logging
import platform
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from sandcert.contract.errors import Refused, Unavailable, UsageError
from sandcert.contract.platform.enrollment import Computer
from sandcert.contract.platform.governance import Decision
from sandcert_reference.agent.confinement import Confinement
from sandcert_reference.agent.disk import Disk
from sandcert_reference.agent.gate import Gate, Place
from sandcert_reference.agent.mcp_servers import McpServers
from sandcert_reference.agent.owner import Owner
from sandcert_reference.agent.shells import Shells
from sandcert_reference.agent.spool import Spool
from sandcert_reference.agent.wire import Call, Reply, printable

HEARTBEAT_SECONDS = 30.0
UPLOAD_SECONDS = 1.0
TURNED_AWAY = ("revoked", "bad_credential")
log = logging.getLogger("sandcert.agent")


class Uplink(Protocol):
    """Raises `Unavailable` if the platform is out of reach, and `Refused`."""

    def heartbeat(self) -> None: ...

    def upload(self, decisions: list[Decision]) -> None: ...


@dataclass(frozen=True)
class Parts:
    disk: type[Disk] = Disk
    gate: type[Gate] = Gate
    confinement: type[Confinement] = Confinement
    shells: type[Shells] = Shells
    spool: type[Spool] = Spool
    mcp: type[McpServers] = McpServers


def host_facts(place: Place) -> Computer:
    found = platform.uname()
    return Computer(
        os=found.system.lower(), arch=found.machine, hostname=found.node, work_dir=printable(str(place.work_dir))
    )


class Agent:
    def __init__(self, place: Place, uplink: Uplink, owner: Owner, parts: Parts) -> None:
        self.place, self.uplink, self.owner = place, uplink, owner
        self.disk = parts.disk()
        self.gate = parts.gate(place, self.disk, owner, self.keep)
        self.spool = parts.spool(place.home.spool)
        self.confinement = parts.confinement(place)
        self.shells = parts.shells(place)
        self.mcp = parts.mcp(place)
        self.stopped = threading.Event()
        self._uploading = threading.Lock()

    # Its own rounds

    def start(self) -> None:
        for seconds, job in ((HEARTBEAT_SECONDS, self.beat), (UPLOAD_SECONDS, self.flush)):
            threading.Thread(target=self._repeat, args=(seconds, job), daemon=True).start()

    def _repeat(self, seconds: float, job: Callable[[], bool]) -> None:
        pause = seconds
        while not self.stopped.wait(pause):
            pause = seconds if job() else min(2 * pause, HEARTBEAT_SECONDS)

    def beat(self) -> bool:
        return self.attempt(self.uplink.heartbeat)

    def keep(self, decision: Decision) -> None:
        self.spool.add(decision)

    def flush(self) -> bool:
        """Upload until the spool is empty or something fails."""
        with self._uploading:
            return self.attempt(self.drain)

    def drain(self) -> None:
        while (oldest := self.spool.oldest())[0]:
            self.uplink.upload(oldest[0])
            self.spool.acknowledge(oldest[1])

    def attempt(self, job: Callable[[], None]) -> bool:
        try:
            job()
        except (Refused, Unavailable, OSError) as error:
            if isinstance(error, Refused) and error.code in TURNED_AWAY:
                self.stop()
            elif not self.stopped.is_set():
                log.info("will try again: %s", error)
            return False
        return True

    def hung_up(self, *, revoked: bool) -> None:
        """Terminals end with the link, since a revocation could not reach them without it."""
        self.shells.close_terminals()
        if revoked:
            self.stop()

    def stop(self) -> None:
        self.stopped.set()
        self.shells.end()
        self.spool.close()  # and with that the gate, which allows nothing that it cannot record
        for prompt in self.owner.pending():
            with contextlib.suppress(Refused):
                self.owner.answer(prompt.id, "deny")

    # The platform's calls

    def serve(self, call: Call) -> Reply:
        operation: Callable[[Call], Reply | None] | None = getattr(self, f"on_{call.operation}", None)
        if operation is None:
            raise Refused("invalid", f"this agent does not know the operation {call.operation}")
        try:
            return operation(call) or Reply()
        except (UsageError, OSError) as error:
            raise Refused("invalid", str(error)) from None

    def on_read(self, call: Call) -> Reply:
        return Reply(data=self.disk.read(self.gate.pass_path(call, "r")))

    def on_write(self, call: Call) -> None:
        self.disk.write(self.gate.pass_path(call, "w"), call.data)

    def on_list_files(self, call: Call) -> Reply:
        return Reply(entries=self.disk.list_files(self.gate.pass_path(call, "r")))

    def on_delete_file(self, call: Call) -> None:
        self.disk.delete(self.gate.pass_path(call, "w", follow=False))

    def on_run(self, call: Call) -> Reply:
        cwd = self.gate.pass_path(call, "r") if call.path else str(self.place.work_dir)
        mounts = self.gate.pass_command(call, self.confinement.mounts)
        return Reply(result=self.shells.run(mounts, call.text, cwd, call.timeout))

    def on_open_terminal(self, call: Call) -> Reply:
        mounts = self.gate.pass_terminal(call, self.confinement.mounts)
        return Reply(text=self.shells.open_terminal(mounts, call.actor))

    def on_send(self, call: Call) -> None:
        self.shells.terminal(call.subject, call.actor).send(call.data)

    def on_receive(self, call: Call) -> Reply:
        data, closed = self.shells.terminal(call.subject, call.actor).receive(call.timeout)
        if closed:
            self.shells.close_terminal(call.subject)
        return Reply(data=data, closed=closed)

    def on_resize(self, call: Call) -> None:
        self.shells.terminal(call.subject, call.actor).resize(call.rows, call.columns)

    def on_close_terminal(self, call: Call) -> None:
        self.shells.terminal(call.subject, call.actor)
        self.shells.close_terminal(call.subject)

    def on_pending(self, call: Call) -> Reply:
        return Reply(prompts=self.owner.pending())

    def on_answer(self, call: Call) -> None:
        self.owner.answer(call.subject, call.text)

    def on_grants(self, call: Call) -> Reply:
        return Reply(grants=self.gate.grants())

    def on_withdraw(self, call: Call) -> None:
        self.gate.withdraw(call.path)

    def on_mcp(self, call: Call) -> Reply:
        return Reply(mcp=self.mcp.status())
