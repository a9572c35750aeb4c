"""What agents dial: enrollment by ticket, and all else by the machine's own credential."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

from fastapi import APIRouter, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from fastapi.requests import HTTPConnection
from pydantic import ValidationError

from sandcert.contract.errors import Refused
from sandcert.contract.platform import Record
from sandcert.contract.platform.wire import REFUSED, Problem
from sandcert.reading import describe
from sandcert_reference.agent.wire import LARGEST_MESSAGE, PREFIX, REVOKED, Arrival, Batch, Call, Reply
from sandcert_reference.bodies import read_body
from sandcert_reference.fleet.access import Access
from sandcert_reference.fleet.enrollment import Enrollment
from sandcert_reference.fleet.heartbeats import Heartbeats
from sandcert_reference.fleet.refusals import refusal
from sandcert_reference.governance.decisions import DecisionUploads
from sandcert_reference.governance.switchboard import Switchboard, patience
from sandcert_reference.site import Site

R = TypeVar("R", bound=Record)
_LARGEST_ARRIVAL = 64 << 10
_STATUS = {"bad_credential": 401, "ticket_invalid": 401, "revoked": 403, "invalid": 400, "too_large": 413}


def router(site: Site) -> APIRouter:
    async def enroll(request: Request) -> Record:
        arrival = await _body(request, Arrival, _LARGEST_ARRIVAL)
        return await run_in_threadpool(site.get(Enrollment).redeem, arrival.ticket, arrival.computer)

    async def heartbeat(request: Request) -> None:
        await run_in_threadpool(site.get(Heartbeats).beat, _bearer(request))

    async def decisions(request: Request) -> None:
        await run_in_threadpool(site.get(Access).authenticate, _bearer(request))  # before any of the body is read
        batch = await _body(request, Batch, LARGEST_MESSAGE)
        await run_in_threadpool(site.get(DecisionUploads).upload, _bearer(request), batch.decisions)

    async def uninstall(request: Request) -> None:
        await run_in_threadpool(site.get(Enrollment).uninstall, _bearer(request))

    async def relay(request: Request) -> Record:
        if (link := site.get(Switchboard).holding(request.path_params["name"], _bearer(request))) is None:
            raise refusal("bad_credential")
        return await run_in_threadpool(link.ask, await _body(request, Call, LARGEST_MESSAGE))

    async def link(socket: WebSocket) -> None:
        await _hold(site, socket)

    api = APIRouter(prefix=PREFIX)
    for handler in (enroll, heartbeat, decisions, uninstall):
        api.post(f"/{handler.__name__}")(_answering(handler))
    api.post("/relay/{name}")(_answering(relay))
    api.websocket("/link")(link)
    return api


def _answering(handler: Callable[[Request], Awaitable[Record | None]]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return _json(await handler(request) or Record(), 200)
        except Refused as no:
            return _refusal(no)

    return endpoint


def _json(record: Record, status: int) -> Response:
    return Response(record.model_dump_json(), status, media_type="application/json")


def _refusal(no: Refused) -> Response:
    return _json(Problem(code=no.code, message=no.message), _STATUS.get(no.code, REFUSED))


def _bearer(connection: HTTPConnection) -> str:
    return connection.headers.get("Authorization", "").removeprefix("Bearer ")


async def _body(request: Request, model: type[R], largest: int) -> R:
    try:
        return model.model_validate_json(await read_body(request, largest))
    except ValidationError as error:
        raise Refused("invalid", describe(error)) from None


async def _hold(site: Site, socket: WebSocket) -> None:
    try:
        sandbox = await run_in_threadpool(site.get(Access).authenticate, _bearer(socket))
    except Refused as no:
        return await socket.send_denial_response(_refusal(no))
    await socket.accept()
    link, switchboard = SocketLink(socket), site.get(Switchboard)
    key = await run_in_threadpool(switchboard.connect, sandbox.id, link)
    try:
        await link.listen()
    finally:
        await run_in_threadpool(switchboard.disconnect, sandbox.id, key)


class SocketLink:
    """Calls come from worker threads, and share the one socket by their ids."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket, self._loop = socket, asyncio.get_running_loop()
        self._waiting: dict[str, Future[Reply | None]] = {}
        self._open = True

    async def listen(self) -> None:
        try:
            with contextlib.suppress(WebSocketDisconnect, ValidationError, KeyError, RuntimeError):
                while True:
                    reply = Reply.model_validate_json(await self._socket.receive_text())
                    self._settle(reply.id, reply)
        finally:
            self._open = False
            for name in list(self._waiting):
                self._settle(name, None)

    def ask(self, call: Call) -> Reply:
        name, reply = secrets.token_hex(8), None
        self._waiting[name] = waiting = Future[Reply | None]()
        text = call.model_copy(update={"id": name}).model_dump_json(exclude_defaults=True)
        with contextlib.suppress(TimeoutError, RuntimeError, WebSocketDisconnect):
            if self._open:
                asyncio.run_coroutine_threadsafe(self._socket.send_text(text), self._loop).result(patience(call))
                reply = waiting.result(patience(call))
        self._waiting.pop(name, None)
        if reply is None:
            raise Refused("offline", "the agent did not answer; the call may have been carried out")
        return reply

    def hang_up(self, *, revoked: bool) -> None:
        if self._open and not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(self._socket.close(REVOKED if revoked else 1012), self._loop)

    def _settle(self, name: str, reply: Reply | None) -> None:
        if waiting := self._waiting.pop(name, None):
            waiting.set_result(reply)
