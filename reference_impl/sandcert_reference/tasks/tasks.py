"""The `tasks` topic."""

import secrets

from sandcert.contract.errors import Refused, Unavailable
from sandcert.contract.manifests import InputFile
from sandcert.contract.platform.tasks import Files, Task, TaskSpec
from sandcert_reference.rules import task_state
from sandcert_reference.rules.permissions import check_no_secret
from sandcert_reference.rules.task_state import Failure, TaskState
from sandcert_reference.site import Service
from sandcert_reference.tasks.environments import Environments
from sandcert_reference.tasks.evidence import evidence_of
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.staging import Staging
from sandcert_reference.tasks.vault import Vault
from sandcert_reference.tasks.workspaces import Workspaces

_LONGEST_ID = 200


class Tasks(Service):
    def create(self, spec: TaskSpec) -> Task:
        if not spec.task_id.strip() or not spec.task_id.isprintable() or len(spec.task_id) > _LONGEST_ID:
            raise Refused("bad_task_id", f"a task id is 1 to {_LONGEST_ID} printable characters")
        self.check_configuration(spec.workspace_id, spec.model_dump())
        revision = self.site.get(Workspaces).revision(spec.workspace_id)
        task = self.new_task(spec, f"session-{secrets.token_hex(8)}", revision)
        log = self.site.get(SessionLog)
        log.begin(task.session_id)
        self._records.add(task)
        log.append(task, "opened", f"input version {task.input_version}")
        return self._records.view(task)

    def new_task(self, spec: TaskSpec, session_id: str, revision: int) -> TaskState:
        return task_state.new_task(spec, session_id, revision)

    def check_configuration(self, workspace_id: str, fields: object) -> None:
        check_no_secret(map(str.encode, _texts(fields)), self.site.get(Vault).secrets(workspace_id))

    def start(self, task_id: str) -> Task:
        environments = self.site.get(Environments)
        task, environment = environments.observe(self._records.load(task_id))
        if environment == "unknown":
            raise Unavailable("the provider cannot say whether the task's sandbox still exists")
        return self._records.view(task if environment == "exists" else environments.start(task))

    def get(self, task_id: str) -> Task:
        return self._records.view(*self.site.get(Environments).observe(self._records.load(task_id)))

    def change_inputs(self, task_id: str, inputs: tuple[InputFile, ...]) -> Task:
        with self._records.change(task_id) as task:
            self.check_configuration(task.spec.workspace_id, [each.model_dump() for each in inputs])
            task_state.set_inputs(task, inputs, self.site.get(Workspaces).revision(task.spec.workspace_id))
        self.site.get(SessionLog).append(task, "inputs_changed", f"input version {task.input_version}")
        return self._records.view(task)

    def fail(self, task_id: str, reason: str) -> Task:
        with self._records.change(task_id) as task:
            task.failure = Failure(cause="task_failed", reason=reason)
        return self._records.view(task)

    def complete(self, task_id: str) -> Task:
        task = self._records.load(task_id)
        for artifact in task.artifacts.values():
            if artifact.persisted:
                try:
                    self.site.get(Staging).read(task, artifact)
                except Refused as damage:
                    raise Refused("not_persisted", damage.message) from None
        with self._records.change(task_id) as task:
            task_state.complete(task)
        self.site.get(SessionLog).append(task, "done", "every artifact is persisted")
        return self._records.view(task)

    def export(self, task_id: str) -> Files:
        return Files(files=evidence_of(self.site, task_id))

    @property
    def _records(self) -> Records:
        return self.site.get(Records)


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        return [text for each in value for text in _texts(each)]
    return [value] if isinstance(value, str) else []
