"""Sessions, which last, and their environments, which do not. A platform can implement this topic alone."""

from typing import Literal, Protocol

from pydantic import Field

from sandcert.contract.manifests import EnvironmentState, HandoffOwner, SessionEvent
from sandcert.contract.platform import Record, topic

Loss = Literal["uncommitted-files", "processes", "ad-hoc-installs", "local-databases", "caches", "unreturned-logs"]


class SessionStatus(Record):
    """Two questions, answered apart."""

    session_exists: bool
    environment: EnvironmentState = Field(description="As the provider says; `unknown` if it cannot be asked.")
    session_id: str | None = None
    task_id: str | None = None
    sandbox_id: str | None = Field(default=None, description="The latest, also after it has ended.")


class Turn(Record):
    """How a command ended."""

    output: str
    exit_code: int | None = Field(default=None, description="None if there is none, or the platform cannot tell.")


class Resumption(Record):
    status: SessionStatus
    lost: tuple[Loss, ...] = Field(description="What did not survive. Empty only if the old sandbox is still in use.")


@topic("sessions")
class Sessions(Protocol):
    """An operation on a session that does not exist is refused with `no_session`, except `status`."""

    def open(self, task_id: str, owner: HandoffOwner, lifetime: float) -> SessionStatus:
        """Start a session for a new task, in a new sandbox that ends by itself after `lifetime` seconds.

        A platform that has the topic `tasks` refuses `no_owner`, as `Tasks.create` does.
        """

    def find(self, task_id: str) -> SessionStatus:
        """The status of the task's session, from the platform's list of sessions."""

    def status(self, session_id: str) -> SessionStatus:
        """Whether the session exists, and whether its environment does."""

    def run(self, session_id: str, command: str) -> Turn:
        """Run a POSIX shell command in the sandbox, as one turn. The answer acknowledges the command and its output.

        Refuses `environment_gone`, also if the sandbox ends meanwhile, and `tool_not_granted` without `shell`.
        """

    def events(self, session_id: str) -> tuple[SessionEvent, ...]:
        """Every event, oldest first."""

    def destroy_environment(self, session_id: str) -> None:
        """End the sandbox, also while a command runs. The session stays. Doing it again changes nothing."""

    def resume(self, session_id: str) -> Resumption:
        """Go on with a session. If its sandbox is gone, it gets a new one. Refuses `input_changed`.

        A task's new sandbox is as `Tasks.start` gives it: it holds the present inputs, and a persistent task gets none.
        """


@topic("sandbox_faults", hook=True)
class SandboxFaults(Protocol):
    """Operator hooks on the sandbox of one task."""

    def end_behind_back(self, task_id: str, how: Literal["crash", "expiry"]) -> None:
        """End the sandbox at its provider, without telling the platform."""

    def cut_off(self, task_id: str, cut: bool) -> None:
        """While cut, the provider cannot be reached for this task, which need not exist yet.

        What needs the provider then raises `Unavailable`.
        """


@topic("session_faults", hook=True)
class SessionFaults(Protocol):
    def tear_tail(self, session_id: str) -> None:
        """Leave the session's store as a crash would, halfway through writing one more event."""
