"""Starts each server in the user's mcp.json, counts its tools with the official SDK, and stops it again."""

import asyncio
import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, ValidationError

from sandcert.contract.errors import UsageError
from sandcert.contract.platform.governance import McpServer, McpStatus
from sandcert.reading import describe
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.home import load
from sandcert_reference.rules.mcp import summarise

if TYPE_CHECKING:
    from mcp import Client

PATIENCE = 30.0


class Config(BaseModel):
    servers: dict[str, Any] = Field(default={}, alias="mcpServers")
    """Checked one by one, so that a bad entry costs only itself."""


class Entry(BaseModel):
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    type: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False


class McpServers:
    def __init__(self, place: Place, patience: float = PATIENCE) -> None:
        self.place, self.patience = place, patience

    def status(self) -> McpStatus:
        try:
            entries = load(Config, self.place.home.mcp).servers if self.place.home.mcp.exists() else {}
        except UsageError as error:
            return McpStatus(state="offline", error=str(error))

        async def probe_all() -> list[McpServer | None]:
            return await asyncio.gather(*(self.probe(name, entry) for name, entry in entries.items()))

        return summarise([server for server in asyncio.run(probe_all()) if server])

    async def probe(self, name: str, written: Any) -> McpServer | None:
        try:
            entry = Entry.model_validate(written)
        except ValidationError as error:
            return McpServer(name=name, ready=False, error=describe(error))
        if entry.disabled:
            return None
        if bool(entry.command) == bool(entry.url):
            return McpServer(name=name, ready=False, error="an entry needs either a command or a url")
        try:
            async with contextlib.AsyncExitStack() as stack:
                client = self._client(entry, stack)
                async with asyncio.timeout(self.patience), client:
                    return McpServer(name=name, ready=True, tools=await self.count(client))
        except Exception as error:
            return McpServer(name=name, ready=False, error=_cause(error))

    async def count(self, client: "Client") -> int:
        names: set[str] = set()
        cursor = None
        while True:
            page = await client.list_tools(cursor=cursor)
            names.update(tool.name for tool in page.tools)
            if (cursor := page.next_cursor) is None:
                return len(names)

    def _client(self, entry: Entry, stack: contextlib.AsyncExitStack) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.sse import sse_client
        from mcp.client.streamable_http import streamable_http_client

        if entry.command:
            home = self.place.home
            env = {"HOME": str(home.user)} | entry.env
            # Not in the work folder: `python -m` and npx would run what a caller put there, outside the gate.
            server = StdioServerParameters(command=entry.command, args=entry.args, env=env, cwd=home.folder)
            return Client(stdio_client(server, errlog=stack.enter_context(Path(os.devnull).open("w"))))
        if entry.type == "sse":
            return Client(sse_client(entry.url, headers=entry.headers))
        http = httpx2.AsyncClient(headers=entry.headers, timeout=self.patience)
        stack.push_async_callback(http.aclose)
        return Client(streamable_http_client(entry.url, http_client=http))


def _cause(error: BaseException) -> str:
    """Never the error's own text, which may quote a URL, a header or an argument with a key in it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, OSError) and error.strerror:
        return f"it could not be started or reached: {error.strerror}"
    return f"it did not list its tools ({type(error).__name__})"
