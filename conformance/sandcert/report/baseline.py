"""Known failures. They stay visible as waived, and a baseline that is out of date fails the run."""

import ast
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, StringConstraints, field_validator

from sandcert.reading import Table, Text, read_toml, validate
from sandcert.report.model import RequirementResult, Waiver


def _day(value: object) -> date:
    """Only year-first spellings: 01/02/2027 is two different days."""
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    try:
        return datetime.strptime(str(value).strip().replace("/", "-").replace(".", "-"), "%Y-%m-%d").date()  # noqa: DTZ007
    except ValueError:
        raise ValueError(f"write the date {value!r} year first, as 2030-01-31") from None


def _literal(example: str) -> str:
    try:
        ast.literal_eval(example)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        raise ValueError("an example must stay as `sandcert baseline` wrote it") from None
    return example


class KnownFailure(Table):
    id: Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]
    reason: Text
    owner: Text
    expires: Annotated[date, BeforeValidator(_day)]
    examples: tuple[Annotated[str, AfterValidator(_literal)], ...] = ()
    """Inputs on which a property failed. They are tried first, so that it fails under every seed."""

    @property
    def expired(self) -> bool:
        return self.expires < datetime.now(UTC).date()


class Baseline(Table):
    format: Literal[1] = 1
    known_failure: tuple[KnownFailure, ...] = ()

    @field_validator("known_failure")
    @classmethod
    def _each_once(cls, entries: tuple[KnownFailure, ...]) -> tuple[KnownFailure, ...]:
        if twice := [name for name, count in Counter(each.id for each in entries).items() if count > 1]:
            raise ValueError(f"listed twice: {', '.join(twice)}")
        return entries

    @property
    def examples(self) -> dict[str, tuple[str, ...]]:
        return {each.id: each.examples for each in self.known_failure}

    def waive(self, result: RequirementResult) -> RequirementResult:
        entry = next((each for each in self.known_failure if each.id == result.id), None)
        if entry is None or entry.expired or result.status != "fail":
            return result
        waiver = Waiver(reason=entry.reason, owner=entry.owner, expires=entry.expires)
        return result.model_copy(update={"status": "waived", "waiver": waiver})

    def problems(self, results: Sequence[RequirementResult], known_ids: Collection[str]) -> list[str]:
        passed = {each.id for each in results if each.status == "pass"}
        found = []
        for entry in self.known_failure:
            if entry.id not in known_ids:
                found.append(f"{entry.id} is not a requirement; correct or remove its entry")
            elif entry.id in passed:
                found.append(f"{entry.id} now passes; remove its entry")
            elif entry.expired:
                found.append(f"the waiver of {entry.id} expired on {entry.expires}; its owner is {entry.owner}")
        return found


def read_baseline(path: Path) -> Baseline:
    return validate(Baseline, read_toml(path), f"{path}: ")
