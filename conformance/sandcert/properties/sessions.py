"""One session through one sandbox after another."""

from sandcert.contract.platform.sessions import Sessions
from sandcert.engine.checks import attempt
from sandcert.engine.search import Machine, Move, move, play
from sandcert.engine.trial import Trial
from sandcert.steps.tasks.drill import Drill

_ALWAYS: list[Move] = [(name, {}) for name in ("run", "destroy", "resume", "run", "destroy", "run", "resume", "run")]


class SessionMachine(Machine):
    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        self.drill = Drill(trial)
        self.drill.open()
        self.live = True

    @move()
    def run(self) -> None:
        self.tell("run a command")
        if self.live:
            self.drill.printed.append(self.drill.say())
        else:
            attempt(lambda: self.drill.run("true")).refusal("environment_gone")

    @move()
    def destroy(self) -> None:
        self.tell("destroy the sandbox")
        self.drill.topic(Sessions).destroy_environment(self.drill.session_id)
        self.live = False

    @move()
    def resume(self) -> None:
        self.tell("resume the session")
        self.drill.note_sandbox(self.drill.topic(Sessions).resume(self.drill.session_id).status.sandbox_id)
        self.live = True

    def check(self) -> None:
        self.drill.check_status("exists" if self.live else "gone")
        self.drill.check_events()

    def teardown(self) -> None:
        attempt(lambda: self.drill.topic(Sessions).destroy_environment(self.drill.session_id))


def hold_session_items(trial: Trial, runs: int, moves: int) -> None:
    play(trial, lambda: SessionMachine(trial), examples=runs, moves=moves, always=[_ALWAYS])
