"""Sees one run through: opens the targets, gathers the items' results, and makes the report."""

import contextlib
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import pytest

from sandcert.engine.bench import Bench
from sandcert.engine.catalogue import catalogue
from sandcert.engine.items import LEFT_BEHIND, Runner
from sandcert.engine.plan import Plan, make_plan
from sandcert.engine.requirement import REQUIREMENT_SET, Requirement
from sandcert.report.baseline import Baseline, read_baseline
from sandcert.report.files import Publisher
from sandcert.report.model import Report, RequirementResult, Run
from sandcert.report.verdict import conclude, result_of
from sandcert.settings import Settings

WORKER_INPUT = "sandcert"


def _runner(plan: Plan, baseline: Baseline) -> Runner:
    return Runner(plan, baseline, Bench(plan.settings, pinned=baseline.examples))


def worker_runner(given: dict[str, Any]) -> Runner:
    """A worker may be on another machine, so it is handed everything and reads none of the user's files."""
    settings = Settings.model_validate(given["settings"])
    return _runner(make_plan(settings), Baseline.model_validate(given["baseline"]))


class Conductor:
    """A pytest plugin. Everything that the user can get wrong is found out when it is made, or by `open`."""

    def __init__(self, settings: Settings) -> None:
        self.plan = make_plan(settings)
        self._baseline = read_baseline(settings.baseline) if settings.baseline else Baseline()
        self._publisher = Publisher(settings.out, settings.sign_key)
        self.runner = _runner(self.plan, self._baseline)
        self.results: dict[str, RequirementResult] = {}
        self._selected = {each.id for each in self.plan.selected}
        self._left_behind: list[str] = []
        self._started = datetime.now(UTC)

    def open(self) -> None:
        self.runner.bench.targets.open(self.plan.selected)

    def close(self) -> None:
        self.runner.bench.close()

    def finished(self) -> int:
        return max(len(self.results), self.runner.bench.finished())

    @property
    def left_behind(self) -> list[str]:
        return [*self.runner.bench.targets.left_behind, *self._left_behind]

    def publish(self) -> Report:
        """Make the report of the closed run, and write its files."""
        bench, settings = self.runner.bench, self.plan.settings
        results = [self._result(each) for each in self.plan.requirements]
        known = {each.id for each in catalogue()} if self._baseline.known_failure else set()
        run = Run(
            suite_version=version("sandcert"),
            requirement_set=REQUIREMENT_SET,
            profiles=self.plan.profiles,
            reference_only=settings.reference,
            seed=settings.seed,
            started=self._started,
            finished=datetime.now(UTC),
            environment={
                "system": f"{platform.system()} {platform.release()} {platform.machine()}",
                "python": platform.python_version(),
                **{name: version(name) for name in ("pytest", "pytest-bdd", "hypothesis")},
            },
            configuration=settings.model_dump(mode="json", exclude_defaults=True, exclude={"sign_key", "out"}),
            targets=[target.describe() for target in bench.targets.by_kind.values()],
            left_behind=self.left_behind,
            baseline_problems=self._baseline.problems(results, known),
        )
        report = conclude(run.cleaned(bench.secrets), results)
        self._publisher.write(report)
        return report

    def _result(self, requirement: Requirement) -> RequirementResult:
        result = self.results.get(requirement.id)
        if result is None:
            settings, selected = self.plan.settings, requirement.id in self._selected
            reason = "the run ended before its verdict" if selected else "not selected for this run"
            subject = "target" if getattr(settings, requirement.kind) else "reference"
            result = result_of(requirement, subject, hindrance=("not_tested", reason))  # type: ignore[arg-type]
            result.selected = selected
        result.shard = self.plan.shards.get(requirement.id)
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if text := getattr(report, "sandcert_result", None):
            result = RequirementResult.model_validate_json(text)
            self.results[result.id] = result

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self._selected -= {item.name for item in items}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self.close()  # the preflight is done, and each worker opens the targets for itself
        settings = self.plan.settings
        share = max(settings.max_sandboxes // node.workerinput["workercount"], 1)
        node.workerinput[WORKER_INPUT] = {
            "settings": settings.model_dump(mode="json") | {"max_sandboxes": share},
            "baseline": self._baseline.model_dump(mode="json"),
        }

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        with contextlib.suppress(AttributeError, KeyError):  # a worker that crashed has no output
            self._left_behind += node.workeroutput[LEFT_BEHIND]
