"""A session's events, outside its sandbox: in a JSONL file or in the database.

SANDCERT_SESSION_STORE (`jsonl` or `database`) chooses for new sessions. An existing one stays where it began.
"""

import fcntl
import json
import os
from pathlib import Path

import sqlalchemy as sa

from sandcert.contract.errors import UsageError
from sandcert.contract.manifests import SessionEvent
from sandcert_reference.disk import sync_folder
from sandcert_reference.rules.task_state import TaskState
from sandcert_reference.site import Service, Site
from sandcert_reference.store.tasks import session_events
from sandcert_reference.tasks.vault import Vault

STORE_VARIABLE = "SANDCERT_SESSION_STORE"
_IN_FILE = {"jsonl": True, "database": False, "sqlite": False}


class SessionLog(Service):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        store = os.environ.get(STORE_VARIABLE, "").strip().lower() or "jsonl"
        if store not in _IN_FILE:
            raise UsageError(f"{STORE_VARIABLE} must be one of {', '.join(_IN_FILE)}, not {store!r}")
        self._in_file = _IN_FILE[store]

    def begin(self, session_id: str) -> None:
        if self._in_file:
            path = self.path(session_id)
            path.parent.mkdir(exist_ok=True)
            path.touch(mode=0o600)
            sync_folder(path.parent)

    def append(self, task: TaskState, kind: str, text: str) -> str:
        """Returns once the event is on disk, with the text as it was recorded."""
        text = self.conceal(task, text)
        record = json.dumps({"format": 1, "kind": kind, "text": text, "at": self.site.clock.now().isoformat()})
        if (path := self.path(task.session_id)).exists():
            self.append_line(path, record.encode() + b"\n")
        else:
            with self.site.database.write() as connection:
                connection.execute(session_events.insert(), {"session_id": task.session_id, "record": record})
        return text

    def conceal(self, task: TaskState, text: str) -> str:
        return self.site.get(Vault).mask(task.spec.workspace_id, text)

    def append_line(self, path: Path, line: bytes) -> None:
        with path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            end = file.seek(0, os.SEEK_END)
            if end and os.pread(file.fileno(), 1, end - 1) != b"\n":  # torn, so never acknowledged
                file.truncate(file.seek(path.read_bytes().rfind(b"\n") + 1))
            file.write(line)
            file.flush()
            os.fsync(file.fileno())

    def read(self, task: TaskState) -> tuple[SessionEvent, ...]:
        return tuple(
            SessionEvent(seq=seq, task_id=task.id, **json.loads(record))
            for seq, record in enumerate(self.records(task.session_id))
        )

    def records(self, session_id: str) -> list[str]:
        if (path := self.path(session_id)).exists():
            with path.open(encoding="ascii") as file:
                fcntl.flock(file, fcntl.LOCK_SH)
                return file.read().split("\n")[:-1]  # what follows the last line break is torn
        query = sa.select(session_events.c.record).where(session_events.c.session_id == session_id)
        with self.site.database.read() as connection:
            return list(connection.scalars(query.order_by(session_events.c.id)))

    def path(self, session_id: str) -> Path:
        return self.site.folder / "sessions" / f"{session_id}.jsonl"
