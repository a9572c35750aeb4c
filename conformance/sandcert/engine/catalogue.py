"""Reads the requirements from the feature files, and picks those that a run asks for."""

import difflib
import functools
import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast

from pytest_bdd import parser as gherkin
from pytest_bdd.exceptions import GherkinParseError

from sandcert.contract.declaration import ASPECTS
from sandcert.contract.errors import UsageError
from sandcert.engine.requirement import LAUNCH, LAUNCH_ITEMS, PROFILES, Case, Phase, Requirement, Step

FEATURES = Path(__file__).parent.parent / "features"
_ID = re.compile(r"[A-Z]+-\d{3}")
_FLAGS = {"MUST", "SHOULD", "exclusive", "slow", *LAUNCH_ITEMS}
_VALUED = ("needs:", "about:", "witness:", "sandboxes:", "shares:")


@functools.cache
def of_profile(profile: str) -> tuple[Requirement, ...]:
    if profile == LAUNCH:
        return tuple(each for each in catalogue() if each.launch_items)
    if profile not in PROFILES:
        raise UsageError(f"there is no profile {profile!r}; choose from {', '.join([*PROFILES, LAUNCH])}")
    found = [each for path in sorted((FEATURES / profile).glob("*.feature")) for each in read_feature(path)]
    return tuple(sorted(found, key=lambda each: each.id))


def catalogue(profiles: Iterable[str] = PROFILES) -> list[Requirement]:
    by_id: dict[str, Requirement] = {}
    for each in (each for profile in profiles for each in of_profile(profile.lower())):
        if (first := by_id.setdefault(each.id, each)) is not each:
            raise UsageError(f"{each.id} is the id of two scenarios: {first.title!r} and {each.title!r}")
    return list(by_id.values())


def pick(requirements: Sequence[Requirement], names: Iterable[str]) -> list[Requirement]:
    """A name is an id (EXEC-007), a family of ids (EXEC) or a launch item (L4), in any letter case."""
    picked: set[str] = set()
    for name in (part.strip().upper() for given in names for part in given.split(",")):
        ids = {each.id for each in requirements if name in (each.id, each.id.split("-")[0], *each.launch_items)}
        if not ids:
            close = difflib.get_close_matches(name, [each.id for each in requirements], n=1)
            hint = f"did you mean {close[0]}?" if close else "`sandcert list` shows them all"
            raise UsageError(f"no requirement {name!r} in the chosen profiles; {hint}")
        picked |= ids
    return [each for each in requirements if each.id in picked]


def read_feature(path: Path) -> list[Requirement]:
    try:
        feature = gherkin.FeatureParser(str(path.parent), path.name).parse()
    except GherkinParseError as error:
        raise UsageError(str(error)) from None
    lines = path.read_text(encoding="utf-8").splitlines()
    # The parser keys scenarios by title, and would drop one of two that share it.
    if len(feature.scenarios) != sum(line.lstrip().startswith("Scenario") for line in lines):
        raise UsageError(f"{path}: two scenarios have the same title")
    return [_requirement(scenario, path, lines) for scenario in feature.scenarios.values()]


def _requirement(scenario: gherkin.ScenarioTemplate, path: Path, lines: list[str]) -> Requirement:
    nearest_first = [scenario.tags, scenario.rule.tags if scenario.rule else set(), scenario.feature.tags]
    tags = [tag for level in nearest_first for tag in sorted(level)]

    def values(name: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(tag.partition(":")[2] for tag in tags if tag.startswith(f"{name}:")))

    ids = [tag for tag in tags if _ID.fullmatch(tag)]
    unknown = [tag for tag in tags if tag not in (*ids, *_FLAGS) and not tag.startswith(_VALUED)]
    unknown += set(values("about")) - ASPECTS.keys()
    if unknown or len(ids) != 1 or ("MUST" in tags) == ("SHOULD" in tags):
        known = f"choose from {', '.join([*sorted(_FLAGS), *_VALUED])}; the aspects are {', '.join(ASPECTS)}"
        problem = f"unknown tags {unknown}; {known}" if unknown else "it needs one id, and either @MUST or @SHOULD"
        raise UsageError(f"{path}:{scenario.line_number}: {problem}")
    backgrounds = [scenario.feature.background, scenario.rule and scenario.rule.background]
    starts = [*(each.line_number for each in backgrounds if each), scenario.line_number]
    rows = [row for examples in scenario.examples for row in examples.as_contexts()] or [{}]
    return Requirement(
        id=ids[0],
        title=scenario.name,
        why=" ".join(scenario.description.split()),
        profile=path.parent.name,
        topic=scenario.feature.name,
        topic_description=textwrap.dedent(scenario.feature.description).strip(),
        level="MUST" if "MUST" in tags else "SHOULD",
        gherkin="\n\n".join(_block(lines, start) for start in starts),
        cases=tuple(_case(scenario, row) for row in rows),
        launch_items=tuple(item for item in LAUNCH_ITEMS if item in tags),
        needs=values("needs"),
        about=values("about"),
        witnesses=values("witness"),
        sandboxes=int(next(iter(values("sandboxes")), 0)),
        exclusive="exclusive" in tags,
        slow="slow" in tags,
        shares=next(iter(values("shares")), ""),
    )


def _case(scenario: gherkin.ScenarioTemplate, row: dict[str, str]) -> Case:
    steps = tuple(
        Step(
            phase=cast(Phase, step.type),
            keyword=step.keyword.strip(),
            text=step.name,
            table=tuple(tuple(map(str, cells)) for cells in step.datatable.raw()) if step.datatable else None,
            docstring=step.docstring,
        )
        for step in scenario.render(row).steps
    )
    return Case(", ".join(f"{name}: {value}" for name, value in row.items()), steps)


def _block(lines: list[str], start: int) -> str:
    """The heading on line `start`, and everything indented under it."""
    block = [lines[start - 1]]
    deeper = " " * (len(block[0]) - len(block[0].lstrip()) + 1)
    for line in lines[start:]:
        if line.strip() and not line.startswith(deeper):
            break
        block.append(line)
    return textwrap.dedent("\n".join(block)).strip()
