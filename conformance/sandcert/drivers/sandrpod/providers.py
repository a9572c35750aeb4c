"""The two ways in which SandrPod gets a sandbox. It has no fixed lifetime, so the driver keeps the time."""

import abc
import contextlib
import dataclasses
import math
import os
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import RateLimited, SandboxGone, Unavailable, Unsupported, UsageError
from sandcert.drivers.sandrpod.agent import Agent
from sandcert.drivers.sandrpod.api import SANDBOXES, Api, ApiError, patiently
from sandcert.drivers.sandrpod.sandbox import PodSandbox, SandrPodSandbox

_NOTES = (
    "SandrPod's execute call takes no input, working directory or variables. A command that needs one goes "
    "through its process manager, which has no time-out, so there the driver ends the command.",
)
_NOT_READY = "SandrPod reported a new sandbox as running before it took calls. The driver waited until it did."
_TOOLBOX_PATIENCE = 30.0


class SandrPodProvider(abc.ABC):
    other_tenant: Callable[[], "SandrPodProvider"] | None = None
    _supplies = frozenset({"lifetime", "parents"})
    _sandbox = SandrPodSandbox

    def __init__(self, api: Api, prefix: str = "") -> None:
        self.declaration = Declaration(
            versions={"SandrPod server": api.version},
            supplies=self._supplies,
            cannot_show=frozenset({"binary-output"}),
            notes=_NOTES,
        )
        self._api = api
        self._prefix = prefix or f"sandcert-{secrets.token_hex(4)}-"
        self._timers: dict[str, threading.Timer] = {}

    def create(self, *, lifetime: float, network: bool) -> SandrPodSandbox:
        if not network:
            raise Unsupported("SandrPod cannot turn a sandbox's network off")
        name = self._prefix + secrets.token_hex(4)
        try:
            self._start(name, lifetime)
        except BaseException:
            with contextlib.suppress(Exception):  # a create that fails leaves a record
                patiently(lambda: self.end(name))
            raise
        self.end_after(name, lifetime)
        return self._sandbox(self._api, name, self)

    def list(self) -> Sequence[str]:
        return [name for name in self._api.names() if name.startswith(self._prefix)]

    def connect(self, sandbox_id: str) -> SandrPodSandbox:
        if self._api.record(sandbox_id) is None:
            raise SandboxGone(f"SandrPod has no sandbox {sandbox_id}")
        return self._sandbox(self._api, sandbox_id, self)

    def add_tenant(self, api: Api) -> None:
        # The same prefix, so that a listing which leaks across users is not hidden by the filter.
        other = self._tenant(api)
        self.other_tenant = lambda: other

    def end(self, name: str) -> None:
        self.keep(name)
        self._api.delete(name)

    def keep(self, name: str) -> None:
        if timer := self._timers.pop(name, None):
            timer.cancel()

    def end_after(self, name: str, seconds: float) -> None:
        def expire() -> None:
            with contextlib.suppress(Unavailable, ApiError):  # the suite destroys it again, and reports that
                patiently(lambda: self.end(name))

        self.keep(name)
        timer = self._timers[name] = threading.Timer(seconds, expire)
        timer.daemon = True
        timer.start()

    def close(self) -> None:
        self._api.close()

    @abc.abstractmethod
    def _start(self, name: str, lifetime: float) -> None: ...

    @abc.abstractmethod
    def _tenant(self, api: Api) -> "SandrPodProvider": ...


class PoderProvider(SandrPodProvider):
    _supplies = SandrPodProvider._supplies | {"readiness"}
    _sandbox = PodSandbox
    _has_created = False

    def _start(self, name: str, lifetime: float) -> None:
        request = {
            "name": name,
            "image_id": os.environ.get("SANDRPOD_IMAGE", "").strip(),
            # An idle time, in case this process dies. SandrPod notes activity only every 30 s.
            "ttl_seconds": math.ceil(lifetime) + 600,
        }
        try:
            self._api.call("POST", SANDBOXES, json=request)
        except ApiError as error:
            if "No such image" in error.text or "invalid reference" in error.text:
                raise UsageError(f"{error}; set SANDRPOD_IMAGE to a toolbox image that the Poder has") from None
            if "no available" not in error.text:
                raise Unavailable(str(error)) if error.status >= 500 else error from None
            if self._has_created:
                raise RateLimited("every Poder is full") from None
            raise UsageError(
                "SandrPod has no local Poder with room; start one, or set SANDRPOD_AGENT to test direct agents"
            ) from None
        self._has_created = True
        self._await_toolbox(name)

    def _await_toolbox(self, name: str) -> None:
        """Without this wait most requirements would stumble over the one fault, which the report names in a note."""
        give_up = time.monotonic() + _TOOLBOX_PATIENCE
        while True:
            try:
                patiently(lambda: self._api.toolbox("GET", name, "info"))
                return
            except ApiError as error:
                if error.status < 500 or time.monotonic() > give_up:
                    raise
            self.declaration = dataclasses.replace(self.declaration, notes=(*_NOTES, _NOT_READY))
            time.sleep(0.05)

    def _tenant(self, api: Api) -> "PoderProvider":
        other = PoderProvider(api, self._prefix)
        other._has_created = True
        return other


class AgentProvider(SandrPodProvider):
    _supplies = SandrPodProvider._supplies | {"lifecycle"}

    def __init__(self, api: Api, program: str, prefix: str = "") -> None:
        super().__init__(api, prefix)
        self._program = program
        self._agents: dict[str, Agent] = {}

    def end(self, name: str) -> None:
        try:
            super().end(name)  # first, so that a call meanwhile finds no sandbox, and not a broken tunnel
        finally:
            if agent := self._agents.pop(name, None):
                agent.remove()
        if agent:
            self._api.delete(name)  # it may have registered again

    def _start(self, name: str, lifetime: float) -> None:
        folder = Path(tempfile.mkdtemp(prefix="sandcert-")).resolve()
        agent = self._agents[name] = Agent(self._program, self._api, name, folder, folder)
        # The environment goes along as it would from a user's shell: clearing it would pass for SandrPod's doing.
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("SANDRPOD_")}
        agent.start(["-mcp-enabled=false"], inherited)

    def _tenant(self, api: Api) -> "AgentProvider":
        return _WithoutAgents(api, self._program, self._prefix)


class _WithoutAgents(AgentProvider):
    def _start(self, name: str, lifetime: float) -> None:
        raise Unsupported("only an admin can register a direct agent, and an admin is no separate tenant")
