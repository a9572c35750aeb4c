"""Shows that each requirement can fail: it passes on the reference, and under its witness fault a Then step fails."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from sandcert.contract.errors import UsageError
from sandcert.engine.bench import Bench
from sandcert.engine.checks import BUGS
from sandcert.engine.requirement import Requirement
from sandcert.engine.slips import slips
from sandcert.engine.threads import result_when_done
from sandcert.fixtures.faults import Fault, faults
from sandcert.report.model import RequirementResult
from sandcert.settings import Settings

AT_ONCE = 6


@dataclass(frozen=True, order=True)
class Finding:
    requirement: str
    fault: str
    problem: str = ""
    """Empty if the requirement caught the fault."""
    untested: bool = False


class Selftest:
    def __init__(self, requirements: Sequence[Requirement], seed: int = 0) -> None:
        self.findings: list[Finding] = []
        self.total = sum(len(each.witnesses) for each in requirements)
        self._requirements = requirements
        self._settings = Settings(reference=True, seed=seed, max_sandboxes=8)
        self._pool = ThreadPoolExecutor(AT_ONCE)
        self._benches: set[Bench] = set()
        self._closed = False

    def run(self) -> list[Finding]:
        if mistakes := [f"\n  {each.id}: {slip}" for each in self._requirements for slip in slips(each)]:
            raise UsageError(f"some requirements cannot be tried:{''.join(mistakes)}")
        # One that fails whatever the target would catch every fault.
        for result in self._results(self._requirements, lambda sound: sound):
            if result.status == "fail":
                self.findings.append(Finding(result.id, "(none)", f"it fails on the sound reference: {result.reason}"))
        # Each requirement, or shared experiment, gets a target of its own: a fault that reaches across tenants or
        # sandboxes would spoil a neighbour's control.
        work: dict[tuple[str, Fault], list[Requirement]] = {}
        for each in sorted(self._requirements, key=lambda each: not each.slow):
            for name in each.witnesses:
                work.setdefault((each.shares or each.id, faults(each.profile)[name]), []).append(each)
        # The clock hook can set the time zone, which all benches of this process share.
        clocked = [(fault, own) for (_, fault), own in work.items() if _moves_the_clock(own)]
        in_turn = self._pool.submit(self._try_in_turn, clocked)
        others = [
            self._pool.submit(self._try, fault, own) for (_, fault), own in work.items() if not _moves_the_clock(own)
        ]
        for future in (*others, in_turn):
            result_when_done(future)
        return sorted(self.findings)

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        for bench in list(self._benches):
            bench.stop()
        self._pool.shutdown()

    def _try_in_turn(self, work: list[tuple[Fault, list[Requirement]]]) -> None:
        for fault, requirements in work:
            self._try(fault, requirements)

    def _try(self, fault: Fault, requirements: list[Requirement]) -> None:
        self.findings += [_judge(result, fault) for result in self._results(requirements, fault.apply)]

    def _results(self, requirements: Sequence[Requirement], alter: Callable[[Any], Any]) -> list[RequirementResult]:
        with Bench(self._settings, alter) as bench:
            self._benches.add(bench)
            if self._closed:
                bench.stop()
            bench.start(requirements)
            results = [bench.result(each) for each in requirements]
        self._benches.discard(bench)
        return results


def _moves_the_clock(requirements: list[Requirement]) -> bool:
    return any("clock" in each.needs for each in requirements)


def _judge(result: RequirementResult, fault: Fault) -> Finding:
    if result.failure and any(f"{bug.__name__}: " in result.failure.observed for bug in BUGS):
        return Finding(result.id, fault.name, f"the fault itself has a bug: {result.failure.observed}")
    if any(case.failure and case.failure.phase == "then" for case in result.cases):
        return Finding(result.id, fault.name)
    if result.status == "pass":
        return Finding(result.id, fault.name, "it passes anyway")
    if result.failure:
        return Finding(result.id, fault.name, f"it fails before any Then step: {result.failure.step}: {result.reason}")
    control_failed = result.reason.startswith("the control failed")
    untested = result.status == "not_tested" and not control_failed
    return Finding(result.id, fault.name, f"{result.status.replace('_', ' ')}: {result.reason}", untested)
