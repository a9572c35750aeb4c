"""Long-lived workspaces. Content is stored first, under its hash; one transaction then makes it all visible."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert.contract.platform.tasks import Files
from sandcert_reference.disk import keep_by_hash
from sandcert_reference.rules.paths import check_paths
from sandcert_reference.site import Service
from sandcert_reference.store.tasks import workspace_files, workspaces

_REVISION = sa.select(workspaces.c.revision).where(workspaces.c.workspace_id == sa.bindparam("key"))
_NEXT_REVISION = (
    workspaces.update()
    .where(workspaces.c.workspace_id == sa.bindparam("key"))
    .values(revision=workspaces.c.revision + 1)
    .returning(workspaces.c.revision)
)
_HISTORY = (
    sa.select(*workspace_files.c["path", "sha256", "revision", "merged_by"])
    .where(workspace_files.c.workspace_id == sa.bindparam("key"))
    .order_by(workspace_files.c.revision)
)


class Version(NamedTuple):
    path: str
    sha256: str
    revision: int
    merged_by: str | None


class Workspaces(Service):
    def create(self) -> str:
        workspace_id = f"workspace-{secrets.token_hex(8)}"
        with self.site.database.write() as connection:
            connection.execute(workspaces.insert(), {"workspace_id": workspace_id, "revision": 0})
        return workspace_id

    def write(self, workspace_id: str, files: Files) -> None:
        hashes = {path: self.keep(data) for path, data in files.files.items()}
        with self.site.database.write() as connection:
            revision = self.next_revision(connection, workspace_id)
            present = self.present(connection, workspace_id)
            check_paths({*present, *hashes})
            for path, sha256 in hashes.items():
                if path not in present or present[path].sha256 != sha256:
                    self.put(connection, workspace_id, Version(path, sha256, revision, None))

    def read(self, workspace_id: str) -> Files:
        return Files(files={path: self.content(sha256) for path, sha256 in self.hashes(workspace_id).items()})

    def hashes(self, workspace_id: str, without_task: str | None = None) -> dict[str, str]:
        """With `without_task`, as they would be had that task merged nothing."""
        with self.site.database.read() as connection:
            _known(connection.scalar(_REVISION, {"key": workspace_id}), workspace_id)
            history = connection.execute(_HISTORY, {"key": workspace_id})
            return {row.path: row.sha256 for row in history if not without_task or row.merged_by != without_task}

    def revision(self, workspace_id: str) -> int:
        with self.site.database.read() as connection:
            return _known(connection.scalar(_REVISION, {"key": workspace_id}), workspace_id)

    def next_revision(self, connection: sa.Connection, workspace_id: str) -> int:
        """Also locks the workspace until the transaction ends."""
        return _known(connection.scalar(_NEXT_REVISION, {"key": workspace_id}), workspace_id)

    def present(self, connection: sa.Connection, workspace_id: str) -> Mapping[str, Version]:
        return {row.path: Version(*row) for row in connection.execute(_HISTORY, {"key": workspace_id})}

    def put(self, connection: sa.Connection, workspace_id: str, version: Version) -> None:
        connection.execute(workspace_files.insert(), {"workspace_id": workspace_id, **version._asdict()})

    def keep(self, data: bytes) -> str:
        return keep_by_hash(self._objects, data)

    def content(self, sha256: str) -> bytes:
        return (self._objects / sha256).read_bytes()

    @property
    def _objects(self) -> Path:
        return self.site.folder / "objects"


def _known(revision: int | None, workspace_id: str) -> int:
    if revision is None:
        raise Refused("no_workspace", f"{workspace_id!r} is not known")
    return revision
