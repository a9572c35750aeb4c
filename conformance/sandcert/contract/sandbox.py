"""The sandbox contract: one call to create, five on what was created.

A provider may also have a `declaration`, a `close()` that the suite calls last, and the optional
capabilities of `sandcert.contract.capabilities`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Result:
    """How a command ended. `exit_code` is None where there is none, as after a time-out."""

    exit_code: int | None
    stdout: bytes
    stderr: bytes
    timed_out: bool = False
    truncated: bool = False


def as_a_shell_tells(returncode: int) -> int:
    """The exit code for a `subprocess` return code, which is -N after signal N."""
    return returncode if returncode >= 0 else 128 - returncode


class Sandbox(Protocol):
    """May be called from several threads. Once it has ended, `run`, `read` and `write` raise `SandboxGone`."""

    id: str

    def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Result:
        """Run a POSIX shell command. A time-out is a result, not an exception."""

    def read(self, path: str) -> bytes:
        """Paths are relative to the commands' working directory. Raises `FileNotFoundError`."""

    def write(self, path: str, data: bytes) -> None: ...

    def alive(self) -> bool: ...

    def destroy(self) -> None: ...


class Provider(Protocol):
    def create(self, *, lifetime: float, network: bool) -> Sandbox:
        """Make a sandbox that ends by itself `lifetime` seconds after its creation."""
