"""A run inside the user's own pytest session, beside their tests."""

from collections.abc import Mapping
from typing import Any

import pytest

from sandcert.contract.errors import UsageError
from sandcert.engine.conductor import Conductor
from sandcert.report.model import Report
from sandcert.report.terminal import print_report
from sandcert.report.verdict import EXIT_STATUS
from sandcert.settings import load_settings
from sandcert.text import safe


class Guest:
    def __init__(self, config: pytest.Config, given: Mapping[str, Any]) -> None:
        self._report: Report | None = None
        try:
            self._conductor = Conductor(load_settings(given))
            config.add_cleanup(self._conductor.close)
            self._conductor.plan.check_workers(len(config.getoption("tx", [])))
            if not config.option.collectonly:
                self._conductor.open()
        except UsageError as error:
            raise pytest.UsageError(f"sandcert: {safe(str(error))}") from None
        config.pluginmanager.register(self._conductor)
        config.pluginmanager.register(self._conductor.runner)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.config.option.collectonly or session.exitstatus == pytest.ExitCode.INTERRUPTED:
            return
        self._report = self._conductor.publish()
        # To pytest a skip is green, but a MUST that was not tested is not.
        if session.exitstatus == pytest.ExitCode.OK and self._conductor.results:
            session.exitstatus = EXIT_STATUS[self._report.verdict]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report:
            terminalreporter.section("sandcert")
            print_report(self._report, with_failures=False)
        else:
            for line in self._conductor.left_behind:
                terminalreporter.line(safe(f"sandcert left behind: {line}"))
