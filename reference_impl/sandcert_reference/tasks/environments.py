"""A task's sandbox. The provider has the last word on whether it exists, and nothing ever runs anywhere else."""

import contextlib
import shlex
from collections.abc import Iterator, Mapping
from datetime import timedelta
from pathlib import PurePosixPath

from sandcert.contract.errors import Refused, SandboxGone, Unavailable
from sandcert.contract.manifests import EnvironmentState
from sandcert.contract.sandbox import Result, Sandbox
from sandcert_reference.rules import task_state
from sandcert_reference.rules.task_state import Environment, Failure, TaskState
from sandcert_reference.site import Service, Site
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.switches import Switches
from sandcert_reference.tasks.workspaces import Workspaces

COMMAND_SECONDS = 300


class Environments(Service):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._handles: dict[str, Sandbox] = {}
        self._destroying: set[str] = set()
        self._connect = getattr(site.provider, "connect", None)

    def start(self, task: TaskState) -> TaskState:
        if task.spec.task_class == "persistent":
            raise Refused("not_discardable", "a persistent task's state stays out of sandboxes")
        inputs = self.inputs(task)
        deadline = self.site.clock.now() + timedelta(seconds=task.spec.lifetime)
        with contextlib.ExitStack() as unless_recorded:
            sandbox = self.create(task, lifetime=task.spec.lifetime, network="network" in task.spec.tools)
            unless_recorded.callback(_destroy, sandbox)
            with contextlib.suppress(SandboxGone):  # it is then recorded, and found gone like any other
                _upload(sandbox, inputs)
            environment = Environment(sandbox_id=sandbox.id, input_version=task.input_version, deadline=deadline)
            with self.site.get(Records).change(task.id) as task:
                if task.live:  # another caller was quicker
                    return task
                self._handles[sandbox.id] = sandbox
                task_state.begin_environment(task, environment)
            unless_recorded.pop_all()
        self.site.get(SessionLog).append(task, "environment_started", sandbox.id)
        return task

    def inputs(self, task: TaskState) -> dict[str, bytes]:
        workspaces = self.site.get(Workspaces)
        present = workspaces.hashes(task.spec.workspace_id)
        for each in task.spec.inputs:
            if present.get(each.path) != each.sha256:
                raise Refused("input_changed", f"{each.path!r} is missing, or does not match the input manifest")
        return {each.path: workspaces.content(each.sha256) for each in task.spec.inputs}

    def create(self, task: TaskState, *, lifetime: float, network: bool) -> Sandbox:
        self._check_reachable(task)
        return self.site.provider.create(lifetime=lifetime, network=network)

    def observe(self, task: TaskState) -> tuple[TaskState, EnvironmentState]:
        """Ask the provider, and bring the record in line with its answer."""
        if not task.live:
            return task, "gone"
        try:
            if self.handle(task, task.live).alive():
                return task, "exists"
        except SandboxGone:
            pass
        except (Unavailable, OSError):
            return task, "unknown"
        return self._vanished(task, task.live), "gone"

    @contextlib.contextmanager
    def using(self, task: TaskState) -> Iterator[Sandbox]:
        """Refuses `environment_gone` if the sandbox has ended, or ends within the block."""
        if task.live:
            try:
                yield self.handle(task, task.live)
                return
            except SandboxGone:
                self._vanished(task, task.live)
        raise Refused("environment_gone", "the task has no sandbox; resume its session to get one")

    def run(self, task: TaskState, command: str, env: Mapping[str, str] | None = None) -> Result:
        with self.using(task) as sandbox:
            result = self.run_in(sandbox, task, command, env)
            if result.exit_code != 0 and not sandbox.alive():  # some providers report only a killed command
                raise SandboxGone
            return result

    def run_in(self, sandbox: Sandbox, task: TaskState, command: str, env: Mapping[str, str] | None = None) -> Result:
        return sandbox.run(f"export TASK_ID={shlex.quote(task.id)}\n{command}", timeout=COMMAND_SECONDS, env=env)

    def destroy(self, task: TaskState) -> None:
        task, _ = self.observe(task)  # one that had already expired was not destroyed
        if not task.live:
            return
        # With no handle and no way to get one, nothing can reach the sandbox again, and its lifetime ends it.
        if self._connect or task.live.sandbox_id in self._handles:
            with contextlib.suppress(SandboxGone):
                sandbox = self.handle(task, task.live)
                self._destroying.add(sandbox.id)  # a command that is running may see the end first
                sandbox.destroy()
        self.ended(task, task.live, _destroyed())
        self._destroying.discard(task.live.sandbox_id)

    def handle(self, task: TaskState, environment: Environment) -> Sandbox:
        self._check_reachable(task)
        if sandbox := self._handles.get(environment.sandbox_id):
            return sandbox
        if self._connect:
            return self._handles.setdefault(environment.sandbox_id, self._connect(environment.sandbox_id))
        if not self.site.get(Records).load(task.id).live:  # destroyed since the caller looked
            raise SandboxGone
        raise Unavailable("the provider cannot reconnect to a sandbox that another process made")

    def ended(self, task: TaskState, environment: Environment, failure: Failure) -> TaskState:
        with self.site.get(Records).change(task.id) as task:
            if not task.live or task.live.sandbox_id != environment.sandbox_id:  # already noted
                return task
            task_state.end_environment(task, task.live, failure)
        self._handles.pop(environment.sandbox_id, None)
        self.site.get(SessionLog).append(task, "environment_ended", environment.sandbox_id)
        return task

    def close(self) -> None:
        if not self._connect:  # nobody could use them again
            for sandbox in list(self._handles.values()):
                with contextlib.suppress(Unavailable):
                    _destroy(sandbox)

    def _vanished(self, task: TaskState, environment: Environment) -> TaskState:
        if environment.sandbox_id in self._destroying:
            return self.ended(task, environment, _destroyed())
        return self.ended(task, environment, task_state.why_it_vanished(environment, self.site.clock.now()))

    def _check_reachable(self, task: TaskState) -> None:
        if self.site.get(Switches).get(task.id, "cut-off"):
            raise Unavailable("the sandbox provider cannot be reached")


def _destroyed() -> Failure:
    return Failure(cause="sandbox_destroyed", reason="the sandbox was destroyed mid-task")


def _upload(sandbox: Sandbox, files: Mapping[str, bytes]) -> None:
    if folders := {f"./{PurePosixPath(path).parent}" for path in files if "/" in path}:
        sandbox.run(shlex.join(["mkdir", "-p", *sorted(folders)]), timeout=COMMAND_SECONDS)
    for path, data in files.items():
        sandbox.write(path, data)


def _destroy(sandbox: Sandbox) -> None:
    with contextlib.suppress(SandboxGone):
        sandbox.destroy()
