"""Text from targets and users, made safe to show."""

import functools
import os
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, TypeVar, cast

S = TypeVar("S", bound=str | bytes)

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_URL_SECRET = re.compile(r"(?<=://)[^/\s]+(?=@)|(?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))[^&\s'\"]+")
_INLINE_SECRET = re.compile(
    r"://[^/\s:]*:([^/\s]+)@"
    rf"|(?:(?:{_SECRET_NAME.pattern})[\w-]{{0,40}}=|--[\w-]{{0,40}}(?:{_SECRET_NAME.pattern})[\w-]{{0,40}} +|Bearer +)"
    r"""(?:"([^"]+)"|'([^']+)'|([^\s&'"]+))""",
    re.IGNORECASE,
)
_SHORTEST_SECRET = 8  # shorter values, such as "1" or "true", would blank out ordinary words
_SHORTEST_INLINE_SECRET = 6
REMOVED = "[removed]"
_concealed: set[str] = set()


def printable(text: str) -> str:
    """Spell out escapes, other controls and direction overrides, so that a terminal or page obeys none."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if char not in "\n\t" and unicodedata.category(char).startswith("C") else char
        for char in text
    )


def conceal(secrets: Iterable[str]) -> None:
    """From now on, treat these as the secrets of the environment are."""
    _concealed.update(secrets)


def secrets_in(target: str) -> list[str]:
    """What a target's own text gives away, as `wrap:env API_KEY=... cmd`, `--token ...` or a URL's password do."""
    found = ("".join(spellings) for spellings in _INLINE_SECRET.findall(target))
    return [each for each in found if len(each) >= _SHORTEST_INLINE_SECRET]


def environment_secrets() -> list[str]:
    """The values of variables whose names mark them as secret, and what was concealed; longest first."""
    values = {
        value for name, value in os.environ.items() if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET
    }
    return sorted(filter(None, values | _concealed), key=len, reverse=True)


@functools.cache
def _spellings(secret: str) -> set[str]:
    """Values are often shown by `repr`, which escapes a line break, a backslash or a byte that is not ASCII."""
    return {secret, repr(secret)[1:-1], repr(os.fsencode(secret))[2:-1]}


def occurring(secrets: Iterable[str], text: str) -> list[str]:
    return [secret for secret in secrets for spelling in _spellings(secret) if spelling in text]


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        for spelling in _spellings(secret):
            text = text.replace(spelling, REMOVED)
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
