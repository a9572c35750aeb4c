"""The E2B server on loopback, behind a gateway that a test can make misbehave."""

import os
import socket
import threading
from dataclasses import dataclass, field

import httpx
import pytest
import uvicorn
from starlette.responses import JSONResponse, Response

from sandcert.drivers import open_sandbox
from sandcert_reference import e2b
from support.needs import need_sandbox

KEY, OTHER_KEY = "e2b_" + "0" * 40, "e2b_" + "1" * 40


@dataclass
class Gateway:
    app: object
    url: str
    key: str = KEY
    other_key: str = OTHER_KEY
    seen: list = field(default_factory=list)
    replies: dict = field(default_factory=dict)
    drops_queries: bool = False

    def answer(self, request, status, body, *, after_acting=False):
        """Give this reply to the next such request, in place of the server's."""
        body = {"code": status, "message": body} if isinstance(body, str) else body
        reply = Response if isinstance(body, bytes) else JSONResponse
        self.replies[request] = (reply(body, status), after_acting)

    async def __call__(self, scope, receive, send):
        request = f"{scope['method']} {scope['path']}"
        self.seen.append(request)
        if self.drops_queries:
            scope["query_string"] = b""
        reply, after_acting = self.replies.pop(request, (self.app, False))
        if after_acting:
            await self.app(scope, receive, _discard)
        await reply(scope, receive, send)


async def _discard(message):
    pass


@pytest.fixture(scope="module")
def served():
    """It must not outlive its module: an event loop that sees a later test's frozen clock sleeps for years."""
    need_sandbox()
    provider = open_sandbox(None)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        gateway = Gateway(e2b.app(provider, KEY, OTHER_KEY), f"http://127.0.0.1:{listener.getsockname()[1]}")
        server = uvicorn.Server(uvicorn.Config(gateway, lifespan="off", interface="asgi3", log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield gateway
        provider.close()
        server.should_exit = True
        thread.join(30)
        assert not thread.is_alive()


@pytest.fixture
def gateway(served, monkeypatch):
    """Also points the SDK at it, and at nothing else."""
    for name in [name for name in os.environ if name.startswith("E2B_")]:
        monkeypatch.delenv(name)
    for name in ("E2B_API_URL", "E2B_SANDBOX_URL"):
        monkeypatch.setenv(name, served.url)
    monkeypatch.setenv("E2B_DOMAIN", "localhost")
    monkeypatch.setenv("E2B_API_KEY", KEY)
    served.seen.clear()
    yield served
    served.replies.clear()
    served.drops_queries = False
    for key in (KEY, OTHER_KEY):
        with httpx.Client(base_url=served.url, headers={"X-API-Key": key}, trust_env=False) as client:
            for left in client.get("/v2/sandboxes").json():
                client.delete(f"/sandboxes/{left['sandboxID']}")
