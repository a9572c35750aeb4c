"""Approvals, and what reached the long-lived workspace."""

from collections.abc import Iterable, Iterator

from sandcert.contract.manifests import Artifact, InputManifest, Layout, WorkspaceBaseline
from sandcert.evidence.checks.fields import not_a_person
from sandcert.evidence.disk import is_gitkeep
from sandcert.evidence.paths import canonical, fold
from sandcert.evidence.task import CannotTell, Task


def merges_approved(task: Task) -> Iterator[str]:
    approved = _approved(task)
    paths = {path for path, _ in approved}
    for each in _merged(task):
        if canonical(each.path) not in paths:
            yield f"{each.path!r} is merged, but nobody approved it"
        elif not _is_approved(task, each, approved):
            yield f"{each.path!r} is merged, but its bytes are not those that were approved"


def approvers_are_people(task: Task) -> Iterator[str]:
    for each in task.approvals.approvals:
        if problem := not_a_person(each.approver, task.record):
            yield f"the approval of {each.path!r}: {problem}"


def approvals_current(task: Task) -> Iterator[str]:
    artifacts = {canonical(each.path): each for each in task.artifacts}
    current = _approved(task)
    for path in dict.fromkeys(canonical(each.path) for each in task.approvals.approvals):
        if not (artifact := artifacts.get(path)):
            yield f"{path!r} is approved, but is no artifact of this task"
        elif artifact.status not in ("verified", "merged"):
            yield f"{path!r} is approved, but is {artifact.status}, not verified"
        elif (path, artifact.sha256) not in current:
            yield f"{path!r} has changed since it was approved"


def only_approved_bytes(task: Task) -> Iterator[str]:
    baseline, approved = _baseline(task), _approved(task)
    allowed = set(_written(task, (each for each in _merged(task) if _is_approved(task, each, approved))))
    present = {} if _is_empty(task) and not baseline else task.under(Layout.WORKSPACE)
    for path, file in present.items():
        if file.sha256 is None or (file.sha256 != baseline.get(path) and (path, file.sha256) not in allowed):
            what = "differs from the baseline" if path in baseline else "is not in the baseline"
            yield f"{Layout.WORKSPACE}/{path} {what}, and no approved merge gave it these bytes"
    yield from (f"{Layout.WORKSPACE}/{path} is in the baseline, but gone" for path in baseline if path not in present)


def merges_whole(task: Task) -> Iterator[str]:
    baseline, inputs, present = _baseline(task), _inputs(task), task.under(Layout.WORKSPACE)
    approved_at = {canonical(each.path): each.at for each in task.approvals.approvals}
    writes = {
        write: approved_at.get(canonical(each.path)) for each in _merged(task) for write in _written(task, [each])
    }
    for (path, sha256), at in writes.items():
        found = present[path].sha256 if path in present else None
        if at and (found_at := writes.get((path, found))) and found_at > at:
            continue  # a later approval of the same task replaced it
        if found is None and path.rpartition("/")[2].startswith("._"):
            continue  # a Mac's tar packs a file's attributes under such a name, and unpacks no file from it
        # The baseline also holds what people changed after the merge.
        changed_since = found is not None and found == baseline.get(path) != inputs.get(path)
        if found != sha256 and not changed_since:
            yield f"{path!r} is marked merged, but the workspace does not have it"


def merges_overwrite_nothing(task: Task) -> Iterator[str]:
    baseline, inputs, present = _baseline(task), _inputs(task), task.under(Layout.WORKSPACE)
    spellings = {fold(path): path for path in baseline}
    for path, sha256 in _written(task, _merged(task)):
        if path not in baseline and (twin := spellings.setdefault(fold(path), path)) != path:
            yield f"the merge of {path!r} takes the place of {twin!r} on a disk that ignores letter case"
        changed = path in inputs and baseline.get(path, sha256) not in (inputs[path], sha256)
        if changed and path in present and present[path].sha256 == sha256:
            yield f"the merge overwrote {path!r}, which had changed since the task took it as an input"


def _baseline(task: Task) -> dict[str, str]:
    if Layout.WORKSPACE_BASELINE in task.files:
        return {canonical(path): sha256 for path, sha256 in task.document(WorkspaceBaseline).files.items()}
    if not _is_empty(task):
        return {}
    raise CannotTell(f"there is neither {Layout.WORKSPACE}/ nor {Layout.WORKSPACE_BASELINE}")


def _is_empty(task: Task) -> bool:
    """Whether the workspace holds nothing, or only the file by which Git keeps its folder."""
    return all(path == ".gitkeep" and is_gitkeep(path, file) for path, file in task.under(Layout.WORKSPACE).items())


def _inputs(task: Task) -> dict[str, str]:
    return {canonical(each.path): each.sha256 for each in task.document(InputManifest).files}


def _merged(task: Task) -> list[Artifact]:
    return [each for each in task.artifacts if each.status == "merged"]


def _approved(task: Task) -> set[tuple[str, str]]:
    return {(canonical(each.path), each.sha256) for each in task.approvals.approvals}


def _is_approved(task: Task, artifact: Artifact, approved: set[tuple[str, str]]) -> bool:
    """By the bytes themselves, where they are there."""
    file = task.held(artifact)
    return (canonical(artifact.path), file.sha256 if file else artifact.sha256) in approved


def _written(task: Task, artifacts: Iterable[Artifact]) -> Iterator[tuple[str, str | None]]:
    """Each path that merging these writes, with its hash."""
    for each in artifacts:
        if each.kind != "archive":
            file = task.held(each)
            yield canonical(each.path), file.sha256 if file else each.sha256
        elif isinstance(members := task.archives.get(each.path), dict):
            yield from members.items()
