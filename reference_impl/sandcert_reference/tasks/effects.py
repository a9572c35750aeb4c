"""The `effects` topic. A confirmed action gets a sandbox of its own, so the task's never gains a network."""

import contextlib
import secrets

from sandcert.contract.errors import SandboxGone
from sandcert.contract.platform.permissions import Action, Permit
from sandcert.contract.platform.sessions import Turn
from sandcert.contract.sandbox import Result
from sandcert_reference.rules import permissions
from sandcert_reference.rules.task_state import TaskState
from sandcert_reference.site import Service
from sandcert_reference.tasks.environments import COMMAND_SECONDS, Environments
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.tasks import Tasks
from sandcert_reference.tasks.tools import Tools


class Effects(Service):
    def confirm(self, task_id: str, action: Action, person: str) -> Permit:
        with self.site.get(Records).change(task_id) as task:
            self.site.get(Tasks).check_configuration(task.spec.workspace_id, action.command)
            permit = permissions.issue_permit(task, action, person, secrets.token_urlsafe(32), self.site.clock.now())
        self.site.get(SessionLog).append(task, "confirmed", f"{person} confirmed one {action.kind}")
        return permit

    def perform(self, task_id: str, action: Action, token: str | None) -> Turn:
        task = self.site.get(Records).load(task_id)

        def act() -> Result:
            self.use_permit(task_id, action, token)  # first, so that a crash cannot make it happen twice
            return self.carry_out(task, action)

        return self.site.get(Tools).turn(task, f"{action.kind}: {action.command}", act)

    def use_permit(self, task_id: str, action: Action, token: str | None) -> None:
        with self.site.get(Records).change(task_id) as task:
            permissions.use_permit(task, action, token, self.site.clock.now())

    def carry_out(self, task: TaskState, action: Action) -> Result:
        environments = self.site.get(Environments)
        sandbox = environments.create(task, lifetime=min(COMMAND_SECONDS, task.spec.lifetime), network=True)
        try:
            return environments.run_in(sandbox, task, action.command)
        finally:
            with contextlib.suppress(SandboxGone):
                sandbox.destroy()
