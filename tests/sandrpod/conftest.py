"""Each test replays what a real SandrPod answered when it was recorded. docs/sandrpod.md says how to record again."""

import http.client
import itertools
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import httpx
import pytest
import respx

REAL_AGENT = os.environ.get("SANDRPOD_RECORD")
HERE = Path(__file__).parent


class Tape:
    def __init__(self, exchanges):
        self.exchanges = exchanges
        self.requests = []
        self.strays = []
        self._keys = {}

    def record(self, request):
        connection = http.client.HTTPConnection(request.url.host, request.url.port)
        connection.request(request.method, request.url.raw_path.decode(), request.content, dict(request.headers))
        reply = connection.getresponse()
        body = reply.read()
        connection.close()
        self.exchanges.append({**self._asked(request), "status": reply.status, "reply": self._plain(body)})
        return httpx.Response(reply.status, content=body)

    def replay(self, request):
        asked = self._asked(request)
        for exchange in list(self.exchanges):
            if asked.items() <= exchange.items():
                self.exchanges.remove(exchange)
                return httpx.Response(exchange["status"], content=exchange["reply"].encode("latin-1"))
        self.strays.append(asked)
        raise AssertionError(f"not in the recording: {asked}")

    def _asked(self, request):
        self.requests.append(f"{request.method} {request.url.path}")
        return {
            "request": f"{request.method} {request.url.raw_path.decode()}",
            "token": self._plain(request.headers.get("X-Sandrpod-Token", "").encode()),
            "body": re.sub("--[0-9a-f]{32}", "--BOUNDARY", self._plain(request.content)),
        }

    def _plain(self, data):
        """Without the keys that the server issued, or the recording machine's folders."""
        text = re.sub(
            rf"{re.escape(tempfile.gettempdir())}/[\w/.-]*?/(?=work|home|outside)", "/FOLDER/", data.decode("latin-1")
        )
        return re.sub("e2b_[0-9a-f]{40}", lambda key: self._keys.setdefault(key[0], f"key-{len(self._keys)}"), text)


@pytest.fixture
def tape(request, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SANDRPOD_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SANDRPOD_TOKEN", "admin-token-for-tests")
    monkeypatch.setattr("sandcert.text._concealed", set())  # a recording's keys are too plain to hide elsewhere
    numbers = itertools.count()
    monkeypatch.setattr("secrets.token_hex", lambda size: f"{next(numbers):0{size * 2}}")
    file = HERE / "recordings" / f"{request.node.name.removeprefix('test_')}.json"
    tape = Tape([] if REAL_AGENT else json.loads(file.read_text()))
    with respx.mock(assert_all_called=False) as router:
        router.route().mock(side_effect=tape.record if REAL_AGENT else tape.replay)
        yield tape
    if REAL_AGENT:
        file.write_text("[\n" + ",\n".join(map(json.dumps, tape.exchanges)) + "\n]\n")
    assert tape.strays == []


@pytest.fixture
def stand_in(tmp_path):
    """A program that starts as the agent does. The recording answers for it."""
    program = tmp_path / "agent"
    program.write_text(f"#!{sys.executable}\n{(HERE / 'stand_in_agent.py').read_text()}")
    program.chmod(0o755)
    return program


@pytest.fixture
def agent(tape, stand_in, monkeypatch):
    monkeypatch.setenv("SANDRPOD_AGENT", REAL_AGENT or str(stand_in))
