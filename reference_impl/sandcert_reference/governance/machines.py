"""A user's calls on a machine: checked here, judged by the gate there."""

from typing import Any

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import Scope
from sandcert.contract.platform.governance import McpStatus
from sandcert.contract.platform.machines import (
    Answer,
    CommandResult,
    FolderEntry,
    Grant,
    MachineStatus,
    Prompt,
    TerminalOutput,
)
from sandcert_reference.agent.wire import LARGEST_FILE, LONGEST_TEXT, Call, Reply
from sandcert_reference.fleet.access import Access
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.enrollment import Enrollment
from sandcert_reference.fleet.inventory import Inventory
from sandcert_reference.fleet.organisations import Licences, Organisations
from sandcert_reference.fleet.refusals import LARGEST_PAGE, one_of, plain, refusal
from sandcert_reference.fleet.registry import Registry
from sandcert_reference.governance.switchboard import Switchboard
from sandcert_reference.rules import roles
from sandcert_reference.site import Service

LONGEST_COMMAND = 100_000
LONGEST_TIMEOUT = 3600


def checked_call(operation: str, actor: str, **fields: Any) -> Call:
    for name, longest in (("path", LONGEST_TEXT), ("text", LONGEST_COMMAND)):
        text = fields.get(name, "")
        if "\0" in text or text.encode(errors="replace").decode() != text:
            raise Refused("invalid", "a path or command holds a NUL, or is not Unicode text")
        if len(text.encode()) > longest:
            raise Refused("too_large", f"a path may have {LONGEST_TEXT:,} bytes, and a command {LONGEST_COMMAND:,}")
    if len(fields.get("data", b"")) > LARGEST_FILE:
        raise Refused("too_large", f"a call may carry {LARGEST_FILE:,} bytes")
    if not 0 <= fields.get("timeout", 0) <= LONGEST_TIMEOUT:
        raise Refused("invalid", f"the time-out must be from 0 to {LONGEST_TIMEOUT} seconds")
    for name in ("session", "subject"):
        plain(fields.get(name, ""), f"the {name}", optional=True)
    return Call(operation=operation, actor=actor, **fields)


def _answered(reply: Any) -> Any:
    if reply is None:
        raise Refused("invalid", "the agent's reply is empty")
    return reply


class Machines(Service):
    def admit(self, actor: str, sandbox_id: str) -> None:
        self.site.get(Access).admit(actor, sandbox_id)

    def ask(self, actor: str, sandbox_id: str, operation: str, **fields: Any) -> Reply:
        self.admit(actor, sandbox_id)
        return self.site.get(Switchboard).ask(sandbox_id, checked_call(operation, actor, **fields))

    def run(
        self, actor: str, sandbox_id: str, command: str, timeout: float = 30, cwd: str = "", session: str = ""
    ) -> CommandResult:
        reply = self.ask(actor, sandbox_id, "run", text=command, timeout=timeout, path=cwd, session=session)
        result: CommandResult = _answered(reply.result)
        return result

    def read(self, actor: str, sandbox_id: str, path: str, session: str = "") -> bytes:
        return self.ask(actor, sandbox_id, "read", path=path, session=session).data

    def write(self, actor: str, sandbox_id: str, path: str, data: bytes, session: str = "") -> None:
        self.ask(actor, sandbox_id, "write", path=path, data=data, session=session)

    def list_files(self, actor: str, sandbox_id: str, path: str, session: str = "") -> list[FolderEntry]:
        return self.ask(actor, sandbox_id, "list_files", path=path, session=session).entries

    def delete_file(self, actor: str, sandbox_id: str, path: str, session: str = "") -> None:
        self.ask(actor, sandbox_id, "delete_file", path=path, session=session)

    def status(self, actor: str, sandbox_id: str) -> MachineStatus:
        sandbox = self.site.get(Enrollment).sandbox(actor, sandbox_id)
        host = sandbox.computer.model_dump() if sandbox.computer else {}
        return MachineStatus(status=sandbox.status, last_heartbeat=sandbox.last_heartbeat, **host)

    def visible(self, actor: str) -> list[str]:
        is_admin = roles.is_admin(self.site.get(Organisations).user(actor))
        scopes: tuple[Scope, ...] = ("all",) if is_admin else ("mine", "dedicated")
        found = []
        for scope in scopes:
            cursor = None
            while True:
                page = self.site.get(Inventory).sandboxes(actor, scope, cursor, LARGEST_PAGE)
                found += [sandbox.id for sandbox in page.sandboxes]
                if (cursor := page.next) is None:
                    break
        return found

    def delete(self, actor: str, sandbox_id: str) -> None:
        self.site.get(Enrollment).revoke(actor, sandbox_id)


class Terminals(Service):
    """A terminal's id starts with its sandbox's, so no replica has to remember it."""

    def open(self, actor: str, sandbox_id: str, session: str = "") -> str:
        user, audit = self.site.get(Organisations).user(actor), self.site.get(AuditLog)
        with audit.refusals(user, "open_terminal", sandbox_id):
            self.site.get(Machines).admit(actor, sandbox_id)
        # The platform's part is to pass the request on. What the gate says is for the other stream.
        audit.record(user.organisation, "open_terminal", actor=actor, sandbox_id=sandbox_id)
        return f"{sandbox_id}.{self.site.get(Machines).ask(actor, sandbox_id, 'open_terminal', session=session).text}"

    def ask(self, actor: str, terminal_id: str, operation: str, **fields: Any) -> Reply:
        sandbox_id, _, name = terminal_id.partition(".")
        return self.site.get(Machines).ask(actor, sandbox_id, operation, subject=name, **fields)

    def send(self, actor: str, terminal_id: str, data: bytes) -> None:
        self.ask(actor, terminal_id, "send", data=data)

    def receive(self, actor: str, terminal_id: str, timeout: float = 1) -> TerminalOutput:
        reply = self.ask(actor, terminal_id, "receive", timeout=timeout)
        return TerminalOutput(data=reply.data, closed=reply.closed)

    def resize(self, actor: str, terminal_id: str, rows: int, columns: int) -> None:
        if not (0 < rows <= 1000 and 0 < columns <= 1000):
            raise Refused("invalid", "a terminal has from 1 to 1000 rows and columns")
        self.ask(actor, terminal_id, "resize", rows=rows, columns=columns)

    def end(self, actor: str, terminal_id: str) -> None:
        """For a page that has gone. It works with sandboxes switched off too, or the shell would be left running."""
        sandbox_id, _, name = terminal_id.partition(".")
        self.site.get(Access).controlled(self.site.get(Organisations).user(actor), sandbox_id)
        self.site.get(Switchboard).ask(sandbox_id, checked_call("close_terminal", actor, subject=name))

    def close(self, actor: str | None = None, terminal_id: str = "") -> None:
        """The contract's `close`. Without arguments it is the service's, which has nothing to let go of."""
        if actor is not None:
            self.ask(actor, terminal_id, "close_terminal")


class Consent(Service):
    def ask(self, actor: str, sandbox_id: str, operation: str, **fields: Any) -> Reply:
        self.require_owner(actor, sandbox_id)
        return self.site.get(Machines).ask(actor, sandbox_id, operation, **fields)

    def require_owner(self, actor: str, sandbox_id: str) -> None:
        """An admin may call a member's computer, and for that very reason may not consent for them."""
        sandbox = self.site.get(Access).admit(actor, sandbox_id)
        if sandbox.owner_type == "user" and sandbox.owner != actor:
            raise Refused("forbidden", "only the computer's owner may do this")

    def pending(self, actor: str, sandbox_id: str) -> list[Prompt]:
        return self.ask(actor, sandbox_id, "pending").prompts

    def answer(self, actor: str, sandbox_id: str, prompt_id: str, answer: Answer) -> None:
        one_of(answer, Answer, "the answer")
        self.ask(actor, sandbox_id, "answer", subject=prompt_id, text=answer)

    def grants(self, actor: str, sandbox_id: str) -> list[Grant]:
        return self.ask(actor, sandbox_id, "grants").grants

    def withdraw(self, actor: str, sandbox_id: str, path: str) -> None:
        self.ask(actor, sandbox_id, "withdraw", path=path)


class PersonalMcp(Service):
    def status(self, actor: str) -> McpStatus:
        user = self.site.get(Organisations).user(actor)
        self.site.get(Access).require_enabled(user.organisation)
        self.site.get(Licences).require(user.organisation, "mcp.personal")
        sandbox = self.site.get(Registry).personal(actor)
        if sandbox is None or sandbox.status == "pending":
            return McpStatus(state="unconfigured")
        try:
            if sandbox.status != "online":
                raise refusal("offline")
            return self.fetch(actor, sandbox.id)
        except Refused as no:
            return McpStatus(state="offline", error=no.message)

    def fetch(self, actor: str, sandbox_id: str) -> McpStatus:
        # Not through `admit`: this feature has a licence of its own, in a lower tier than files and commands.
        status: McpStatus = _answered(self.site.get(Switchboard).ask(sandbox_id, checked_call("mcp", actor)).mcp)
        return status
