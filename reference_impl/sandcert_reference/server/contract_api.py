"""The platform contract over HTTP, for the operator's token alone."""

from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from sandcert.contract.errors import Refused
from sandcert.contract.platform import Record, implemented
from sandcert.contract.platform.openapi import document
from sandcert.contract.platform.wire import PREFIX, Index, Operation, Problem, operations, problem_of
from sandcert.reading import describe
from sandcert_reference.bodies import read_body
from sandcert_reference.platform import ReferencePlatform
from sandcert_reference.secret import same_secret

MAX_BODY_BYTES = 32 << 20


class Rejected(HTTPException):
    """A request that reached no service."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(status, headers={"WWW-Authenticate": "Bearer"} if status == 401 else None)
        self.problem = Problem(code=code, message=message)


def reply(record: Record, status: int = 200) -> Response:
    return Response(record.model_dump_json(), status, media_type="application/json")


def router(platform: ReferencePlatform, token: str) -> APIRouter:
    async def operator_only(request: Request) -> None:
        if not same_secret(request.headers.get("Authorization", ""), f"Bearer {token}"):
            raise Rejected(401, "unauthenticated", "send the operator token as a bearer token")

    api = APIRouter(dependencies=[Depends(operator_only)])
    offered = implemented(platform)

    @api.get(PREFIX)
    def index() -> Response:
        return reply(Index(topics=sorted(offered), declaration=platform.declaration))

    @api.get("/openapi.json")
    def openapi() -> dict[str, Any]:
        return document()

    @api.post(PREFIX + "/{topic}/{name}")
    async def call(topic: str, name: str, request: Request) -> Response:
        if topic not in offered or name not in operations(topic):
            raise Rejected(404, "unsupported", "this server has no such operation; hooks need --testing")
        return await run_in_threadpool(_perform, platform, operations(topic)[name], await _body(request))

    return api


async def _body(request: Request) -> bytes:
    try:
        return await read_body(request, MAX_BODY_BYTES)
    except Refused as no:
        status, code = (413, "request_too_large") if no.code == "too_large" else (400, "malformed")
        raise Rejected(status, code, no.message) from None


def _perform(platform: ReferencePlatform, operation: Operation, body: bytes) -> Response:
    try:
        arguments = dict(operation.request.model_validate_json(body or b"{}"))
    except ValidationError as error:
        raise Rejected(400, "malformed", describe(error)) from None
    try:
        result = getattr(getattr(platform, operation.topic), operation.name)(**arguments)
    except (sa.exc.DataError, OverflowError):
        raise Rejected(400, "malformed", "a value is too large, or holds a character that cannot be stored") from None
    except Exception as error:
        if (known := problem_of(error)) is None:
            raise
        return reply(known[1], known[0])
    return reply(operation.reply(result=result))
