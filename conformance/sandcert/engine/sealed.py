"""A pytest session that nothing of the user's can alter: no ini file, conftest, environment option or plugin."""

import os
from collections.abc import Generator
from typing import Any
from unittest import mock

import pytest

from sandcert.contract.errors import UsageError
from sandcert.engine.checks import show
from sandcert.engine.conductor import Conductor

_ARGUMENTS = [
    f"--config-file={os.devnull}",
    "--noconftest",
    "--disable-plugin-autoload",
    "--capture=no",
    "--assert=plain",
]
_UNUSED = (
    "terminal",
    "cacheprovider",
    "logging",
    "warnings",
    "doctest",
    "unittest",
    "junitxml",
    "faulthandler",
    "tmpdir",
    "unraisableexception",  # it collects garbage five times at the end
)


class _Ending:
    """pytest would swallow these, and with no terminal it would say nothing."""

    error: BaseException | None = None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.error = excinfo.value

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.error = excinfo.value
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except Exception as error:  # verdicts are pytest outcomes, which are no `Exception`
            self.error = error if not isinstance(error, pytest.xfail.Exception) else self.error
            raise


def run_sealed(conductor: Conductor) -> None:
    settings, ending = conductor.plan.settings, _Ending()
    # pytest must be given something to collect. This module has no tests, and is on every worker's machine.
    arguments = [*_ARGUMENTS, "--pyargs", __name__, *(f"-pno:{name}" for name in _UNUSED)]
    if settings.workers or settings.tx:
        arguments.remove("-pno:terminal")  # xdist reads its options
        conductor.plan.check_workers(len(settings.tx))
        workers = [*settings.tx, *(["popen"] * settings.workers)][: conductor.plan.most_workers]
        arguments += ["-p", "xdist.plugin", "-p", "sandcert.plugin", "--dist=loadgroup", "--max-worker-restart=0"]
        arguments += ["-p", "no:terminalreporter", *(f"--tx={each}" for each in workers)]
    unsealed = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    with mock.patch.dict(os.environ, unsealed, clear=True):
        pytest.main(arguments, plugins=[conductor, conductor.runner, ending])
    if settings.tx and not conductor.results and isinstance(ending.error, Exception):
        raise UsageError(f"a --tx worker could not be started: {show(ending.error)}")
    if ending.error:
        raise ending.error
