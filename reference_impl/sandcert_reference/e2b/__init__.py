"""A sandbox provider served over the E2B protocol: the control plane and every sandbox's envd on one port.

It uses only the sandbox contract, with the capabilities `stream`, `pause`, `deny-network` and `terminal`.
"""

from starlette.applications import Starlette
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sandcert.contract.sandbox import Provider
from sandcert_reference.e2b import control, envd, wire
from sandcert_reference.e2b.hosting import Host


def app(provider: Provider, api_key: str, other_api_key: str = "") -> ASGIApp:
    """Each key is a team of its own. An empty key opens nothing."""
    served = Starlette(routes=[*control.ROUTES, *envd.ROUTES], exception_handlers=wire.HANDLERS)
    served.state.host = Host(provider, [key for key in (api_key, other_api_key) if key])
    return _without_keep_alive(served)


def _without_keep_alive(served: ASGIApp) -> ASGIApp:
    """The SDK keeps idle connections for 300 s and uvicorn for 5, so a call could meet one being closed."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_closing(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        await served(scope, receive, send_closing)

    return serve
