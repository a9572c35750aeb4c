"""Reading a request's body, up to a limit.

Starlette's `max_body_size` answers in plain text, which the clients of the JSON protocols could not read.
"""

from collections.abc import AsyncGenerator

from starlette.requests import ClientDisconnect, Request

from sandcert.contract.errors import Refused


async def stream_body(request: Request, largest: int) -> AsyncGenerator[bytes, None]:
    """Refusals: `too_large`, `invalid`."""
    too_large = Refused("too_large", f"the body is larger than {largest:,} bytes")
    if int(request.headers.get("Content-Length", 0)) > largest:
        raise too_large
    size = 0
    try:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > largest:
                raise too_large
            yield chunk
    except ClientDisconnect:
        raise Refused("invalid", "the request was cut off") from None


async def read_body(request: Request, largest: int) -> bytes:
    return b"".join([chunk async for chunk in stream_body(request, largest)])
