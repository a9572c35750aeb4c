"""Ways to spoil a token that the platform issued to the suite."""

import base64
import hmac
import json
import re
from collections.abc import Callable
from typing import Any

from sandcert.engine.checks import NotApplicable


def spoil(token: str, how: str) -> str:
    plain: dict[str, Callable[[], str]] = {
        "with a character changed in the middle": lambda: _changed(token, len(token) // 2),
        # Not the very last: in base64 that one has bits that do not count.
        "with a character changed near the end": lambda: _changed(token, max(len(token) - 6, 0)),
        "with its last 8 characters cut off": lambda: token[:-8],
        "with 8 characters added": lambda: token + "A1b2C3d4",
        "with nothing left of it": str,
    }
    return plain[how]() if how in plain else _forged_jwt(token, how)


def claims(token: str) -> dict[str, Any]:
    return _jwt(token)[1]


def _changed(token: str, at: int) -> str:
    return token[:at] + ("1" if token[at : at + 1] == "7" else "7") + token[at + 1 :]


def _forged_jwt(token: str, how: str) -> str:
    header, payload = _jwt(token)
    head, body, signature = token.split(".")
    if found := re.fullmatch('with the algorithm "(.*)" and no signature', how):
        return f"{_part(header | {'alg': found[1]})}.{body}."
    if found := re.fullmatch('signed again with the key "(.*)"', how):
        signed = f"{_part(header | {'alg': 'HS256'})}.{body}"
        return f"{signed}.{_encoded(hmac.digest(found[1].encode(), signed.encode(), 'sha256'))}"
    later = _part(payload | {"exp": payload.get("exp", 0) + 86400})
    return {
        "with its signature removed": f"{head}.{body}.",
        "with a day added to its expiry, signature intact": f"{head}.{later}.{signature}",
    }[how]


def _jwt(token: str) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        head, body, _ = token.split(".")
        header, payload = (json.loads(base64.urlsafe_b64decode(part + "==")) for part in (head, body))
    except ValueError:
        header = payload = None
    if not (isinstance(header, dict) and isinstance(payload, dict) and "alg" in header):
        raise NotApplicable("the platform's tickets are not JWTs")
    return header, payload


def _part(value: dict[str, Any]) -> str:
    return _encoded(json.dumps(value, separators=(",", ":")).encode())


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
