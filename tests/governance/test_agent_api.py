"""Malformed, oversized and unauthenticated requests get a 4xx with the cause, and change nothing."""

import json

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import Computer
from sandcert.contract.platform.governance import DecisionFilter
from sandcert_reference.governance.agent_api import router
from sandcert_reference.platform import ReferencePlatform

GOOD = {"event_id": "a", "occurred_at": "2027-01-01T00:00:00Z", "source": "path", "verdict": "allow"}


def batch(**change):
    return json.dumps({"decisions": [GOOD, GOOD | {"event_id": "b"} | change]})


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    platform = ReferencePlatform(tmp_path_factory.mktemp("site"), provider=None)
    yield platform
    platform.close()


@pytest.fixture
def admin(platform):
    return platform.organisations.add_user(platform.organisations.create("acme"), "Root", "admin").id


@pytest.fixture
def enrolled(platform, admin):
    return platform.enrollment.redeem(platform.enrollment.invite(admin).ticket, Computer(hostname="pc"))


@pytest.fixture
def client(platform, enrolled):
    app = FastAPI()
    app.include_router(router(platform.site))
    return TestClient(app, headers={"Authorization": f"Bearer {enrolled.credential}"})


BAD_BATCHES = {
    "not JSON": ("{", 400),
    "deeply nested": ("[" * 100_000, 400),
    "unknown verdict": (batch(verdict="maybe"), 400),
    "no zone": (batch(occurred_at="2027-01-01T00:00:00"), 400),
    "past the calendar's end": (batch(occurred_at="9999-12-31T23:59:59-23:00"), 400),
    "NUL": (batch(path="a\0b"), 400),
    "lone surrogate": (batch(path="\ud800"), 400),
    "empty id": (batch(event_id=""), 400),
    "long text": (batch(reason="x" * 4097), 400),
    "too many": (json.dumps({"decisions": [GOOD] * 5001}), 413),
    "too large": (" " * (16 << 20), 413),
}


@pytest.mark.parametrize("name", BAD_BATCHES)
def test_a_bad_batch_is_refused_whole(platform, admin, client, name):
    body, status = BAD_BATCHES[name]
    response = client.post("/agent/v1/decisions", content=body)

    assert response.status_code == status
    assert response.json()["message"]
    assert platform.decisions.search(admin, DecisionFilter()).decisions == []
    assert client.post("/agent/v1/decisions", content=batch()).is_success
    assert len(platform.decisions.search(admin, DecisionFilter()).decisions) == 2


@pytest.mark.parametrize("route", ["heartbeat", "decisions", "uninstall", "relay/any"])
@pytest.mark.parametrize("header", ["", "Bearer ", "Bearer guess"])
def test_nothing_answers_without_a_credential(platform, admin, enrolled, client, route, header):
    response = client.post(f"/agent/v1/{route}", content=batch(), headers={"Authorization": header})

    assert (response.status_code, response.json()["code"]) == (401, "bad_credential")
    assert platform.machines.status(admin, enrolled.sandbox_id).status == "online"


def test_a_machines_credential_does_not_relay_calls(client, enrolled):
    with client.websocket_connect("/agent/v1/link"):
        response = client.post(f"/agent/v1/relay/{enrolled.sandbox_id}", json={"operation": "grants"})

    assert response.status_code == 401


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"command": "a\0b"}, "invalid"),
        ({"command": "\ud800"}, "invalid"),
        ({"command": "x" * 100_001}, "too_large"),
        ({"command": "true", "timeout": float("nan")}, "invalid"),
        ({"command": "true", "timeout": -1}, "invalid"),
    ],
)
def test_a_bad_call_is_refused_before_it_is_sent(platform, admin, enrolled, arguments, cause):
    with pytest.raises(Refused, match=cause):
        platform.machines.run(admin, enrolled.sandbox_id, **arguments)


@pytest.mark.parametrize("arguments", [{"cursor": "1; --"}, {"limit": 0}, {"limit": 1001}])
def test_a_bad_search_is_refused(platform, admin, arguments):
    with pytest.raises(Refused, match="invalid"):
        platform.decisions.search(admin, DecisionFilter(), **arguments)
