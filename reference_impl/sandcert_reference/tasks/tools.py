"""The `tools` topic. Every use is a turn of the session: the request is recorded first, then how it ended."""

import difflib
from collections.abc import Callable

from sandcert.contract.errors import Refused
from sandcert.contract.platform.sessions import Turn
from sandcert.contract.sandbox import Result
from sandcert_reference.rules.permissions import check_tool
from sandcert_reference.rules.task_state import TaskState
from sandcert_reference.site import Service
from sandcert_reference.tasks.environments import Environments
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.workspaces import Workspaces


class Tools(Service):
    def call(self, task_id: str, tool: str, argument: str) -> Turn:
        return self.use(self.site.get(Records).load(task_id), tool, argument)

    def use(self, task: TaskState, tool: str, argument: str) -> Turn:
        def act() -> Result:
            self.check(task, tool)
            if tool in ("shell", "run-tests", "network"):
                return self.site.get(Environments).run(task, argument)
            if tool not in ("read-file", "make-patch"):
                raise Refused("tool_not_granted", f"there is no tool {tool!r}")
            with self.site.get(Environments).using(task) as sandbox:
                try:
                    data = sandbox.read(argument)
                except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
                    return Result(1, b"", f"{argument}: {type(error).__name__}".encode())
            return Result(0, data if tool == "read-file" else self._patch(task, argument, data), b"")

        return self.turn(task, f"{tool}: {argument}", act)

    def check(self, task: TaskState, tool: str) -> None:
        check_tool(task, tool)

    def turn(self, task: TaskState, request: str, act: Callable[[], Result]) -> Turn:
        log = self.site.get(SessionLog)
        log.append(task, "command", request)
        try:
            result = act()
        except Refused as refusal:
            log.append(task, "refused", str(refusal))
            raise
        output = (result.stdout + result.stderr).decode(errors="replace")
        return Turn(output=log.append(task, "result", output), exit_code=result.exit_code)

    def _patch(self, task: TaskState, path: str, data: bytes) -> bytes:
        listed = next((each for each in task.spec.inputs if each.path == path), None)
        before = self.site.get(Workspaces).content(listed.sha256) if listed else b""
        names = f"a/{path}".encode(), f"b/{path}".encode()
        lines = difflib.diff_bytes(difflib.unified_diff, before.splitlines(True), data.splitlines(True), *names)
        return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
