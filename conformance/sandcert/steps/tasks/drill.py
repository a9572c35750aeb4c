"""One task's story: what the suite did to it, and so what must now be true of it."""

import contextlib
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from sandcert.contract.errors import Refused, Unavailable
from sandcert.contract.manifests import Artifact, ArtifactKind, HandoffOwner, InputFile, SessionEvent, digest
from sandcert.contract.platform.artifacts import Artifacts, Delivery
from sandcert.contract.platform.sessions import Sessions, SessionStatus, Turn
from sandcert.contract.platform.tasks import Expected, Files, Task, Tasks, TaskSpec, Workspaces
from sandcert.engine.checks import Mismatch, Outcome, attempt, expect
from sandcert.engine.sandboxes import LIFETIME
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox import notation

T = TypeVar("T")
OWNER = HandoffOwner(role="operator", name="night rota")
_KINDS: dict[str, ArtifactKind] = {".patch": "patch", ".log": "log", ".tar": "archive", ".tgz": "archive"}


def quoted(written: str) -> list[str]:
    """Each text in quotes, in the notation for data. Bytes that are not UTF-8 become lone surrogates."""
    return [notation.spelled(each).decode(errors="surrogateescape") for each in re.findall(r'"([^"]*)"', written)]


def listed(written: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, written.split(","))))


def expected(paths: list[str]) -> tuple[Expected, ...]:
    return tuple(Expected(path=path, kind=_KINDS.get(Path(path).suffix, "report")) for path in paths)


@dataclass
class Drill:
    trial: Trial
    task_id: str = field(default_factory=lambda: f"sandcert-task-{secrets.token_hex(6)}")
    workspace_id: str = ""
    workspace: dict[str, bytes] = field(default_factory=dict)
    """What people put in the workspace."""
    session_id: str = ""
    sandbox_id: str | None = None
    inputs: tuple[InputFile, ...] = ()
    input_versions: list[str] = field(default_factory=list)
    printed: list[tuple[str, str]] = field(default_factory=list)
    """The mark of each acknowledged command and of its output, in order."""
    unordered: list[tuple[str, str]] = field(default_factory=list)
    expires: float | None = None
    """When a short-lived sandbox has ended at the latest, by the monotonic clock."""
    placeholders: dict[str, str] = field(default_factory=dict)
    outcome: Outcome[Any] = field(default_factory=Outcome)
    _unjudged: bool = False

    # Calls and their outcomes

    def topic(self, protocol: Callable[..., T]) -> T:
        """An error that no step has claimed as a refusal surfaces here, before the story goes on."""
        if self._unjudged:
            self.judge().value()
        return self.trial.topic(protocol)

    def act(self, call: Callable[[], object], *, outage: bool = False) -> None:
        """With `outage`, the scenario caused one itself, so being told of it is a refusal like any other."""
        try:
            self.outcome = attempt(call)
        except Unavailable as error:
            if not outage:
                raise
            self.outcome = Outcome(error=Refused("unavailable", str(error)))
        self._unjudged = True

    def judge(self) -> Outcome[Any]:
        self._unjudged = False
        return self.outcome

    def allow_refusal(self) -> None:
        if isinstance(self.outcome.error, Refused):
            self.judge()

    def fill(self, written: str) -> str:
        for name, value in (self.placeholders | {"task id": self.task_id}).items():
            written = written.replace(f"{{{name}}}", value)
        return written

    def data(self, written: str) -> bytes:
        return notation.data(self.fill(written))

    # The workspace and the task

    def new_workspace(self, files: dict[str, bytes]) -> None:
        self.workspace_id = self.topic(Workspaces).create()
        if files:
            self.edit(files)

    def edit(self, files: dict[str, bytes]) -> None:
        self.topic(Workspaces).write(self.workspace_id, Files(files=files))
        self.workspace |= files

    def workspace_now(self) -> dict[str, bytes]:
        return self.topic(Workspaces).read(self.workspace_id).files

    def sibling(self) -> "Drill":
        """The story of another task in the same workspace."""
        return Drill(self.trial, workspace_id=self.workspace_id, workspace=self.workspace)

    def input_file(self, path: str, source: str = "git", version: str = "r1") -> InputFile:
        return InputFile(path=path, version=version, sha256=digest(self.workspace.get(path, b"")), source=source)

    @property
    def lifetime(self) -> float:
        return min(LIFETIME, self.trial.limit("max_lifetime", LIFETIME))

    def create(self, **fields: Any) -> None:
        usual = {"task_id": self.task_id, "workspace_id": self.workspace_id, "handoff_owner": OWNER}
        spec = TaskSpec.model_validate(usual | {"lifetime": self.lifetime} | fields)
        task = self.topic(Tasks).create(spec)
        self.session_id, self.inputs, self.input_versions = task.session_id, spec.inputs, [task.input_version]

    def start(self) -> None:
        self.destroy_at_the_end()
        self.note_sandbox(self.topic(Tasks).start(self.task_id).sandbox_id)

    def change_inputs(self, inputs: tuple[InputFile, ...]) -> None:
        self.input_versions.append(self.topic(Tasks).change_inputs(self.task_id, inputs).input_version)
        self.inputs = inputs

    def record(self) -> Task:
        return self.topic(Tasks).get(self.task_id)

    def artifact(self, path: str) -> Artifact:
        artifacts = self.record().artifacts
        for each in artifacts:
            if each.path == path:
                return each
        raise Mismatch(f"{path!r} in the artifact manifest", f"only {[each.path for each in artifacts]}")

    def delivery(self, path: str, data: bytes) -> Delivery:
        labels = {"task_id": self.task_id, "input_version": self.input_versions[-1]}
        return Delivery(path=path, data=data, sha256=digest(data), size=len(data), **labels)

    def deliver(self, path: str, data: bytes, *, verify: bool = False, approver: str | None = None) -> None:
        artifacts = self.topic(Artifacts)
        artifacts.deliver(self.task_id, self.delivery(path, data))
        if verify or approver:
            artifacts.verify(self.task_id, path)
        if approver:
            artifacts.approve(self.task_id, path, digest(data), approver)

    # The session

    def open(self, lifetime: float | None = None, owner: HandoffOwner = OWNER) -> None:
        status = self.topic(Sessions).open(self.task_id, owner, lifetime or self.lifetime)
        expect(status.session_id, "the new session's id", status)
        self.session_id = status.session_id or ""
        self.destroy_at_the_end()
        self.note_sandbox(status.sandbox_id)

    def note_sandbox(self, sandbox_id: str | None) -> None:
        self.sandbox_id = sandbox_id
        self.trial.sandbox_ids += filter(None, [sandbox_id])

    def destroy_at_the_end(self) -> None:
        def destroy(session_id: str) -> None:
            with contextlib.suppress(Refused):
                self.trial.topic(Sessions).destroy_environment(session_id)

        self.trial.cleanup.callback(destroy, self.session_id)

    def run(self, command: str) -> Turn:
        return self.topic(Sessions).run(self.session_id, command)

    def say(self, text: str = "", after: str = "true") -> tuple[str, str]:
        """Run `after`, then print `text`. Returns the marks by which command and output are found among events."""
        mark = secrets.token_hex(6)
        turn = self.run(f"{after} && printf '%s-%s %s' {mark} out '{text}'")
        output = f"{mark}-out {text}".rstrip()
        expect(output in turn.output, f"the output {output!r}", turn)
        return f"{mark} out", output

    def events(self) -> tuple[SessionEvent, ...]:
        return self.topic(Sessions).events(self.session_id)

    def check_events(self) -> None:
        events = self.events()
        numbers = [each.seq for each in events]
        expect(numbers == sorted(set(numbers)), "events with rising numbers", numbers)
        text = "\n".join(each.text for each in events)
        for run in ([mark for pair in self.printed for mark in pair], *self.unordered):
            places = [text.find(mark) for mark in run]
            for mark, place in zip(run, places, strict=True):
                expect(place >= 0, f"an event that holds {mark!r}", f"none among {len(events)} events")
            expect(places == sorted(places), "commands and outputs in the order in which they happened", text)

    def status(self) -> SessionStatus:
        return self.topic(Sessions).status(self.session_id)

    def check_status(self, environment: str) -> None:
        """A session exists at once. Of its environment, a platform may learn a little late."""
        seen: list[SessionStatus] = []

        def agrees() -> bool:
            seen.append(self.status())
            expect(seen[-1].session_exists, "the session to exist", seen[-1])
            return seen[-1].environment == environment

        agreed = self.trial.eventually(agrees, self.patience)
        expect(agreed, f"its environment to be reported as {environment!r}", seen[-1])

    @property
    def patience(self) -> float:
        """How long the end of a sandbox, or another failure, may take to show."""
        return self.trial.limit("environment_status_seconds", 10)
