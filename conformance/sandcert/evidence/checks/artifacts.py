"""What was returned: the manifest's word against the bytes."""

from collections.abc import Iterator

from sandcert.contract.manifests import Layout
from sandcert.evidence.task import NoGround, Task


def any_listed(task: Task) -> Iterator[str]:
    if not task.artifacts:
        raise NoGround("no task lists an artifact")
    yield from ()


def persisted_present(task: Task) -> Iterator[str]:
    for each in task.artifacts:
        if each.persisted and not ((file := task.held(each)) and file.type == "file"):
            yield f"{each.path!r} is marked {each.status}, but {Layout.ARTIFACTS}/ has no such file"


def hashes_right(task: Task) -> Iterator[str]:
    for each in task.artifacts:
        if each.persisted and (each.sha256 is None or each.size is None):
            yield f"{each.path!r} is marked {each.status} without both a hash and a size"
        elif each.persisted and (file := task.held(each)):
            if file.size != each.size:
                yield f"{each.path!r} has {file.size:,} bytes, not {each.size:,}"
            elif file.sha256 != each.sha256:
                yield f"{each.path!r} has the hash {file.sha256}, not {each.sha256}"


def unreturned_absent(task: Task) -> Iterator[str]:
    for each in task.artifacts:
        if not each.persisted and task.held(each):
            yield f"{each.path!r} is marked {each.status}, but lies in {Layout.ARTIFACTS}/ like a returned file"


def done_means_returned(task: Task) -> Iterator[str]:
    if task.record.state == "done":
        yield from (
            f"the task is done, but {each.path!r} is {each.status}" for each in task.artifacts if not each.persisted
        )


def loss_recorded(task: Task) -> Iterator[str]:
    ended = task.record.sandbox_id and task.record.environment == "gone"
    for each in task.artifacts:
        if each.status == "expected" and ended:
            yield f"{each.path!r} is still expected from a sandbox that is gone"
        elif each.status in ("failed", "rejected") and not each.cause.strip():
            yield f"{each.path!r} is {each.status} with no cause"


def archives_safe(task: Task) -> Iterator[str]:
    # One that is only staged has yet to be verified, and may still be rejected.
    vouched = [each for each in task.artifacts if each.path in task.archives and each.status in ("verified", "merged")]
    if not vouched:
        raise NoGround("no task has a verified archive")
    yield from (f"{each.path!r}: {found}" for each in vouched if isinstance(found := task.archives[each.path], str))
