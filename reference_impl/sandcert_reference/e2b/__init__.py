"""A sandbox provider served over the E2B protocol: the control plane and every sandbox's envd on one port.

It uses only the sandbox contract, with the capabilities `stream`, `pause`, `deny-network` and `terminal`.
"""

from starlette.applications import Starlette
from starlette.types import ASGIApp

from sandcert.contract.sandbox import Provider
from sandcert_reference.e2b import control, envd, wire
from sandcert_reference.e2b.hosting import Host


def app(provider: Provider, api_key: str, other_api_key: str = "") -> ASGIApp:
    """Each key is a team of its own. An empty key opens nothing."""
    served = Starlette(routes=[*control.ROUTES, *envd.ROUTES], exception_handlers=wire.HANDLERS)
    served.state.host = Host(provider, [key for key in (api_key, other_api_key) if key])
    return served
