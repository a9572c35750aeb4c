"""Tasks, and the long-lived workspaces that they take their inputs from."""

from typing import Protocol

from pydantic import Field

from sandcert.contract.manifests import (
    Approval,
    Artifact,
    ArtifactKind,
    HandoffOwner,
    InputFile,
    Signing,
    TaskClass,
    TaskRecord,
)
from sandcert.contract.platform import Record, topic


class Files(Record):
    files: dict[str, bytes] = Field(description="Each path, with its content.")


@topic("workspaces")
class Workspaces(Protocol):
    """An operation on a workspace that does not exist is refused with `no_workspace`."""

    def create(self) -> str:
        """Make an empty workspace, and return its id."""

    def write(self, workspace_id: str, files: Files) -> None:
        """Change files, as a person at work there would."""

    def read(self, workspace_id: str) -> Files:
        """Every file."""


class Expected(Record):
    path: str
    kind: ArtifactKind


class TaskSpec(Record):
    task_id: str
    workspace_id: str
    handoff_owner: HandoffOwner | None
    task_class: TaskClass = "discardable"
    agent: str = Field(default="agent", description="The name under which the task's own agent acts.")
    inputs: tuple[InputFile, ...] = Field(default=(), description="Files of the workspace.")
    expected: tuple[Expected, ...] = ()
    max_artifact_bytes: int = Field(default=64 << 20, gt=0, description="For an archive, also once unpacked.")
    tools: tuple[str, ...] = Field(
        default=("shell",), description="Of `shell`, `read-file`, `run-tests`, `make-patch` and `network`."
    )
    credentials: dict[str, str] = Field(default={}, description="Variable names, each with a reference.")
    signing: Signing | None = None
    lifetime: float = Field(default=600, gt=0, description="Of each of its sandboxes, in seconds.")


class Task(TaskRecord):
    """All that the control plane has on record."""

    inputs: tuple[InputFile, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
    approvals: tuple[Approval, ...] = ()


@topic("tasks")
class Tasks(Protocol):
    """An operation on a task that does not exist is refused with `no_task`.

    A path is refused with `path_escapes` (`..` or absolute), `git_internals`, `name_collision` (two names that
    some disk takes for one) or `bad_path`.
    """

    def create(self, spec: TaskSpec) -> Task:
        """Record a task and open its session, with no sandbox yet.

        Refuses `no_owner`, `no_source` (an input without source or version), `task_exists`, `bad_task_id`,
        `holds_secret` and bad paths.
        """

    def start(self, task_id: str) -> Task:
        """Give the task a sandbox that holds its inputs. Commands find the task's id in `$TASK_ID`.

        Refuses `input_changed` if a file does not match its hash, and `not_discardable` for a persistent task.
        """

    def get(self, task_id: str) -> Task:
        """The record, in line with what the provider says of the sandbox.

        When a sandbox ends, what was `expected` is `lost`, and an unfinished task gets a handoff unless it has one.
        A new sandbox clears the handoff, and what was `lost` is `expected` again.
        """

    def change_inputs(self, task_id: str, inputs: tuple[InputFile, ...]) -> Task:
        """Move to a new input version. What was returned for the old one and not merged is expected again.

        Refuses `no_source`, `holds_secret` and bad paths, as `create` does.
        """

    def fail(self, task_id: str, reason: str) -> Task:
        """The agent gives up."""

    def complete(self, task_id: str) -> Task:
        """Declare the task done. Refuses `not_persisted` while an artifact is not, and `not_signed`.

        If an artifact is later replaced or found damaged, the task is open again.
        """

    def export(self, task_id: str) -> Files:
        """Every record, log and file that the platform keeps of the task, uncompressed, in any layout."""
