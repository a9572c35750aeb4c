"""The four fixed fields, and what binds the files to them."""

import re
from collections.abc import Iterator

from sandcert.contract.manifests import ArtifactManifest, HandoffOwner, InputManifest, Layout, TaskRecord
from sandcert.evidence.credentials import UNFILLED
from sandcert.evidence.disk import is_gitkeep
from sandcert.evidence.folder import Reading
from sandcert.evidence.paths import canonical, fold, unsafe
from sandcert.evidence.task import INPUTS, NoGround, Task

_NOBODY = ("", "tbd", "tba", "todo", "na", "none", "null", "unknown", "nobody", "someone", "unassigned", "changeme")


def is_blank(text: str) -> bool:
    return not fold(text).strip()


def person(name: str) -> str:
    """The letters and digits alone, so that two spellings of one name are one."""
    return "".join(filter(str.isalnum, fold(name)))


def not_a_person(name: str, record: TaskRecord) -> str | None:
    if person(name) in _NOBODY or re.fullmatch(f"undefined|{UNFILLED}", name.strip()):
        return f"{name!r} names nobody"
    if fold(name).strip().endswith("[bot]"):  # as GitHub names an app's account
        return f"{name!r} is a bot"
    own = ("agent", record.agent, record.session_id, record.sandbox_id or "")
    return f"{name!r} is the task's own agent" if person(name) in map(person, own) else None


def one_task_id(task: Task) -> Iterator[str]:
    task_id = task.record.task_id
    if is_blank(task_id):
        yield f"{Layout.TASK}: task_id is blank"
    for name, found in [
        (Layout.INPUT_MANIFEST, task.document(InputManifest).task_id),
        (Layout.ARTIFACT_MANIFEST, task.document(ArtifactManifest).task_id),
        (Layout.APPROVALS, task.approvals.task_id),
    ]:
        if found != task_id:
            yield f"{name} is of the task {found!r}, not {task_id!r}"


def ids_unique(reading: Reading) -> Iterator[str]:
    first: dict[tuple[str, str], str] = {}
    for task in reading.tasks:
        for field in ("task_id", "session_id") if TaskRecord in task.documents else ():
            value = getattr(task.record, field)
            if (other := first.setdefault((field, value), task.folder)) != task.folder:
                yield f"{other} and {task.folder} both have the {field} {value!r}"


def inputs_traceable(task: Task) -> Iterator[str]:
    for each in task.document(InputManifest).files:
        for field in ("version", "source"):
            if is_blank(getattr(each, field)):
                yield f"the input {each.path!r} has no {field}"


def input_version_right(task: Task) -> Iterator[str]:
    stated, true = task.record.input_version, task.document(InputManifest).input_version
    if stated != true:
        yield f"{Layout.TASK} gives the input version {stated!r}, but {Layout.INPUT_MANIFEST} has {true}"


def input_copies_right(task: Task) -> Iterator[str]:
    listed = {canonical(each.path) for each in task.document(InputManifest).files}
    copies = {path: file for path, file in task.under(INPUTS).items() if path in listed or not is_gitkeep(path, file)}
    if not copies:
        raise NoGround(f"no task keeps copies of its inputs in {INPUTS}/")
    for each in task.document(InputManifest).files:
        if not (copy := copies.pop(canonical(each.path), None)):
            yield f"{INPUTS}/{each.path} is listed, but absent"
        elif copy.sha256 != each.sha256:
            yield f"{INPUTS}/{each.path} has the hash {copy.sha256}, not {each.sha256}"
    yield from (f"{INPUTS}/{path} is not in {Layout.INPUT_MANIFEST}" for path in copies)


def artifacts_bound(task: Task) -> Iterator[str]:
    task_id, version = task.record.task_id, task.document(InputManifest).input_version
    for each in task.artifacts:
        if each.task_id != task_id:
            yield f"{each.path!r} is of the task {each.task_id!r}, not {task_id!r}"
        if each.input_version != version:
            yield f"{each.path!r} is of the input version {each.input_version!r}, not {version}"


def paths_safe(task: Task) -> Iterator[str]:
    inputs = task.document(InputManifest).files
    yield from (f"{Layout.INPUT_MANIFEST}: {problem}" for problem in unsafe(each.path for each in inputs))
    yield from (f"{Layout.ARTIFACT_MANIFEST}: {problem}" for problem in unsafe(each.path for each in task.artifacts))


def owner_named(task: Task) -> Iterator[str]:
    yield from _owner("handoff_owner", task.record.handoff_owner, task.record)


def _owner(field: str, owner: HandoffOwner | None, record: TaskRecord) -> Iterator[str]:
    if owner is None:
        yield f"{Layout.TASK} has no {field}"
    elif problem := not_a_person(owner.name, record):
        yield f"{Layout.TASK}: {field}: {problem}"
    elif person(owner.name) in ("developer", "operator"):  # "platform" may well be a team's name
        yield f"{Layout.TASK}: {field}: {owner.name!r} is a role, not a person or a rota"
    elif not owner.is_named:
        yield f"{Layout.TASK}: {field}: the role {owner.role!r} is not platform, developer or operator"


def failures_handed_over(task: Task) -> Iterator[str]:
    record, handoff = task.record, task.record.handoff
    if handoff is None:
        # While a sandbox runs, a failed return can still be tried again.
        final = ("lost", "failed", "rejected") if record.environment == "gone" else ("lost",)
        yield from (f"{a.path!r} is {a.status}, but there is no handoff" for a in task.artifacts if a.status in final)
        return
    yield from _owner("handoff.owner", handoff.owner, record)
    if is_blank(handoff.reason):
        yield "the handoff gives no reason"
    kept = {canonical(each.path) for each in task.artifacts if each.persisted}
    missing = {canonical(each.path) for each in task.artifacts} - kept
    called_kept, to_redo = set(map(canonical, handoff.kept)), set(map(canonical, handoff.redo))
    for paths, problem in [
        (called_kept - kept, "calls {!r} kept, but it is not persisted"),
        (kept - called_kept, "does not say that {!r} still exists"),
        (missing - to_redo, "does not say that {!r} must be made again"),
    ]:
        yield from (f"the handoff {problem.format(path)}" for path in sorted(paths))
