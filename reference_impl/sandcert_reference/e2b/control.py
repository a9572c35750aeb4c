"""The control plane, under the routes of both older and newer SDKs. An option that it cannot honour is refused."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal
from urllib.parse import parse_qsl, unquote

from pydantic import AwareDatetime, ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sandcert.contract.errors import SandboxGone
from sandcert_reference.e2b.hosting import MAX_LIFETIME, Host, Hosted
from sandcert_reference.e2b.wire import Json, Message, in_thread, message

ENVD_VERSION = "0.5.7"  # the SDK uses only the features of this version: closing stdin and raw uploads, no metadata
TEMPLATE = "base"
_DEFAULT_LIFETIME = 300
_MAX_BODY = 2**20
Lifetime = Annotated[int, Field(ge=0, le=MAX_LIFETIME)]


class Options(Message):
    model_config = ConfigDict(extra="forbid")


class NoAutoResume(Options):
    enabled: Literal[False] = False


class Create(Options):
    template: str = Field(alias="templateID")
    timeout: Lifetime = _DEFAULT_LIFETIME
    metadata: dict[str, str] = Field(default_factory=dict)
    env_vars: dict[str, str] = Field(default_factory=dict)
    internet: bool = Field(True, alias="allow_internet_access")
    auto_pause: bool = False
    auto_pause_memory: Literal[True] = True
    auto_resume: NoAutoResume | None = None
    secure: bool = True  # a sandbox always gets a token, which every SDK then sends


class Pause(Options):
    memory: Literal[True] = True


class Connect(Pause):
    timeout: Lifetime | None = None


class SetTimeout(Options):
    timeout: int = Field(ge=0)


class DenyNetwork(Options):
    internet: Literal[False] = Field(alias="allow_internet_access")


class Listing(Options):
    limit: int = Field(100, ge=1, le=100)
    next_token: AwareDatetime | None = None
    state: str = Field("running,paused", pattern=r"^(running|paused)(,(running|paused))*$")
    metadata: str = ""
    order: Literal["asc", "desc"] = "desc"
    started_after: AwareDatetime | None = None
    template: str = TEMPLATE

    def selects(self, hosted: Hosted) -> bool:
        wanted = {unquote(key): unquote(value) for key, value in parse_qsl(self.metadata, keep_blank_values=True)}
        cursor = self.next_token
        return (
            self.template == TEMPLATE
            and _state(hosted) in self.state
            and wanted.items() <= hosted.metadata.items()
            and hosted.started >= (self.started_after or hosted.started)
            and (cursor is None or (hosted.started > cursor if self.order == "asc" else hosted.started < cursor))
        )


async def create(request: Request) -> Response:
    host = Host.of(request)
    team = host.team(request)
    asked = await message(request, Create, _MAX_BODY)
    if asked.template != TEMPLATE:
        raise HTTPException(404, f"template {asked.template!r} not found; this server has only {TEMPLATE!r}")
    if "idempotency-key" in request.headers:
        raise HTTPException(400, "this server does not keep idempotency keys")
    sandbox = await host.new_sandbox(asked.internet)
    hosted = Hosted(sandbox, team, asked.metadata, asked.env_vars, asked.internet, asked.auto_pause)
    host.add(hosted, asked.timeout)
    return JSONResponse(_with_token(hosted), 201)


async def list_sandboxes(request: Request) -> Response:
    host = Host.of(request)
    team = host.team(request)
    query = request.query_params
    asked = Listing.model_validate({name: ",".join(query.getlist(name)) for name in query})
    chosen = [each for each in host.sandboxes.values() if each.team == team and asked.selects(each)]
    existing = await asyncio.gather(*map(host.exists, chosen))
    found = [each for each, exists in zip(chosen, existing, strict=True) if exists]
    found.sort(key=lambda each: each.started, reverse=asked.order == "desc")
    page = found[: asked.limit]
    more = {"X-Next-Token": page[-1].started.isoformat()} if len(found) > len(page) else {}
    return JSONResponse([_described(each) for each in page], headers=more)


async def get(host: Host, hosted: Hosted, request: Request) -> Response:
    return JSONResponse(_with_token(hosted))


async def kill(host: Host, hosted: Hosted, request: Request) -> Response:
    await host.destroy(hosted)
    return Response(status_code=204)


async def connect(host: Host, hosted: Hosted, request: Request) -> Response:
    seconds = (await message(request, Connect, _MAX_BODY)).timeout
    if await host.resume(hosted, _DEFAULT_LIFETIME if seconds is None else seconds):
        return JSONResponse(_with_token(hosted), 201)
    if seconds and datetime.now(UTC) + timedelta(seconds=seconds) > hosted.ends:
        host.end_after(hosted, seconds)
    return JSONResponse(_with_token(hosted))


async def set_timeout(host: Host, hosted: Hosted, request: Request) -> Response:
    seconds = (await message(request, SetTimeout, _MAX_BODY)).timeout
    if hosted.paused:
        raise HTTPException(409, "the sandbox is paused")
    host.end_after(hosted, min(seconds, MAX_LIFETIME))
    return Response(status_code=204)


async def pause(host: Host, hosted: Hosted, request: Request) -> Response:
    await message(request, Pause, _MAX_BODY)
    if not await host.pause(hosted):
        raise HTTPException(409, "the sandbox is paused already")
    return Response(status_code=204)


async def deny_network(host: Host, hosted: Hosted, request: Request) -> Response:
    await message(request, DenyNetwork, _MAX_BODY)
    await in_thread(hosted.sandbox.deny_network)
    hosted.network = False
    return Response(status_code=204)


def _state(hosted: Hosted) -> str:
    return "paused" if hosted.paused else "running"


def _described(hosted: Hosted) -> Json:
    return {
        "templateID": TEMPLATE,
        "sandboxID": hosted.id,
        "clientID": "sandcert",
        "envdVersion": ENVD_VERSION,
        "startedAt": hosted.started.isoformat(),
        "endAt": hosted.ends.isoformat(),
        "state": _state(hosted),
        "metadata": hosted.metadata,
        "allowInternetAccess": hosted.network,
        "pausedRetentionSeconds": None,
        "expiresAt": None,
        **dict.fromkeys(("cpuCount", "memoryMB", "diskSizeMB"), 0),  # required; nothing is set aside
    }


def _with_token(hosted: Hosted) -> Json:
    # With no domain here, an SDK that lacks E2B_SANDBOX_URL would send the token to hosted E2B.
    return {**_described(hosted), "envdAccessToken": hosted.token, "domain": "localhost"}


def _on_sandbox(method: str, path: str, handle: Callable[[Host, Hosted, Request], Awaitable[Response]]) -> Route:
    async def endpoint(request: Request) -> Response:
        host = Host.of(request)
        team = host.team(request)
        hosted = host.sandboxes.get(request.path_params["id"])
        missing = HTTPException(404, "there is no such sandbox")
        if hosted is None or hosted.team != team or not await host.exists(hosted):
            raise missing
        try:
            return await handle(host, hosted, request)
        except SandboxGone:
            raise missing from None

    return Route(path, endpoint, methods=[method])


ROUTES = [
    *(
        route
        for root in ("/sandboxes", "/v2/sandboxes")
        for route in (
            Route(root, create, methods=["POST"]),
            Route(root, list_sandboxes, methods=["GET"]),
            _on_sandbox("POST", root + "/{id}/connect", connect),
        )
    ),
    _on_sandbox("GET", "/sandboxes/{id}", get),
    _on_sandbox("DELETE", "/sandboxes/{id}", kill),
    _on_sandbox("POST", "/sandboxes/{id}/timeout", set_timeout),
    _on_sandbox("POST", "/sandboxes/{id}/pause", pause),
    _on_sandbox("PUT", "/sandboxes/{id}/network", deny_network),
]
