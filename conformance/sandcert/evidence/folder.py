"""Reads a folder of evidence once: finds its tasks, parses their records, and hashes and searches every file."""

import hashlib
import itertools
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sandcert.contract.manifests import ArtifactManifest, TaskRecord
from sandcert.evidence import limits, packed
from sandcert.evidence.credentials import SHORTEST_VALUE, Search
from sandcert.evidence.disk import File, cause, chunks, walk
from sandcert.evidence.documents import Malformed, parse
from sandcert.evidence.session_log import Log, read_log
from sandcert.evidence.task import DOCUMENTS, LOG_NAME, Task

if TYPE_CHECKING:  # slow to import, and only Apple work needs it
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

_MOST_THREADS = 8
_WORTH_A_THREAD = 32 * 1024  # for a smaller file, handing over the interpreter's lock costs more than hashing


@dataclass(frozen=True)
class Trust:
    """Whom the user trusts for Apple work. Nothing in the evidence can add to it."""

    team: str | None = None
    kind: str | None = None
    nodes: Mapping[str, "Ed25519PublicKey"] = field(default_factory=dict)
    extra_roots: tuple[bytes, ...] = ()
    no_apple_work: bool = False


@dataclass(frozen=True)
class Evidence:
    folder: Path
    trust: Trust = field(default_factory=Trust)
    secret_variables: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=lambda: dict(os.environ), repr=False)
    """Where the values of those variables, and of the tasks' own, are looked up."""

    def value_of(self, variable: str) -> str | None:
        """None if there is none that could be told from chance."""
        value = self.environment.get(variable, "").strip()
        return value if len(value) >= SHORTEST_VALUE else None


@dataclass
class Reading:
    evidence: Evidence
    search: Search
    tasks: list[Task]
    strays: dict[str, File]
    """Files that belong to no task."""
    empty_folders: list[str]
    """Those beside the tasks."""
    variables: set[str]
    """Whose values were to be searched for."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """By path from the top: the cause."""
    credentials: dict[str, set[str]] = field(default_factory=dict)
    """By path from the top: the kinds that were found."""


def read(evidence: Evidence, stop: threading.Event | None = None) -> Reading:
    """Whatever the folder holds, the answer is a reading. Once `stop` is set, no more is hashed."""
    empty: list[str] = []
    try:
        files, unreadable = walk(evidence.folder, empty.append), {}
    except (Malformed, OSError) as error:
        files, unreadable = {}, {str(getattr(error, "filename", None) or evidence.folder): cause(error)}
    tasks, strays = _sorted_into_tasks(files)
    variables = set(evidence.secret_variables)
    for task in tasks:
        _read_records(task)
        if TaskRecord in task.documents:
            variables.update(task.record.credentials)
    search = Search({name: value for name in sorted(variables) if (value := evidence.value_of(name))})
    folders = {task.folder for task in tasks}
    empty = sorted(path for path in empty if tasks and _task_folder(path, folders) is None)
    reading = Reading(evidence, search, tasks, strays, empty, variables, unreadable)
    _digest_all(files, reading, stop or threading.Event())
    return reading


def _sorted_into_tasks(files: dict[str, File]) -> tuple[list[Task], dict[str, File]]:
    """A task is an outermost folder with one of the manifests in it. An artifact may have such a name too."""
    names = set(DOCUMENTS.values())
    marked = {folder + slash for folder, slash, name in (path.rpartition("/") for path in files) if name in names}
    tasks: dict[str, Task] = {}
    strays = {}
    for path, file in files.items():
        if (folder := _task_folder(path, marked)) is None:
            strays[path] = file
            continue
        if folder not in tasks:
            tasks[folder] = Task(folder)
        tasks[folder].files[path.removeprefix(folder)] = file
    return list(tasks.values()), strays


def _task_folder(path: str, marked: set[str]) -> str | None:
    above = itertools.accumulate((f"{name}/" for name in path.split("/")[:-1]), initial="")
    return next((folder for folder in above if folder in marked), None)


def _read_records(task: Task) -> None:
    for model, name in DOCUMENTS.items():
        if name in task.files:
            try:
                task.documents[model] = parse(model, task.files[name].read())
            except (Malformed, OSError) as error:
                task.malformed[name] = cause(error)
    for path in filter(LOG_NAME.fullmatch, task.files):
        try:
            with task.files[path].open() as stream:
                task.logs[path] = read_log(stream)
        except (Malformed, OSError) as error:
            task.logs[path] = Log("damaged", cause(error))
    for artifact in task.artifacts if ArtifactManifest in task.documents else ():
        if artifact.kind == "archive" and artifact.path not in task.archives and (file := task.held(artifact)):
            try:
                with file.open() as stream:
                    task.archives[artifact.path] = packed.members(stream, file.size)
            except (Malformed, OSError) as error:
                task.archives[artifact.path] = cause(error)


def _digest_all(files: dict[str, File], reading: Reading, stop: threading.Event) -> None:
    large = sorted((path for path in files if files[path].size >= _WORTH_A_THREAD), key=lambda path: -files[path].size)
    shared = iter(large)

    def work(paths: Iterable[str]) -> None:
        for path in paths:
            found = set(reading.search.found_in([os.fsencode(path)]))
            try:
                _digest(files[path], reading.search, found, stop)
            except (Malformed, OSError) as error:
                reading.unreadable[path] = cause(error)
            if found:
                reading.credentials[path] = found

    work(path for path in files if files[path].size < _WORTH_A_THREAD)
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, [shared] * threads))


def _digest(file: File, search: Search, found: set[str], stop: threading.Event) -> None:
    """One pass over the bytes serves the hash and the search."""
    if file.type == "link":
        file.sha256 = file.digest()
        return
    digest, head = hashlib.sha256(), bytearray()

    def hashed(pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            if stop.is_set():
                raise Malformed("the run ended before it was read")
            digest.update(piece)
            head.extend(piece[: limits.HEAD - len(head)])
            yield piece

    with file.open() as stream:
        found.update(search.found_in(hashed(chunks(stream))))
        file.sha256 = digest.hexdigest()
        if packed.packing(bytes(head)):
            packed.look_inside(stream, packed.Budget(file.size), lambda inner: found.update(search.found_in(inner)))
