"""Reading a request's body, up to a limit."""

from starlette.requests import ClientDisconnect, Request

from sandcert.contract.errors import Refused


async def read_body(request: Request, largest: int) -> bytes:
    """Refusals: `too_large`, `invalid`."""
    too_large = Refused("too_large", f"this request may hold {largest:,} bytes")
    if int(request.headers.get("Content-Length", 0)) > largest:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > largest:
                raise too_large
    except ClientDisconnect:
        raise Refused("invalid", "the request was cut off") from None
    return bytes(body)
