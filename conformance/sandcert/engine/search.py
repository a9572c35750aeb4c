"""Properties and state machines, run from a step: seeded, with no deadline, and with bounded shrinking.

Inputs are plain Python literals, so that a failure can be written to a report and pinned in a baseline.
"""

import ast
import functools
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

import hypothesis
from hypothesis import stateful
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal.conjecture import providers
from hypothesis.strategies import SearchStrategy

from sandcert.engine.checks import Mismatch, is_targets_fault, show
from sandcert.engine.trial import Trial

T = TypeVar("T")
Move = tuple[str, dict[str, Any]]
SHRINK_TRIES = 150
SHRINK_SECONDS = 8.0

# Hypothesis would otherwise leave its cache in the user's working folder.
set_hypothesis_home_dir(Path.home() / ".cache" / "sandcert" / "hypothesis")
# It also draws on the constants of whichever modules happen to be imported, and has no switch for that. A seed
# would then give other inputs under `--only` than in the run that found the failure.
providers._get_local_constants = lambda: providers._local_constants


def for_all(
    trial: Trial,
    strategy: SearchStrategy[T],
    check: Callable[[T], None],
    *,
    examples: int,
    always: Iterable[T] = (),
) -> None:
    """Raise a `Mismatch` that names the smallest value found for which `check` fails."""
    search = _Search(lambda value: f"for {show(value)}")

    def test(value: T) -> None:
        search.begin_example()
        search.judge(lambda: check(value), lambda: value)

    def generate() -> None:
        _configure(trial, hypothesis.given(strategy)(test), examples)()

    search.run([*map(ast.literal_eval, trial.pinned), *always], test, generate)


class Machine(stateful.RuleBasedStateMachine):
    """Subclasses define `@move`s and `check`, and may override `teardown`.

    A move takes only literals, so it picks what to act on by an index into the model, not from a bundle.
    """

    search: "_Search"

    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self.trial = trial
        self.moves: list[Move] = []
        self.story: list[str] = []

    def check(self) -> None:
        """What must hold after every move."""
        raise NotImplementedError

    def tell(self, line: str) -> None:
        """Say what the current move does in words, in place of its name and arguments."""
        self.story[-1] = line


def move(**strategies: SearchStrategy[Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """A Hypothesis rule that is recorded, and followed by the machine's `check`. Takes `@precondition`."""

    def decorate(act: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(act)
        def recorded(self: Machine, **arguments: Any) -> None:
            self.moves.append((act.__name__, arguments))
            shown = ", ".join(f"{name}={show(value)}" for name, value in arguments.items())
            self.story.append(f"{act.__name__}({shown})")

            def act_and_check() -> None:
                act(self, **arguments)
                self.check()

            self.search.judge(act_and_check, lambda: list(self.moves), lambda: _numbered(self.story))

        return cast(Callable[..., None], stateful.rule(target=None, targets=(), **strategies)(recorded))

    return decorate


def play(
    trial: Trial, make: Callable[[], Machine], *, examples: int, moves: int, always: Iterable[list[Move]] = ()
) -> None:
    """Raise a `Mismatch` that tells the shortest sequence of moves found after which `check` fails."""
    search = _Search(str)

    def machine() -> Machine:
        search.begin_example()
        made = make()
        made.search = search
        return made

    def replay(sequence: list[Move]) -> None:
        made = machine()
        try:
            for name, arguments in sequence:
                getattr(made, name)(**arguments)
        finally:
            made.teardown()

    def generate() -> None:
        seeded = hypothesis.seed(trial.settings.seed)(machine)
        stateful.run_state_machine_as_test(seeded, settings=_settings(examples, moves))  # type: ignore[arg-type]

    search.run([*map(ast.literal_eval, trial.pinned), *always], replay, generate)


class _Stop(BaseException):
    """Gets past Hypothesis, which would take an `Exception` for one more failure to shrink."""


class _Search:
    def __init__(self, tell: Callable[[Any], str]) -> None:
        self._tell = tell
        self._smallest: Mismatch | None = None
        self._obstacle: Exception | None = None
        self._tries_left = SHRINK_TRIES
        self._stop_at = float("inf")

    def begin_example(self) -> None:
        if self._smallest:
            self._tries_left -= 1
            if self._tries_left < 0 or time.monotonic() > self._stop_at:
                raise _Stop

    def judge(
        self, check: Callable[[], None], value: Callable[[], Any], story: Callable[[], str] | None = None
    ) -> None:
        try:
            check()
        except hypothesis.errors.HypothesisException:
            raise
        except Exception as error:
            if not isinstance(error, Mismatch) and not is_targets_fault(error):
                self._obstacle = error
                raise _Stop from error
            found = error if isinstance(error, Mismatch) else Mismatch("the call to succeed", show(error))
            told = story() if story else self._tell(value())
            failure = Mismatch(found.expected, f"{found.observed}, {told}", example=repr(value()))
            if self._smallest is None or len(failure.example or "") <= len(self._smallest.example or ""):
                self._smallest = failure
            self._stop_at = min(self._stop_at, time.monotonic() + SHRINK_SECONDS)
            raise failure from None

    def run(self, fixed: Iterable[Any], test: Callable[[Any], None], generate: Callable[[], None]) -> None:
        try:
            for value in fixed:
                test(value)
            generate()
        except (_Stop, Exception) as error:
            # A failure that was seen stands, even if Hypothesis could not make it happen again.
            raise self._smallest or self._obstacle or error from None


def _numbered(story: list[str]) -> str:
    return "after:" + "".join(f"\n  {number}. {line}" for number, line in enumerate(story, 1))


def _configure(trial: Trial, test: Callable[..., None], examples: int) -> Callable[[], None]:
    return hypothesis.seed(trial.settings.seed)(_settings(examples)(test))


def _settings(examples: int, moves: int = 1) -> hypothesis.settings:
    return hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        stateful_step_count=moves,
        deadline=None,
        database=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        report_multiple_bugs=False,
        verbosity=hypothesis.Verbosity.quiet,
    )
