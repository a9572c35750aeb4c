"""The `sessions` topic on Harness. Whether a session exists, and its events, come from Harness alone.

Harness knows nothing of sandboxes. The link to one, its state and the list of losses are the driver's.
"""

import contextlib
import threading
from pathlib import Path
from typing import get_args

from deepseek_harness.errors import JsonRpcError  # type: ignore[import-untyped]

from sandcert.contract.errors import Refused, SandboxGone, Unavailable, Unsupported
from sandcert.contract.manifests import EnvironmentState, HandoffOwner, SessionEvent
from sandcert.contract.platform.sessions import Loss, Resumption, SessionStatus, Turn
from sandcert.contract.sandbox import Provider, Result, Sandbox
from sandcert.drivers.harness.runtime import Runtime
from sandcert.drivers.harness.stage import Stage
from sandcert.evidence.harness import folder_name, text_of
from sandcert.evidence.session_log import read_log

_COMMAND_SECONDS = 300


class _Session:
    """Each has a Harness process of its own, so that killing it disturbs no other."""

    def __init__(self, session_id: str, home: Path, lifetime: float = 0) -> None:
        self.id, self.lifetime = session_id, lifetime
        self.sandbox: Sandbox | None = None
        self.turn = threading.RLock()
        self.stage = Stage(self._in_sandbox)
        self.runtime: Runtime | None = None
        self._home = home
        self._outcome: Result | Exception | None = None

    def begin(self) -> None:
        """Harness stores nothing before a first turn."""
        self.runtime = Runtime(self._home, self.stage)
        self.runtime.harness.run("Begin.", session_id=self.id)

    def rejoin(self) -> Runtime | None:
        """A process that has the session. None if a new Harness refuses to resume it."""
        with self.turn:
            if not self.is_running():
                self.kill()
                with contextlib.suppress(JsonRpcError), contextlib.ExitStack() as unless_resumed:
                    unless_resumed.callback((runtime := Runtime(self._home, self.stage)).kill)
                    runtime.harness.resume_session(self.id)
                    self.runtime = runtime  # only now: having one is taken for having the session
                    unless_resumed.pop_all()
            return self.runtime

    def is_running(self) -> bool:
        runtime = self.runtime
        return runtime is not None and runtime.is_running()

    def kill(self) -> None:
        runtime, self.runtime = self.runtime, None
        if runtime:
            runtime.kill()

    def run(self, command: str) -> Turn:
        with self.turn:
            if not (runtime := self.rejoin()):
                raise Refused("no_session", f"Harness cannot resume {self.id!r}")
            self.stage.next_command = command
            events = runtime.harness.run("Run the next command.", session_id=self.id).events
            outcome, self._outcome = self._outcome, None
        if isinstance(outcome, SandboxGone):
            raise Refused("environment_gone", "the session's sandbox has ended")
        if isinstance(outcome, Exception):
            raise outcome
        results = [text_of("tool/result", each.get("data")) for each in events if each.get("type") == "tool/result"]
        if outcome is None or not results:  # Harness calls a turn completed also when it has no such tool
            raise Unavailable(f"Harness did not call the sandbox's tool: {''.join(results)}")
        return Turn(output=results[-1], exit_code=outcome.exit_code)

    def environment(self) -> EnvironmentState:
        try:
            return "exists" if self.sandbox and self.sandbox.alive() else "gone"
        except Unavailable:
            return "unknown"

    def _in_sandbox(self, command: str) -> tuple[str, bool]:
        try:
            if self.sandbox is None:
                raise SandboxGone
            self._outcome = result = self.sandbox.run(command, timeout=_COMMAND_SECONDS)
        except Exception as error:
            self._outcome = error
            return f"the sandbox did not run it: {type(error).__name__}", True
        return (result.stdout + result.stderr).decode(errors="replace"), False


class Sessions:
    """A task's id is its session's, since Harness has no other place for one."""

    def __init__(self, home: Path, provider: Provider) -> None:
        self._home, self._provider = home, provider
        self._sessions: dict[str, _Session] = {}

    def open(self, task_id: str, owner: HandoffOwner, lifetime: float) -> SessionStatus:
        if task_id in self._sessions:
            raise Refused("task_exists", f"there is already a task {task_id!r}")
        session = self._sessions[task_id] = _Session(task_id, self._home, lifetime)
        session.begin()
        self._give_sandbox(session)
        return self.status(task_id)

    def find(self, task_id: str) -> SessionStatus:
        if not (status := self.status(task_id)).session_exists:
            raise Refused("no_session", f"Harness has no session {task_id!r}")
        return status

    def status(self, session_id: str) -> SessionStatus:
        if not (session := self._sessions.get(session_id)):
            with contextlib.closing((stranger := _Session(session_id, self._home)).stage):
                exists = stranger.rejoin() is not None
                stranger.kill()
            return SessionStatus(session_exists=exists, environment="gone")
        return SessionStatus(
            session_exists=bool(session.is_running() or session.rejoin()),
            environment=session.environment(),
            session_id=session_id,
            task_id=session_id,
            sandbox_id=session.sandbox.id if session.sandbox else None,
        )

    def run(self, session_id: str, command: str) -> Turn:
        return self._known(session_id).run(command)

    def events(self, session_id: str) -> tuple[SessionEvent, ...]:
        """From the log on disk, with sandcert's own reader: Harness repairs a log when it resumes it."""
        path = next(self._home.glob(f"sessions/*/{folder_name(session_id)}/session.v*.jsonl*"), None)
        if path is None:
            raise Refused("no_session", f"Harness has no log of {session_id!r}")
        events: list[SessionEvent] = []
        with path.open("rb") as file:
            log = read_log(file, events.append)
        if log.verdict in ("damaged", "unsupported"):
            raise ValueError(f"Harness's log is {log.verdict}: {log.reason}")
        return tuple(events)

    def destroy_environment(self, session_id: str) -> None:
        """Harness is killed too, once its turn has ended, so that what follows rests only on what it stored."""
        session = self._known(session_id)
        if session.sandbox:
            with contextlib.suppress(SandboxGone):
                session.sandbox.destroy()
        with session.turn:
            session.kill()

    def resume(self, session_id: str) -> Resumption:
        session = self._known(session_id)
        lost = self.find(session_id).environment == "gone"
        if lost:
            self._give_sandbox(session)
        return Resumption(status=self.status(session_id), lost=get_args(Loss) if lost else ())

    def kill_all(self) -> None:
        for session in list(self._sessions.values()):
            session.kill()

    def close(self) -> None:
        self.kill_all()
        for session in list(self._sessions.values()):
            session.stage.close()
            if session.sandbox:
                with contextlib.suppress(SandboxGone):
                    session.sandbox.destroy()

    def _give_sandbox(self, session: _Session) -> None:
        try:
            session.sandbox = self._provider.create(lifetime=session.lifetime, network=False)
        except Unsupported:  # it cannot turn the network off, and no command here needs that
            session.sandbox = self._provider.create(lifetime=session.lifetime, network=True)

    def _known(self, session_id: str) -> _Session:
        if session_id not in self._sessions:
            raise Refused("no_session", f"no session {session_id!r} was opened")
        return self._sessions[session_id]
