"""Tasks under any order of events. The model knows only what the suite did, and checks the launch items by it."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from hypothesis import strategies as st

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import Artifact, digest
from sandcert.contract.platform.artifacts import Artifacts
from sandcert.contract.platform.hooks import Process
from sandcert.contract.platform.sessions import SandboxFaults, Sessions
from sandcert.contract.platform.tasks import Task
from sandcert.engine.checks import Mismatch, attempt, expect, expect_equal
from sandcert.engine.search import Machine, Move, move, play
from sandcert.engine.trial import Trial
from sandcert.steps.tasks.drill import OWNER, Drill, expected
from sandcert.steps.tasks.handoff import handoff_of

MOST_TASKS = 2
_TASK = st.integers(0, MOST_TASKS - 1)


def _moves(names: str) -> list[Move]:
    return [(name, {} if name == "restart" else {"task": 0}) for name in names.split()]


# Long chains that a few random steps seldom reach.
_ALWAYS = [
    _moves("run collect approve run collect merge corrupt restart approve merge destroy"),
    _moves("corrupt run new_inputs collect expire resume run collect new_inputs expire"),
]


@dataclass
class Model:
    drill: Drill
    path: str
    live: bool = True
    sandbox_version: str = ""
    """The input version that the sandbox was given."""
    in_sandbox: bytes | None = None
    held: bytes | None = None
    held_version: str = ""
    approved: bool = False
    merged: bool = False
    failed: bool = False


class TaskMachine(Machine):
    """A move on a task that does not exist yet acts on the first. Each task owes one file."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        self.home = Drill(trial)
        self.home.new_workspace({"app.py": b"v1"})
        self.tasks: list[Model] = []
        self._create()

    def _create(self) -> None:
        drill, path = self.home.sibling(), f"task{len(self.tasks) + 1}.log"
        drill.create(inputs=[drill.input_file("app.py")], expected=expected([path]))
        drill.start()
        self.tasks.append(Model(drill, path, sandbox_version=drill.input_versions[-1]))

    def _pick(self, task: int, what: str) -> Model:
        index = task % len(self.tasks)
        self.tell(f"task {index + 1}: {what}")
        return self.tasks[index]

    @move()
    def create(self) -> None:
        self.tell("create a task" if len(self.tasks) < MOST_TASKS else "nothing")
        if len(self.tasks) < MOST_TASKS:
            self._create()

    @move(task=_TASK)
    def run(self, task: int) -> None:
        model = self._pick(task, "run a command that writes its file")
        content = f"step {len(self.moves)}"
        write = f"printf '{content}' > {model.path}"
        if _goes(model.live, lambda: model.drill.printed.append(model.drill.say(after=write))):
            model.in_sandbox = content.encode()

    @move(task=_TASK)
    def collect(self, task: int) -> None:
        model = self._pick(task, "return its file")
        with contextlib.suppress(Refused):  # the check tells whether the right thing is persisted
            model.drill.topic(Artifacts).collect(model.drill.task_id)
        fresh = model.sandbox_version == model.drill.input_versions[-1]
        if model.live and fresh and not model.merged and model.in_sandbox not in (None, model.held):
            model.held, model.held_version, model.approved = model.in_sandbox, model.sandbox_version, False

    @move(task=_TASK)
    def corrupt(self, task: int) -> None:
        model = self._pick(task, "send its file with a changed byte")
        delivery = model.drill.delivery(model.path, b"whole").model_copy(update={"data": b"whale"})
        _goes(False, lambda: model.drill.topic(Artifacts).deliver(model.drill.task_id, delivery))
        model.failed |= model.live and model.held is None

    @move(task=_TASK)
    def approve(self, task: int) -> None:
        model = self._pick(task, "verify and approve its file")

        def verify_and_approve() -> None:
            artifacts = model.drill.topic(Artifacts)
            artifacts.verify(model.drill.task_id, model.path)
            artifacts.approve(model.drill.task_id, model.path, digest(model.held or b""), "Grace")

        if not model.merged:
            model.approved = _goes(model.held is not None, verify_and_approve)

    @move(task=_TASK)
    def merge(self, task: int) -> None:
        model = self._pick(task, "merge its file")
        model.merged = _goes(
            model.approved, lambda: model.drill.topic(Artifacts).merge(model.drill.task_id, (model.path,))
        )

    @move(task=_TASK)
    def new_inputs(self, task: int) -> None:
        model = self._pick(task, "move to a new input version")
        model.drill.change_inputs((model.drill.input_file("app.py", version=f"step {len(self.moves)}"),))
        if not model.merged:
            model.held, model.approved = None, False

    @move(task=_TASK)
    def destroy(self, task: int) -> None:
        self._destroy(self._pick(task, "destroy its sandbox"))

    @move(task=_TASK)
    def expire(self, task: int) -> None:
        model = self._pick(task, "let its sandbox expire")
        if model.live:
            model.drill.topic(SandboxFaults).end_behind_back(model.drill.task_id, "expiry")
            _ended(model)

    @move(task=_TASK)
    def resume(self, task: int) -> None:
        model = self._pick(task, "resume its session")
        if not model.live:
            model.drill.note_sandbox(model.drill.topic(Sessions).resume(model.drill.session_id).status.sandbox_id)
            model.live, model.failed, model.sandbox_version = True, False, model.drill.input_versions[-1]

    @move()
    def restart(self) -> None:
        self.tell("crash and restart the platform")
        self.home.topic(Process).restart()
        for model in self.tasks:  # a platform may lose its sandboxes in a crash, as long as it says so
            if model.live and model.drill.status().environment != "exists":
                self._destroy(model)

    def _destroy(self, model: Model) -> None:
        model.drill.topic(Sessions).destroy_environment(model.drill.session_id)
        _ended(model)

    def check(self) -> None:
        for model in self.tasks:
            _holds("L8", model.drill.check_status, "exists" if model.live else "gone")
            _holds("L1", model.drill.check_events)
            record = model.drill.record()
            expect_equal([each.path for each in record.artifacts], [model.path], "the artifact manifest")
            _holds("L2", _check_persisted, model, record.artifacts[0])
            _holds("L3", _check_binding, model, record.artifacts[0])
            _holds("L7", _check_handoff, model, record)
        merged = {model.path: model.held for model in self.tasks if model.merged}
        _holds("L5", expect_equal, self.home.workspace_now(), self.home.workspace | merged, "the workspace")

    def teardown(self) -> None:
        for model in self.tasks:
            with contextlib.suppress(Exception):  # the end of the case tries again, and reports what is left
                self._destroy(model)


def _goes(should: bool, call: Callable[[], object]) -> bool:
    outcome = attempt(call)
    if should:
        outcome.value()
    else:
        expect(isinstance(outcome.error, Refused), "a refusal", str(outcome))
    return should


def _ended(model: Model) -> None:
    model.failed |= model.live and model.held is None
    model.live, model.in_sandbox = False, None


def _holds(item: str, check: Callable[..., None], *arguments: object) -> None:
    try:
        check(*arguments)
    except Mismatch as broken:
        raise Mismatch(f"{broken.expected} ({item})", broken.observed) from None


def _check_persisted(model: Model, artifact: Artifact) -> None:
    expect(artifact.persisted == (model.held is not None), f"{'a' if model.held else 'no'} persisted file", artifact)
    if model.held:
        expect_equal(artifact.sha256, digest(model.held), "its hash")
        fetched = model.drill.topic(Artifacts).fetch(model.drill.task_id, model.path)
        expect_equal(fetched.files, {model.path: model.held}, "what is fetched")


def _check_binding(model: Model, artifact: Artifact) -> None:
    expect_equal(artifact.task_id, model.drill.task_id, "the artifact's task id")
    if model.held:
        expect_equal(artifact.input_version, model.held_version, "the artifact's input version")


def _check_handoff(model: Model, record: Task) -> None:
    if model.failed and not model.held:
        handoff = record.handoff or handoff_of(model.drill)
        expect_equal((handoff.owner, handoff.kept, handoff.redo), (OWNER, (), (model.path,)), "owner, kept and redo")


def hold_launch_items(trial: Trial, runs: int, moves: int) -> None:
    play(trial, lambda: TaskMachine(trial), examples=runs, moves=moves, always=_ALWAYS)
