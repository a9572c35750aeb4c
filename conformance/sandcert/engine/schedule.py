"""When each case runs: as many at once as the target allows, in the order that ends soonest."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from sandcert.contract.platform import topics
from sandcert.engine.requirement import Case, Kind, Requirement
from sandcert.engine.threads import wait_for_any
from sandcert.report.model import CaseResult
from sandcert.settings import Settings

_AT_ONCE: dict[Kind, int] = {"platform": 6, "evidence": 2}
Started = dict[str, list[Future[CaseResult]]]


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


class Schedule:
    def __init__(self, settings: Settings, try_case: Callable[[Requirement, Case], CaseResult]) -> None:
        self._settings, self._try_case = settings, try_case
        self._lanes = {kind: _Lane(places) for kind, places in (_AT_ONCE | {"sandbox": settings.max_sandboxes}).items()}
        self._experiments: dict[str, Future[CaseResult]] = {}

    def start(self, requirements: Iterable[Requirement]) -> Started:
        """Waits go first so that the rest fills them; cases that need the target to themselves go last.

        Of the cases that share an experiment, the first conducts it and the others follow when it has ended.
        """
        ordered = sorted(requirements, key=_urgency)
        started: Started = {each.id: [] for each in ordered}
        later = []
        for each in ordered:
            for case in each.cases:
                if each.shares in self._experiments or _is_exclusive(each):
                    later.append((each, case))
                else:
                    started[each.id].append(self._submit(each, case))
        for each, case in later:
            started[each.id].append(self._submit(each, case))
        return started

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.pool.shutdown(cancel_futures=True)

    def _submit(self, requirement: Requirement, case: Case) -> Future[CaseResult]:
        leader = self._experiments.get(requirement.shares)
        future = self._lanes[requirement.kind].pool.submit(self._run, requirement, case, leader)
        if requirement.shares and leader is None:
            self._experiments[requirement.shares] = future
        return future

    def _run(self, requirement: Requirement, case: Case, leader: Future[CaseResult] | None) -> CaseResult:
        if leader:
            wait_for_any(leader)
        # A follower takes its places too: if the leader stopped short of the experiment, it conducts it.
        lane = self._lanes[requirement.kind]
        own = max(requirement.sandboxes, 1) if requirement.kind == "sandbox" else 1
        with contextlib.ExitStack() as places:
            places.enter_context(lane.taking(lane.places if _is_exclusive(requirement) else own))
            if requirement.kind == "platform" and is_capped(requirement, self._settings):
                places.enter_context(self._lanes["sandbox"].taking(requirement.sandboxes))
            return self._try_case(requirement, case)


def is_capped(requirement: Requirement, settings: Settings) -> bool:
    """Whether its sandboxes come from the run's sandbox target, and so count against `max_sandboxes`."""
    return requirement.kind == "sandbox" or (requirement.kind == "platform" and bool(settings.sandbox))


def _urgency(requirement: Requirement) -> tuple[bool, bool, bool, int]:
    # A sandbox of a case's own pushes out one that is kept for borrowing, which must then be made again.
    borrows = requirement.kind == "sandbox" and not requirement.sandboxes
    return _is_exclusive(requirement), borrows, not requirement.slow, -requirement.sandboxes


def _is_exclusive(requirement: Requirement) -> bool:
    if requirement.kind == "platform":
        return requirement.exclusive or any(topics()[name].whole_platform for name in requirement.needs)
    return requirement.exclusive
