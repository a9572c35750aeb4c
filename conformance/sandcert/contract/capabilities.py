"""Optional capabilities of a provider or a sandbox. Having a protocol's methods claims it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, TypeVar

from sandcert.contract.sandbox import Provider, Result, Sandbox

T = TypeVar("T")
OF_PROVIDER: dict[str, type] = {}
OF_SANDBOX: dict[str, type] = {}


def _capability(table: dict[str, type], name: str) -> Callable[[type[T]], type[T]]:
    def register(protocol: type[T]) -> type[T]:
        table[name] = protocol
        return protocol

    return register


def claimed(target: object, table: Mapping[str, type]) -> set[str]:
    return {
        name
        for name, protocol in table.items()
        if all(callable(getattr(target, method, None)) for method in vars(protocol) if not method.startswith("_"))
    }


@_capability(OF_PROVIDER, "list")
class Lists(Protocol):
    def list(self) -> Sequence[str]:
        """The ids of this provider's sandboxes that still exist, running or paused."""


@_capability(OF_PROVIDER, "reconnect")
class Reconnects(Protocol):
    def connect(self, sandbox_id: str) -> Sandbox:
        """A new handle, with no options given. Raises `SandboxGone` if there is none for this tenant."""


@_capability(OF_PROVIDER, "tenants")
class HasTenants(Protocol):
    def other_tenant(self) -> Provider:
        """The same service under another customer's key."""


@_capability(OF_PROVIDER, "sweep")
class Sweeps(Protocol):
    def deployment(self, label: str) -> "Sweeps":
        """A provider on the same account, whose sandboxes carry another label."""

    def sweep(self) -> None:
        """Destroy every sandbox that carries this provider's label."""


@_capability(OF_PROVIDER, "setup")
class RunsSetup(Protocol):
    def create_with_setup(self, setup: str, *, lifetime: float, network: bool) -> Sandbox:
        """Create, running the shell command `setup` first. Raises if it fails."""


@_capability(OF_PROVIDER, "auto-pause")
class PausesOnExpiry(Protocol):
    def create_auto_pausing(self, *, lifetime: float, network: bool) -> Sandbox:
        """Create a sandbox that pauses, in place of ending, when its time is up."""


@_capability(OF_PROVIDER, "end-behind-back")
class EndsBehindBack(Protocol):
    def end_behind_back(self, sandbox_id: str) -> None:
        """Operator hook: kill the sandbox's runtime without telling the control plane."""


@_capability(OF_PROVIDER, "server-restart")
class Restarts(Protocol):
    def restart(self) -> None:
        """Operator hook: restart the service. Sandboxes and their handles stay good, and keep their deadlines."""


@_capability(OF_PROVIDER, "lose-reply")
class LosesReplies(Protocol):
    def lose_next_reply(self, sandbox_id: str) -> None:
        """Operator hook: run the sandbox's next command, then fail its reply as a gateway error would."""


@_capability(OF_PROVIDER, "plant")
class Plants(Protocol):
    def plant(self, name: str, data: bytes) -> str:
        """Operator hook: put a canary file on the machine that hosts the sandboxes; return its path."""

    def unplant(self, path: str) -> bytes:
        """Remove that file, and return what it held at the end."""


@_capability(OF_SANDBOX, "extend")
class Extends(Protocol):
    def extend(self, lifetime: float) -> None:
        """End `lifetime` seconds from now. Raises `SandboxGone` if it has ended."""


@_capability(OF_SANDBOX, "deadline")
class TellsDeadline(Protocol):
    def deadline(self) -> datetime:
        """When the service says that the sandbox will end."""


@_capability(OF_SANDBOX, "pause")
class Pauses(Protocol):
    def pause(self) -> None:
        """While paused, `alive()` may answer either way."""

    def resume(self, *, lifetime: float) -> None: ...


@_capability(OF_SANDBOX, "deny-network")
class DeniesNetwork(Protocol):
    def deny_network(self) -> None:
        """Take the network from a sandbox that is running."""


@_capability(OF_SANDBOX, "read-text")
class ReadsText(Protocol):
    def read_text(self, path: str) -> str:
        """The service's own way to read a UTF-8 file as text."""


@_capability(OF_SANDBOX, "stream")
class Streams(Protocol):
    def stream(
        self,
        command: str,
        *,
        timeout: float,
        on_stdout: Callable[[bytes], None],
        on_stderr: Callable[[bytes], None],
    ) -> Result:
        """Like `run`, also passing output on as it comes."""


class Process(Protocol):
    def wait(self, *, timeout: float) -> Result:
        """If the process outlasts `timeout` it runs on, and the result says `timed_out`."""

    def kill(self) -> None: ...


@_capability(OF_SANDBOX, "background")
class StartsProcesses(Protocol):
    def start(self, command: str) -> Process:
        """Start a command in the background with the service's default options.

        It is confined as `run`'s are, and ends with the sandbox.
        """


class Terminal(Protocol):
    def send(self, data: bytes) -> None: ...

    def receive(self, *, timeout: float) -> bytes:
        """What has arrived, or b"" if nothing does in time. Raises `EOFError` once the terminal has ended."""

    def resize(self, *, rows: int, columns: int) -> None: ...

    def close(self) -> None: ...


@_capability(OF_SANDBOX, "terminal")
class OpensTerminals(Protocol):
    def open_terminal(self, *, rows: int, columns: int) -> Terminal:
        """An interactive shell on a pseudo-terminal. It is confined as commands are, and ends with the sandbox."""


@dataclass(frozen=True)
class Endpoint:
    """An HTTP GET that reads one file of a sandbox."""

    url: str
    headers: Mapping[str, str]
    """What routes the request, with no secret."""
    credential: Mapping[str, str]
    """The headers that hold the sandbox's token."""

    def __repr__(self) -> str:
        return f"Endpoint({self.url!r})"


@_capability(OF_SANDBOX, "endpoint")
class HasEndpoint(Protocol):
    def endpoint(self, path: str) -> Endpoint: ...
