"""The run's canary: a listener on this machine, or the `sandcert canary` that `--canary` names."""

import contextlib
import functools
import os
import ssl
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from sandcert.canary.listener import Listener
from sandcert.canary.log import TOKEN_VARIABLE, Canary, Hit, Route, routes_to
from sandcert.contract.errors import Unavailable, UsageError

if TYPE_CHECKING:
    from sandcert.engine.trial import Trial

SHORTEST_TOKEN = 16


def canary_for(trial: "Trial") -> Canary:
    """One for all the cases of a target."""
    return trial.once(_open)


def _open(trial: "Trial", stack: contextlib.ExitStack) -> Canary:
    if trial.settings.canary:
        return stack.enter_context(contextlib.closing(RemoteCanary(trial.settings.canary, read_token())))
    return LocalCanary(stack.enter_context(Listener()), trial.declaration.host_address)


def read_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if len(token) < SHORTEST_TOKEN or not all("!" <= char <= "~" for char in token):
        raise UsageError(
            f"set {TOKEN_VARIABLE} to {SHORTEST_TOKEN} or more ASCII characters with no spaces,"
            " the same for `sandcert canary` and `sandcert run`"
        )
    return token


class LocalCanary:
    """Never listens on every interface: only on loopback, or on the one address that the target declared."""

    def __init__(self, listener: Listener, host_address: str | None = None) -> None:
        self.watch, self.hits = listener.log.watch, listener.log.hits
        host = host_address or "127.0.0.1"
        try:
            port = listener.listen(host)
        except OSError:  # not an address of this machine, so an alias for its loopback, as with Docker Desktop
            port = listener.listen("127.0.0.1")
        self.routes = routes_to(host, port, port)
        if not host_address:
            with contextlib.suppress(OSError):  # no IPv6 here
                port = listener.listen("::1")
                self.routes += routes_to("::1", port, port)


class _Answer(BaseModel):
    format: Literal[1]
    marker: str = Field("", pattern=r"^sandcert-[0-9a-f]{24}$")
    dns_port: int | None = None
    hits: list[Hit] | None = None


class RemoteCanary:
    def __init__(self, url: str, token: str) -> None:
        import httpx

        self._host, self._port = parse_url(url)
        self._url = f"http://{Route('TCP', self._host, self._port).address}"
        self._client = httpx.Client(
            base_url=self._url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=20,
            trust_env=False,
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # plain HTTP: no need to load certificates
        )

    def close(self) -> None:
        self._client.close()

    @functools.cached_property
    def routes(self) -> Sequence[Route]:
        return routes_to(self._host, self._port, self._ask("POST", "/watches").dns_port or self._port)

    def watch(self) -> str:
        return self._ask("POST", "/watches").marker

    def hits(self, marker: str) -> list[Hit]:
        hits = self._ask("GET", f"/watches/{marker}").hits
        if hits is None:
            raise Unavailable(f"the canary at {self._url} did not say what it saw")
        return hits

    def _ask(self, method: str, path: str) -> _Answer:
        import httpx

        try:
            response = self._client.request(method, path)
        except httpx.HTTPError as error:
            raise Unavailable(f"the canary at {self._url} does not answer: {error}") from None
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise UsageError(f"the canary at {self._url} refused the token in {TOKEN_VARIABLE}")
        if response.status_code == httpx.codes.GONE:
            raise Unavailable(f"the canary at {self._url} has lost its log; was it restarted?")
        try:
            return _Answer.model_validate_json(response.content)
        except ValidationError:
            raise UsageError(f"{self._url} is not a `sandcert canary` of a version that this one reads") from None


def parse_url(url: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme == "http" and parts.hostname and not (parts.path.strip("/") or parts.query or parts.username):
            return parts.hostname, parts.port or 80
    raise UsageError("--canary takes the address that `sandcert canary` listens on, as http://HOST:PORT")
