"""One case being tried. Steps reach the target, and everything else, through their `trial` argument."""

import contextlib
import functools
import random
import secrets
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from sandcert.contract.declaration import LIMITS, Declaration
from sandcert.contract.platform import topics
from sandcert.contract.sandbox import Provider, Sandbox
from sandcert.engine.checks import NotTested
from sandcert.engine.guard import Guard
from sandcert.engine.requirement import Requirement
from sandcert.engine.sandboxes import Sandboxes
from sandcert.engine.targets import Target
from sandcert.settings import Settings

T = TypeVar("T")


class Trial:
    def __init__(
        self,
        requirement: Requirement,
        target: Target,
        settings: Settings,
        guard: Guard,
        pinned: tuple[str, ...] = (),
    ) -> None:
        self.requirement = requirement
        self.settings = settings
        self.pinned = pinned
        """Examples from the baseline, which a property tries first."""
        self.random = random.Random(f"{settings.seed}/{requirement.id}")
        self.cleanup = contextlib.ExitStack()
        """Unwound when the case ends, also after Ctrl-C."""
        self.sandbox_ids: list[str] = []
        """The sandboxes that a failure names."""
        self._target = target
        self._guard = guard
        self._borrowed: str | None = None

    # The target

    @property
    def declaration(self) -> Declaration:
        return self._target.declaration

    def has(self, capability: str) -> bool:
        return capability in self._target.capabilities

    def limit(self, name: str, default: float) -> float:
        """A number that the target may declare differently."""
        if name not in LIMITS:
            raise KeyError(f"{name} is not in LIMITS of contract/declaration.py, so no target could declare it")
        return self.declaration.limits.get(name, default)

    @functools.cached_property
    def provider(self) -> Provider:
        """Whatever it creates is destroyed when the case ends."""
        return self._guard.wrap(self._sandboxes.provider_for(self), "provider")

    def new_sandbox(self, *, lifetime: float | None = None, network: bool | None = None) -> Sandbox:
        """A sandbox of the case's own. The tag `@sandboxes:N` says how many it holds at once."""
        sandbox = self.provider.create(
            lifetime=lifetime or self._sandboxes.lifetime,
            network=self._sandboxes.network if network is None else network,
        )
        self.sandbox_ids.append(str(sandbox.id))
        return sandbox

    def release_sandboxes(self) -> None:
        """Destroy all that the case holds now, as a property does between examples."""
        self._sandboxes.release(self)
        self._borrowed = None

    def borrow_sandbox(self) -> Sandbox:
        """A used sandbox, the case's alone for now. Leave it working, and name files with `unique`."""
        if idle := self._sandboxes.borrow(self):
            sandbox = self._guard.wrap(idle, str(idle.id))
            self.sandbox_ids.append(str(idle.id))
        else:
            sandbox = self.new_sandbox()
        self._borrowed = sandbox.id
        return sandbox

    def topic(self, protocol: Callable[..., T]) -> T:
        """The platform's implementation of a topic or hook, such as `trial.topic(Sessions)`."""
        name = next(each.name for each in topics().values() if each.protocol is protocol)
        if not self.has(name):
            raise NotTested(f"the platform does not implement `{name}`")
        return cast(T, self._guard.wrap(_Topic(self._target.system, name), name))

    @property
    def evidence(self) -> Any:
        return self._target.system

    # The suite's own things

    def once(self, make: Callable[["Trial", contextlib.ExitStack], T]) -> T:
        """What `make` returns, made once for the target and shared by its cases. The stack closes last."""
        return self._target.once(make, self)

    def unique(self, label: str = "") -> str:
        """A name or canary value that no other case or run has, and that says who made it."""
        return "-".join(filter(None, ("sandcert", label, secrets.token_hex(6))))

    def folder(self) -> Path:
        """A new folder on this machine, removed when the run ends."""
        return Path(tempfile.mkdtemp(dir=self._target.folder))

    def observe(self, line: str) -> None:
        """Add to the current step's observations. Calls to the target add themselves."""
        self._guard.record(line)

    def conceal(self, secret: str) -> None:
        """Keep this value, such as a token that the target issued, out of the report."""
        self._target.secrets.add(secret)

    def sleep(self, seconds: float) -> None:
        self._guard.sleep(seconds)

    def eventually(self, probe: Callable[[], T], within: float) -> T:
        """Poll until the probe gives something true, and return its last answer.

        The last try starts after the time is up, so that a stall of the suite's own never costs the target.
        """
        deadline, pause = time.monotonic() + within, 0.02
        while True:
            late = time.monotonic() >= deadline
            if (answer := probe()) or late:
                return answer
            self.sleep(min(pause, deadline - time.monotonic()))
            pause = min(pause * 1.5, 0.5)

    def close(self, passed: bool) -> None:
        self._guard.wind_down()
        try:
            self.cleanup.close()
        finally:
            if self._target.sandboxes:
                self._target.sandboxes.release(self, keep=self._borrowed if passed else None)

    @property
    def _sandboxes(self) -> Sandboxes:
        if self._target.sandboxes is None:
            raise TypeError(f"{self.requirement.id} is not in a sandbox profile")
        return self._target.sandboxes


class _Topic:
    """Looks the topic up at each call, since a restart replaces it."""

    def __init__(self, platform: object, name: str) -> None:
        self._platform, self._name = platform, name

    def __getattr__(self, operation: str) -> Any:
        found = getattr(getattr(self._platform, self._name), operation, None)
        if found is None:
            raise NotTested(f"the platform's `{self._name}` has no operation `{operation}`")
        return found
