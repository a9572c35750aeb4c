"""Opens what a run tests: the user's targets, and the reference for whatever was not given."""

import contextlib
import math
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import ValidationError

from sandcert import drivers
from sandcert.contract.declaration import Declaration, declaration_of
from sandcert.contract.errors import Unavailable, Unsupported, UsageError
from sandcert.contract.platform import implemented
from sandcert.contract.sandbox import Provider
from sandcert.engine.checks import show
from sandcert.engine.guard import CLEAN_UP_PATIENCE, Guard
from sandcert.engine.launcher import canary_variables
from sandcert.engine.requirement import Kind, Requirement
from sandcert.engine.sandboxes import Sandboxes
from sandcert.engine.threads import in_background
from sandcert.reading import describe
from sandcert.report.model import TargetInfo
from sandcert.settings import Settings
from sandcert.text import safe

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

    def describe(self) -> TargetInfo:
        declared = self.declaration
        return TargetInfo(
            kind=self.kind,
            name=self.name,
            subject=self.subject,
            capabilities=sorted(self.capabilities),
            versions={safe(name): safe(str(found)) for name, found in declared.versions.items()},
            supplies=sorted(declared.supplies),
            cannot_show=sorted(declared.cannot_show),
            # JSON has no infinity, and a report with null in its place would not open again.
            limits={name: limit for name, limit in declared.limits.items() if math.isfinite(limit)},
            notes=[declared.notes] if isinstance(declared.notes, str) else list(declared.notes),
        )

    def read_declaration(self) -> None:
        """Now, so that a mistake in it costs no run."""
        try:
            self.declaration = declaration_of(self.system)
            self.describe()
        except (Unsupported, Unavailable, UsageError):
            raise
        except Exception as error:
            self.declaration = Declaration()
            cause = describe(error) if isinstance(error, ValidationError) else show(error)
            raise UsageError(f"the driver's `declaration` is not a sound sandcert.Declaration: {cause}") from None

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

    def open(self, requirements: Collection[Requirement]) -> None:
        """Those that the requirements need, unless they are open already."""
        settings = self._settings
        kinds = {each.kind for each in requirements} - self.by_kind.keys()
        canary_variables()
        if "sandbox" in kinds or ("platform" in kinds and settings.sandbox and "sandbox" not in self.by_kind):
            with self._opening("sandbox", settings.sandbox) as target:
                target.system = self._fault(self._provider(target, settings.sandbox))
                target.read_declaration()
                target.sandboxes = self._ledger(target, target.system)
                target.capabilities = target.sandboxes.preflight(self._guard)
        if "platform" in kinds:
            with self._opening("platform", settings.platform) as target:
                target.system = self._fault(self._platform(target))
                target.read_declaration()
                target.capabilities = implemented(target.system)
        if "evidence" in kinds:
            with self._opening("evidence", str(settings.evidence or "")) as target:
                target.system = self._fault(drivers.open_evidence(settings, target.folder))
        topics = {name for each in requirements if each.kind == "platform" for name in each.needs}
        if topics and not settings.platform:
            drivers.load_reference_ahead(topics)

    def close(self) -> None:
        self._stack.close()

    @contextlib.contextmanager
    def _opening(self, kind: Kind, name: str | None) -> Iterator[Target]:
        folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="sandcert-", ignore_cleanup_errors=True))
        target = self.by_kind[kind] = Target(kind, name or REFERENCE, "target" if name else "reference", Path(folder))
        self._stack.enter_context(target.stack)
        try:
            yield target
            target.read_declaration()  # some versions are found only by the preflight
        except (Unsupported, Unavailable) as obstacle:
            target.obstacle = obstacle
        except UsageError as error:
            target.obstacle = Unavailable(str(error))  # a worker cannot end the run, so its results say it
            raise

    def _driver(self, target: Target, name: str, make: Callable[[], T]) -> T:
        """It is closed with the target, also if Ctrl-C came while it was being made."""
        making = in_background(make)
        try:
            return self._guard.call(name, making.result)
        finally:
            target.stack.callback(self._close, making)

    def _provider(self, target: Target, name: str | None) -> Provider:
        return self._driver(target, "the sandbox driver", lambda: drivers.open_sandbox(name))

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

        return self._driver(
            target,
            "the platform driver",
            lambda: drivers.open_platform(self._settings.platform, target.folder, provider),
        )

    def _close(self, making: Future[Any]) -> None:
        if not wait([making], CLEAN_UP_PATIENCE / 2).done or making.exception():
            return
        if close := getattr(making.result(), "close", None):
            try:
                Guard(CLEAN_UP_PATIENCE).call("close", close)
            except Exception as error:
                self.left_behind.append(f"the driver could not clean up: {show(error)}")
