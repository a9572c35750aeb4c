"""All that is known of one task, and what its sandbox's life and its inputs do to it.

Rules change a `TaskState` in place, and the caller stores it whole or not at all.
"""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import (
    Approval,
    Artifact,
    FailureCause,
    Handoff,
    InputFile,
    InputManifest,
    ReturnStatus,
)
from sandcert.contract.platform.mac import MacResult
from sandcert.contract.platform.permissions import Action, Lease
from sandcert.contract.platform.tasks import TaskSpec
from sandcert_reference.rules.paths import check_paths


class Environment(BaseModel):
    sandbox_id: str
    input_version: str
    deadline: datetime
    ended: bool = False


class Failure(BaseModel):
    cause: FailureCause
    reason: str


class OpenPermit(BaseModel):
    action: Action
    expires_at: datetime
    used: bool = False


class Build(BaseModel):
    patches: tuple[str, ...]
    result: MacResult
    receipt: str | None = None


class TaskState(BaseModel):
    format: Literal[1] = 1
    spec: TaskSpec
    session_id: str
    input_version: str = ""
    base_revision: int = 0
    """The workspace's revision when the input version was set."""
    environment: Environment | None = None
    artifacts: dict[str, Artifact] = {}
    approvals: dict[str, Approval] = {}
    permits: dict[str, OpenPermit] = {}
    """By the hash of their token."""
    leases: list[Lease] = []
    build: Build | None = None
    failure: Failure | None = None
    done: bool = False

    @property
    def id(self) -> str:
        return self.spec.task_id

    @property
    def live(self) -> Environment | None:
        """The sandbox that is not known to have ended."""
        return None if self.environment is None or self.environment.ended else self.environment

    def artifact(self, path: str) -> Artifact:
        if path not in self.artifacts:
            raise Refused("not_listed", f"the task does not expect {path!r}")
        return self.artifacts[path]

    def unpersisted(self) -> tuple[str, ...]:
        return tuple(path for path, artifact in self.artifacts.items() if not artifact.persisted)

    def revoke(self, leases: range) -> None:
        for index in leases:
            self.leases[index] = self.leases[index].model_copy(update={"revoked": True})

    def move(self, path: str, status: ReturnStatus) -> None:
        """The same bytes, a step further."""
        self.artifacts[path] = self.artifacts[path].model_copy(update={"status": status})

    def replace(self, path: str, status: ReturnStatus, **facts: object) -> None:
        """Other bytes, or none. Whatever rested on the old ones is void."""
        blank = Artifact(path=path, kind=self.artifacts[path].kind, task_id=self.id, input_version=self.input_version)
        self.artifacts[path] = blank.model_copy(update={"status": status, **facts})
        self.approvals.pop(path, None)
        if self.build and path in self.build.patches:
            self.build = None
        self.done = False


def new_task(spec: TaskSpec, session_id: str, revision: int) -> TaskState:
    if spec.handoff_owner is None or not spec.handoff_owner.is_named:
        raise Refused("no_owner", "name a person or rota who takes over, as platform, developer or operator")
    check_paths(each.path for each in spec.expected)
    task = TaskState(spec=spec, session_id=session_id)
    set_inputs(task, spec.inputs, revision)
    for each in spec.expected:
        task.artifacts[each.path] = Artifact(**each.model_dump(), task_id=task.id, input_version=task.input_version)
    return task


def set_inputs(task: TaskState, inputs: tuple[InputFile, ...], revision: int) -> None:
    check_paths(each.path for each in inputs)
    for each in inputs:
        if not each.source.strip() or not each.version.strip():
            raise Refused("no_source", f"the input {each.path!r} needs a source and a version")
    version = InputManifest(task_id=task.id, files=inputs).input_version
    if version == task.input_version:
        return
    task.spec = task.spec.model_copy(update={"inputs": inputs})
    task.input_version, task.base_revision, task.build, task.done = version, revision, None, False
    for path, artifact in task.artifacts.items():
        if artifact.status != "merged":
            task.replace(path, "expected")


def begin_environment(task: TaskState, environment: Environment) -> None:
    """Whoever starts a new sandbox has taken over, and what was lost can be returned from it."""
    task.environment, task.failure = environment, None
    _move_all(task, "lost", "expected")


def end_environment(task: TaskState, environment: Environment, failure: Failure) -> None:
    environment.ended = True
    # A crash leaves a lease open, and its command may run on; the end of the sandbox ends that too.
    task.revoke(range(len(task.leases)))
    _move_all(task, "expected", "lost")
    finished = task.done or (task.artifacts and not task.unpersisted())
    if not finished and not task.failure:  # an earlier failure is the one that its owner must hear of
        task.failure = failure


def why_it_vanished(environment: Environment, now: datetime) -> Failure:
    if now >= environment.deadline:
        return Failure(cause="sandbox_expired", reason="the sandbox reached the end of its lifetime")
    return Failure(cause="sandbox_lost", reason="the sandbox ended at its provider before its time")


def _move_all(task: TaskState, old: ReturnStatus, new: ReturnStatus) -> None:
    for path, artifact in task.artifacts.items():
        if artifact.status == old:
            task.move(path, new)


def complete(task: TaskState) -> None:
    if missing := task.unpersisted():
        raise Refused("not_persisted", f"not yet held outside the sandbox: {', '.join(missing)}")
    if task.spec.signing and not (task.build and task.build.result.state == "signed"):
        raise Refused("not_signed", "no Mac has returned a product that verifies")
    task.done = True


def handoff(task: TaskState) -> Handoff | None:
    if not task.failure:
        return None
    return Handoff.model_validate(
        {
            **task.failure.model_dump(),
            "owner": task.spec.handoff_owner,
            "kept": [path for path, artifact in task.artifacts.items() if artifact.persisted],
            "redo": task.unpersisted(),
        }
    )
