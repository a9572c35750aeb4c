"""One request to the console: who is asking, from where, and how they are answered."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from sandcert.contract.errors import Refused
from sandcert.contract.platform.organisations import User
from sandcert_reference.console import rendering
from sandcert_reference.console.sign_in import SignIn
from sandcert_reference.fleet.registry import credential_hash
from sandcert_reference.site import S, Site

COOKIE = "sandcert_session"
LARGEST_FORM = 512 << 10
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # with no-referrer, a browser would send our own forms from the origin `null`
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_STATUS = {
    "invalid": 400,
    **dict.fromkeys(("signed_out", "ticket_invalid"), 401),
    **dict.fromkeys(("forbidden", "denied", "disabled", "unlicensed", "other_origin"), 403),
    **dict.fromkeys(("not_found", "no_such_file"), 404),
    "too_large": 413,
}


class Visit:
    def __init__(self, connection: HTTPConnection) -> None:
        self.connection = connection
        self.site: Site = connection.app.state.site
        self.token = connection.cookies.get(COOKIE, "")
        self.query = {name: text for name, value in connection.query_params.items() if (text := value.strip())}
        self.form: dict[str, str] = {}

    def get(self, service: type[S]) -> S:
        return self.site.get(service)

    @functools.cached_property
    def user(self) -> User:
        """Refusals: `signed_out`."""
        return self.get(SignIn).holder("session", self.token)

    @property
    def user_if_any(self) -> User | None:
        with contextlib.suppress(Refused):
            return self.user
        return None

    @property
    def sandbox_id(self) -> str:
        return str(self.connection.path_params["sandbox_id"])

    @property
    def conversation(self) -> str:
        """What the gate's "allow for this session" holds for. The token itself must not reach a machine."""
        return f"console-{credential_hash(self.token)[:12]}"

    def require_own_origin(self) -> None:
        """Behind a proxy that ends TLS, the browser says https where the server sees http."""
        host = self.connection.headers.get("Host")
        schemes = ("https",) if self.connection.url.is_secure else ("https", "http")
        if self.connection.headers.get("Origin") not in [f"{scheme}://{host}" for scheme in schemes]:
            raise Refused("other_origin", "this request did not come from the console's own pages")

    def address(self, **changes: str | None) -> str:
        """This page with another query. None drops a parameter."""
        query = urlencode({name: value for name, value in (self.query | changes).items() if value})
        return f"{self.connection.url.path}?{query}".removesuffix("?")

    def page(self, template: str, refusal: Refused | None = None, **values: Any) -> Response:
        html = rendering.render(template, visit=self, user=self.user_if_any, refusal=refusal, **values)
        return HTMLResponse(html, _STATUS.get(refusal.code, 409) if refusal else 200)


def go_to(path: str) -> Response:
    return RedirectResponse(path, 303)


def route(method: str, path: str, handler: Callable[[Visit], Response], *, signed_in: bool = True) -> Route:
    """Whatever changes something or passes the gate is a POST, so that the origin check covers it."""

    def answer(visit: Visit) -> Response:
        try:
            if method == "POST":
                visit.require_own_origin()
            if signed_in:
                visit.user  # noqa: B018 (it refuses a stranger)
            return handler(visit)
        except Refused as no:
            return visit.page("refused.html", no)

    async def endpoint(request: Request) -> Response:
        visit = Visit(request)
        if method == "POST":
            visit.form = {name: str(value) for name, value in (await request.form(max_files=0)).items()}
        response = await run_in_threadpool(answer, visit)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return Route(path, endpoint, methods=[method], max_body_size=LARGEST_FORM)
