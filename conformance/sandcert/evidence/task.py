"""One task's evidence, once it has been read. The checks ask it questions and touch no disk."""

import functools
import re
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

from sandcert.contract.manifests import (
    Approvals,
    Artifact,
    ArtifactManifest,
    InputManifest,
    Layout,
    TaskRecord,
    WorkspaceBaseline,
)
from sandcert.evidence.disk import File
from sandcert.evidence.paths import canonical
from sandcert.evidence.session_log import Log

M = TypeVar("M", bound=BaseModel)

INPUTS = "inputs"
"""An optional folder, with a copy of each input."""
DOCUMENTS: dict[type[BaseModel], Layout] = {
    TaskRecord: Layout.TASK,
    InputManifest: Layout.INPUT_MANIFEST,
    ArtifactManifest: Layout.ARTIFACT_MANIFEST,
    Approvals: Layout.APPROVALS,
    WorkspaceBaseline: Layout.WORKSPACE_BASELINE,
}
# Beside the manifests, or in a copy of Harness's own `sessions` folder.
LOG_NAME = re.compile(
    r"(?P<folder>sessions/(?:[^/]+/){0,2})?sessions?(?:(?:\.v(?P<version>\d{1,6}))?\.jsonl(?:\.zstd?)?|\.db|\.sqlite3?)"
)


class CannotTell(Exception):
    """The check applies, but what it needs is absent or unreadable."""


class NoGround(Exception):
    """The task holds nothing that the check is about."""


@dataclass(eq=False)
class Task:
    folder: str
    """From the top of the evidence, with a closing slash. Empty for the top itself."""
    files: dict[str, File] = field(default_factory=dict)
    documents: dict[type[BaseModel], BaseModel] = field(default_factory=dict)
    malformed: dict[str, str] = field(default_factory=dict)
    """Each manifest that could not be read, with the cause."""
    logs: dict[str, Log] = field(default_factory=dict)
    archives: dict[str, dict[str, str] | str] = field(default_factory=dict)
    """By artifact: the hash of each member, or why it is refused."""

    def document(self, model: type[M]) -> M:
        found = self.documents.get(model)
        if not isinstance(found, model):
            name = DOCUMENTS[model]
            raise CannotTell(f"{name} {'cannot be read' if name in self.files else 'is missing'}")
        return found

    @property
    def record(self) -> TaskRecord:
        return self.document(TaskRecord)

    @property
    def artifacts(self) -> tuple[Artifact, ...]:
        return self.document(ArtifactManifest).artifacts

    @functools.cached_property
    def approvals(self) -> Approvals:
        absent = Layout.APPROVALS not in self.files
        return Approvals(task_id=self.record.task_id) if absent else self.document(Approvals)

    def held(self, artifact: Artifact) -> File | None:
        return self.files.get(f"{Layout.ARTIFACTS}/{canonical(artifact.path)}")

    def under(self, folder: str) -> dict[str, File]:
        prefix = f"{folder}/"
        return {path.removeprefix(prefix): file for path, file in self.files.items() if path.startswith(prefix)}
