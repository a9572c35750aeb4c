"""Writes a task's manifests from its files, so that nobody computes a hash by hand.

    record_baseline(folder)            # before the task: the workspace as it is
    write_manifests(folder, task_id="fix-login", owner="developer:web rota", source="git", version="9fceb02")
    approve(folder, ["fix.patch"], approver="release rota")
    mark_merged(folder, ["fix.patch"])  # after the workspace has received it

Each call checks all that it was given before it writes anything.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from sandcert.contract.errors import UsageError
from sandcert.contract.manifests import (
    Approval,
    Approvals,
    Artifact,
    ArtifactKind,
    ArtifactManifest,
    InputFile,
    InputManifest,
    Layout,
    TaskRecord,
    WorkspaceBaseline,
)
from sandcert.evidence import packed
from sandcert.evidence.checks import fields
from sandcert.evidence.credentials import SHORTEST_VALUE, VALUE_IN_URL, Search
from sandcert.evidence.disk import File, is_gitkeep, walk
from sandcert.evidence.documents import OWN_FIELD, Malformed, parse, parse_json
from sandcert.evidence.paths import canonical, unsafe
from sandcert.evidence.task import DOCUMENTS, INPUTS, Task
from sandcert.reading import validate

M = TypeVar("M", bound=BaseModel)
Folder = str | os.PathLike[str]

_KINDS: dict[ArtifactKind, tuple[str, ...]] = {
    "patch": (".patch", ".diff"),
    "log": (".log",),
    "archive": (".tar", ".tar.gz", ".tgz"),
}


def write_manifests(
    folder: Folder,
    *,
    owner: str | None = None,
    inputs: Folder | None = None,
    source: str | None = None,
    version: str | None = None,
    **record: Any,
) -> TaskRecord:
    """Write task.json and both manifests. What is not given stays as the folder has it.

    `owner` is `ROLE:NAME`. `inputs` is the folder of the input files, by default `inputs/` in the task's folder;
    `source` and `version` say where they came from. `record` takes the fields of `TaskRecord`.
    """
    top = Path(folder)
    if not top.is_dir():
        raise UsageError(f"{top} is not a folder")
    if unknown := record.keys() - (TaskRecord.model_fields.keys() - {"input_version"}):
        raise UsageError(f"{Layout.TASK} cannot be given: {', '.join(sorted(unknown))}")
    old = _load(top, TaskRecord)
    given = (old.model_dump() if old else {}) | {name: value for name, value in record.items() if value is not None}
    if owner is not None:
        role, _, name = owner.partition(":")
        given["handoff_owner"] = {"role": role.strip().lower(), "name": name.strip()}
    if not (task_id := given.get("task_id")):
        raise UsageError("give the task's id")
    if old and old.task_id != task_id:
        raise UsageError(f"{top} holds the evidence of the task {old.task_id!r}; give each task its own folder")
    manifest = InputManifest(task_id=task_id, files=_inputs(top, inputs, source, version))
    new = validate(TaskRecord, {"session_id": task_id} | given | {"input_version": manifest.input_version})
    documents = [new, manifest, ArtifactManifest(task_id=task_id, artifacts=tuple(_artifacts(top, new)))]
    _refuse_credentials(new, manifest)
    task = Task("", documents={type(each): each for each in documents})
    for check in (fields.one_task_id, fields.owner_named, fields.paths_safe):
        if problem := next(check(task), None):
            raise UsageError(problem)
    _save(top, documents)
    return new


def record_baseline(folder: Folder, workspace: Folder | None = None) -> WorkspaceBaseline:
    """Record the workspace, by default `workspace/` in the task's folder, as it is without this task's work."""
    top = Path(folder)
    if not (place := Path(workspace or top / Layout.WORKSPACE)).is_dir():
        raise UsageError(f"the workspace {place} is not a folder")
    manifest = _load(top, ArtifactManifest)
    if workspace is None and manifest and any(each.status == "merged" for each in manifest.artifacts):
        raise UsageError("this would take merged files for the baseline; name a copy of the workspace without them")
    files = _files(place)
    baseline = WorkspaceBaseline(files={path: _digest(file, links=True) for path, file in files.items()})
    top.mkdir(parents=True, exist_ok=True)
    _save(top, [baseline])
    return baseline


def approve(folder: Folder, paths: Iterable[str], *, approver: str, at: datetime | None = None) -> Approvals:
    """Verify these artifacts against the manifest, and record a person's consent to their exact bytes."""
    top = Path(folder)
    record, manifest, held = _need(top, TaskRecord), _need(top, ArtifactManifest), _files(top / Layout.ARTIFACTS)
    if problem := fields.not_a_person(approver, record):
        raise UsageError(f"the approver {problem}")
    given = {each.path: each for each in (_load(top, Approvals) or Approvals(task_id=record.task_id)).approvals}
    chosen = _chosen(manifest, paths)
    for each in chosen:
        file = held.get(canonical(each.path))
        if not each.persisted or not file or (sha256 := _digest(file)) != each.sha256:
            raise UsageError(f"{each.path!r} is absent, or has changed since the manifest was written")
        if each.kind == "archive":
            with _about(file.location), file.open() as stream:
                packed.members(stream, file.size)
        approval = {"path": each.path, "sha256": sha256, "approver": approver.strip(), "at": at or datetime.now(UTC)}
        given[each.path] = validate(Approval, approval)
    approvals = Approvals(task_id=record.task_id, approvals=tuple(given.values()))
    _save(top, [_moved(manifest, {each.path: "verified" for each in chosen if each.status == "staged"}), approvals])
    return approvals


def mark_merged(folder: Folder, paths: Iterable[str]) -> None:
    """Record that these approved artifacts have gone into the workspace. The gate checks that they have."""
    top = Path(folder)
    manifest, approvals = _need(top, ArtifactManifest), _load(top, Approvals)
    approved = {(each.path, each.sha256) for each in (approvals.approvals if approvals else ())}
    chosen = _chosen(manifest, paths)
    if unapproved := [each.path for each in chosen if (each.path, each.sha256) not in approved]:
        raise UsageError(f"nobody has approved these bytes of {unapproved[0]!r}")
    _save(top, [_moved(manifest, {each.path: "merged" for each in chosen})])


def _refuse_credentials(record: TaskRecord, manifest: InputManifest) -> None:
    """A token is easily given for its variable's name, or within the address of a clone."""
    if any(VALUE_IN_URL.search(each.source) for each in manifest.files):
        raise UsageError("the source has a password in it; give its address alone")
    values = {name: os.environ.get(name, "").strip() for name in record.credentials}
    search = Search({name: value for name, value in values.items() if len(value) >= SHORTEST_VALUE})
    for document in (record, manifest):
        text = json.dumps(document.model_dump(mode="json"))
        if found := next(search.found_in([text.encode()]), None):
            raise UsageError(f"{DOCUMENTS[type(document)]} would hold {found}; name a credential, never its value")


def _inputs(top: Path, folder: Folder | None, source: str | None, version: str | None) -> tuple[InputFile, ...]:
    old = manifest.files if (manifest := _load(top, InputManifest)) else ()
    if folder is not None and not Path(folder).is_dir():
        raise UsageError(f"{folder} is not a folder")
    files = _contents(Path(folder or top / INPUTS))
    if clone := next((path for path in _files(top / INPUTS) if ".git" in path.split("/")), None):
        raise UsageError(
            f"{top / INPUTS / clone} is Git's own, which the gate refuses; keep the clone outside the folder"
        )
    hashes = {path: _digest(file) for path, file in files.items() if ".git" not in path.split("/")}
    if folder is None and not files:
        hashes = {each.path: each.sha256 for each in old}
    known, listed = {(each.path, each.sha256): each for each in old}, []
    for path, sha256 in hashes.items():
        same = known.get((path, sha256))
        origin = {"source": source or (same and same.source), "version": version or (same and same.version)}
        if any(fields.is_blank(each or "") for each in origin.values()):
            raise UsageError(f"the input {path!r} is new or has changed: give its source and its version")
        listed.append(validate(InputFile, {"path": path, "sha256": sha256} | origin))
    return tuple(listed)


def _artifacts(top: Path, record: TaskRecord) -> Iterator[Artifact]:
    """Unchanged bytes keep their entry, so that writing again never binds an old result to new inputs."""
    held = _contents(top / Layout.ARTIFACTS)
    old = (
        {canonical(each.path): each for each in manifest.artifacts}
        if (manifest := _load(top, ArtifactManifest))
        else {}
    )
    for path in sorted(held.keys() | old.keys()):
        sha256 = _digest(held[path]) if path in held else None
        if path in old and sha256 in (None, old[path].sha256):
            yield old[path]
            continue
        kind = next((kind for kind, endings in _KINDS.items() if path.lower().endswith(endings)), "report")
        yield Artifact(
            path=path,
            kind=old[path].kind if path in old else kind,
            task_id=record.task_id,
            input_version=record.input_version,
            status="staged",
            sha256=sha256,
            size=held[path].size,
        )


def _chosen(manifest: ArtifactManifest, paths: Iterable[str]) -> list[Artifact]:
    listed = {canonical(each.path): each for each in manifest.artifacts}
    try:
        return [listed[canonical(path)] for path in paths]
    except KeyError as error:
        raise UsageError(f"{error} is not in {Layout.ARTIFACT_MANIFEST}; name it from {Layout.ARTIFACTS}/") from None


def _moved(manifest: ArtifactManifest, statuses: Mapping[str, str]) -> ArtifactManifest:
    moved = (each.model_copy(update={"status": statuses.get(each.path, each.status)}) for each in manifest.artifacts)
    return manifest.model_copy(update={"artifacts": tuple(moved)})


@contextlib.contextmanager
def _about(place: object) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        raise UsageError(f"{place}: {error}") from None


def _files(folder: Path) -> dict[str, File]:
    with _about(folder):
        files = walk(folder) if folder.is_dir() else {}
    if bad := next((path for path in files if any("\ud800" <= char <= "\udfff" for char in path)), None):
        raise UsageError(f"{folder}: {next(unsafe([bad]))}")
    return files


def _contents(folder: Path) -> dict[str, File]:
    return {path: file for path, file in _files(folder).items() if not is_gitkeep(path, file)}


def _digest(file: File, *, links: bool = False) -> str:
    if file.type == "link" and not links:
        raise UsageError(f"{file.location}: a link, not a plain file")
    with _about(file.location):
        return file.digest()


def _load(top: Path, model: type[M]) -> M | None:
    if not (path := top / DOCUMENTS[model]).exists():
        return None
    with _about(path):
        return parse(model, File(str(path), "file", path.stat().st_size).read())


def _need(top: Path, model: type[M]) -> M:
    if (document := _load(top, model)) is None:
        raise UsageError(f"{top / DOCUMENTS[model]} is missing; write the manifests first")
    return document


def _save(top: Path, documents: Iterable[BaseModel]) -> None:
    for each in documents:
        path = top / DOCUMENTS[type(each)]
        old = parse_json(path.read_bytes()) if _load(top, type(each)) else {}
        own = {key: value for key, value in old.items() if re.match(OWN_FIELD, key.lower())}
        text = json.dumps(each.model_dump(mode="json") | own, indent=2, ensure_ascii=False)
        draft = top / f".{path.name}.{os.getpid()}"
        draft.write_bytes(text.encode(errors="backslashreplace") + b"\n")
        draft.replace(path)
