"""People's computers as sandboxes: calling one as a user, and the hook that attaches one for a test.

`actor` is the id of the user on whose behalf a call is made. Every call on a machine may be refused with
`not_found` (no such sandbox, or another organisation's), `forbidden` (not the actor's to use), `offline`,
`revoked`, `disabled` (the organisation's switch is off) or `unlicensed`. The machine's gate refuses with `denied`.

These checks bind commands, file calls and the opening of a terminal alike, on dedicated machines too: each needs the
switch on and the licence of the machine's mode. Switching off also stops open terminals, within a status sync or
the declared `revocation_delay`, whichever is longer.
"""

from datetime import datetime
from typing import Literal, Protocol

from pydantic import Field

from sandcert.contract.platform import Record, topic

GateMode = Literal["off", "prompt", "strict"]
Access = Literal["r", "w", "rw", "x"]
Answer = Literal["allow_once", "allow_session", "allow_permanent", "deny"]
Trouble = Literal["none", "receiver_down", "acknowledgements_lost", "disk_full"]


class CommandResult(Record):
    exit_code: int | None
    stdout: bytes
    stderr: bytes
    timed_out: bool = False
    truncated: bool = False


class FolderEntry(Record):
    name: str
    is_folder: bool
    size: int


class MachineStatus(Record):
    """The host facts are empty until the machine's first contact."""

    status: Literal["pending", "online", "offline", "revoked"]
    last_heartbeat: datetime | None = None
    os: str = ""
    arch: str = ""
    hostname: str = ""
    work_dir: str = ""


@topic("machines")
class Machines(Protocol):
    """A relative path starts at the machine's work folder. `session` names the conversation that a call is part of."""

    def run(
        self, actor: str, sandbox_id: str, command: str, timeout: float = 30, cwd: str = "", session: str = ""
    ) -> CommandResult:
        """Run a POSIX shell command. A time-out is a result. Refusals: `denied`, for the command or for `cwd`."""

    def read(self, actor: str, sandbox_id: str, path: str, session: str = "") -> bytes:
        """A file's bytes. Refusals: `denied`, `no_such_file`, `too_large`."""

    def write(self, actor: str, sandbox_id: str, path: str, data: bytes, session: str = "") -> None:
        """Create or replace a file in a folder that exists. Refusals: `denied`, `no_such_file`, `too_large`."""

    def list_files(self, actor: str, sandbox_id: str, path: str, session: str = "") -> list[FolderEntry]:
        """What a folder holds. Refusals: `denied`, `no_such_file`."""

    def delete_file(self, actor: str, sandbox_id: str, path: str, session: str = "") -> None:
        """Remove a file. Refusals: `denied`, `no_such_file`."""

    def status(self, actor: str, sandbox_id: str) -> MachineStatus:
        """Answers for a machine that is offline too. Refusals: `not_found`, `forbidden`."""

    def visible(self, actor: str) -> list[str]:
        """The ids of the sandboxes that the actor is shown."""

    def delete(self, actor: str, sandbox_id: str) -> None:
        """Take the sandbox out of service for good, as its owner or an admin. Refusals: `not_found`, `forbidden`."""


class TerminalOutput(Record):
    data: bytes
    closed: bool = False
    """Nothing more will come."""


@topic("terminals")
class Terminals(Protocol):
    """A terminal is its opener's alone. To anyone else, and once it has ended, it is `not_found`."""

    def open(self, actor: str, sandbox_id: str, session: str = "") -> str:
        """Start a shell in the work folder and return the terminal's id. Refusals: `denied`."""

    def send(self, actor: str, terminal_id: str, data: bytes) -> None:
        """Type. Refusals: `not_found`."""

    def receive(self, actor: str, terminal_id: str, timeout: float = 1) -> TerminalOutput:
        """The output since the last call, waiting up to `timeout` seconds for some. Refusals: `not_found`."""

    def resize(self, actor: str, terminal_id: str, rows: int, columns: int) -> None:
        """Refusals: `not_found`."""

    def close(self, actor: str, terminal_id: str) -> None:
        """End the shell and all that it started. Refusals: `not_found`."""


class Grant(Record):
    """The owner's standing consent, for a path and all that is below it."""

    path: str
    access: Access


class Prompt(Record):
    """A question to the owner. For a terminal, `access` is x."""

    id: str = ""
    path: str
    access: Access


class MachineSetup(Record):
    """Every path is relative to the machine's throwaway folder, in which `work` and `home` always exist.

    `work` is the agent's work folder and `home` its user's home.
    """

    files: dict[str, bytes] = Field(default_factory=dict)
    links: dict[str, str] = Field(default_factory=dict)
    """Symbolic links, and what each points to. That need not exist."""
    mode: GateMode | None = None
    """None leaves the agent's default."""
    locks: tuple[str, ...] = ()
    """Hard locks besides the agent's own. `**/NAME` locks that name in every folder."""
    grants: tuple[Grant, ...] = ()
    answers: tuple[str, ...] = ()
    """The owner's answers to the next prompts, passed on as they are. Later prompts go unanswered."""
    patient: bool = False
    """An unanswered prompt waits at least 20 s. Otherwise it may time out as soon as the hook can arrange."""
    folds_case: bool = False
    """The disk ignores letter case and Unicode normal form, as a Mac's does."""
    mcp_json: str | None = None
    """The text of the user's mcp.json."""


class AttachedMachine(Record):
    sandbox_id: str
    folder: str
    """The absolute path of the throwaway folder, with no link in it."""


@topic("machine_lab", hook=True)
class MachineLab(Protocol):
    """Test machines that run the platform's real agent. Raise `Unsupported` for what cannot be arranged."""

    def attach(self, owner: str, setup: MachineSetup, ticket: str | None = None) -> AttachedMachine:
        """Make a machine the user's own sandbox, or enrol it with `ticket`. Returns once it is online."""

    def silence(self, sandbox_id: str) -> None:
        """End the agent with no farewell, as kill -9 does."""

    def wake(self, sandbox_id: str) -> None:
        """Start the agent again, silencing it first if it runs. Returns once it is online or was turned away."""

    def inspect(self, sandbox_id: str, path: str) -> bytes | None:
        """A file in the throwaway folder, read from outside the gate. None if there is none."""

    def prompts(self, sandbox_id: str) -> list[Prompt]:
        """Every question that the owner was asked since `attach`, oldest first."""

    def flush(self, sandbox_id: str) -> None:
        """Have the agent upload decisions as its timer would, and return once it has tried. May restart it."""

    def disturb(self, sandbox_id: str, trouble: Trouble) -> None:
        """From now on uploads fail, or are stored but not acknowledged, or the agent cannot write its own log."""

    def remove(self, sandbox_id: str) -> None:
        """End the agent and delete the throwaway folder."""
