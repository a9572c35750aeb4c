"""Requirements as pytest items. Each waits for its verdict from the bench, and passes it on in its report."""

import contextlib
from collections.abc import Generator, Iterator
from typing import Any
from unittest import mock

import pytest

from sandcert.contract.errors import UsageError
from sandcert.engine.bench import Bench
from sandcert.engine.plan import Plan
from sandcert.engine.requirement import Requirement
from sandcert.report import wording
from sandcert.report.baseline import Baseline

LEFT_BEHIND = "sandcert-left-behind"


class Runner:
    """The pytest plugin of the process that tries the requirements: the only one, or an xdist worker."""

    def __init__(self, plan: Plan, baseline: Baseline, bench: Bench) -> None:
        self.plan, self.baseline, self.bench = plan, baseline, bench

    def group(self, requirement: Requirement) -> str:
        """What stays on one worker: hooks on the user's own target act on every worker's cases."""
        settings = self.plan.settings
        if requirement.kind == "platform" and settings.platform:
            return "platform"
        return requirement.profile

    def companions(self, item: "RequirementItem") -> list[Requirement]:
        """What this process is sure to run as well, and so can start now."""
        ours = [each.requirement for each in item.session.items if isinstance(each, RequirementItem)]
        if not hasattr(item.config, "workerinput"):
            return ours
        if item.config.getoption("loadgroup", False):
            return [each for each in ours if self.group(each) == self.group(item.requirement)]
        return [item.requirement]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        items += session.genitems(Requirements.from_parent(session, name="sandcert", nodeid="sandcert", runner=self))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        """pytest sets and removes PYTEST_CURRENT_TEST round each item, and has no option to stop that.

        Cases run on other threads meanwhile, and a driver that copies `os.environ` just then gets a `KeyError`.
        """
        if not isinstance(item, RequirementItem):
            return (yield)
        with mock.patch("_pytest.runner._update_current_test_var", create=True):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if isinstance(item, RequirementItem) and report.when == "call":
            report.sandcert_result = item.result  # xdist carries a report's attributes to the controller
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.bench.close()
        if (output := getattr(session.config, "workeroutput", None)) is not None:
            output[LEFT_BEHIND] = self.bench.targets.left_behind


class Requirements(pytest.Collector):
    def __init__(self, *, runner: Runner, **node: Any) -> None:
        super().__init__(**node)
        self._runner = runner

    def collect(self) -> Iterator[pytest.Item]:
        for requirement in self._runner.plan.selected:
            item = RequirementItem.from_parent(self, name=requirement.id, requirement=requirement, runner=self._runner)
            if self.config.getoption("loadgroup", False):
                item.add_marker(pytest.mark.xdist_group(self._runner.group(requirement)))
            item.extra_keyword_matches.update([requirement.profile, *requirement.launch_items])
            yield item


class RequirementItem(pytest.Item):
    def __init__(self, *, requirement: Requirement, runner: Runner, **node: Any) -> None:
        super().__init__(**node)
        self.requirement = requirement
        self.result: str | None = None
        self._runner = runner

    def runtest(self) -> None:
        runner = self._runner
        with contextlib.suppress(UsageError):  # on a worker that lacks the driver or its key; the results say so
            if not runner.bench.has_started(self.requirement):
                runner.bench.start(runner.companions(self))
        result = runner.bench.result(self.requirement)
        result.repeat = runner.plan.repeat(self.requirement)
        result = runner.baseline.waive(result).cleaned(runner.bench.secrets)
        self.result = result.model_dump_json()
        if result.status == "waived" or (result.status == "fail" and result.level == "SHOULD"):
            pytest.xfail(f"{wording.STATUS[result.status]}: {result.reason}")
        if result.status in ("fail", "error"):
            facts = "".join(f"\n{label}: {value}" for label, value in wording.facts(result))
            pytest.fail(f"{result.id} {result.title}{facts}", pytrace=False)
        if result.status != "pass":
            pytest.skip(f"{wording.STATUS[result.status]}: {result.reason}")

    def reportinfo(self) -> tuple[str, int, str]:
        return "sandcert", 0, f"{self.requirement.id} {self.requirement.title}"
