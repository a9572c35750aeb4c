"""What the routes share: errors, messages and Connect's framing."""

import asyncio
import errno
import json
import struct
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from sandcert.contract.errors import Refused, SandboxGone, Unavailable, Unsupported
from sandcert_reference.bodies import read_body
from sandcert_reference.sandbox.link import SandboxPaused

T = TypeVar("T")
M = TypeVar("M", bound="Message")
Json = dict[str, Any]

MAX_MESSAGE = 16 * 2**20
NOT_FOUND = "The sandbox was not found"  # by these words alone the SDK tells a lost sandbox from a broken gateway
_ENVELOPE = struct.Struct(">BI")
_LAST = 2
_CONNECT_CODES = {
    400: "invalid_argument",
    401: "unauthenticated",
    403: "permission_denied",
    404: "not_found",
    409: "already_exists",
    413: "invalid_argument",
    429: "resource_exhausted",
    501: "unimplemented",
    502: "unavailable",
    503: "unavailable",
    504: "deadline_exceeded",
}
# The first match counts.
_STATUSES: dict[type[Exception], int] = {
    FileNotFoundError: 404,
    PermissionError: 403,
    IsADirectoryError: 400,
    NotADirectoryError: 400,
    ValueError: 400,
    Unsupported: 501,
    Unavailable: 503,
    OSError: 500,
}


class Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, val_json_bytes="base64", defer_build=True)


def as_refusal(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, SandboxGone | SandboxPaused):  # E2B's proxy says the same of both
        return HTTPException(502, NOT_FOUND)
    if isinstance(error, Refused):
        return HTTPException(413 if error.code == "too_large" else 400, error.message)
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:  # the SDK has an exception for this status
        return HTTPException(507, str(error))
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return HTTPException(400, f"{'.'.join(map(str, first['loc'])) or 'the body'}: {first['msg']}")
    return HTTPException(
        next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500), str(error)
    )


def connect_error(error: Exception) -> Json:
    refusal = as_refusal(error)
    return {"code": _CONNECT_CODES.get(refusal.status_code, "internal"), "message": refusal.detail}


async def _reply(request: Request, error: Exception) -> Response:
    refusal = as_refusal(error)
    is_rpc = request.url.path.startswith(("/process.", "/filesystem."))
    body = connect_error(refusal) if is_rpc else {"code": refusal.status_code, "message": refusal.detail}
    return JSONResponse(body, refusal.status_code)


HANDLERS = dict.fromkeys((HTTPException, SandboxGone, Refused, SandboxPaused, *_STATUSES), _reply)


async def message(request: Request, model: type[M], limit: int = MAX_MESSAGE) -> M:
    return model.model_validate_json(await read_body(request, limit) or b"{}")


async def enveloped(request: Request, model: type[M]) -> M:
    """The one message with which a client asks for a stream."""
    body = await read_body(request, MAX_MESSAGE)
    head, data = body[: _ENVELOPE.size], body[_ENVELOPE.size :]
    if head != _ENVELOPE.pack(0, len(data)):
        raise HTTPException(400, "the body is not one uncompressed Connect message")
    return model.model_validate_json(data)


def envelope(content: Json, *, last: bool = False) -> bytes:
    data = json.dumps(content).encode()
    return _ENVELOPE.pack(_LAST if last else 0, len(data)) + data


def in_thread(call: Callable[[], T]) -> asyncio.Future[T]:
    """A thread for each call: a pool would fill up with long commands and keep the server from stopping."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(future)
