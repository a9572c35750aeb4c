"""The run's sandboxes: each is on a ledger from its creation, stays under the cap, and is destroyed at the end."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any, cast

from sandcert.contract import capabilities
from sandcert.contract.declaration import declaration_of
from sandcert.contract.errors import SandboxGone, Unavailable, Unsupported, UsageError
from sandcert.contract.sandbox import Provider, Sandbox
from sandcert.engine.checks import BUGS, show
from sandcert.engine.guard import CLEAN_UP_PATIENCE, Guard
from sandcert.engine.threads import in_background

LIFETIME = 600.0


@dataclass(eq=False)
class _Entry:
    sandbox: Sandbox
    owner: object
    made: float


class Sandboxes:
    def __init__(self, provider: Provider, cap: int) -> None:
        self.lifetime = min(LIFETIME, declaration_of(provider).limits.get("max_lifetime", LIFETIME))
        self.network = False
        """What a sandbox gets when the network does not matter: none, if the target can do that."""
        self.made = 0
        self._provider = provider
        self._cap = cap
        self._changed = threading.Condition()
        self._entries: list[_Entry] = []
        self._creating = 0
        self._closed = False
        self._left: list[str] = []

    def provider_for(self, owner: object) -> Provider:
        """The provider, with whatever it creates entered under `owner`."""
        return cast(Provider, _Entering(self, self._provider, owner))

    def preflight(self, guard: Guard) -> set[str]:
        """Create, use and destroy one sandbox, so that a bad key or image is not taken for a finding.

        Returns the capabilities that the target claims.
        """
        provider = guard.wrap(self.provider_for(guard), "provider")
        try:
            try:
                sandbox = provider.create(lifetime=self.lifetime, network=False)
            except Unsupported:
                self.network = True
                sandbox = provider.create(lifetime=self.lifetime, network=True)
        except (Unsupported, Unavailable, UsageError):
            raise
        except Exception as error:
            raise UsageError(f"the preflight could not create a sandbox: {show(error)}") from None
        if missing := [
            name for name in ("id", "run", "read", "write", "alive", "destroy") if not hasattr(sandbox, name)
        ]:
            raise UsageError(f"what the provider created is not a sandbox: it lacks {', '.join(missing)}")
        try:
            ran = sandbox.run("true", timeout=10, stdin=b"", cwd=None, env=None)
        except UsageError:
            raise
        except BUGS as error:
            raise UsageError(f"the driver's run() does not fit the contract: {show(error)}") from None
        except Exception as error:
            raise Unavailable(f"the preflight could not run a command: {show(error)}") from None
        if not all(isinstance(getattr(ran, name, None), bytes | bytearray) for name in ("stdout", "stderr")):
            raise UsageError(f"the driver's run() must return a sandcert.Result with bytes for output, not {show(ran)}")
        found = capabilities.claimed(provider, capabilities.OF_PROVIDER)
        found |= capabilities.claimed(sandbox, capabilities.OF_SANDBOX)
        self.release(guard)
        return found

    def borrow(self, owner: object) -> Sandbox | None:
        """A sandbox that an earlier case passed in, for `owner` alone until it is released."""
        young = time.monotonic() - self.lifetime / 2
        with self._changed:
            entry = next((each for each in self._entries if each.owner is None and each.made > young), None)
            if entry is None:
                return None
            entry.owner = owner
            return entry.sandbox

    def release(self, owner: object, keep: str | None = None) -> None:
        """Destroy what `owner` holds, except the sandbox with the id `keep`, which others may now borrow."""
        with self._changed:
            held = [each for each in self._entries if each.owner is owner]
            if kept := next((each for each in held if keep and each.sandbox.id == keep), None):
                kept.owner = None
                held.remove(kept)
        self._destroy(held)

    def close(self) -> list[str]:
        """Destroy everything. Returns a line for each sandbox that may be left."""
        with self._changed:
            self._closed = True
            held = list(self._entries)
        self._destroy(held)
        with self._changed:
            # A create that is under way destroys its own sandbox when it sees that the run has closed.
            if not self._changed.wait_for(lambda: not self._creating, CLEAN_UP_PATIENCE / 2):
                self._left.append("a create never answered; a sandbox from it would end with its lifetime")
        return self._left

    def enter(self, create: Callable[[], Sandbox], owner: object) -> Sandbox:
        with self._changed:
            if self._closed:
                raise Unavailable("the run has ended")
            self._creating += 1
            over = max(len(self._entries) + self._creating - self._cap, 0)
            idle = [each for each in self._entries if each.owner is None][: min(over, 1)]
            for each in idle:
                each.owner = self
        try:
            self._destroy(idle)
            entry = _Entry(made=time.monotonic(), sandbox=create(), owner=owner)
            with self._changed:
                self.made += 1
                self._entries.append(entry)
                late = self._closed
            if late:
                self._destroy([entry])
            return entry.sandbox
        finally:
            with self._changed:
                self._creating -= 1
                self._changed.notify_all()

    def _destroy(self, entries: Iterable[_Entry]) -> None:
        futures = {in_background(lambda entry=each: _end(entry.sandbox)): each for each in entries}  # type: ignore[misc]
        wait(futures, CLEAN_UP_PATIENCE)
        with self._changed:
            for future, entry in futures.items():
                if entry not in self._entries:
                    continue
                self._entries.remove(entry)
                if problem := show(future.exception()) if future.done() and future.exception() else None:
                    self._left.append(f"sandbox {getattr(entry.sandbox, 'id', '?')} was not destroyed: {problem}")
                elif not future.done():
                    self._left.append(f"sandbox {entry.sandbox.id} was not destroyed: no answer")


def _end(sandbox: Sandbox) -> None:
    with contextlib.suppress(SandboxGone):
        Guard(CLEAN_UP_PATIENCE).call("destroy", sandbox.destroy)


class _Entering:
    """Enters a sandbox on the calling thread, so that one which arrives after its deadline is not lost."""

    def __init__(self, sandboxes: Sandboxes, provider: object, owner: object) -> None:
        self._sandboxes, self._provider, self._owner = sandboxes, provider, owner

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._provider, name)
        if name.startswith("create"):
            return lambda *args, **kwargs: self._sandboxes.enter(lambda: found(*args, **kwargs), self._owner)
        if name in ("other_tenant", "deployment") and found:
            return lambda *args: _Entering(self._sandboxes, found(*args), self._owner)
        return found
