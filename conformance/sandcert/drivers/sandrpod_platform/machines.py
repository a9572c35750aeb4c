"""Calls on a person's computer, each with that person's own key."""

import contextlib
import secrets
from collections.abc import Iterator

from sandcert.contract.errors import Refused, Unsupported
from sandcert.contract.platform.machines import CommandResult, FolderEntry, MachineStatus, TerminalOutput
from sandcert.drivers.sandrpod.api import Api, ApiError, path_of
from sandcert.drivers.sandrpod.process import Managed
from sandcert.drivers.sandrpod_platform.people import People
from sandcert.drivers.sandrpod_platform.terminal import Terminal

# 502 is a tunnel that has broken, and 503 one that the server has given up.
_REFUSALS = {403: "denied", 404: "not_found", 502: "offline", 503: "offline"}
_NO_TERMINAL = b"Failed to create PTY session"


@contextlib.contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.text.startswith("File not found") or "no such file or directory" in error.text:
            raise Refused("no_such_file", error.text) from None
        if "access denied" in error.text:  # for a command it comes as a 500
            raise Refused("denied", error.text) from None
        if error.status in _REFUSALS:
            raise Refused(_REFUSALS[error.status], error.text) from None
        raise


@contextlib.contextmanager
def acting(people: People, actor: str, session: str = "") -> Iterator[Api]:
    person = people.get(actor)
    if session and person.may_allow_sessions:  # to no other answer does a session matter
        raise Unsupported("no call of SandrPod's carries a session to the gate")
    with refusals():
        yield person.api


class Machines:
    def __init__(self, people: People) -> None:
        self._people = people

    def run(
        self, actor: str, sandbox_id: str, command: str, timeout: float = 30, cwd: str = "", session: str = ""
    ) -> CommandResult:
        with acting(self._people, actor, session) as api:
            if cwd:
                result = Managed(api, sandbox_id, contextlib.nullcontext, command, cwd=cwd).finish(timeout)
            else:
                result = api.execute(sandbox_id, command, timeout)
        return CommandResult(**vars(result))

    def read(self, actor: str, sandbox_id: str, path: str, session: str = "") -> bytes:
        with acting(self._people, actor, session) as api:
            return api.download(sandbox_id, path)

    def write(self, actor: str, sandbox_id: str, path: str, data: bytes, session: str = "") -> None:
        with acting(self._people, actor, session) as api:
            api.upload(sandbox_id, path, data)

    def list_files(self, actor: str, sandbox_id: str, path: str, session: str = "") -> list[FolderEntry]:
        with acting(self._people, actor, session) as api:
            files = api.toolbox("GET", sandbox_id, "files", params={"path": path}).json()["files"]
        return [FolderEntry(name=each["name"], is_folder=each["is_dir"], size=each["size"]) for each in files or ()]

    def delete_file(self, actor: str, sandbox_id: str, path: str, session: str = "") -> None:
        with acting(self._people, actor, session) as api:
            api.toolbox("DELETE", sandbox_id, "files/delete", params={"path": path})

    def status(self, actor: str, sandbox_id: str) -> MachineStatus:
        with acting(self._people, actor) as api:
            record = api.call("GET", path_of(sandbox_id)).json()
        facts = {"os": record.get("os", ""), "arch": record.get("arch", "")}
        if record["state"] != "RUNNING":
            return MachineStatus(status="offline", **facts)
        with contextlib.suppress(ApiError):  # only the agent knows it, and the record may be stale
            facts["work_dir"] = api.toolbox("GET", sandbox_id, "info").json()["work_dir"]
        return MachineStatus(status="online", **facts)

    def visible(self, actor: str) -> list[str]:
        return self._people.get(actor).api.names()

    def delete(self, actor: str, sandbox_id: str) -> None:
        with acting(self._people, actor) as api:
            api.call("DELETE", path_of(sandbox_id))


class Terminals:
    """A terminal of SandrPod's is one connection, and has no id by which anyone else could ask for it."""

    def __init__(self, people: People) -> None:
        self._people = people
        self._open: dict[str, tuple[str, Terminal]] = {}
        self._unread: dict[str, bytes] = {}

    def open(self, actor: str, sandbox_id: str, session: str = "") -> str:
        with acting(self._people, actor, session) as api:
            terminal = Terminal(api, sandbox_id)
            # The connection opens before the gate is asked. Then comes the shell's prompt, or the refusal.
            if (first := terminal.receive(timeout=45)) == _NO_TERMINAL:
                terminal.close()
                api.toolbox("GET", sandbox_id, "info")  # a broken tunnel gets the same words, and fails this too
                raise Refused("denied", first.decode())
        terminal_id = secrets.token_hex(8)
        self._open[terminal_id], self._unread[terminal_id] = (actor, terminal), first
        return terminal_id

    def send(self, actor: str, terminal_id: str, data: bytes) -> None:
        try:
            self._find(actor, terminal_id).send(data)
        except EOFError as ended:
            raise Refused("not_found", str(ended)) from None

    def receive(self, actor: str, terminal_id: str, timeout: float = 1) -> TerminalOutput:
        terminal = self._find(actor, terminal_id)
        try:
            return TerminalOutput(data=self._unread.pop(terminal_id, b"") or terminal.receive(timeout=timeout))
        except EOFError:
            return TerminalOutput(data=b"", closed=True)

    def resize(self, actor: str, terminal_id: str, rows: int, columns: int) -> None:
        raise Unsupported("SandrPod's terminal has 24 rows and 80 columns, and no working way to ask for others")

    def close(self, actor: str, terminal_id: str) -> None:
        self._find(actor, terminal_id).close()

    def _find(self, actor: str, terminal_id: str) -> Terminal:
        opener, terminal = self._open[terminal_id]
        if actor != opener:
            raise Unsupported("a terminal of SandrPod's has no id that another user could try")
        return terminal
