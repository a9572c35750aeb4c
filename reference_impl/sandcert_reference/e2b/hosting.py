"""The sandboxes being served, and their time. Their state changes only on the event loop."""

import asyncio
import atexit
import contextlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Protocol, cast

from starlette.exceptions import HTTPException
from starlette.requests import Request

from sandcert.contract.capabilities import DeniesNetwork, OpensTerminals, Pauses, Streams
from sandcert.contract.errors import SandboxGone
from sandcert.contract.sandbox import Provider, Sandbox
from sandcert_reference.e2b.wire import NOT_FOUND, in_thread
from sandcert_reference.secret import same_secret

if TYPE_CHECKING:
    from sandcert_reference.e2b.running import Process

HOME = "/home/user"  # as in E2B's base template, which programs written for E2B rely on
MAX_LIFETIME = 3600
MAX_SANDBOXES = 100
# The time is kept here. The provider's own limit lies beyond it, so that a sandbox can still pause at its last moment.
_BACKSTOP = MAX_LIFETIME + 60


class Capable(Sandbox, Streams, Pauses, DeniesNetwork, OpensTerminals, Protocol):
    pass


@dataclass(eq=False)
class Hosted:
    sandbox: Capable
    team: int
    metadata: dict[str, str]
    variables: dict[str, str]
    network: bool
    pauses_on_expiry: bool
    id: str = field(default_factory=lambda: secrets.token_hex(10))
    token: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    running_since: datetime = field(default_factory=lambda: datetime.now(UTC))
    ends: datetime = field(default_factory=lambda: datetime.now(UTC))
    paused: bool = False
    processes: dict[int, "Process"] = field(default_factory=dict)
    changing: asyncio.Lock = field(default_factory=asyncio.Lock)
    timer: asyncio.Task[None] | None = None


class Host:
    def __init__(self, provider: Provider, keys: Sequence[str]) -> None:
        self.sandboxes: dict[str, Hosted] = {}
        self._provider, self._keys = provider, keys
        self._creating = 0
        atexit.register(self._destroy_all)  # a provider may keep its sandboxes, but nobody could reach them again

    @staticmethod
    def of(request: Request) -> "Host":
        return cast(Host, request.app.state.host)

    def team(self, request: Request) -> int:
        for team, key in enumerate(self._keys):
            if same_secret(request.headers.get("x-api-key", ""), key):
                return team
        raise HTTPException(401, "the header X-API-Key holds no key of this server")

    def running(self, sandbox_id: str) -> Hosted:
        hosted = self.sandboxes.get(sandbox_id)
        if hosted is None or hosted.paused:
            raise HTTPException(502, NOT_FOUND)
        return hosted

    async def new_sandbox(self, network: bool) -> Capable:
        if len(self.sandboxes) + self._creating >= MAX_SANDBOXES:
            raise HTTPException(429, f"there are {MAX_SANDBOXES} sandboxes already")
        self._creating += 1
        try:
            return await in_thread(lambda: self._make(network))
        finally:
            self._creating -= 1

    def add(self, hosted: Hosted, seconds: int) -> None:
        self.sandboxes[hosted.id] = hosted
        self.end_after(hosted, seconds)

    async def exists(self, hosted: Hosted) -> bool:
        """Asks the provider, since a sandbox can also end by itself."""
        async with hosted.changing:
            if hosted.paused or await in_thread(hosted.sandbox.alive):
                return hosted.id in self.sandboxes
        await self.destroy(hosted)
        return False

    def end_after(self, hosted: Hosted, seconds: int) -> None:
        latest = hosted.running_since + timedelta(seconds=MAX_LIFETIME)
        hosted.ends = min(datetime.now(UTC) + timedelta(seconds=seconds), latest)
        self._stop_timer(hosted)
        hosted.timer = asyncio.create_task(self._expire(hosted))

    async def destroy(self, hosted: Hosted) -> None:
        self.sandboxes.pop(hosted.id, None)
        self._stop_timer(hosted)
        with contextlib.suppress(SandboxGone):
            await in_thread(hosted.sandbox.destroy)

    async def pause(self, hosted: Hosted) -> bool:
        async with hosted.changing:
            if hosted.paused:
                return False
            await in_thread(hosted.sandbox.pause)
            hosted.paused = True
            self._stop_timer(hosted)
            return True

    async def resume(self, hosted: Hosted, seconds: int) -> bool:
        async with hosted.changing:
            if not hosted.paused:
                return False
            await in_thread(lambda: hosted.sandbox.resume(lifetime=_BACKSTOP))
            hosted.paused, hosted.running_since = False, datetime.now(UTC)
            self.end_after(hosted, seconds)
            return True

    def _make(self, network: bool) -> Capable:
        sandbox = self._provider.create(lifetime=_BACKSTOP, network=network)
        try:
            if (made := sandbox.run(f"mkdir -p {HOME}", timeout=60)).exit_code != 0:
                raise OSError(f"the sandbox has no room for {HOME}: {made.stderr.decode(errors='replace')}")
        except BaseException:
            sandbox.destroy()
            raise
        return cast(Capable, sandbox)

    def _destroy_all(self) -> None:
        for hosted in self.sandboxes.values():
            with contextlib.suppress(SandboxGone):
                hosted.sandbox.destroy()

    async def _expire(self, hosted: Hosted) -> None:
        await asyncio.sleep((hosted.ends - datetime.now(UTC)).total_seconds())
        hosted.timer = None  # too late to call off
        with contextlib.suppress(SandboxGone):
            await (self.pause(hosted) if hosted.pauses_on_expiry else self.destroy(hosted))

    @staticmethod
    def _stop_timer(hosted: Hosted) -> None:
        if hosted.timer:
            hosted.timer.cancel()
