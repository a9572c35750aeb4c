"""The `sessions` topic."""

from collections.abc import Callable
from typing import get_args

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import HandoffOwner, SessionEvent
from sandcert.contract.platform.sessions import Loss, Resumption, SessionStatus, Turn
from sandcert.contract.platform.tasks import TaskSpec
from sandcert_reference.rules.task_state import TaskState
from sandcert_reference.site import Service
from sandcert_reference.tasks.environments import Environments
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.tasks import Tasks
from sandcert_reference.tasks.tools import Tools
from sandcert_reference.tasks.workspaces import Workspaces


class Sessions(Service):
    def open(self, task_id: str, owner: HandoffOwner, lifetime: float) -> SessionStatus:
        tasks, workspace_id = self.site.get(Tasks), self.site.get(Workspaces).create()
        tasks.create(TaskSpec(task_id=task_id, workspace_id=workspace_id, handoff_owner=owner, lifetime=lifetime))
        return self.status(tasks.start(task_id).session_id)

    def find(self, task_id: str) -> SessionStatus:
        return self._status(lambda: self.site.get(Records).load(task_id))

    def status(self, session_id: str) -> SessionStatus:
        return self._status(lambda: self.task_of(session_id))

    def run(self, session_id: str, command: str) -> Turn:
        return self.site.get(Tools).use(self.task_of(session_id), "shell", command)

    def events(self, session_id: str) -> tuple[SessionEvent, ...]:
        return self.site.get(SessionLog).read(self.task_of(session_id))

    def destroy_environment(self, session_id: str) -> None:
        self.site.get(Environments).destroy(self.task_of(session_id))

    def resume(self, session_id: str) -> Resumption:
        before = self.task_of(session_id)
        after = self.site.get(Tasks).start(before.id)
        replaced = before.environment is not None and before.environment.sandbox_id != after.sandbox_id
        lost = get_args(Loss) if replaced else ()
        self.site.get(SessionLog).append(before, "resumed", f"lost: {', '.join(lost) or 'nothing'}")
        return Resumption(status=self.status(session_id), lost=lost)

    def task_of(self, session_id: str) -> TaskState:
        return self.site.get(Records).of_session(session_id)

    def _status(self, load: Callable[[], TaskState]) -> SessionStatus:
        try:
            task = load()
        except Refused:
            return SessionStatus(session_exists=False, environment="gone")
        task, environment = self.site.get(Environments).observe(task)
        return SessionStatus(
            session_exists=True,
            environment=environment,
            session_id=task.session_id,
            task_id=task.id,
            sandbox_id=task.environment.sandbox_id if task.environment else None,
        )
