"""Opens what a run tests: the user's targets, and the reference for whatever was not given."""

import contextlib
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from sandcert import drivers
from sandcert.contract.declaration import Declaration, declaration_of
from sandcert.contract.errors import Unavailable, Unsupported
from sandcert.contract.platform import implemented
from sandcert.contract.sandbox import Provider
from sandcert.engine.checks import show
from sandcert.engine.guard import CLEAN_UP_PATIENCE, Guard
from sandcert.engine.launcher import canary_variables
from sandcert.engine.requirement import Kind
from sandcert.engine.sandboxes import Sandboxes
from sandcert.settings import Settings

T = TypeVar("T")
Fault = Callable[[Any], Any]
REFERENCE = "reference"


@dataclass
class Target:
    kind: Kind
    name: str
    subject: Literal["target", "reference"]
    folder: Path
    system: Any = None
    """The provider, platform or evidence itself."""
    declaration: Declaration = field(default_factory=Declaration)
    capabilities: set[str] = field(default_factory=set)
    sandboxes: Sandboxes | None = None
    obstacle: Unsupported | Unavailable | None = None
    """Why nothing can be tried on it."""
    secrets: set[str] = field(default_factory=set)
    stack: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    _shared: dict[object, Any] = field(default_factory=dict)
    _locks: dict[object, threading.Lock] = field(default_factory=dict)

    def once(self, make: Callable[[Any, contextlib.ExitStack], T], trial: object) -> T:
        with self._locks.setdefault(make, threading.Lock()):
            if make not in self._shared:
                self._shared[make] = make(trial, self.stack)
        made: T = self._shared[make]
        return made


class Targets:
    """A `fault` turns each target into a faulty one, for the self-test."""

    def __init__(self, settings: Settings, guard: Guard, fault: Fault = lambda sound: sound) -> None:
        self.by_kind: dict[Kind, Target] = {}
        self.left_behind: list[str] = []
        self._settings, self._guard, self._fault = settings, guard, fault
        self._stack = contextlib.ExitStack()

    def open(self, kinds: Collection[Kind]) -> None:
        settings = self._settings
        canary_variables()
        if "sandbox" in kinds or ("platform" in kinds and settings.sandbox and "sandbox" not in self.by_kind):
            with self._opening("sandbox", settings.sandbox) as target:
                target.system = self._fault(self._provider(target, settings.sandbox))
                target.sandboxes = self._ledger(target, target.system)
                target.capabilities = target.sandboxes.preflight(self._guard)
        if "platform" in kinds:
            with self._opening("platform", settings.platform) as target:
                target.system = self._fault(self._platform(target))
                target.capabilities = implemented(target.system)
        if "evidence" in kinds:
            with self._opening("evidence", str(settings.evidence or "")) as target:
                target.system = self._fault(drivers.open_evidence(settings, target.folder))

    def close(self) -> None:
        self._stack.close()

    @contextlib.contextmanager
    def _opening(self, kind: Kind, name: str | None) -> Iterator[Target]:
        folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="sandcert-", ignore_cleanup_errors=True))
        target = self.by_kind[kind] = Target(kind, name or REFERENCE, "target" if name else "reference", Path(folder))
        self._stack.enter_context(target.stack)
        try:
            yield target
        except (Unsupported, Unavailable) as obstacle:
            target.obstacle = obstacle
        target.declaration = declaration_of(target.system)

    def _provider(self, target: Target, name: str | None) -> Provider:
        provider = self._guard.call("the sandbox driver", lambda: drivers.open_sandbox(name))
        target.stack.callback(self._close, provider)
        return provider

    def _ledger(self, target: Target, provider: Provider) -> Sandboxes:
        sandboxes = Sandboxes(provider, self._settings.max_sandboxes)
        target.stack.callback(lambda: self.left_behind.extend(sandboxes.close()))
        return sandboxes

    def _platform(self, target: Target) -> object:
        def provider() -> Provider:
            """Only platforms that run on the suite's sandboxes ask for one."""
            given = self.by_kind["sandbox"] if self._settings.sandbox else None
            if given is None:
                return self._provider(target, None)
            if given.obstacle or not given.sandboxes:
                raise given.obstacle or Unavailable("the sandbox target did not open")
            return given.sandboxes.provider_for(target)

        platform = self._guard.call(
            "the platform driver",
            lambda: drivers.open_platform(self._settings.platform, target.folder, provider),
        )
        target.stack.callback(self._close, platform)
        return platform

    def _close(self, system: object) -> None:
        if close := getattr(system, "close", None):
            try:
                Guard(CLEAN_UP_PATIENCE).call("close", close)
            except Exception as error:
                self.left_behind.append(f"the driver could not clean up: {show(error)}")
