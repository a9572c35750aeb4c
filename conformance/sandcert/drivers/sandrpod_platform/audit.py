"""The receiver that SandrPod's agent uploads its decisions to, and that SandrPod leaves to its users to write."""

import json
import secrets
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from sandcert.contract.errors import Unsupported
from sandcert.contract.platform.governance import Decision, DecisionFilter, DecisionPage
from sandcert.contract.platform.machines import Trouble
from sandcert.drivers.sandrpod_platform.people import People

_GATE_SOURCES = ("path", "exec", "pty")
_MAX_BATCH_BYTES = 16 * 2**20


@dataclass
class Inbox:
    """One machine's."""

    sandbox_id: str
    token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    trouble: Trouble = "none"
    decisions: dict[str, Decision] = field(default_factory=dict)
    last_upload: float = 0
    _sorted: list[Decision] = field(default_factory=list, init=False, repr=False)

    def newest_first(self) -> list[Decision]:
        """Sorted again only when more have come, not for every page."""
        if len(self._sorted) != len(self.decisions):
            self._sorted = sorted(self.decisions.values(), key=lambda each: each.occurred_at, reverse=True)
        return self._sorted

    def take(self, events: list[dict[str, Any]]) -> bool:
        """Whether to acknowledge. The agent delivers at least once, so repeats are for the receiver to drop."""
        if self.trouble != "receiver_down":
            for event in events:
                if event["source"] in _GATE_SOURCES:
                    self.decisions.setdefault(event["event_id"], self._decision(event))
        self.last_upload = time.monotonic()
        return self.trouble not in ("receiver_down", "acknowledgements_lost")

    def _decision(self, event: dict[str, Any]) -> Decision:
        renamed = {
            "verdict": event["decision"],
            "access": event.get("mode", ""),
            "session": event.get("session_id", ""),
        }
        return Decision.model_validate({**event, **renamed, "sandbox_id": self.sandbox_id})


class Receiver(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Upload)
        self.url = f"http://127.0.0.1:{self.server_port}/decisions"
        self.inboxes: dict[str, Inbox] = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Upload(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        self.send_response(self._status())
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _status(self) -> int:
        inbox = self.server.inboxes.get(self.headers.get("X-Sandrpod-Sandbox-Name", ""))
        offered = self.headers.get("Authorization", "").encode()
        if inbox is None or not secrets.compare_digest(offered, f"Bearer {inbox.token}".encode()):
            return 401
        try:
            if not 0 <= (size := int(self.headers.get("Content-Length", 0))) <= _MAX_BATCH_BYTES:
                return 413
            return 204 if inbox.take(json.loads(self.rfile.read(size))["events"]) else 503
        except (ValueError, KeyError, TypeError):
            return 400


class Decisions:
    """Shows what one machine uploaded. Roles and filters would be the driver's work, so it has none."""

    def __init__(self, people: People, receiver: Receiver) -> None:
        self._people, self._receiver = people, receiver

    def search(self, actor: str, where: DecisionFilter, limit: int = 100, cursor: str | None = None) -> DecisionPage:
        user = self._people.get(actor).user
        ours = self._people.sandboxes_of(user.organisation)
        name = where.sandbox_id or ""
        if user.role != "admin" or name not in ours or where != DecisionFilter(sandbox_id=name):
            raise Unsupported("SandrPod has no search of decisions")
        found = self._receiver.inboxes[name].newest_first()
        start = int(cursor or 0)
        end = start + limit
        return DecisionPage(decisions=found[start:end], next=str(end) if end < len(found) else None)
