"""The `credentials` topic. A value travels only in the environment of the one command that asked for it."""

from sandcert.contract.platform.permissions import Credential, Lease
from sandcert.contract.platform.sessions import Turn
from sandcert.contract.sandbox import Result
from sandcert_reference.rules.permissions import check_tool, reference_of
from sandcert_reference.rules.task_state import TaskState
from sandcert_reference.site import Service
from sandcert_reference.tasks.environments import Environments
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.tools import Tools
from sandcert_reference.tasks.vault import Vault
from sandcert_reference.tasks.workspaces import Workspaces


class Credentials(Service):
    def register(self, workspace_id: str, credential: Credential) -> None:
        self.site.get(Workspaces).revision(workspace_id)
        self.site.get(Vault).keep(workspace_id, credential)

    def run(self, task_id: str, command: str, variables: tuple[str, ...], access_token: str) -> Turn:
        task = self.site.get(Records).load(task_id)

        def act() -> Result:
            check_tool(task, "shell")
            values = self.resolve(task, variables, access_token)
            leases = self.lease(task, variables)
            try:
                return self.site.get(Environments).run(task, command, values)
            finally:
                self.revoke(task, leases)

        return self.site.get(Tools).turn(task, f"shell with {', '.join(variables)}: {command}", act)

    def leases(self, task_id: str) -> tuple[Lease, ...]:
        return tuple(self.site.get(Records).load(task_id).leases)

    def resolve(self, task: TaskState, variables: tuple[str, ...], access_token: str) -> dict[str, str]:
        vault = self.site.get(Vault)
        return {
            name: vault.resolve(task.spec.workspace_id, reference_of(task, name), access_token) for name in variables
        }

    def lease(self, task: TaskState, variables: tuple[str, ...]) -> range:
        with self.site.get(Records).change(task.id) as task:
            first = len(task.leases)
            task.leases += [Lease(reference=reference_of(task, name), revoked=False) for name in variables]
        return range(first, len(task.leases))

    def revoke(self, task: TaskState, leases: range) -> None:
        with self.site.get(Records).change(task.id) as task:
            task.revoke(leases)
