"""Tries requirements on the open targets, many at once."""

import contextlib
import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Self

from sandcert.contract.errors import Unsupported
from sandcert.contract.platform import topics
from sandcert.engine.checks import show
from sandcert.engine.guard import Guard
from sandcert.engine.requirement import Case, Kind, Requirement
from sandcert.engine.scenario import Observations, definitions, try_case
from sandcert.engine.schedule import Schedule, Started, is_capped
from sandcert.engine.targets import Fault, Target, Targets
from sandcert.engine.threads import result_when_done
from sandcert.engine.trial import Trial
from sandcert.report.model import CaseResult, RequirementResult, Status, Subject
from sandcert.report.verdict import result_of
from sandcert.settings import Settings
from sandcert.text import conceal, environment_secrets, secrets_in

_SILENT_REQUIREMENTS = 3


class _Pulse:
    """Notices a target that has stopped answering, so that not every case waits out its own deadline."""

    def __init__(self) -> None:
        self._last_answer = -math.inf
        self._silent: set[str] = set()

    def note(self, requirement: Requirement, began: float, silent: bool) -> None:
        if not silent:
            self._last_answer = time.monotonic()
            self._silent.clear()
        elif began > self._last_answer:  # if another case got its answers meanwhile, the target is still there
            self._silent.add(requirement.id)

    @property
    def lost(self) -> bool:
        return len(self._silent) >= _SILENT_REQUIREMENTS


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
        self._schedule = Schedule(settings, self._try)
        self._started: Started = {}
        self._pulses: dict[Kind, _Pulse] = defaultdict(_Pulse)
        named = (*settings.secret_variables, *settings.production.secret_variables)
        conceal(os.environ.get(name, "") for name in named)
        conceal(secrets_in(f"{settings.sandbox} {settings.platform} {settings.canary}"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def start(self, requirements: Iterable[Requirement]) -> None:
        waiting = [each for each in requirements if each.id not in self._started]
        self.targets.open(waiting)
        for profile in {each.profile for each in waiting}:
            definitions(profile)  # imported here, on one thread
        started = self._schedule.start(each for each in waiting if not self._hindrance(each))
        self._started |= {each.id: started.get(each.id, []) for each in waiting}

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
        issued = [secret for target in self.targets.by_kind.values() for secret in list(target.secrets)]
        return [*environment_secrets(), *issued]

    def stop(self) -> None:
        """Make every case that is under way unwind. Any thread may call this."""
        with contextlib.suppress(Exception):  # already stopped
            self._stop.set_result(None)

    def close(self) -> None:
        self.stop()
        self._schedule.close()
        self.targets.close()

    def _hindrance(self, requirement: Requirement) -> tuple[Status, str] | None:
        """Why the requirement is not tried at all."""
        target = self.targets.by_kind[requirement.kind]
        no_apple_work = self.settings.mac.not_applicable
        if no_apple_work and requirement.launch_items == ("L6",):
            return "not_applicable", f"no Apple work, as declared: {no_apple_work}"
        if target.obstacle:
            return "not_tested" if isinstance(target.obstacle, Unsupported) else "error", str(target.obstacle)
        if requirement.sandboxes > self.settings.max_sandboxes and is_capped(requirement, self.settings):
            return "not_tested", f"it needs {requirement.sandboxes} sandboxes at once, which is over the cap"
        return _lack(requirement, target)

    def _try(self, requirement: Requirement, case: Case) -> CaseResult:
        pulse = self._pulses[requirement.kind]
        if pulse.lost:
            return CaseResult(example=case.example, status="error", reason="the target has stopped answering")
        observations = Observations()
        guard = Guard(self.settings.call_timeout, self._stop, observations.add)
        target = self.targets.by_kind[requirement.kind]
        trial = Trial(requirement, target, self.settings, guard, self._pinned.get(requirement.id, ()))
        began, passed = time.monotonic(), False
        try:
            result = try_case(case, trial, observations)
            passed = result.status == "pass"
            pulse.note(requirement, began, guard.met_silence and not passed)
        finally:
            try:
                trial.close(passed)
            except Exception as error:
                self.targets.left_behind.append(f"{requirement.id} could not clean up: {show(error)}")
        result.seconds = round(time.monotonic() - began, 3)
        return result


def _lack(requirement: Requirement, target: Target) -> tuple[Status, str] | None:
    # What a launch item needs is never optional.
    optional: Status = "not_tested" if requirement.launch_items else "not_applicable"
    missing = [name for name in requirement.needs if name not in target.capabilities]
    if requirement.kind == "platform" and (absent := [name for name in missing if not topics()[name].is_hook]):
        return "not_tested", f"the platform does not implement: {', '.join(absent)}"
    if "clock" in missing and requirement.kind == "platform":
        missing.remove("clock")  # the steps wait in real time, or say that the user has not allowed it
    if missing:
        lacks = "the platform has no such hook" if requirement.kind == "platform" else "the target does not claim"
        return optional, f"{lacks}: {', '.join(missing)}"
    if hidden := sorted(set(requirement.about) & set(target.declaration.cannot_show)):
        return optional, f"the driver's transport cannot show: {', '.join(hidden)}"
    return None
