"""The `artifacts` topic."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence

import sqlalchemy as sa

from sandcert.contract.errors import Refused, Unavailable
from sandcert.contract.manifests import Artifact
from sandcert.contract.platform.artifacts import Delivery
from sandcert.contract.platform.tasks import Files, Task
from sandcert_reference.rules import returns
from sandcert_reference.rules.permissions import check_no_secret
from sandcert_reference.rules.task_state import TaskState
from sandcert_reference.site import Service
from sandcert_reference.tasks.archives import unpack
from sandcert_reference.tasks.collecting import Collector
from sandcert_reference.tasks.environments import Environments
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.staging import Staging
from sandcert_reference.tasks.switches import Switches
from sandcert_reference.tasks.vault import Vault
from sandcert_reference.tasks.workspaces import Version, Workspaces


class Artifacts(Service):
    # Into staging

    def collect(self, task_id: str) -> Task:
        task, collector = self._records.load(task_id), self.site.get(Collector)
        for sighting in collector.look(task, list(task.artifacts)):
            with contextlib.suppress(Refused):  # the manifest tells how each file fared
                self.receive(task, sighting.entry.path, functools.partial(collector.fetch, task, sighting))
        return self._records.view(self._records.load(task_id))

    def deliver(self, task_id: str, delivery: Delivery) -> Task:
        task, _ = self.site.get(Environments).observe(self._records.load(task_id))
        return self._records.view(self.receive(task, delivery.path, lambda: delivery))

    def receive(self, task: TaskState, path: str, arrive: Callable[[], Delivery]) -> TaskState:
        """The bytes are on disk before the record says so."""
        self.check_open(task, path)
        try:
            delivery = arrive()
            self.check_delivery(task, delivery)
            self.site.get(Staging).keep(task, delivery.data)
            with self._records.change(task.id) as now:
                if (now.input_version, now.environment) != (task.input_version, task.environment):
                    self.check_open(now, path)
                    self.check_delivery(now, delivery)
                self.stage(now, path, delivery.data)
        except Refused as refusal:
            with self._records.change(task.id) as now:
                self.check_open(now, path)
                returns.note_failed_return(now, path, refusal)
            raise
        return now

    def check_open(self, task: TaskState, path: str) -> None:
        returns.check_open(task, path)

    def check_delivery(self, task: TaskState, delivery: Delivery) -> None:
        returns.check_delivery(task, delivery, self._secrets(task))

    def stage(self, task: TaskState, path: str, data: bytes) -> None:
        returns.stage(task, path, data)

    # Through staging

    def verify(self, task_id: str, path: str) -> Task:
        task, staging = self._records.load(task_id), self.site.get(Staging)
        artifact = returns.persisted(task, path)
        data = staging.read(task, artifact)
        try:
            self.check_contents(task, self.files_of(task, artifact, data))
        except Refused as refusal:
            staging.discard(task, artifact, refusal)
            raise
        with self._records.change(task_id) as task:
            if task.artifact(path).sha256 == artifact.sha256:  # else other bytes have come meanwhile
                returns.mark_verified(task, path)
        return self._records.view(task)

    def files_of(self, task: TaskState, artifact: Artifact, data: bytes) -> dict[str, bytes]:
        """What a merge would write."""
        if artifact.kind != "archive":
            return {artifact.path: data}
        return unpack(data, task.spec.max_artifact_bytes, lambda entries: self.check_members(task, entries))

    def check_members(self, task: TaskState, entries: Sequence[returns.Entry]) -> None:
        returns.check_entries(task, entries)

    def check_contents(self, task: TaskState, files: Mapping[str, bytes]) -> None:
        check_no_secret(files.values(), self._secrets(task))

    def approve(self, task_id: str, path: str, sha256: str, approver: str) -> Task:
        with self._records.change(task_id) as task:
            returns.approve(task, path, sha256.lower(), approver, self.site.clock.now())
        self.site.get(SessionLog).append(task, "approved", f"{approver} approved {path} with the hash {sha256}")
        return self._records.view(task)

    def fetch(self, task_id: str, path: str) -> Files:
        task = self._records.load(task_id)
        return Files(files={path: self.site.get(Staging).read(task, returns.persisted(task, path))})

    # Into the workspace

    def merge(self, task_id: str, paths: tuple[str, ...]) -> Task:
        task, workspaces = self._records.load(task_id), self.site.get(Workspaces)
        contents = {
            artifact: self.files_of(task, artifact, self.site.get(Staging).read(task, artifact))
            for artifact in self._unmerged(task, paths)
        }
        hashes = {
            artifact: [(path, workspaces.keep(data)) for path, data in files.items()]
            for artifact, files in contents.items()
        }
        # One commit changes the workspace and the manifest, so a crash leaves both as they were or both changed.
        with self._records.transaction(task_id) as (connection, task):
            merging = self._unmerged(task, paths)
            if not set(merging) <= hashes.keys():
                raise Refused("not_approved", "an artifact was replaced during the merge; merge again")
            self._write(connection, task, [file for artifact in merging for file in hashes[artifact]])
            for artifact in merging:
                task.move(artifact.path, "merged")
        if merging:
            self.site.get(SessionLog).append(task, "merged", ", ".join(each.path for each in merging))
        return self._records.view(task)

    def mergeable(self, task: TaskState, path: str) -> Artifact:
        return returns.approved(task, path)

    def check_merge(self, task: TaskState, paths: Sequence[str], revisions: Mapping[str, int]) -> None:
        returns.check_merge(task, paths, revisions)

    def after_file(self, task: TaskState) -> None:
        switches = self.site.get(Switches)
        if switches.get(task.id, "crash-merge"):
            switches.set(task.id, "crash-merge", None)
            raise Unavailable("the platform died in the middle of the merge")

    def _write(self, connection: sa.Connection, task: TaskState, files: Sequence[tuple[str, str]]) -> None:
        workspaces, workspace_id = self.site.get(Workspaces), task.spec.workspace_id
        revision = workspaces.next_revision(connection, workspace_id)
        present = workspaces.present(connection, workspace_id)
        # An input that differs from its manifest has changed since that version, whenever the manifest was given.
        stale = {
            each.path for each in task.spec.inputs if each.path in present and present[each.path].sha256 != each.sha256
        }
        revisions = {path: revision if path in stale else each.revision for path, each in present.items()}
        self.check_merge(task, [path for path, _ in files], revisions)
        for path, sha256 in files:
            workspaces.put(connection, workspace_id, Version(path, sha256, revision, task.id))
            self.after_file(task)

    def _unmerged(self, task: TaskState, paths: Sequence[str]) -> list[Artifact]:
        artifacts = [self.mergeable(task, path) for path in dict.fromkeys(paths)]
        return [each for each in artifacts if each.status != "merged"]

    def _secrets(self, task: TaskState) -> list[str]:
        return self.site.get(Vault).secrets(task.spec.workspace_id)

    @property
    def _records(self) -> Records:
        return self.site.get(Records)
