"""The one way that a file takes: expected, staged, verified, approved, merged.

Only bytes that the platform holds and has hashed itself count. What a sender claims is only compared with them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import Approval, Artifact, digest
from sandcert.contract.platform.artifacts import Delivery
from sandcert_reference.rules.paths import check_path, check_paths
from sandcert_reference.rules.permissions import check_no_secret, check_person
from sandcert_reference.rules.task_state import Failure, TaskState

_ACCIDENTS = ("cut_off", "corrupted", "store_failed")
EntryType = Literal["file", "folder", "link", "device"]


@dataclass(frozen=True)
class Entry:
    """A member of an archive, or what lies at an expected path in a sandbox."""

    path: str
    type: EntryType
    size: int


def check_open(task: TaskState, path: str) -> None:
    """Whether a return may be tried at all. A refusal here leaves no mark on the artifact."""
    task.artifact(path)
    if task.environment and task.environment.ended:
        raise Refused("environment_gone", "the task's sandbox has ended, so nothing more can come from it")


def check_delivery(task: TaskState, delivery: Delivery, secrets: Sequence[str]) -> None:
    if delivery.task_id != task.id:
        raise Refused("other_task", f"it was made by the task {delivery.task_id!r}")
    if delivery.input_version != task.input_version:
        raise Refused("stale_input", f"it was not made from the task's input version, {task.input_version}")
    _check_size(task, len(delivery.data))
    if len(delivery.data) < delivery.size:
        raise Refused("cut_off", f"{len(delivery.data)} of {delivery.size} bytes arrived")
    if digest(delivery.data) != delivery.sha256:
        raise Refused("corrupted", "the bytes that arrived do not have the hash that was sent")
    check_no_secret([delivery.data], secrets)


def check_entries(task: TaskState, entries: Sequence[Entry]) -> None:
    for each in entries:
        check_path(each.path)
        if each.type in ("link", "device"):
            raise Refused(each.type, f"{each.path!r} is a {each.type}, not a plain file")
    check_paths(each.path for each in entries if each.type == "file")
    _check_size(task, sum(each.size for each in entries))


def _check_size(task: TaskState, size: int) -> None:
    if size > task.spec.max_artifact_bytes:
        raise Refused("too_large", f"{size} bytes are over the limit of {task.spec.max_artifact_bytes}")


def stage(task: TaskState, path: str, data: bytes) -> None:
    artifact, sha256 = task.artifact(path), digest(data)
    if artifact.sha256 == sha256:
        return
    if artifact.status == "merged":
        raise Refused("already_merged", f"other bytes of {path!r} are in the workspace")
    task.replace(path, "staged", sha256=sha256, size=len(data))


def note_failed_return(task: TaskState, path: str, refusal: Refused) -> None:
    if not task.artifact(path).persisted:
        discard(task, path, refusal)


def discard(task: TaskState, path: str, refusal: Refused) -> None:
    """The bytes, on their way or already staged, are no good."""
    if task.artifact(path).status != "merged":
        task.replace(path, "failed" if refusal.code in _ACCIDENTS else "rejected", cause=refusal.code)
        task.failure = Failure(cause="return_failed", reason=f"{path}: {refusal}")


def persisted(task: TaskState, path: str) -> Artifact:
    artifact = task.artifact(path)
    if not artifact.persisted:
        raise Refused("not_persisted", f"{path!r} is {artifact.status}")
    return artifact


def check_stored(artifact: Artifact, data: bytes | None) -> bytes:
    if data is None or digest(data) != artifact.sha256:
        raise Refused("corrupted", f"the store no longer holds the bytes of {artifact.path!r} that were staged")
    return data


def mark_verified(task: TaskState, path: str) -> None:
    if task.artifact(path).status == "staged":
        task.move(path, "verified")


def approve(task: TaskState, path: str, sha256: str, approver: str, now: datetime) -> None:
    artifact = _verified(task, path)
    check_person(task, approver)
    if sha256 != artifact.sha256:
        raise Refused("hash_mismatch", f"{path!r} does not have the hash that was approved")
    if artifact.status != "merged":  # the record must go on naming whoever let it into the workspace
        task.approvals[path] = Approval(path=path, sha256=sha256, approver=approver, at=now)


def approved(task: TaskState, path: str) -> Artifact:
    artifact = _verified(task, path)
    if path not in task.approvals:
        raise Refused("not_approved", f"nobody has approved {path!r}")
    return artifact


def _verified(task: TaskState, path: str) -> Artifact:
    artifact = task.artifact(path)
    if artifact.status not in ("verified", "merged"):
        raise Refused("not_verified", f"{path!r} is {artifact.status}")
    return artifact


def check_merge(task: TaskState, paths: Iterable[str], revisions: Mapping[str, int]) -> None:
    """`revisions` tells when each file of the workspace last changed."""
    untouched = dict(revisions)
    incoming = list(paths)
    for path in incoming:
        if untouched.pop(path, task.base_revision) > task.base_revision:
            raise Refused("conflict", f"{path!r} has changed in the workspace since the task's input version")
    check_paths([*untouched, *incoming])
