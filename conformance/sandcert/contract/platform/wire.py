"""The HTTP form of the contract, derived from the protocols. Server, client and OpenAPI document all use it.

An operation is `POST /v1/TOPIC/OPERATION` with its arguments as one JSON object, answered by `{"result": ...}`.
"""

import functools
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import create_model

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import RateLimited, Refused, SandboxGone, Unavailable, Unsupported
from sandcert.contract.platform import Record, topics

PREFIX = "/v1"
TOKEN_VARIABLE = "SANDCERT_PLATFORM_TOKEN"
REFUSED = 409
# The contract's other exceptions, with their status and code. A subclass stands before its base.
ERRORS: dict[type[Exception], tuple[int, str]] = {
    SandboxGone: (410, "sandbox_gone"),
    FileNotFoundError: (404, "file_not_found"),
    RateLimited: (429, "rate_limited"),
    Unsupported: (501, "unsupported"),
    Unavailable: (503, "unavailable"),
}


class Index(Record):
    """What the platform implements."""

    topics: list[str]
    declaration: Declaration = Declaration()


class Problem(Record):
    """Why a call was not carried out. Requirements compare `code`; `message` is for people."""

    code: str
    message: str = ""


def problem_of(error: Exception) -> tuple[int, Problem] | None:
    """None for an exception that the contract does not know."""
    if isinstance(error, Refused):
        return REFUSED, Problem(code=error.code, message=error.message)
    for kind, (status, code) in ERRORS.items():
        if isinstance(error, kind):
            return status, Problem(code=code, message=str(error))
    return None


@dataclass(frozen=True)
class Operation:
    topic: str
    name: str
    method: Callable[..., Any]

    @property
    def path(self) -> str:
        return f"{PREFIX}/{self.topic}/{self.name}"

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        whole = inspect.signature(self.method)
        return whole.replace(parameters=list(whole.parameters.values())[1:])

    @functools.cached_property
    def request(self) -> type[Record]:
        fields: dict[str, Any] = {
            name: (self._hints[name], ... if each.default is each.empty else each.default)
            for name, each in self.signature.parameters.items()
        }
        return create_model(f"{self._title}Request", __base__=Record, __cls_kwargs__={"extra": "forbid"}, **fields)

    @functools.cached_property
    def reply(self) -> type[Record]:
        returned = self._hints["return"]
        field: Any = (returned, None if returned is type(None) else ...)
        return create_model(f"{self._title}Reply", __base__=Record, result=field)

    @functools.cached_property
    def _hints(self) -> dict[str, Any]:
        return typing.get_type_hints(self.method, include_extras=True)

    @property
    def _title(self) -> str:
        return f"{self.topic}_{self.name}".title().replace("_", "")


@functools.cache
def operations(topic: str) -> dict[str, Operation]:
    members = vars(topics()[topic].protocol).items()
    return {name: Operation(topic, name, each) for name, each in members if callable(each) and not name.startswith("_")}
