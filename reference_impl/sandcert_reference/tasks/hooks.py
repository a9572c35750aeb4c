"""Operator hooks that do harm to one task. The platform offers them only when it runs for testing."""

from typing import Literal

from sandcert_reference.disk import write_whole
from sandcert_reference.rules import returns
from sandcert_reference.site import Service
from sandcert_reference.store.tasks import session_events
from sandcert_reference.tasks.environments import Environments
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.staging import Staging
from sandcert_reference.tasks.switches import Switches

_HALF_A_RECORD = '{"format": 1, "kind": "command", "text": "never ackno'


class SandboxFaults(Service):
    def end_behind_back(self, task_id: str, how: Literal["crash", "expiry"]) -> None:
        with self.site.get(Records).change(task_id) as task:
            if task.live and how == "expiry":
                task.live.deadline = self.site.clock.now()
        with self.site.get(Environments).using(task) as sandbox:
            sandbox.destroy()

    def cut_off(self, task_id: str, cut: bool) -> None:
        self.site.get(Switches).set(task_id, "cut-off", "on" if cut else None)


class SessionFaults(Service):
    def tear_tail(self, session_id: str) -> None:
        self.site.get(Records).of_session(session_id)
        if (path := self.site.get(SessionLog).path(session_id)).exists():
            with path.open("a", encoding="ascii") as file:
                file.write(_HALF_A_RECORD)
        else:
            with self.site.database.write() as connection:
                connection.execute(session_events.insert(), {"session_id": session_id, "record": _HALF_A_RECORD})
                connection.rollback()


class StorageFaults(Service):
    def fill_store(self, task_id: str, full: bool) -> None:
        self.site.get(Switches).set(task_id, "store-full", "on" if full else None)

    def damage_transfers(self, task_id: str, how: Literal["cut", "flip"]) -> None:
        self.site.get(Switches).set(task_id, "damage", how)

    def tamper(self, task_id: str, path: str, data: bytes) -> None:
        task = self.site.get(Records).load(task_id)
        write_whole(self.site.get(Staging).folder(task) / str(returns.persisted(task, path).sha256), data)

    def crash_next_merge(self, task_id: str) -> None:
        self.site.get(Switches).set(task_id, "crash-merge", "on")
