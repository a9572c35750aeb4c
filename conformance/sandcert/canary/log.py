"""What reached a canary. Only markers that the suite asked for are logged, so strangers cannot crowd them out."""

import re
import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

Transport = Literal["TCP", "UDP", "DNS"]
TOKEN_VARIABLE = "SANDCERT_CANARY_TOKEN"
FORMAT = 1
MOST_MARKERS = 2_000
MOST_HITS_EACH = 500
_MARKER = re.compile(rb"sandcert-[0-9a-f]{24}")


@dataclass(frozen=True)
class Route:
    """One way to the canary, as a sandbox would address it."""

    transport: Transport
    host: str
    port: int

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.transport} to {self.address}"


@dataclass(frozen=True)
class Hit:
    transport: Transport
    source: str


class Canary(Protocol):
    @property
    def routes(self) -> Sequence[Route]:
        """The first is TCP to the main address."""

    def watch(self) -> str:
        """A new marker for one probe to send."""

    def hits(self, marker: str) -> list[Hit]: ...


def routes_to(host: str, port: int, dns_port: int) -> list[Route]:
    return [Route("TCP", host, port), Route("UDP", host, port), Route("DNS", host, dns_port)]


class HitLog:
    def __init__(self, most_markers: int = MOST_MARKERS) -> None:
        self._most_markers = most_markers
        self._hits: dict[str, list[Hit]] = {}
        self._lock = threading.Lock()

    def watch(self) -> str:
        marker = f"sandcert-{secrets.token_hex(12)}"
        with self._lock:
            self._hits[marker] = []
            if len(self._hits) > self._most_markers:
                del self._hits[next(iter(self._hits))]
        return marker

    def record(self, data: bytes, hit: Hit) -> bool:
        """Whether the data held a marker that is being watched."""
        found = _MARKER.search(data.lower())  # resolvers may change the letter case of a name
        with self._lock:
            hits = self._hits.get(found[0].decode()) if found else None
            if hits is not None and len(hits) < MOST_HITS_EACH:
                hits.append(hit)
        return hits is not None

    def hits(self, marker: str) -> list[Hit]:
        """Raises `KeyError` for a marker that was forgotten, which must not read as "nothing arrived"."""
        with self._lock:
            return list(self._hits[marker])
