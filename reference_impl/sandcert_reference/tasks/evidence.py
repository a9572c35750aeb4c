"""A task's evidence folder, in the layout of `sandcert.contract.manifests`."""

from pathlib import Path

from pydantic import BaseModel

from sandcert.contract.errors import UsageError
from sandcert.contract.manifests import (
    Approvals,
    ArtifactManifest,
    InputManifest,
    Layout,
    TaskRecord,
    WorkspaceBaseline,
)
from sandcert_reference.site import Site
from sandcert_reference.tasks.environments import Environments
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.staging import Staging
from sandcert_reference.tasks.workspaces import Workspaces


def export_evidence(site: Site, task_id: str, folder: Path) -> None:
    """Write the evidence to a new or empty folder."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder, and old files would pass for evidence")
    files = evidence_of(site, task_id)
    for name in (Layout.ARTIFACTS, Layout.WORKSPACE):
        (folder / name).mkdir(parents=True)
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def evidence_of(site: Site, task_id: str) -> dict[str, bytes]:
    """Files are given as the store holds them, right or wrong: judging them is the reader's job."""
    records, staging, workspaces = site.get(Records), site.get(Staging), site.get(Workspaces)
    task, environment = site.get(Environments).observe(records.load(task_id))
    view, workspace_id = records.view(task, environment), task.spec.workspace_id
    documents: dict[str, BaseModel] = {
        Layout.TASK: TaskRecord.model_validate(view.model_dump()),
        Layout.INPUT_MANIFEST: InputManifest(task_id=task_id, files=view.inputs),
        Layout.ARTIFACT_MANIFEST: ArtifactManifest(task_id=task_id, artifacts=view.artifacts),
        Layout.APPROVALS: Approvals(task_id=task_id, approvals=view.approvals),
        Layout.WORKSPACE_BASELINE: WorkspaceBaseline(files=workspaces.hashes(workspace_id, without_task=task_id)),
    }
    files: dict[str, bytes | None] = {
        name: document.model_dump_json(indent=2).encode() + b"\n" for name, document in documents.items()
    }
    files[Layout.SESSION] = b"".join(
        each.model_dump_json().encode() + b"\n" for each in site.get(SessionLog).read(task)
    )
    for artifact in view.artifacts:
        files[f"{Layout.ARTIFACTS}/{artifact.path}"] = staging.held(task, artifact.sha256)
    for path, data in workspaces.read(workspace_id).files.items():
        files[f"{Layout.WORKSPACE}/{path}"] = data
    if task.build and task.build.result.state != "waiting":
        files[Layout.MAC_BUILD_LOG] = task.build.result.build_log.encode()
        files[Layout.MAC_PRODUCT] = staging.held(task, task.build.result.product_sha256)
        files[Layout.MAC_RECEIPT] = task.build.receipt.encode() if task.build.receipt else None
    return {str(name): data for name, data in files.items() if data is not None}
