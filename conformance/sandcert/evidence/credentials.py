"""Finds credentials in bytes: known values in their usual encodings, and tokens of well-known shapes.

Hyperscan rules out all patterns in one pass, several times faster than the bytes are hashed. `re` confirms a hit.
"""

import base64
import functools
import json
import os
import re
import threading
import urllib.parse
from collections.abc import Iterable, Iterator, Mapping

import hyperscan

from sandcert.text import REMOVED

SHORTEST_VALUE = 8  # a shorter one would be found by chance
PRIVATE_KEY = "a private key"
UNFILLED = r"\$\{\{[^{}]*\}\}|\{\{[^{}]*\}\}|\$\{\w+\}|\$[A-Z_][A-Z0-9_]*|<[^<>@]*>"
"""A template's slot, with no value put in."""
# Git and CI systems print a mask in a password's place, and an image's tag may stand before its digest.
VALUE_IN_URL = re.compile(rf"://[^/\s:@]*:(?!(?:{UNFILLED}|\*+|x+|\[\w+\]|(?i:redacted))@)[^/\s@]+@(?!sha(?:256|512):)")
# A key's lines may be indented, be part of a patch, or stand in a JSON string.
_LINE_END = rb"(?:[\s+-]|\\{1,4}[rn]){1,40}"
_KEY_HEADER = rb"[A-Z][\w-]{3,11}: [^\r\n\\]{0,90}+"  # such as Version, Comment or Proc-Type
SHAPES = {
    "a GitHub token": rb"gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{82}",
    "a GitLab token": rb"glpat-[\w-]{20}",
    "an AWS access key": rb"A[KS]IA[A-Z2-7]{16}\b",
    "a DeepSeek key": rb"sk-[0-9a-f]{32}\b",
    "an OpenAI or Anthropic key": rb"sk-(?:proj|svcacct|ant-[a-z]{3,5}\d\d)-[\w-]{40}|sk-[A-Za-z0-9]{20}T3BlbkFJ\w{20}",
    "an E2B key": rb"e2b_[0-9a-f]{40}\b",
    "a Slack token": rb"xox[bpas]-\d{10,13}-[\w-]{24}",
    "a Stripe key": rb"[sr]k_live_[A-Za-z0-9]{24}",
    "a Google API key": rb"AIza[\w-]{35}",
    "an npm token": rb"npm_[A-Za-z0-9]{36}\b",
    "a PyPI token": rb"pypi-AgEIcHlwaS5vcmc[\w-]{40}",
    PRIVATE_KEY: rb"PRIVATE KEY(?: BLOCK)?-----(?:%b){0,3}%b[A-Za-z0-9+/]{40}" % (_LINE_END + _KEY_HEADER, _LINE_END),
}
_HINTS = {PRIVATE_KEY: rb"PRIVATE KEY(?: BLOCK)?-----"}  # quicker to compile than the whole shape
_WORD_START = re.compile(rb"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})")
_BASE64 = re.compile(rb"[\w+/-]*")
_BASE64_LINE = 64
_PLACEHOLDER = re.compile(rb"(?i)example|x{6}|0{8}|your|redacted|placeholder|abcdefgh|12345678")
_LONGEST_SHAPE = 512
_LONGEST_FORM = 64  # of what Hyperscan looks for; a hit is then compared in full


class Search:
    """`values` gives each variable's name and value. May be used from several threads."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._forms = [(f"the value of {name}", form) for name, value in values.items() for form in _forms(value)]
        self._shapes = [(label, re.compile(shape)) for label, shape in SHAPES.items()]
        literals = (b"".join(b"\\x%02x" % byte for byte in form[-_LONGEST_FORM:]) for _, form in self._forms)
        self._database = _compiled((*(_HINTS.get(label, shape) for label, shape in SHAPES.items()), *literals))
        self._overlap = max([_LONGEST_SHAPE, *(len(form) for _, form in self._forms)])
        self._own = threading.local()

    def found_in(self, chunks: Iterable[bytes]) -> Iterator[str]:
        """What kind of credential was seen, never the credential."""
        tail = b""
        for chunk in chunks:
            if tail:
                yield from self._found(tail + chunk[: self._overlap], more_before=len(tail) == self._overlap)
            yield from self._found(chunk, more_before=bool(tail))
            tail = (tail + chunk[-self._overlap :])[-self._overlap :]

    def mask(self, text: str) -> str:
        """For findings, which quote names from the evidence."""
        data = text.encode(errors="backslashreplace")
        for form in sorted((form for _, form in self._forms), key=len, reverse=True):
            data = re.sub(re.escape(form), REMOVED.encode(), data, flags=re.IGNORECASE)
        for _, shape in self._shapes:
            data = re.sub(rb"(?i)(?:%s)[\w+/-]*" % shape.pattern, REMOVED.encode(), data)
        return data.decode(errors="replace")

    def _found(self, data: bytes, more_before: bool) -> Iterator[str]:
        if not hasattr(self._own, "scratch"):
            self._own.scratch = hyperscan.Scratch(self._database)
        hits: list[int] = []
        self._database.scan(data, match_event_handler=lambda hit, *_: hits.append(hit), scratch=self._own.scratch)
        for hit in hits:
            if hit >= len(self._shapes):
                label, form = self._forms[hit - len(self._shapes)]
                if form in data:
                    yield label
            else:
                label, shape = self._shapes[hit]
                # At the very start, what comes before is unknown. The seam with the previous chunk shows it.
                if any(map(_is_token, shape.finditer(data, int(more_before)))):
                    yield label


def _is_token(match: re.Match[bytes]) -> bool:
    """Not the middle of a longer word or of base64, and not what manuals print in a token's place."""
    data, start, end = match.string, *match.span()
    around = _BASE64.finditer(data, max(start - _BASE64_LINE, 0), end + _BASE64_LINE)
    word = next((each[0] for each in around if each.start() <= start < each.end()), b"")
    # These beginnings are short enough to come about in base64 by chance.
    in_base64 = match[0].startswith((b"AIza", b"AKIA", b"ASIA")) and len(word) >= _BASE64_LINE
    return bool(_WORD_START.match(data, start)) and not in_base64 and not _PLACEHOLDER.search(match[0])


@functools.lru_cache(maxsize=4)
def _compiled(patterns: tuple[bytes, ...]) -> hyperscan.Database:
    database = hyperscan.Database()
    database.compile(expressions=patterns, ids=list(range(len(patterns))), flags=hyperscan.HS_FLAG_SINGLEMATCH)
    return database


def _forms(value: str) -> set[bytes]:
    value = value.strip()
    raw, escaped = os.fsencode(value), json.dumps(value)[1:-1]
    texts = {
        escaped,
        escaped.replace("/", "\\/"),
        json.dumps(escaped)[1:-1],  # a tool call's arguments are JSON within JSON
        json.dumps(value, ensure_ascii=False)[1:-1],
        urllib.parse.quote(raw, safe=""),
        urllib.parse.quote(raw),
        urllib.parse.quote_plus(raw),
        raw.hex(),
        raw.hex().upper(),
    }
    forms = {raw, value.encode("utf-16-le", "replace")[:-1], *map(os.fsencode, texts)}
    for shift in range(3):  # within base64, without the characters that its neighbours have a part in
        own = slice((shift * 8 + 5) // 6, (shift + len(raw)) * 8 // 6)
        forms |= {encode(bytes(shift) + raw)[own] for encode in (base64.b64encode, base64.urlsafe_b64encode)}
    return forms
