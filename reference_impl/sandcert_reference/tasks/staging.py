"""Where returned bytes wait, apart from every workspace. Each read hashes them again."""

import errno
from pathlib import Path

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import Artifact
from sandcert_reference.disk import keep_by_hash, read_if_there
from sandcert_reference.rules import returns
from sandcert_reference.rules.task_state import TaskState
from sandcert_reference.site import Service
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.switches import Switches


class Staging(Service):
    def keep(self, task: TaskState, data: bytes) -> str:
        try:
            if self.site.get(Switches).get(task.id, "store-full"):
                raise OSError(errno.ENOSPC, "No space left on device")
            return keep_by_hash(self.folder(task), data)
        except OSError as error:
            raise Refused("store_failed", f"the store did not keep the file: {error.strerror}") from None

    def read(self, task: TaskState, artifact: Artifact) -> bytes:
        """Refuses `corrupted`, and the artifact then no longer counts as persisted."""
        try:
            return returns.check_stored(artifact, self.held(task, artifact.sha256))
        except Refused as damage:
            self.discard(task, artifact, damage)
            raise

    def discard(self, task: TaskState, artifact: Artifact, refusal: Refused) -> None:
        with self.site.get(Records).change(task.id) as task:
            if task.artifact(artifact.path).sha256 == artifact.sha256:  # else other bytes have come meanwhile
                returns.discard(task, artifact.path, refusal)
        if refusal.code == "holds_secret":
            (self.folder(task) / str(artifact.sha256)).unlink(missing_ok=True)

    def held(self, task: TaskState, sha256: str | None) -> bytes | None:
        return read_if_there(self.folder(task) / sha256) if sha256 else None

    def folder(self, task: TaskState) -> Path:
        return self.site.folder / "staging" / task.session_id
