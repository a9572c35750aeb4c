"""The four fixed fields of a task, and the folder of evidence that holds them.

These models fix the shape only. A blank owner or a hostile path parses, so that it can be judged and named.

    task.json                TaskRecord: the task id, the handoff owner, the session and how things stand
    input_manifest.json      InputManifest
    artifact_manifest.json   ArtifactManifest
    approvals.json           Approvals
    workspace_baseline.json  WorkspaceBaseline: what the workspace holds that did not come from this task
    session.jsonl            one SessionEvent a line
    artifacts/PATH           each returned file
    workspace/PATH           the long-lived workspace as it is now
    mac/product              for Apple work: the signed product,
    mac/build.log            its build log,
    mac/receipt.json         and the Mac node's receipt
"""

import hashlib
import json
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal, get_args

from pydantic import AwareDatetime, Field, StringConstraints

from sandcert.contract.platform import Record

Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{64}$", to_lower=True)]
TaskClass = Literal["discardable", "persistent", "macos-required"]
Role = Literal["platform", "developer", "operator"]
ArtifactKind = Literal["patch", "log", "report", "archive"]
ReturnStatus = Literal["expected", "staged", "verified", "merged", "failed", "rejected", "lost"]
EnvironmentState = Literal["exists", "gone", "unknown"]
FailureCause = Literal[
    "sandbox_destroyed", "sandbox_expired", "sandbox_lost", "task_failed", "return_failed", "mac_build_failed"
]
PERSISTED: tuple[ReturnStatus, ...] = ("staged", "verified", "merged")


class Layout(StrEnum):
    """The names in an evidence folder."""

    TASK = "task.json"
    INPUT_MANIFEST = "input_manifest.json"
    ARTIFACT_MANIFEST = "artifact_manifest.json"
    APPROVALS = "approvals.json"
    WORKSPACE_BASELINE = "workspace_baseline.json"
    SESSION = "session.jsonl"
    ARTIFACTS = "artifacts"
    WORKSPACE = "workspace"
    MAC_PRODUCT = "mac/product"
    MAC_BUILD_LOG = "mac/build.log"
    MAC_RECEIPT = "mac/receipt.json"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class HandoffOwner(Record):
    """Who takes over on failure."""

    role: str = Field(description="`platform`, `developer` or `operator`.")
    name: str = Field(description="A person or a rota.")

    @property
    def is_named(self) -> bool:
        return self.role in get_args(Role) and bool(self.name.strip())


class InputFile(Record):
    path: str
    version: str = Field(description="Such as a commit or an object's version.")
    sha256: Sha256
    source: str = Field(description="Where it can be had again.")


def canonical_form(files: Iterable[InputFile]) -> bytes:
    """A JSON array in UTF-8, in order of the paths' code points, with sorted keys and no white space."""
    entries = [each.model_dump() for each in sorted(files, key=lambda each: each.path)]
    return json.dumps(entries, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


class InputManifest(Record):
    """The only files that may enter the sandbox."""

    format: Literal[1] = 1
    task_id: str
    files: tuple[InputFile, ...] = ()

    @property
    def input_version(self) -> str:
        return digest(canonical_form(self.files))


class Artifact(Record):
    """A file that the task must return. A merge puts it at `path`, or unpacks an `archive` (tar or tar.gz)."""

    path: str
    kind: ArtifactKind
    task_id: str
    input_version: str
    status: ReturnStatus = "expected"
    sha256: Sha256 | None = Field(default=None, description="As the platform computed it, outside the sandbox.")
    size: int | None = Field(default=None, ge=0)
    cause: str = Field(default="", description="Why it failed or was rejected.")

    @property
    def persisted(self) -> bool:
        return self.status in PERSISTED


class ArtifactManifest(Record):
    format: Literal[1] = 1
    task_id: str
    artifacts: tuple[Artifact, ...] = ()


class Approval(Record):
    """A person's consent to these exact bytes."""

    path: str
    sha256: Sha256
    approver: str
    at: AwareDatetime


class Approvals(Record):
    format: Literal[1] = 1
    task_id: str
    approvals: tuple[Approval, ...] = ()


class WorkspaceBaseline(Record):
    format: Literal[1] = 1
    files: dict[str, Sha256] = Field(default={}, description="Each path, with its hash.")


class Signing(Record):
    """The signature that a task's product must have."""

    team_id: str
    kind: Literal["developer-id", "app-store", "development"] = "developer-id"


class Handoff(Record):
    """What the platform says after a failure."""

    owner: HandoffOwner
    cause: FailureCause
    reason: str
    kept: tuple[str, ...] = Field(default=(), description="The artifacts that still exist.")
    redo: tuple[str, ...] = Field(default=(), description="The artifacts that must be made again.")


class SessionEvent(Record):
    seq: int = Field(description="Rises with each event. In a `session.jsonl` it counts from 0, with no gap.")
    kind: str = Field(description="The platform's own word, such as `command` or `result`.")
    text: str = Field(description="All that the event holds, such as a command or its output.")
    task_id: str | None = None
    at: AwareDatetime | None = None


class TaskRecord(Record):
    format: Literal[1] = 1
    task_id: str
    task_class: TaskClass = "discardable"
    handoff_owner: HandoffOwner | None = None
    agent: str = Field(default="", description="The name under which the task's own agent acts.")
    input_version: str
    state: Literal["open", "done"] = "open"
    session_id: str
    sandbox_id: str | None = Field(default=None, description="The latest, also after it has ended.")
    environment: EnvironmentState = "gone"
    tools: tuple[str, ...] = ()
    credentials: dict[str, str] = Field(default={}, description="Variable names, each with a reference.")
    signing: Signing | None = None
    handoff: Handoff | None = Field(default=None, description="Of the latest failure.")
