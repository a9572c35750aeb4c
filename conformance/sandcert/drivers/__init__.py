"""Turns a TARGET such as `docker:IMAGE` into a provider or platform. A driver is imported only when named.

A sandbox driver's module has `provider(argument)`. A platform driver's has `platform(argument, context)`.
"""

import importlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from sandcert.contract.errors import UsageError
from sandcert.contract.sandbox import Provider

if TYPE_CHECKING:  # `run --help` lists the drivers, and should not wait for pydantic
    from sandcert.settings import Settings

_REFERENCE = "sandcert_reference.platform"

# The module for each name, and how its target is written.
SANDBOX_DRIVERS = {
    "py": ("python", "py:module:factory"),
    "docker": ("docker", "docker:IMAGE"),
    "wrap": ("wrap", "wrap:COMMAND"),
    "e2b": ("e2b", "e2b[:TEMPLATE]"),
    "sandrpod": ("sandrpod", "sandrpod:URL"),
    "deepagents": ("deepagents", "deepagents:module:factory"),
}
PLATFORM_DRIVERS = {
    "py": ("python", "py:module:factory"),
    "http": ("http", "http://HOST[,URL]"),
    "https": ("http", "https://HOST[,URL]"),
    "sandrpod": ("sandrpod_platform", "sandrpod:URL"),
    "harness": ("harness", "harness"),
}


@dataclass(frozen=True)
class Context:
    """What the suite lends to a platform driver."""

    target: str
    folder: Path
    """Removed when the run ends."""
    provider: Callable[[], Provider]
    """The run's `--sandbox`, or else the reference sandbox."""


def open_sandbox(target: str | None) -> Provider:
    """No target means the reference."""
    if target is None:
        return cast(Provider, importlib.import_module(f"{__name__}.reference").provider())
    driver, argument = _driver(target, SANDBOX_DRIVERS, "sandbox")
    return cast(Provider, driver.provider(argument))


def open_platform(target: str | None, folder: Path, provider: Callable[[], Provider]) -> object:
    if target is None:
        return importlib.import_module(_REFERENCE).ReferencePlatform(folder, provider(), testing=True)
    driver, argument = _driver(target, PLATFORM_DRIVERS, "platform")
    return driver.platform(argument, Context(target, folder, provider))


def load_reference_ahead(topics: Collection[str]) -> None:
    """Import now what the reference platform would otherwise import within a call to one of these topics."""
    importlib.import_module(_REFERENCE).load_ahead(topics)


def open_evidence(settings: "Settings", folder: Path) -> Any:
    driver = importlib.import_module(f"{__name__}.evidence")
    return driver.evidence(settings) if settings.evidence else driver.sample(folder)


def forms(table: Mapping[str, tuple[str, str]]) -> str:
    return ", ".join(form for _, form in table.values())


def _driver(target: str, table: Mapping[str, tuple[str, str]], kind: str) -> tuple[ModuleType, str]:
    name, _, argument = target.partition(":")
    if name.lower() not in table:
        raise UsageError(f"{target!r} is no {kind} target; use one of: {forms(table)}")
    module, form = table[name.lower()]
    if not argument.strip() and form.startswith(f"{name.lower()}:"):
        raise UsageError(f"the {kind} target {target!r} is incomplete; write it as {form}")
    return importlib.import_module(f"{__name__}.{module}"), argument
