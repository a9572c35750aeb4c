"""Puts the server together, and keeps the platform's periodic work going."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

import anyio.to_thread
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sandcert.contract.errors import Refused
from sandcert_reference import e2b
from sandcert_reference.console.routes import ROUTES
from sandcert_reference.console.sign_in import SignIn
from sandcert_reference.governance import agent_api
from sandcert_reference.platform import ReferencePlatform
from sandcert_reference.server import contract_api

# A call may wait for a command or for a person, and must not starve the heartbeats meanwhile.
_THREADS = 256


def application(platform: ReferencePlatform, operator_token: str, e2b_key: str) -> ASGIApp:
    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS
        ticking = asyncio.create_task(_tick(platform))
        yield
        ticking.cancel()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.site = platform.site
    sandboxes = e2b.app(platform.site.provider, e2b_key)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.exception_handler(contract_api.Rejected)
    async def rejected(request: Request, error: contract_api.Rejected) -> Response:
        response = contract_api.reply(error.problem, error.status_code)
        response.headers.update(error.headers or {})
        return response

    operator_api = contract_api.router(platform, operator_token)

    @operator_api.post("/sign-in-links/{user}")
    def sign_in_link(user: str, request: Request) -> Response:
        # Not on the organisation's public URL: its admins choose that, and could collect their members' links.
        try:
            return PlainTextResponse(platform.site.get(SignIn).link(user, str(request.base_url)) + "\n")
        except Refused as no:
            raise contract_api.Rejected(404, no.code, no.message) from None

    app.include_router(operator_api)
    app.include_router(agent_api.router(platform.site))
    app.router.routes.extend(ROUTES)
    app.mount("/", sandboxes)

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        # A sandbox's own endpoints, /health among them, share the port and differ by this header.
        for_sandbox = any(name == b"e2b-sandbox-id" for name, _ in scope.get("headers", ()))
        await (sandboxes if for_sandbox else app)(scope, receive, send)

    return dispatch


async def _tick(platform: ReferencePlatform) -> None:
    while True:
        await asyncio.sleep(1)
        try:
            await anyio.to_thread.run_sync(platform.tick)
        except Exception:
            logging.getLogger(__name__).exception("the periodic work failed, and will be tried again")
