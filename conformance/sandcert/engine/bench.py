"""Tries requirements on the open targets, many at once."""

import contextlib
import dataclasses
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from sandcert.contract.errors import Unsupported
from sandcert.contract.platform import topics
from sandcert.engine.checks import show
from sandcert.engine.guard import Guard, result_when_done
from sandcert.engine.requirement import Case, Kind, Requirement
from sandcert.engine.scenario import Observations, definitions, try_case
from sandcert.engine.targets import Fault, Target, Targets
from sandcert.engine.trial import Trial
from sandcert.report.model import CaseResult, RequirementResult, Status, Subject
from sandcert.report.verdict import result_of
from sandcert.settings import Settings
from sandcert.text import environment_secrets

_AT_ONCE: dict[Kind, int] = {"platform": 6, "evidence": 2}


class _Lane:
    """Runs cases in the order given, each taking some of a fixed number of places."""

    def __init__(self, places: int) -> None:
        self.places = places
        self.pool = ThreadPoolExecutor(places)
        self._free = threading.Semaphore(places)
        self._turn = threading.Lock()

    @contextlib.contextmanager
    def taking(self, count: int) -> Iterator[None]:
        with self._turn:  # two takers holding half each would wait for ever
            for _ in range(count):
                self._free.acquire()
        try:
            yield
        finally:
            for _ in range(count):
                self._free.release()


class Bench:
    def __init__(
        self,
        settings: Settings,
        fault: Fault = lambda sound: sound,
        pinned: Mapping[str, tuple[str, ...]] | None = None,
    ) -> None:
        self.settings = settings
        self._stop: Future[None] = Future()
        self.targets = Targets(settings, Guard(settings.call_timeout, self._stop), fault)
        self._pinned = pinned or {}
        self._lanes = {kind: _Lane(places) for kind, places in (_AT_ONCE | {"sandbox": settings.max_sandboxes}).items()}
        self._started: dict[str, list[Future[CaseResult]]] = {}
        self._experiments: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def open(self, requirements: Sequence[Requirement]) -> None:
        self.targets.open({each.kind for each in requirements} - self.targets.by_kind.keys())

    def start(self, requirements: Iterable[Requirement]) -> None:
        """Waits go first so that the rest fills them; cases that need the target to themselves go last."""
        waiting = [each for each in requirements if each.id not in self._started]
        self.open(waiting)
        for profile in {each.profile for each in waiting}:
            definitions(profile)  # imported here, on one thread
        jobs = []
        for each in waiting:
            for case in () if self._hindrance(each) else each.cases:
                follows = each.shares in self._experiments
                jobs.append((dataclasses.replace(each, sandboxes=0, slow=False) if follows else each, case, follows))
                self._experiments.update(filter(None, [each.shares]))
        started: dict[str, list[Future[CaseResult]]] = {each.id: [] for each in waiting}
        jobs.sort(key=lambda job: (_is_exclusive(job[0]), job[2], *_urgency(job[0])))
        for each, case, _ in jobs:
            started[each.id].append(self._lanes[each.kind].pool.submit(self._try, each, case))
        self._started |= started

    def result(self, requirement: Requirement) -> RequirementResult:
        """Wait for the verdict."""
        self.start([requirement])
        target = self.targets.by_kind[requirement.kind]
        declared = target.declaration
        subject: Subject = target.subject
        if subject == "target" and set(requirement.about) & {*declared.supplies, *declared.cannot_show}:
            subject = "driver"
        cases = [result_when_done(future) for future in self._started[requirement.id]]
        return result_of(requirement, subject, cases, self._hindrance(requirement))

    def has_started(self, requirement: Requirement) -> bool:
        return requirement.id in self._started

    def finished(self) -> int:
        """How many requirements have their verdict."""
        return sum(all(future.done() for future in futures) for futures in list(self._started.values()))

    @property
    def secrets(self) -> list[str]:
        named = (*self.settings.secret_variables, *self.settings.production.secret_variables)
        issued = [secret for target in self.targets.by_kind.values() for secret in list(target.secrets)]
        return [*environment_secrets(named), *issued]

    def stop(self) -> None:
        """Make every case that is under way unwind. Any thread may call this."""
        with contextlib.suppress(Exception):  # already stopped
            self._stop.set_result(None)

    def close(self) -> None:
        self.stop()
        for lane in self._lanes.values():
            lane.pool.shutdown(cancel_futures=True)
        self.targets.close()

    def _hindrance(self, requirement: Requirement) -> tuple[Status, str] | None:
        """Why the requirement is not tried at all."""
        target = self.targets.by_kind[requirement.kind]
        no_apple_work = self.settings.mac.not_applicable
        if no_apple_work and requirement.launch_items == ("L6",):
            return "not_applicable", f"no Apple work, as declared: {no_apple_work}"
        if target.obstacle:
            return "not_tested" if isinstance(target.obstacle, Unsupported) else "error", str(target.obstacle)
        if requirement.sandboxes > self.settings.max_sandboxes and self._uses_sandbox_target(requirement):
            return "not_tested", f"it needs {requirement.sandboxes} sandboxes at once, which is over the cap"
        return _lack(requirement, target)

    def _uses_sandbox_target(self, requirement: Requirement) -> bool:
        return requirement.kind == "sandbox" or (requirement.kind == "platform" and bool(self.settings.sandbox))

    def _try(self, requirement: Requirement, case: Case) -> CaseResult:
        lane = self._lanes[requirement.kind]
        with contextlib.ExitStack() as places:
            own = max(requirement.sandboxes, 1) if requirement.kind == "sandbox" else 1
            places.enter_context(lane.taking(lane.places if _is_exclusive(requirement) else own))
            if requirement.kind == "platform" and self._uses_sandbox_target(requirement):
                places.enter_context(self._lanes["sandbox"].taking(requirement.sandboxes))
            observations = Observations()
            guard = Guard(self.settings.call_timeout, self._stop, observations.add)
            target = self.targets.by_kind[requirement.kind]
            trial = Trial(requirement, target, self.settings, guard, self._pinned.get(requirement.id, ()))
            began, passed = time.monotonic(), False
            try:
                result = try_case(case, trial, observations)
                passed = result.status == "pass"
            finally:
                try:
                    trial.close(passed)
                except Exception as error:
                    self.targets.left_behind.append(f"{requirement.id} could not clean up: {show(error)}")
            result.seconds = round(time.monotonic() - began, 3)
            return result


def _urgency(requirement: Requirement) -> tuple[bool, bool, int]:
    # A sandbox of a case's own pushes out one that is kept for borrowing, which must then be made again.
    borrows = requirement.kind == "sandbox" and not requirement.sandboxes
    return borrows, not requirement.slow, -requirement.sandboxes


def _is_exclusive(requirement: Requirement) -> bool:
    if requirement.kind == "platform":
        return requirement.exclusive or any(topics()[name].whole_platform for name in requirement.needs)
    return requirement.exclusive


def _lack(requirement: Requirement, target: Target) -> tuple[Status, str] | None:
    # What a launch item needs is never optional.
    optional: Status = "not_tested" if requirement.launch_items else "not_applicable"
    missing = [name for name in requirement.needs if name not in target.capabilities]
    if requirement.kind == "platform" and (absent := [name for name in missing if not topics()[name].is_hook]):
        return "not_tested", f"the platform does not implement: {', '.join(absent)}"
    if "clock" in missing and requirement.kind == "platform":
        missing.remove("clock")  # the steps wait in real time, or say that the user has not allowed it
    if missing:
        return optional, f"the target does not claim: {', '.join(missing)}"
    if hidden := sorted(set(requirement.about) & set(target.declaration.cannot_show)):
        return optional, f"the driver's transport cannot show: {', '.join(hidden)}"
    return None
