"""Calls to a SandrPod server. Its errors are plain text, so some causes can be told only by their wording."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from sandcert.contract.errors import RateLimited, Unavailable, UsageError
from sandcert.contract.sandbox import Result
from sandcert.drivers.clients import Clients, token_in

T = TypeVar("T")
SANDBOXES, TOKENS = "/api/v1/sandboxes", "/api/v1/tokens"
_LONGEST_CALL, _PATIENCE = 60, 15
_TIME_OUT_EXIT, _TIME_OUT_MESSAGE = 124, "Execution cancelled or timed out"
_BUSY = "too many concurrent executions"


class ApiError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"SandrPod answered {status}: {text}")
        self.status, self.text = status, text


class CutShort(Exception):
    """SandrPod took a longer time-out than it keeps to. That is its own doing, and no outage."""


def patiently(call: Callable[[], T]) -> T:
    """Waits out a rate limit in a later step of a call, which the suite would send again from its first step."""
    give_up = time.monotonic() + _PATIENCE
    while True:
        try:
            return call()
        except RateLimited as limited:
            if time.monotonic() > give_up:
                raise Unavailable(str(limited)) from limited
            time.sleep(limited.retry_after)


def path_of(name: str, rest: str = "") -> str:
    return f"{SANDBOXES}/{quote(name, safe='')}{rest}"


class Api:
    def __init__(self, url: str, token: str, token_name: str, clients: Clients | None = None) -> None:
        self.url, self.token = url.rstrip("/"), token
        self.headers = {"X-Sandrpod-Token": token} if token else {}
        self.version = ""
        self._clients = clients or Clients(base_url=self.url, connect_timeout=10)
        self._token_name = token_name

    @classmethod
    def open(cls, url: str) -> "Api":
        """Checks the address and the token, so that neither is later taken for a finding."""
        try:
            base = httpx.URL(url.strip())
        except httpx.InvalidURL as error:
            raise UsageError(f"the SandrPod address cannot be read: {error}") from None
        if base.scheme not in ("http", "https") or not base.host:
            raise UsageError(f"{url!r} is no address of a SandrPod server; write sandrpod:https://HOST")
        api = cls(str(base), token_in("SANDRPOD_TOKEN"), "SANDRPOD_TOKEN")
        try:
            api.version = str(api.call("GET", "/health").json()["version"])
            api.names()
        except (ApiError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{api.url} does not answer as a SandrPod server: {error!r:.200}") from None
        return api

    def with_token(self, token: str, token_name: str) -> "Api":
        other = Api(self.url, token, token_name, self._clients)
        other.version = self.version
        return other

    def close(self) -> None:
        self._clients.close()

    def call(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self.streaming(method, path, **options) as response:
            response.read()
            return response

    @contextlib.contextmanager
    def streaming(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with (
                self._clients.borrow() as client,
                client.stream(method, path, headers=self.headers, **options) as response,
            ):
                if not response.is_success:
                    raise self.error(response.status_code, response.read().decode(errors="replace").strip())
                yield response
        except httpx.TransportError as error:
            raise Unavailable(f"no answer from {self.url}: {error!r}") from error

    def error(self, status: int, text: str) -> Exception:
        if status == 401:
            return UsageError(f"SandrPod refused the token in {self._token_name}; set a valid one")
        if status == 429 or (status == 500 and text.endswith(_BUSY)):
            return RateLimited(text, retry_after=1 if status == 429 else 0.2)
        return ApiError(status, text)

    def is_admin(self) -> bool:
        try:
            self.call("GET", TOKENS)
        except ApiError:
            return False
        return True

    def names(self) -> list[str]:
        return [each["name"] for each in self.call("GET", SANDBOXES).json()["sandboxes"] or ()]

    def record(self, name: str) -> dict[str, Any] | None:
        try:
            record: dict[str, Any] = self.call("GET", path_of(name)).json()
        except ApiError as error:
            if error.status == 404:
                return None
            raise
        return record

    def state(self, name: str) -> str | None:
        return record["state"] if (record := self.record(name)) else None

    def delete(self, name: str) -> bool:
        try:
            self.call("DELETE", path_of(name))
        except ApiError as error:
            if error.status == 404:
                return False
            raise
        return True

    def execute(self, name: str, command: str, timeout: float) -> Result:
        began = time.monotonic()
        try:
            reply = self.call("POST", f"{SANDBOXES}/execute", **execution(name, command, timeout)).json()
        except ApiError as error:
            if error.status == 502 and _LONGEST_CALL <= time.monotonic() - began < timeout:
                raise CutShort(f"a command was given {timeout:g} s, but after {_LONGEST_CALL} s {error}") from None
            raise
        timed_out = (reply["exit_code"], reply["stderr"]) == (_TIME_OUT_EXIT, _TIME_OUT_MESSAGE)
        exit_code = None if timed_out else reply["exit_code"]
        return Result(exit_code, reply["stdout"].encode(), reply["stderr"].encode(), timed_out)

    def toolbox(self, method: str, name: str, route: str, **options: Any) -> httpx.Response:
        return self.call(method, path_of(name, f"/toolbox/{route}"), **options)

    def download(self, name: str, path: str) -> bytes:
        return self.toolbox("GET", name, "files/download", params={"path": path}).content

    def upload(self, name: str, path: str, data: bytes) -> None:
        # Like `cp`, an upload to a folder goes into it under the part's name. With "." it means exactly `path`.
        self.toolbox("POST", name, "files/upload", params={"path": path}, files={"file": (".", data)})


def execution(name: str, command: str, timeout: float) -> dict[str, Any]:
    """The request for a command, whether its output comes whole or as a stream."""
    body = {"language": "bash", "code": command, "timeout": max(math.ceil(timeout), 1)}
    return {"params": {"sandbox": name}, "json": body}
