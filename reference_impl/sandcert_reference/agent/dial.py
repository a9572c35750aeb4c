"""The agent's side of the wire: HTTP for what it sends, and one WebSocket for the platform's calls."""

import contextlib
import random
import threading

import httpx
from pydantic import ValidationError
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from sandcert.contract.errors import Refused, Unavailable
from sandcert.contract.platform import Record
from sandcert.contract.platform.enrollment import Computer, Enrolled
from sandcert.contract.platform.governance import Decision
from sandcert.contract.platform.wire import Problem
from sandcert_reference.agent.agent import TURNED_AWAY, Agent, log
from sandcert_reference.agent.wire import LARGEST_MESSAGE, PREFIX, REVOKED, Arrival, Batch, Call, Reply, reply_to

LONGEST_PAUSE = 5.0


class Line:
    def __init__(self, url: str, credential: str = "") -> None:
        self.url = url.rstrip("/") + PREFIX
        self.headers = {"Authorization": f"Bearer {credential}"} if credential else {}
        self._http = httpx.Client(headers=self.headers | {"Content-Type": "application/json"}, timeout=30)

    def enroll(self, ticket: str, computer: Computer) -> Enrolled:
        try:
            return Enrolled.model_validate_json(self._post("enroll", Arrival(ticket=ticket, computer=computer)))
        except ValidationError:
            raise Unavailable(f"{self.url} did not answer as a platform does") from None

    def heartbeat(self) -> None:
        self._post("heartbeat", Record())

    def upload(self, decisions: list[Decision]) -> None:
        # A proxy's sign-in page also comes with status 200, and must not pass for an acknowledgement.
        if self._post("decisions", Batch(decisions=decisions)) != b"{}":
            raise Unavailable(f"{self.url} did not acknowledge the decisions")

    def uninstall(self) -> None:
        self._post("uninstall", Record())

    def _post(self, name: str, body: Record) -> bytes:
        try:
            response = self._http.post(f"{self.url}/{name}", content=body.model_dump_json(exclude_defaults=True))
        except httpx.HTTPError as error:
            raise Unavailable(f"cannot reach {self.url}: {error}") from None
        if response.is_success:
            return response.content
        with contextlib.suppress(ValidationError):
            problem = Problem.model_validate_json(response.content)
            raise Refused(problem.code, problem.message)
        raise Unavailable(f"{self.url} answered with status {response.status_code}")


def stay_connected(agent: Agent, line: Line) -> None:
    """Until the agent is stopped or turned away."""
    pause = 0.1
    while not agent.stopped.is_set():
        revoked = False
        try:
            address = f"ws{line.url.removeprefix('http')}/link"
            with connect(address, additional_headers=line.headers, max_size=LARGEST_MESSAGE, compression=None) as link:
                pause = 0.1
                agent.beat()
                log.info("connected")
                _listen(agent, link)
        except ConnectionClosed as closed:
            revoked = closed.rcvd is not None and closed.rcvd.code == REVOKED
        except (OSError, WebSocketException, ValidationError) as error:
            log.info("not connected: %s", error)
            revoked = _is_turned_away(error)
        agent.hung_up(revoked=revoked)
        agent.stopped.wait(pause * random.uniform(0.5, 1))  # so that a fleet does not come back all at once
        pause = min(2 * pause, LONGEST_PAUSE)


def _listen(agent: Agent, link: ClientConnection) -> None:
    while not agent.stopped.is_set():  # a refused heartbeat stops the agent, whatever becomes of the link
        with contextlib.suppress(TimeoutError):
            call = Call.model_validate_json(link.recv(timeout=1))
            threading.Thread(target=_answer, args=(agent, link, call), daemon=True).start()


def _is_turned_away(error: Exception) -> bool:
    """By the platform's own word, not by a status that a proxy might give."""
    try:
        return Problem.model_validate_json(error.response.body).code in TURNED_AWAY  # type: ignore[attr-defined]
    except (AttributeError, ValidationError):
        return False


def _answer(agent: Agent, link: ClientConnection, call: Call) -> None:
    try:
        text = reply_to(call, agent.serve).model_dump_json(exclude_defaults=True).encode()
    except Exception:
        log.exception("%s failed", call.operation)
        text = Reply(id=call.id, refusal="invalid", text="the agent failed; see its log").model_dump_json().encode()
    if len(text) > LARGEST_MESSAGE:
        text = Reply(id=call.id, refusal="too_large", text="the reply is too large to send").model_dump_json().encode()
    with contextlib.suppress(ConnectionClosed):
        link.send(text, text=True)
