"""The routes of a sandbox's daemon. A header names the sandbox, and its own token opens it."""

import base64
import hashlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from sandcert.contract.errors import Refused
from sandcert_reference.e2b import files, processes
from sandcert_reference.e2b.hosting import Host, Hosted
from sandcert_reference.e2b.wire import NOT_FOUND, Json, connect_error, envelope
from sandcert_reference.secret import same_secret

USER = "user"
_AS_USER = "Basic " + base64.b64encode(f"{USER}:".encode()).decode()


def _addressed(request: Request) -> Hosted:
    if request.headers.get("e2b-sandbox-port", "49983") != "49983":
        raise HTTPException(502, "The sandbox's port is not open")
    return Host.of(request).running(request.headers.get("e2b-sandbox-id", ""))


def _opened(request: Request) -> Hosted:
    if "e2b-sandbox-id" not in request.headers:
        raise HTTPException(401, "the headers E2b-Sandbox-Id and X-Access-Token are required")
    hosted = _addressed(request)
    if not same_secret(request.headers.get("x-access-token", ""), hosted.token):
        raise HTTPException(401, "the header X-Access-Token does not hold this sandbox's token")
    if request.headers.get("authorization", _AS_USER) != _AS_USER:
        raise HTTPException(401, f"a sandbox has only the user {USER!r}")
    return hosted


def _signed(request: Request, operation: str) -> Hosted:
    """A signed link names no sandbox, so each token is tried."""
    query = request.query_params
    expiry = query.get("signature_expiration")
    for hosted in Host.of(request).sandboxes.values():
        parts = [query.get("path", ""), operation, query.get("username", ""), hosted.token, *filter(None, [expiry])]
        digest = base64.b64encode(hashlib.sha256(":".join(parts).encode()).digest()).decode().rstrip("=")
        if same_secret(query["signature"], f"v1_{digest}"):
            if expiry and int(expiry) < time.time():
                raise HTTPException(401, "signature is already expired")
            return Host.of(request).running(hosted.id)
    raise HTTPException(401, "invalid signature")


async def health(request: Request) -> Response:
    if not await Host.of(request).exists(_addressed(request)):
        raise HTTPException(502, NOT_FOUND)
    return Response(status_code=204)


async def transfer(request: Request) -> Response:
    operation, handle = ("write", files.upload) if request.method == "POST" else ("read", files.download)
    hosted = _signed(request, operation) if "signature" in request.query_params else _opened(request)
    if request.query_params.get("username", USER) != USER:
        raise HTTPException(401, f"a sandbox has only the user {USER!r}")
    return await handle(hosted, request)


def _unary(path: str, handle: Callable[[Hosted, Request], Awaitable[Json]]) -> Route:
    async def endpoint(request: Request) -> Response:
        return JSONResponse(await handle(_opened(request), request))

    return Route(path, endpoint, methods=["POST"])


def _streaming(path: str, handle: Callable[[Hosted, Request], Awaitable[AsyncIterator[Json]]]) -> Route:
    """Connect reports the errors of a stream in its last message."""

    async def framed(events: AsyncIterator[Json]) -> AsyncIterator[bytes]:
        try:
            async for event in events:
                yield envelope({"event": event})
        except Exception as error:
            yield envelope({"error": connect_error(error)}, last=True)
        else:
            yield envelope({}, last=True)

    async def endpoint(request: Request) -> Response:
        hosted, kind = _opened(request), "application/connect+json"
        try:
            return StreamingResponse(framed(await handle(hosted, request)), media_type=kind)
        except (HTTPException, Refused, ValueError) as error:
            return Response(envelope({"error": connect_error(error)}, last=True), media_type=kind)

    return Route(path, endpoint, methods=["POST"])


async def _unimplemented(hosted: Hosted, request: Request) -> Json:
    raise HTTPException(501, f"this server does not implement {request.path_params['method']}")


ROUTES = [
    Route("/health", health),
    Route("/files", transfer, methods=["GET", "POST"]),
    *(_streaming(f"/process.Process/{name}", handle) for name, handle in processes.STREAMS.items()),
    *(_unary(f"/process.Process/{name}", handle) for name, handle in processes.CALLS.items()),
    *(_unary(f"/filesystem.Filesystem/{name}", handle) for name, handle in files.CALLS.items()),
    *(_unary(f"/{service}/{{method}}", _unimplemented) for service in ("process.Process", "filesystem.Filesystem")),
]
