"""`http(s)://URL[,URL...]`: a platform in any language. Calls go round the replicas in turn."""

import functools
import itertools
from types import SimpleNamespace
from typing import Any

import httpx
from pydantic import ValidationError

from sandcert.contract.errors import RateLimited, Refused, Unavailable, Unsupported, UsageError
from sandcert.contract.platform import topics
from sandcert.contract.platform.wire import ERRORS, PREFIX, TOKEN_VARIABLE, Index, Operation, Problem, operations
from sandcert.drivers import Context
from sandcert.drivers.clients import Clients, token_in
from sandcert.reading import describe

_OUTAGES = (408, 502, 503, 504, *range(520, 531))  # the last are what Cloudflare says of a silent server


class BadReply(Exception):
    """The platform answered with something that the contract does not allow."""


class HttpPlatform:
    def __init__(self, urls: list[str], token: str | None) -> None:
        self._urls = urls
        self._turns = itertools.cycle(urls)
        self._clients = Clients(connect_timeout=15, headers={"Authorization": f"Bearer {token}"} if token else {})
        index, *_ = map(self._index, urls)
        self.declaration = index.declaration
        for name in index.topics:
            calls = {each.name: functools.partial(self._call, each) for each in operations(name).values()}
            setattr(self, name, SimpleNamespace(**calls))

    def close(self) -> None:
        self._clients.close()

    def _index(self, url: str) -> Index:
        response = self._send("GET", url + PREFIX)
        if response.status_code in (401, 403):
            raise UsageError(f"{url} refused the operator token; set {TOKEN_VARIABLE}")
        if response.status_code >= 500 or response.status_code == 429:
            raise Unavailable(f"GET {response.url} answered {response.status_code}")
        if response.status_code != 200:
            raise UsageError(f"GET {response.url} answered {response.status_code}; it must list the platform's topics")
        try:
            index = Index.model_validate_json(response.content)
        except ValidationError as error:
            raise UsageError(f"GET {response.url} must list the platform's topics: {describe(error)}") from None
        if unknown := set(index.topics) - topics().keys():
            raise UsageError(f"{url} lists unknown topics {sorted(unknown)}; there are: {', '.join(topics())}")
        return index

    def _call(self, operation: Operation, /, *args: Any, **kwargs: Any) -> Any:
        bound = operation.signature.bind(*args, **kwargs)
        body = operation.request(**bound.arguments).model_dump_json()
        urls = self._urls if topics()[operation.topic].whole_platform else [next(self._turns)]
        for done, url in enumerate(urls):
            response = self._send("POST", url + operation.path, body)
            if not response.is_success:
                error = _error(response)
                # Sent again, it would be carried out twice on the replicas before this one.
                raise Unavailable(str(error)) if done and isinstance(error, RateLimited) else error
        try:
            return dict(operation.reply.model_validate_json(response.content or "{}"))["result"]
        except ValidationError as error:
            raise BadReply(f"the reply to POST {operation.path} breaks its schema: {describe(error)}") from None

    def _send(self, method: str, url: str, body: str | None = None) -> httpx.Response:
        try:
            with self._clients.borrow() as client:
                return client.request(method, url, content=body, headers={"Content-Type": "application/json"})
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise UsageError(f"{url} is not a usable URL: {error}") from None
        except httpx.TransportError as error:
            raise Unavailable(f"no answer from {url}: {error or type(error).__name__}") from None


def _error(response: httpx.Response) -> Exception:
    status, where = response.status_code, f"POST {response.url.path} answered {response.status_code}"
    try:
        problem = Problem.model_validate_json(response.content)
    except ValidationError:
        problem = Problem(code="")
    if known := next((kind for kind, (_, code) in ERRORS.items() if code == problem.code and status != 429), None):
        return known(problem.message)
    if status == 429:
        pause = response.headers.get("Retry-After", "")
        return RateLimited(where, int(pause) if pause.isdecimal() else 1)
    if status == 401 and problem.code in ("", "unauthenticated"):
        return Unavailable(f"{where}: the operator token is no longer taken")
    if status in _OUTAGES:
        return Unavailable(where)
    if problem.code and response.is_client_error:
        return Refused(problem.code, problem.message)
    if status in (404, 405, 501):
        return Unsupported(f"{where}: the operation is not implemented")
    return BadReply(f"{where}: {problem.message or response.text}")


def platform(argument: str, context: Context) -> HttpPlatform:
    urls = [url.strip().rstrip("/") for url in context.target.split(",")]
    return HttpPlatform(urls, token_in(TOKEN_VARIABLE))
