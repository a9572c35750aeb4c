"""The shape of `report.json`. Every other output is a rendering of it."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any, Literal, Self

from pydantic import BaseModel

from sandcert.engine.requirement import Kind, Level, Phase
from sandcert.text import occurring, printable, redact

Status = Literal["pass", "fail", "waived", "not_tested", "not_applicable", "error"]
Subject = Literal["target", "driver", "reference"]
Verdict = Literal["pass", "fail", "incomplete"]

# No target or user writes these, and a weak secret such as "reference" must not be cut out of them.
_OUR_WORDS = {"id", "status", "subject", "profile", "level", "phase", "kind", "title", "topic", "why", "gherkin"}


class Model(BaseModel):
    def cleaned(self, secrets: Sequence[str]) -> Self:
        """A copy with no secret and no control character in any text."""

        def clean(value: Any, hidden: Sequence[str]) -> Any:
            if isinstance(value, dict):
                return {printable(key): clean(each, () if key in _OUR_WORDS else hidden) for key, each in value.items()}
            if isinstance(value, list | tuple):
                return [clean(each, hidden) for each in value]
            return printable(redact(value, hidden)) if isinstance(value, str) else value

        fields = self.model_dump()
        # A run gathers thousands of secrets, and one result holds few of them.
        return self.model_validate(clean(fields, occurring(secrets, "\0".join(_texts(fields)))))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


class StepResult(Model):
    phase: Phase
    """`given` steps are the control."""
    text: str
    status: Status
    observations: list[str] = []


class Failure(Model):
    step: str
    phase: Phase
    expected: str
    observed: str
    example: str | None = None
    sandbox_ids: list[str] = []
    at: datetime


class CaseResult(Model):
    """A scenario, or one row of an outline."""

    example: str = ""
    status: Status
    reason: str = ""
    failure: Failure | None = None
    steps: list[StepResult] = []
    seconds: float = 0


class Waiver(Model):
    reason: str
    owner: str
    expires: date
    """The last day, in UTC, on which it holds."""


class RequirementResult(Model):
    id: str
    title: str
    profile: str
    topic: str
    topic_description: str = ""
    level: Level
    subject: Subject
    status: Status
    reason: str = ""
    selected: bool = True
    """False if `--only` or `--shard` left it out."""
    shard: int | None = None
    """In a split run: the part that tries it."""
    waiver: Waiver | None = None
    launch_items: list[str] = []
    why: str = ""
    gherkin: str = ""
    repeat: str = ""
    """A command that tries this requirement again."""
    cases: list[CaseResult] = []

    @property
    def failure(self) -> Failure | None:
        return next((case.failure for case in self.cases if case.failure), None)

    @property
    def seconds(self) -> float:
        return sum(case.seconds for case in self.cases)


class LaunchItem(Model):
    id: str
    title: str
    status: Status
    reason: str = ""
    requirements: list[str] = []


class TargetInfo(Model):
    """What a target declared, and what it was found to claim."""

    kind: Kind
    name: str
    subject: Subject
    capabilities: list[str] = []
    versions: dict[str, str] = {}
    supplies: list[str] = []
    cannot_show: list[str] = []
    limits: dict[str, float] = {}
    notes: list[str] = []


class Run(Model):
    suite_version: str
    requirement_set: str
    profiles: list[str]
    reference_only: bool
    seed: int
    started: datetime
    finished: datetime
    environment: dict[str, str] = {}
    configuration: dict[str, Any] = {}
    targets: list[TargetInfo] = []
    left_behind: list[str] = []
    baseline_problems: list[str] = []
    """Each of these fails the run."""


class Report(Model):
    format: Literal[1] = 1
    verdict: Verdict
    run: Run
    checklist: list[LaunchItem]
    results: list[RequirementResult]
