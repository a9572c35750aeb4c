"""The browser's terminal. Binary messages are keys and output; text is a size coming in, or news going out."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
import anyio.to_thread
from pydantic import TypeAdapter, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from sandcert.contract.errors import Refused
from sandcert_reference.console.sign_in import SignIn
from sandcert_reference.console.visit import Visit
from sandcert_reference.governance.machines import Machines, Terminals

T = TypeVar("T")
_SIZE = TypeAdapter(tuple[int, int])


async def terminal(socket: WebSocket) -> None:
    bridge = Bridge(socket)
    try:
        bridge.visit.require_own_origin()
        await bridge.call(lambda user: None)
    except Refused:
        await socket.close()  # before it is accepted, this is a 403
        return
    await socket.accept()
    with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # the browser has left
        await socket.send_json({"closed": await bridge.run()})
        await socket.close()


class Bridge:
    def __init__(self, socket: WebSocket) -> None:
        self.socket, self.visit = socket, Visit(socket)
        # Threads of its own, one for each direction: idle terminals must not starve the heartbeats.
        self._threads = anyio.CapacityLimiter(2)
        self._cause = ""

    async def call(self, operation: Callable[..., T], *arguments: Any) -> T:
        """The session is looked up each time, so signing out ends its terminals."""

        def as_user() -> T:
            return operation(self.visit.get(SignIn).holder("session", self.visit.token).id, *arguments)

        return await anyio.to_thread.run_sync(as_user, limiter=self._threads)

    async def run(self) -> str:
        """Returns why it ended."""
        visit, terminals = self.visit, self.visit.get(Terminals)
        try:
            user, name = await self.call(
                lambda user: (user, terminals.open(user, visit.sandbox_id, visit.conversation))
            )
        except Refused as no:
            return no.message
        try:
            await self.socket.send_json({"open": True})
            async with anyio.create_task_group() as both:
                for direction in (self._keys, self._output):
                    both.start_soon(self._until_it_ends, direction, name, both.cancel_scope)
        finally:
            with contextlib.suppress(Refused):
                await anyio.to_thread.run_sync(terminals.end, user, name, limiter=self._threads)
        try:
            await self.call(visit.get(Machines).admit, visit.sandbox_id)
        except Refused as no:  # a revocation first shows as a lost link
            return no.message
        return self._cause

    async def _until_it_ends(self, direction: Callable[[str], Any], name: str, both: anyio.CancelScope) -> None:
        try:
            cause = await direction(name)
        except Refused as no:
            cause = no.message
        except ValidationError:
            cause = "a size must be [rows, columns]"
        except (WebSocketDisconnect, RuntimeError):
            cause = "the browser left"
        self._cause = self._cause or cause
        both.cancel()

    async def _keys(self, name: str) -> str:
        while (message := await self.socket.receive())["type"] == "websocket.receive":
            terminals = self.visit.get(Terminals)
            if message.get("bytes") is not None:
                await self.call(terminals.send, name, message["bytes"])
            else:
                await self.call(terminals.resize, name, *_SIZE.validate_json(message["text"]))
        raise WebSocketDisconnect

    async def _output(self, name: str) -> str:
        while True:
            output = await self.call(self.visit.get(Terminals).receive, name)
            if output.data:
                await self.socket.send_bytes(output.data)
            if output.closed:
                return "the shell has ended"
