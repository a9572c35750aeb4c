"""The pytest plugin. It is loaded wherever sandcert is installed, so it imports and does nothing unless asked."""

from pathlib import Path
from typing import Any

import pytest

_OPTIONS: dict[str, dict[str, Any]] = {
    "reference": {"action": "store_true", "help": "test the embedded reference"},
    "sandbox": {"metavar": "TARGET", "help": "test a sandbox service"},
    "platform": {"metavar": "TARGET", "help": "test a control plane"},
    "evidence": {"metavar": "DIR", "help": "test the files that tasks left behind"},
    "profile": {"action": "append", "metavar": "NAME", "help": "run this profile"},
    "only": {"action": "append", "metavar": "ID", "help": "run this requirement"},
    "out": {"metavar": "DIR", "help": "write the report here"},
    "seed": {"type": int, "metavar": "N", "help": "seed of the generated inputs"},
    "canary": {"metavar": "URL", "help": "a running `sandcert canary`"},
    "baseline": {"metavar": "FILE", "help": "known failures"},
    "config": {"type": Path, "metavar": "FILE", "help": "options, in place of sandcert.toml"},
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("sandcert")
    group.addoption("--sandcert", action="store_true", help="run sandcert as sandcert.toml or [tool.sandcert] says")
    for name, details in _OPTIONS.items():
        group.addoption(f"--sandcert-{name}", **details)


def pytest_configure(config: pytest.Config) -> None:
    given = {name: config.getoption(f"sandcert_{name}") for name in _OPTIONS}
    if hasattr(config, "workerinput"):
        if handed := config.workerinput.get("sandcert"):
            from sandcert.engine.conductor import worker_runner

            config.pluginmanager.register(worker_runner(handed))
    elif config.getoption("sandcert") or any(given.values()):
        from sandcert.engine.guest import Guest

        config.pluginmanager.register(Guest(config, given))
