"""Runs one case, step by step, to a verdict.

The steps are ordinary pytest-bdd steps. They are called from here because pytest's fixtures serve one test
at a time, and a run is mostly waiting: cases on threads overlap those waits.
"""

import difflib
import functools
import inspect
from datetime import UTC, datetime
from typing import Any

from pytest_bdd.steps import StepFunctionContext, step_function_context_registry

from sandcert.contract.discovery import import_tree
from sandcert.contract.errors import Unavailable, Unsupported, UsageError
from sandcert.engine.checks import Mismatch, NotApplicable, NotTested, is_targets_fault, show, show_with_place
from sandcert.engine.requirement import Case, Step
from sandcert.engine.trial import Trial
from sandcert.report.model import CaseResult, Failure, Status, StepResult

MOST_OBSERVATIONS = 12


@functools.cache
def definitions(profile: str) -> list[StepFunctionContext]:
    """The steps in the profile's own package, and in the packages that its `USES` names."""
    package = import_tree(f"sandcert.steps.{profile}")
    used = [module for name in getattr(package[0], "USES", ()) for module in import_tree(f"sandcert.steps.{name}")]
    names = {module.__name__ for module in (*package, *used)}
    return [each for each in list(step_function_context_registry.values()) if each.step_func.__module__ in names]


def definition(profile: str, step: Step) -> StepFunctionContext:
    found = [
        each for each in definitions(profile) if each.type in (step.phase, None) and each.parser.is_matching(step.text)
    ]
    if not found:
        patterns = [each.parser.name for each in definitions(profile) if each.type in (step.phase, None)]
        nearest = "".join(f"; the nearest is: {each}" for each in difflib.get_close_matches(step.text, patterns, 1, 0))
        raise LookupError(f"no {step.phase} step of {profile} matches: {step.text}{nearest}")
    # Of several, the longest pattern is the most exact.
    return max(found, key=lambda each: len(each.parser.name))


class Observations:
    """What each step saw. Long runs of calls keep their start and their end."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def add(self, line: str) -> None:
        self._lines.append(line)

    def take(self) -> list[str]:
        lines, self._lines, half = self._lines, [], MOST_OBSERVATIONS // 2
        if len(lines) <= MOST_OBSERVATIONS:
            return lines
        return [*lines[:half], f"... {len(lines) - 2 * half} more ...", *lines[-half:]]


def try_case(case: Case, trial: Trial, observations: Observations) -> CaseResult:
    result = CaseResult(example=case.example, status="pass")
    fixtures: dict[str, Any] = {"trial": trial}
    for step in case.steps:
        status: Status = "not_tested"
        if result.status == "pass":
            try:
                _call(definition(trial.requirement.profile, step), step, fixtures)
            except Exception as error:
                result.status, result.reason, result.failure = _verdict(error, step, trial)
            status = result.status
        text = f"{step.keyword} {step.text}"
        result.steps.append(StepResult(phase=step.phase, text=text, status=status, observations=observations.take()))
    return result


def _call(context: StepFunctionContext, step: Step, fixtures: dict[str, Any]) -> None:
    parsed = context.parser.parse_arguments(step.text) or {}
    offered = fixtures | {
        name: context.converters[name](value) if name in context.converters else value for name, value in parsed.items()
    }
    if step.table is not None:
        offered["datatable"] = [list(row) for row in step.table]
    if step.docstring is not None:
        offered["docstring"] = step.docstring
    wanted = inspect.signature(context.step_func).parameters
    value = context.step_func(**{name: offered[name] for name in wanted if name in offered})
    if context.target_fixture:
        fixtures[context.target_fixture] = value
    elif isinstance(value, bool):  # a False would otherwise pass
        raise TypeError(f"the step {context.step_func.__name__} returns its judgement; it must call `expect`")


def _verdict(error: Exception, step: Step, trial: Trial) -> tuple[Status, str, Failure | None]:
    if isinstance(error, NotApplicable):
        return "not_applicable", str(error), None
    if isinstance(error, NotTested | Unsupported):
        return "not_tested", str(error) or "the target does not support this", None
    if isinstance(error, Unavailable | UsageError):
        return "error", str(error) or "the target is unavailable", None
    if isinstance(error, Mismatch):
        if step.phase == "given":
            return "not_tested", f"the control failed ({step.text}): {error}", None
    elif is_targets_fault(error):
        error = Mismatch("the call to succeed", show(error))
    else:
        return "error", f"the suite could not judge the target's answer: {show_with_place(error)}", None
    failure = Failure(
        step=f"{step.keyword} {step.text}",
        phase=step.phase,
        expected=error.expected,
        observed=error.observed,
        example=error.example,
        sandbox_ids=trial.sandbox_ids[-4:],
        at=datetime.now(UTC),
    )
    return "fail", str(error), failure
