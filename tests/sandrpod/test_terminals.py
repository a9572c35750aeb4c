"""A terminal is a WebSocket, which respx cannot replay, so a small server says what SandrPod's says."""

import threading
from types import SimpleNamespace

import pytest
from websockets.sync.server import serve

from sandcert import Refused
from sandcert.drivers.sandrpod.api import Api
from sandcert.drivers.sandrpod_platform.machines import Terminals


def before_upgrade(connection, request):
    if request.headers["X-Sandrpod-Token"] != "alice":
        return connection.respond(404, "404 page not found\n")
    if request.path.endswith("/toolbox/info"):
        return connection.respond(502, "no tunnel\n") if "/cut/" in request.path else connection.respond(200, "{}")
    return connection.respond(503, "sandbox tunnel not available\n") if "/away/" in request.path else None


def shell(connection):
    if "/pc/" not in connection.request.path:
        connection.send("Failed to create PTY session")
    else:
        connection.send(b"$ ")
        connection.send(connection.recv().upper())


@pytest.fixture
def terminals():
    with serve(shell, "127.0.0.1", 0, process_request=before_upgrade) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.socket.getsockname()[1]}"
        yield Terminals(SimpleNamespace(get=lambda name: SimpleNamespace(api=Api(url, name, ""))))


def test_a_terminal_shows_its_prompt_its_answer_and_its_end(terminals):
    opened = terminals.open("alice", "pc")
    terminals.send("alice", opened, b"exit")
    shown = [terminals.receive("alice", opened, timeout=10) for _ in range(3)]
    assert [(each.data, each.closed) for each in shown] == [(b"$ ", False), (b"EXIT", False), (b"", True)]


@pytest.mark.parametrize(
    ("actor", "machine", "code"),
    [
        ("alice", "strict", "denied"),
        ("alice", "away", "offline"),
        ("alice", "cut", "offline"),
        ("bob", "pc", "not_found"),
    ],
)
def test_a_refusal_is_told_by_its_cause(terminals, actor, machine, code):
    with pytest.raises(Refused) as refused:
        terminals.open(actor, machine)
    assert refused.value.code == code
