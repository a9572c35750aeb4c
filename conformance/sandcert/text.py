"""Text from targets and users, made safe to show."""

import os
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, TypeVar, cast

S = TypeVar("S", bound=str | bytes)

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_URL_SECRET = re.compile(r"(?<=://)[^/\s]+(?=@)|(?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))[^&\s'\"]+")
_SHORTEST_SECRET = 8  # shorter values, such as "1" or "true", would blank out ordinary words
REMOVED = "[removed]"


def printable(text: str) -> str:
    """Spell out escapes, other controls and direction overrides, so that a terminal or page obeys none."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if char not in "\n\t" and unicodedata.category(char).startswith("C") else char
        for char in text
    )


def environment_secrets(also: Iterable[str] = ()) -> list[str]:
    """The values of variables whose names mark them as secret, or are in `also`; longest first."""
    named = set(also)
    values = {
        value
        for name, value in os.environ.items()
        if name in named or (_SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET)
    }
    return sorted(filter(None, values), key=len, reverse=True)


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, REMOVED)
    return _URL_SECRET.sub(REMOVED, text) if "://" in text else text


def excerpt(value: S, start: int, length: int) -> S:
    """A slice with secrets starred out first: once one is cut in half, `redact` would not know it."""
    secrets = environment_secrets()
    margin = min(start, len(secrets[0]) if secrets else 0)
    around: Any = value[start - margin : start + length + (len(secrets[0]) if secrets else 0)]
    encode = os.fsencode if isinstance(value, bytes) else str
    for secret in map(encode, secrets):
        around = around.replace(secret, encode("*" * len(secret)))
    return cast(S, around[margin : margin + length])


def safe(text: str) -> str:
    """For a message that goes straight to the terminal."""
    return printable(redact(text, environment_secrets()))
