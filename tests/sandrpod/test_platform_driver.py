"""The platform driver: SandrPod's refusals in the contract's codes, and the parts that the driver supplies."""

import json
import socket
from pathlib import Path

import httpx
import psutil
import pytest

from sandcert import Refused, Unsupported, UsageError
from sandcert.contract.platform import implemented
from sandcert.contract.platform.governance import DecisionFilter
from sandcert.contract.platform.machines import Grant, MachineSetup, Prompt
from sandcert.drivers import open_platform
from sandcert.drivers.sandrpod.api import Api
from sandcert.drivers.sandrpod_platform.audit import Inbox, Receiver
from sandcert.drivers.sandrpod_platform.owner import Owner
from sandcert.text import environment_secrets
from support.processes import with_argument

TARGET = "sandrpod:http://127.0.0.1:18080"


@pytest.fixture
def platform(agent, tmp_path_factory):
    platform = open_platform(TARGET, tmp_path_factory.mktemp("lab"), provider=None)
    yield platform
    platform.close()


@pytest.fixture
def organisation(platform):
    return platform.organisations.create("Acme")


@pytest.fixture
def alice(platform, organisation):
    return platform.organisations.add_user(organisation, "Alice", "member").id


def refusal(call, *arguments):
    with pytest.raises(Refused) as refused:
        call(*arguments)
    return refused.value.code


def test_it_claims_only_what_sandrpod_has(platform):
    assert implemented(platform) == {
        "organisations",
        "machine_lab",
        "machines",
        "terminals",
        "decisions",
        "personal_mcp",
    }


def test_the_keys_that_it_issues_are_kept_out_of_reports(platform, alice):
    assert platform.organisations.get(alice).api.token in environment_secrets()


def test_it_needs_an_agent_and_an_admins_token(agent, monkeypatch, tmp_path):
    issued = Api.open(TARGET.partition(":")[2]).call("POST", "/api/v1/tokens", json={"name": "plain", "role": "user"})
    monkeypatch.setenv("SANDRPOD_TOKEN", issued.json()["key"])
    with pytest.raises(UsageError, match="must be an admin's"):
        open_platform(TARGET, tmp_path, provider=None)
    monkeypatch.delenv("SANDRPOD_AGENT")
    with pytest.raises(UsageError, match="name it in SANDRPOD_AGENT"):
        open_platform(TARGET, tmp_path, provider=None)


def test_each_user_calls_with_a_key_of_their_own(platform, organisation, alice):
    bob = platform.organisations.add_user(organisation, "Bob", "member").id
    machines = platform.machines
    name = platform.machine_lab.attach(alice, MachineSetup(files={"work/note": b"mine"})).sandbox_id

    assert machines.read(alice, name, "note") == b"mine"
    assert [each.name for each in machines.list_files(alice, name, ".")] == ["note"]
    assert (machines.visible(alice), machines.visible(bob)) == ([name], [])
    assert refusal(machines.read, alice, name, "missing") == "no_such_file"
    assert refusal(machines.read, bob, name, "note") == "not_found"
    assert refusal(machines.run, bob, name, "true") == "not_found"
    assert refusal(machines.delete, bob, name) == "not_found"


def test_an_organisations_admin_is_not_the_servers_operator(platform, alice):
    name = platform.machine_lab.attach(alice, MachineSetup()).sandbox_id
    eva = platform.organisations.add_user(platform.organisations.create("Other"), "Eva", "admin").id

    assert (platform.machines.visible(alice), platform.machines.visible(eva)) == ([name], [])
    assert refusal(platform.machines.run, eva, name, "true") == "not_found"


def test_the_gates_refusals_are_denials(platform, alice):
    setup = MachineSetup(
        mode="strict",
        files={"outside/open/a": b"granted", "outside/open/locked/b": b"secret"},
        grants=(Grant(path="outside/open", access="r"),),
        locks=("outside/open/locked",),
    )
    machine = platform.machine_lab.attach(alice, setup)
    name, folder = machine.sandbox_id, Path(machine.folder)

    assert platform.machines.read(alice, name, "../outside/open/a") == b"granted"
    assert refusal(platform.machines.read, alice, name, "../outside/open/locked/b") == "denied"
    assert refusal(platform.machines.run, alice, name, "crontab -h") == "denied"
    locks = [
        rule["path"]
        for rule in json.loads((folder / "home/.sandrpod/permissions.json").read_text())["rules"]
        if rule["scope"] == "hardlock"
    ]
    assert {"~/.ssh", str(folder / "outside/open/locked")} <= set(locks)  # added to the agent's own


def test_a_silenced_machine_is_offline_until_it_is_woken(platform, alice):
    name = platform.machine_lab.attach(alice, MachineSetup()).sandbox_id
    platform.machine_lab.silence(name)
    assert refusal(platform.machines.run, alice, name, "printf here") == "offline"
    assert platform.personal_mcp.status(alice).state == "offline"

    platform.machine_lab.wake(name)
    assert platform.machines.run(alice, name, "printf here").stdout == b"here"
    assert platform.personal_mcp.status(alice).state == "unconfigured"


def test_an_mcp_server_that_does_not_start_is_reported(platform, alice):
    platform.machine_lab.attach(alice, MachineSetup(mcp_json='{"mcpServers": {"broken": {"command": "/no/such"}}}'))
    status = platform.personal_mcp.status(alice)
    assert (status.state, [(each.name, each.ready) for each in status.servers]) == ("offline", [("broken", False)])
    assert status.servers[0].error


def test_removing_an_organisation_leaves_no_agent_sandbox_or_key(tape, platform, organisation, alice):
    machine = platform.machine_lab.attach(alice, MachineSetup())
    tape.requests.clear()

    platform.organisations.remove(organisation)

    assert [request.rpartition("/")[0] for request in tape.requests] == [
        "DELETE /api/v1/sandboxes",
        "DELETE /api/v1/tokens",
        "DELETE /api/v1/tokens",
    ]
    assert with_argument(machine.sandbox_id, psutil.Process().children()) == []
    assert not Path(machine.folder).exists()


def test_what_would_only_test_the_driver_is_unsupported(platform, organisation, alice):
    admin = platform.organisations.add_user(organisation, "Ada", "admin").id
    name = platform.machine_lab.attach(alice, MachineSetup()).sandbox_id
    assert platform.decisions.search(admin, DecisionFilter(sandbox_id=name)).decisions == []
    status = platform.machines.status(alice, name)
    assert (status.status, status.os, Path(status.work_dir).name) == ("online", "linux", "work")

    for call in (
        lambda: platform.decisions.search(alice, DecisionFilter(sandbox_id=name)),
        lambda: platform.decisions.search(admin, DecisionFilter(sandbox_id=name, verdict="deny")),
        lambda: platform.machine_lab.attach(alice, MachineSetup(), "a ticket"),
    ):
        with pytest.raises(Unsupported):
            call()


def test_the_receiver_keeps_one_of_each_event_and_can_be_disturbed():
    event = {"event_id": "e1", "occurred_at": "2027-01-02T10:00:00.123456789Z", "source": "path", "decision": "deny"}
    batch = {"version": 1, "events": [event | {"path": "/x", "mode": "r", "caller": "files.download"}]}
    receiver = Receiver()
    inbox = receiver.inboxes["pc"] = Inbox("pc")

    def upload(trouble, token=inbox.token):
        inbox.trouble = trouble
        headers = {"Authorization": f"Bearer {token}", "X-Sandrpod-Sandbox-Name": "pc"}
        return httpx.post(receiver.url, json=batch, headers=headers, trust_env=False).status_code, len(inbox.decisions)

    try:
        assert upload("none", token="wrong") == (401, 0)
        assert upload("receiver_down") == (503, 0)
        assert upload("acknowledgements_lost") == (503, 1)
        assert upload("none") == (204, 1)
    finally:
        receiver.close()
    kept = inbox.decisions["e1"]
    assert (kept.sandbox_id, kept.verdict, kept.path, kept.access) == ("pc", "deny", "/x", "r")


@pytest.mark.parametrize(("patient", "unanswered"), [(True, b""), (False, b'{"response": "timeout"}\n')])
def test_the_owner_gives_the_scripted_answers_and_then_none(tmp_path_factory, patient, unanswered):
    path = tmp_path_factory.mktemp("ask") / "socket"
    owner = Owner(path, ["allow_once"], patient=patient)

    def ask():
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(path))
            connection.sendall(b'{"op": "ask", "path": "/x", "mode": "w", "caller": "files.upload"}\n')
            connection.shutdown(socket.SHUT_WR)
            return connection.recv(100)

    try:
        assert (json.loads(ask()), ask()) == ({"response": "allow_once"}, unanswered)
    finally:
        owner.close()
    assert owner.asked == [Prompt(path="/x", access="w")] * 2
