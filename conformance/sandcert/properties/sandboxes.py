"""A state machine over several sandboxes. The model is a dictionary of files for each, or None once it has ended."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from hypothesis import strategies as st

from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.engine.search import Machine, Move, move, play
from sandcert.engine.threads import together
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.ending import bound, destroy, expect_gone, says_ended
from sandcert.steps.lifecycle.traces import searched
from sandcert.steps.sandbox.shell import AMPLE, sh
from sandcert.steps.sandbox.tables import metered

AT_ONCE = 2
SECONDS = 3.5
"""After this long no more moves are made, unless a failure is being shrunk. A fast target gets further."""
NAMES = ("a.txt", "b.txt")
_WHICH = st.integers(0, 3)
_NAME = st.sampled_from(NAMES)
_LIFETIME = 300

# One name in two sandboxes; then one is replaced, and every handle is used again.
_ALWAYS: list[Move] = [
    ("write", {"which": 0, "name": "a.txt"}),
    ("write", {"which": 1, "name": "a.txt"}),
    ("pause_and_resume", {"which": 0}),
    ("reconnect", {"which": 1}),
    ("append", {"which": 1, "name": "a.txt"}),
    ("replace", {"which": 0}),
    ("write", {"which": 0, "name": "b.txt"}),
    ("remove", {"which": 1, "name": "a.txt"}),
]


@dataclass
class _Modelled:
    label: str
    handle: Any
    files: dict[str, bytes] | None = field(default_factory=dict)


@dataclass
class _Budget:
    until: float
    unhurried: int
    """How many sequences are still to be played whole: the fixed ones come first."""


class Sandboxes(Machine):
    def __init__(self, trial: Trial, allowed: Sequence[str], budget: _Budget) -> None:
        super().__init__(trial)
        self._allowed, self._budget = allowed, budget
        self._until = math.inf if budget.unhurried > 0 else budget.until
        budget.unhurried -= 1
        self._all: list[_Modelled] = []
        self._moved: _Modelled | None = None
        self._names: dict[str, None] = {}
        self._version = 0

    @move(which=_WHICH, name=_NAME)
    def write(self, which: int, name: str) -> None:
        if one := self._pick(which, "write a file", name):
            data = self._new_text().encode()
            outcome = attempt(lambda: one.handle.write(name, data))
            if one.files is None:
                expect_gone(outcome, f"a write to {one.label}")
            else:
                outcome.value()
                one.files[name] = data

    @move(which=_WHICH, name=_NAME)
    def append(self, which: int, name: str) -> None:
        if one := self._pick(which, "append to a file by command", name):
            text = self._new_text()
            if (files := self._run(one, f"printf %s {text} >> {name}")) is not None:
                files[name] = files.get(name, b"") + text.encode()

    @move(which=_WHICH, name=_NAME)
    def remove(self, which: int, name: str) -> None:
        if (one := self._pick(which, "remove a file by command", name)) and (files := self._run(one, f"rm -f {name}")):
            files.pop(name, None)

    @move(which=_WHICH)
    def destroy(self, which: int) -> None:
        if one := self._pick(which, "destroy"):
            self._end(one)

    @move(which=_WHICH)
    def replace(self, which: int) -> None:
        if one := self._pick(which, "destroy, and create another"):
            self._end(one)
            if sum(each.files is not None for each in self._all) < AT_ONCE:
                self._create(1)

    @move(which=_WHICH)
    def reconnect(self, which: int) -> None:
        if one := self._pick(which, "reconnect", needs="reconnect"):
            provider: Any = self.trial.provider
            if one.files is not None:
                one.handle = metered(self.trial, provider.connect(one.handle.id))

    @move(which=_WHICH)
    def pause_and_resume(self, which: int) -> None:
        if (one := self._pick(which, "pause and resume", needs="pause")) and one.files is not None:
            one.handle.pause()
            one.handle.resume(lifetime=min(_LIFETIME, self.trial.limit("max_lifetime", _LIFETIME)))

    def check(self) -> None:
        if self._moved:
            # One that has ended is asked only when it was moved, so that a move's cost does not grow with their number.
            asked = [each for each in self._all if each.files is not None or each is self._moved]
            checks = [partial(self._check_file, each, name) for each in asked for name in self._names]
            together(checks + [partial(self._check_status, each) for each in asked])
            self._moved = None

    def teardown(self) -> None:
        if self._moved:  # a move or its check failed
            self._budget.until = math.inf
        self.trial.release_sandboxes()

    def _check_status(self, one: _Modelled) -> None:
        if one.files is None:
            ended = self.trial.eventually(lambda: says_ended(one.handle), bound(self.trial, "status_seconds"))
            expect(ended, f"{one.label} not to be alive", "alive() is true")
        else:
            expect(one.handle.alive(), f"{one.label} to be alive", "alive() is false")

    def _check_file(self, one: _Modelled, name: str) -> None:
        read = attempt(lambda: one.handle.read(name))
        if one.files is None:
            expect_gone(read, f"a read from {one.label}")
        elif name in one.files:
            expect_equal(read.value(), one.files[name], f"{name} of {one.label}")
        else:
            expect(isinstance(read.error, FileNotFoundError), f"{one.label} to have no {name}", str(read))

    def _pick(self, which: int, action: str, name: str = "", needs: str = "") -> _Modelled | None:
        """None if the move is not made. It is skipped, not ruled out, so that what Hypothesis draws stays the same."""
        resting = time.monotonic() > self._until
        if resting or action not in self._allowed or (needs and not self.trial.has(needs)):
            self.story.pop()
            return None
        if not self._all:
            self._create(AT_ONCE)
        one = self._moved = self._all[which % len(self._all)]
        self._names |= dict.fromkeys(filter(None, [name]))
        self.tell(f"{one.label}: {action}" + (f" ({name})" if name else ""))
        return one

    def _create(self, count: int) -> None:
        for handle in together([partial(searched, self.trial)] * count):
            self._all.append(_Modelled(f"sandbox {len(self._all) + 1}", metered(self.trial, handle)))

    def _end(self, one: _Modelled) -> None:
        destroy(self.trial, one.handle)
        one.files = None

    def _run(self, one: _Modelled, command: str) -> dict[str, bytes] | None:
        if one.files is None:
            expect_gone(attempt(lambda: one.handle.run(command, timeout=AMPLE)), f"a command for {one.label}")
        else:
            sh(one.handle, command)
        return one.files

    def _new_text(self) -> str:
        self._version += 1
        return f"v{self._version}."


def explore(trial: Trial, allowed: Sequence[str]) -> None:
    budget = _Budget(time.monotonic() + SECONDS, unhurried=len(trial.pinned) + 1)
    play(trial, lambda: Sandboxes(trial, allowed, budget), examples=4, moves=12, always=[_ALWAYS])
