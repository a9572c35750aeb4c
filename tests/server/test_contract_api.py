"""The contract's HTTP form, between the real server and the real client."""

import json
import socket

import httpx
import pytest
import respx

from sandcert import RateLimited, Refused, Unavailable, Unsupported, UsageError
from sandcert.contract.platform import topics
from sandcert.contract.platform.wire import operations
from sandcert.drivers.http import BadReply, HttpPlatform
from support.cli import ROOT, sandcert
from support.server import TOKEN, serving

EVERY = [operation for name in topics() for operation in operations(name).values()]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def client(data):
    """Of a server as it runs in earnest, without hooks."""
    with serving("--data", data, testing=False) as server, httpx.Client(base_url=server.url, trust_env=False) as made:
        yield made


def stored(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and not path.name.endswith("-shm")}


def test_nothing_but_health_answers_without_a_credential(client):
    assert client.get("/health").json() == {"status": "ok"}
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}):
        for path in ("/v1", "/openapi.json", "/v2/sandboxes"):
            assert client.get(path, headers=headers).status_code == 401
        assert {client.post(each.path, json={}, headers=headers).json()["code"] for each in EVERY} == {
            "unauthenticated"
        }


def test_hooks_are_off_unless_the_server_is_for_testing(client):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    assert set(client.get("/v1", headers=headers).json()["topics"]) == {
        each.name for each in topics().values() if not each.is_hook
    }
    hooks = [each for each in EVERY if topics()[each.topic].is_hook]
    assert {client.post(each.path, json={}, headers=headers).status_code for each in hooks} == {404}


@pytest.mark.parametrize("body", [b"{", b"[]", b'{"no_such_argument": 1}', b"\xff\xfe", b"[" * 100_000])
def test_a_malformed_request_gets_its_cause_and_changes_nothing(client, data, body):
    before = stored(data)
    for each in (each for each in EVERY if not topics()[each.topic].is_hook):
        response = client.post(each.path, content=body, headers={"Authorization": f"Bearer {TOKEN}"})
        assert (response.status_code, response.json()["code"]) == (400, "malformed")
        assert response.json()["message"]
    assert stored(data) == before


def test_an_oversized_request_is_refused_before_it_is_sent(client):
    path = next(each.path for each in EVERY if not topics()[each.topic].is_hook)
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=30) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {1 << 40}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_wrong_token_is_wrong_use_and_a_dead_server_an_outage(client):
    done = sandcert("run", "--platform", client.base_url, environment={"SANDCERT_PLATFORM_TOKEN": "wrong"})
    assert (done.returncode, "SANDCERT_PLATFORM_TOKEN" in done.stderr) == (2, True)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert sandcert("run", "--platform", f"http://127.0.0.1:{unused.getsockname()[1]}").returncode == 3


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (httpx.Response(409, json={"code": "expired"}), Refused),
        (httpx.Response(403, json={"code": "forbidden", "message": "no"}), Refused),
        (httpx.Response(404, text="Cannot POST"), Unsupported),
        (httpx.Response(429, headers={"Retry-After": "2"}), RateLimited),
        (httpx.Response(502, text="<html>"), Unavailable),
        (httpx.Response(500, json={"code": "expired"}), BadReply),
        (httpx.Response(200, json={"result": "noon"}), BadReply),
    ],
)
def test_the_client_tells_a_refusal_from_a_crash_and_from_an_outage(reply, error):
    with respx.mock(base_url="http://127.0.0.1:1") as mock:
        mock.get("/v1").respond(json={"topics": ["clock"]})
        mock.post("/v1/clock/now").return_value = reply
        with pytest.raises(error):
            HttpPlatform(["http://127.0.0.1:1"], None).clock.now()


def test_a_misspelt_topic_is_not_silently_untested():
    with respx.mock(base_url="http://127.0.0.1:1") as mock:
        mock.get("/v1").respond(json={"topics": ["enrolment"]})
        with pytest.raises(UsageError, match="unknown topics"):
            HttpPlatform(["http://127.0.0.1:1"], None)


def test_the_server_offers_the_published_openapi_document(client):
    served = client.get("/openapi.json", headers={"Authorization": f"Bearer {TOKEN}"}).json()
    assert served == json.loads((ROOT / "docs/openapi.json").read_text()), "run scripts/generate-docs"
    assert len(served["paths"]) == 1 + len(EVERY)
