"""Every address of the console. They expect the site in the application's `state.site`."""

from pathlib import Path

from starlette.routing import BaseRoute, Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles

from sandcert_reference.console import entrance, sandbox, sign_in, streams, tabs
from sandcert_reference.console.rendering import HOME, STATIC
from sandcert_reference.console.terminal import terminal
from sandcert_reference.console.visit import route

_ONE = HOME + "/{sandbox_id}"

ROUTES: list[BaseRoute] = [
    Mount(STATIC, StaticFiles(directory=Path(__file__).parent / "static")),
    route("GET", sign_in.PATH, entrance.offer_sign_in, signed_in=False),
    route("POST", sign_in.PATH, entrance.sign_in, signed_in=False),
    route("GET", "/sandbox-install", entrance.install, signed_in=False),
    route("POST", "/sign-out", entrance.sign_out),
    route("GET", "/", entrance.home),
    route("GET", HOME, tabs.mine),
    route("POST", HOME, tabs.add_my_computer),
    route("GET", f"{HOME}/mcp", tabs.mcp),
    route("GET", f"{HOME}/dedicated", tabs.dedicated),
    route("POST", f"{HOME}/dedicated", tabs.create_dedicated),
    route("GET", f"{HOME}/all", tabs.everything),
    route("GET", f"{HOME}/audit", streams.audit),
    route("GET", f"{HOME}/decisions", streams.decisions),
    route("GET", f"{HOME}/settings", tabs.settings),
    route("POST", f"{HOME}/settings", tabs.save_settings),
    route("GET", _ONE, sandbox.show),
    route("POST", f"{_ONE}/install", tabs.invite_dedicated),
    route("POST", f"{_ONE}/revoke", sandbox.revoke),
    route("POST", f"{_ONE}/folder", sandbox.folder),
    route("POST", f"{_ONE}/file", sandbox.file),
    route("POST", f"{_ONE}/download", sandbox.download),
    route("POST", f"{_ONE}/run", sandbox.run),
    route("GET", f"{_ONE}/prompts", sandbox.prompts),
    route("POST", f"{_ONE}/prompts", sandbox.answer),
    route("GET", f"{_ONE}/grants", sandbox.grants),
    route("POST", f"{_ONE}/grants", sandbox.withdraw),
    WebSocketRoute(f"{_ONE}/terminal", terminal),
]
