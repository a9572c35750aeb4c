"""Loading and storing tasks. Each change is one transaction under the task's lock."""

import contextlib
from collections.abc import Iterator

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import EnvironmentState
from sandcert.contract.platform.tasks import Task
from sandcert_reference.rules.task_state import TaskState, handoff
from sandcert_reference.site import Service
from sandcert_reference.store.tasks import tasks
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.vault import Vault

_BY_TASK = sa.select(tasks.c.state).where(tasks.c.task_id == sa.bindparam("key"))
_BY_SESSION = sa.select(tasks.c.state).where(tasks.c.session_id == sa.bindparam("key"))
_LOCKED = _BY_TASK.with_for_update()
_UPDATE = tasks.update().where(tasks.c.task_id == sa.bindparam("key"))


class Records(Service):
    def add(self, task: TaskState) -> None:
        row = {"task_id": task.id, "session_id": task.session_id, "state": task.model_dump_json()}
        try:
            with self.site.database.write() as connection:
                connection.execute(tasks.insert(), row)
        except sa.exc.IntegrityError:
            raise Refused("task_exists", f"there is already a task {task.id!r}") from None

    def load(self, task_id: str) -> TaskState:
        with self.site.database.read() as connection:
            return _parse(connection.scalar(_BY_TASK, {"key": task_id}), "no_task", task_id)

    def of_session(self, session_id: str) -> TaskState:
        with self.site.database.read() as connection:
            return _parse(connection.scalar(_BY_SESSION, {"key": session_id}), "no_session", session_id)

    @contextlib.contextmanager
    def change(self, task_id: str) -> Iterator[TaskState]:
        with self.transaction(task_id) as (_, task):
            yield task

    @contextlib.contextmanager
    def transaction(self, task_id: str) -> Iterator[tuple[sa.Connection, TaskState]]:
        """If the block raises, nothing has changed. A new failure also goes to the session."""
        with self.site.database.write() as connection:
            before = connection.scalar(_LOCKED, {"key": task_id})
            task = _parse(before, "no_task", task_id)
            known = task.failure
            yield connection, task
            failure = task.failure if task.failure is not known else None
            if failure:
                failure.reason = self.site.get(Vault).mask(task.spec.workspace_id, failure.reason)
            if (after := task.model_dump_json()) != before:
                connection.execute(_UPDATE, {"key": task_id, "state": after})
        if failure:
            self.site.get(SessionLog).append(task, "failure", f"{failure.cause}: {failure.reason}")

    def view(self, task: TaskState, environment: EnvironmentState | None = None) -> Task:
        """Without `environment` from the provider, the view goes by what was last heard."""
        spec = task.spec
        return Task(
            task_id=task.id,
            task_class=spec.task_class,
            handoff_owner=spec.handoff_owner,
            agent=spec.agent,
            input_version=task.input_version,
            state="done" if task.done else "open",
            session_id=task.session_id,
            sandbox_id=task.environment.sandbox_id if task.environment else None,
            environment=environment or ("exists" if task.live else "gone"),
            tools=spec.tools,
            credentials=spec.credentials,
            signing=spec.signing,
            handoff=handoff(task),
            inputs=spec.inputs,
            artifacts=tuple(task.artifacts.values()),
            approvals=tuple(task.approvals.values()),
        )


def _parse(state: str | None, code: str, key: str) -> TaskState:
    if state is None:
        raise Refused(code, f"{key!r} is not known")
    return TaskState.model_validate_json(state)
