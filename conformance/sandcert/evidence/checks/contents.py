"""What the folder holds: readable manifests, plain files, nothing unlisted and no credential."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from sandcert.contract.manifests import InputManifest, Layout, TaskRecord, WorkspaceBaseline
from sandcert.evidence.credentials import PRIVATE_KEY, SHORTEST_VALUE, VALUE_IN_URL
from sandcert.evidence.disk import File
from sandcert.evidence.folder import Reading
from sandcert.evidence.paths import canonical
from sandcert.evidence.task import INPUTS, LOG_NAME, CannotTell, Task

_NEEDED = (Layout.TASK, Layout.INPUT_MANIFEST, Layout.ARTIFACT_MANIFEST)
_LAYOUT = frozenset(Layout) - {Layout.ARTIFACTS, Layout.WORKSPACE}
_LOCK = re.compile(r"(sessions/.*)?session\.lock|(.*/)?\.gitkeep")
_NOTES = ("README.md", ".DS_Store")
_RANDOM = re.compile(r"(?=(?:.*?\d){3})(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+=]{24,}")  # no name in a store is like this


def tasks_present(reading: Reading) -> Iterator[str]:
    if not reading.tasks:
        why = "".join(f": {cause}" for cause in list(reading.unreadable.values())[:1])
        yield f"no {Layout.TASK} or manifest was read from {reading.evidence.folder}{why}"


def manifests_readable(task: Task) -> Iterator[str]:
    yield from (f"{name} is missing" for name in _NEEDED if name not in task.files)
    yield from (f"{name}: {cause}" for name, cause in task.malformed.items())


def files_readable(reading: Reading) -> Iterator[str]:
    yield from (f"{path}: {cause}" for path, cause in sorted(reading.unreadable.items()))
    for folder, files in [("", reading.strays), *((task.folder, task.files) for task in reading.tasks)]:
        for path, file in files.items():
            if file.type == "link" and not path.startswith(f"{Layout.WORKSPACE}/"):  # there, the baseline decides
                yield f"{folder}{path}: a link, not a plain file"


def nothing_unlisted(task: Task) -> Iterator[str]:
    listed = {f"{Layout.ARTIFACTS}/{canonical(each.path)}" for each in task.artifacts}
    judged_elsewhere = (f"{Layout.WORKSPACE}/", f"{INPUTS}/")
    for path, file in task.files.items():
        known = path in listed or path in _LAYOUT or path.startswith(judged_elsewhere) or LOG_NAME.fullmatch(path)
        if not known and not _is_harmless(path, file):
            yield f"{path} is in no manifest"


def no_strays(reading: Reading) -> Iterator[str]:
    yield from (f"{path} is empty: a task's evidence may never have been written" for path in reading.empty_folders)
    # In a folder with no task below it, even a harmless file would hide that the folder is empty.
    above = {str(folder) for task in reading.tasks for folder in PurePosixPath(task.folder).parents}
    for path, file in reading.strays.items():
        folder, _, name = path.rpartition("/")
        if not (_is_harmless(name, file) and (not above or (folder or ".") in above)):
            yield f"{path} belongs to no task"


def _is_harmless(path: str, file: File) -> bool:
    return path in _NOTES or (file.size == 0 and bool(_LOCK.fullmatch(path)))


def no_credentials(reading: Reading) -> Iterator[str]:
    inherited = {task.folder + path for task in reading.tasks if reading.credentials for path in _inherited(task)}
    for path, kinds in sorted(reading.credentials.items()):
        # Many repositories keep a key for their own tests.
        yield from (f"{path} holds {kind}" for kind in sorted(kinds) if kind != PRIVATE_KEY or path not in inherited)
    if reading.unreadable:
        raise CannotTell(f"{min(reading.unreadable)} could not be searched")
    if unread := [task.folder + Layout.TASK for task in reading.tasks if TaskRecord not in task.documents]:
        raise CannotTell(f"without {unread[0]}, its variables are unknown")
    if unset := [name for name in reading.evidence.secret_variables if not reading.evidence.value_of(name)]:
        raise CannotTell(f"unset or under {SHORTEST_VALUE} characters, so not searched for: {', '.join(unset)}")


def _inherited(task: Task) -> Iterator[str]:
    if WorkspaceBaseline in task.documents:
        for path, sha256 in task.document(WorkspaceBaseline).files.items():
            for place in (f"{folder}/{canonical(path)}" for folder in (Layout.WORKSPACE, INPUTS)):
                if place in task.files and task.files[place].sha256 == sha256:
                    yield place


def credentials_by_reference(task: Task) -> Iterator[str]:
    for number, (name, reference) in enumerate(task.record.credentials.items(), 1):
        if not name.isidentifier():
            yield f"{Layout.TASK}: credential {number} is not under a plain variable name"
        elif VALUE_IN_URL.search(reference) or (len(reference) <= 200 and _RANDOM.fullmatch(reference)):
            yield f"{Layout.TASK}: the reference for {name} holds a password, or is a random value"


def sources_without_passwords(task: Task) -> Iterator[str]:
    for each in task.document(InputManifest).files:
        if VALUE_IN_URL.search(each.source):
            yield f"{Layout.INPUT_MANIFEST}: the source of {each.path!r} holds a password"
