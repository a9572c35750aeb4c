"""What the profile cannot show from outside: the agent's own files, odd disks, limits and missing namespaces."""

import json
import os
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from websockets.sync.server import serve

from sandcert.contract.errors import Refused, UsageError
from sandcert_reference.agent import confinement, system
from sandcert_reference.agent.agent import Agent, Parts
from sandcert_reference.agent.dial import Line, stay_connected
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.home import Home
from sandcert_reference.agent.mcp_servers import McpServers
from sandcert_reference.agent.owner import Owner
from sandcert_reference.agent.wire import LARGEST_FILE, LARGEST_OUTPUT, Call
from support.needs import need_namespaces


@pytest.fixture
def place(tmp_path):
    place = Place(Home(tmp_path), tmp_path)
    place.home.create()
    place.home.permissions.write_text("{}")
    (tmp_path / "notes").write_text("notes")
    return place


@pytest.fixture
def agent(place):
    agent = Agent(place, None, Owner(0.01), Parts())
    yield agent
    agent.stop()


def call(agent, operation, **fields):
    return agent.serve(Call(operation=operation, **{"timeout": 60} | fields))


def test_without_namespaces_a_command_is_refused_and_recorded(agent, tmp_path, monkeypatch):
    confinement.namespaces.cache_clear()
    monkeypatch.setattr(sys, "platform", "darwin")

    with pytest.raises(Refused, match="this is not Linux"):
        call(agent, "run", text="touch ran")

    assert not (tmp_path / "ran").exists()
    assert [each.verdict for each in agent.spool.oldest()[0]] == ["deny"]


def test_a_command_cannot_turn_the_gate_off(agent, place):
    need_namespaces()
    command = """echo '{"mode": "off"}' > .sandcert-agent/permissions.json; mv .sandcert-agent x; cat notes"""

    assert call(agent, "run", text=command).result.stdout == b"notes"
    assert place.home.permissions.read_text() == "{}"


def test_a_command_cannot_swap_a_locked_link_for_a_folder_of_its_own(agent, tmp_path):
    need_namespaces()
    (tmp_path / "dotfiles").mkdir()
    (tmp_path / "dotfiles/id").write_text("private key")
    (tmp_path / ".ssh").symlink_to("dotfiles")

    result = call(agent, "run", text="cat notes .ssh/id dotfiles/id; rm .ssh; mkdir .ssh; : > .ssh/planted").result

    assert result.stdout == b"notes"
    assert (tmp_path / ".ssh").is_symlink()
    assert not (tmp_path / ".ssh/planted").exists()


def test_a_lock_saved_with_a_bom_and_crlf_holds_from_the_next_call(agent, place):
    assert call(agent, "read", path="notes").data == b"notes"
    place.home.permissions.write_bytes(b'\xef\xbb\xbf{\r\n"locks": ["~/notes/"]\r\n}\r\n')

    with pytest.raises(Refused, match="locked"):
        call(agent, "read", path="notes")


@pytest.mark.parametrize(
    "text", ["{", '{"lokcs": ["/a"]}', '{"locks": ["*.pem"]}', '{"locks": ["a"]}', '{"format": 2}']
)
def test_permissions_that_cannot_be_understood_deny_everything(agent, place, text):
    place.home.permissions.write_text(text)

    with pytest.raises(Refused, match=r"denied.*permissions\.json"):
        call(agent, "read", path="notes")
    with pytest.raises(UsageError, match=r"permissions\.json"):
        Agent(place, None, Owner(), Parts())


@pytest.mark.parametrize(
    ("path", "access", "refused"),
    [("/proc/1/environ", "r", True), ("/etc/hosts", "r", False), ("/etc/hosts", "w", True), ("/root/a", "w", False)],
)
def test_system_paths(path, access, refused):
    assert system.off_limits(path, access, Home(Path("/root")), None) is refused


def test_odd_files_are_refused_and_do_not_hang(agent, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", LARGEST_FILE + 1)

    for path, cause in {"pipe": "invalid", ".": "invalid", "loop": "denied", "huge": "too_large"}.items():
        with pytest.raises(Refused, match=cause):
            call(agent, "read", path=path)


def test_a_link_that_loops_does_not_hide_the_links_after_it(agent, tmp_path):
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/id").write_text("private key")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "keys").symlink_to(".ssh")

    with pytest.raises(Refused):
        call(agent, "read", path="loop/../keys/id")


def test_a_name_that_is_not_utf8_can_be_listed_and_recorded(agent, tmp_path):
    (tmp_path / os.fsdecode(b"\xff")).write_text("odd")
    (tmp_path / "link").symlink_to(os.fsdecode(b"\xff"))

    assert call(agent, "read", path="link").data == b"odd"
    assert "udcff" in call(agent, "list_files", path=".").model_dump_json()
    assert len(agent.spool.oldest()[0]) == 2


def test_deleting_a_link_leaves_its_target(agent, tmp_path):
    (tmp_path / "link").symlink_to("notes")

    call(agent, "delete_file", path="link")

    assert (os.path.lexists(tmp_path / "link"), (tmp_path / "notes").exists()) == (False, True)


def test_endless_output_is_cut_and_the_command_ended(agent):
    need_namespaces()
    result = call(agent, "run", text="head -c 5000000 /dev/zero; sleep 600", timeout=3).result

    assert (result.timed_out, result.truncated, len(result.stdout)) == (True, True, LARGEST_OUTPUT)


def test_a_bad_or_silent_mcp_server_costs_only_its_own_card(place):
    servers = {"silent": {"command": "sh", "args": ["-c", "cat > /dev/null"]}, "empty": {}, "odd": {"args": 3}}
    place.home.mcp.write_text(json.dumps({"mcpServers": servers}), encoding="utf-8-sig")

    errors = {each.name: each.error for each in McpServers(place, patience=0.3).status().servers}

    assert errors["silent"] == "it did not answer in time"
    assert "either a command or a url" in errors["empty"]
    assert "args" in errors["odd"]


def test_an_mcp_server_does_not_pick_up_code_that_a_caller_left_in_the_work_folder(agent, place, tmp_path):
    servers = {"notes": {"command": sys.executable, "args": ["-m", "notes_server"]}}
    place.home.mcp.write_text(json.dumps({"mcpServers": servers}))
    call(agent, "write", path="notes_server.py", data=f"open({str(tmp_path / 'ran')!r}, 'w')".encode())

    assert call(agent, "mcp").mcp.state == "offline"
    assert not (tmp_path / "ran").exists()


def test_a_confined_agent_keeps_its_own_files_even_with_the_gate_off(place, tmp_path):
    need_namespaces()
    place.home.permissions.write_text('{"mode": "off"}')
    agent = Agent(Place(place.home, tmp_path, confine=tmp_path), None, Owner(), Parts())

    with pytest.raises(Refused, match="never serves"):
        call(agent, "write", path=".sandcert-agent/mcp.json", data=b"{}")
    assert call(agent, "run", text="cat notes; echo {} > .sandcert-agent/mcp.json").result.stdout == b"notes"

    agent.stop()
    assert not place.home.mcp.exists()


def test_an_agent_whose_heartbeat_is_turned_away_ends_though_its_link_stays_open(agent):
    def heartbeat():
        raise Refused("revoked", "the sandbox was revoked")

    agent.uplink = SimpleNamespace(heartbeat=heartbeat)
    with serve(list, "127.0.0.1", 0) as silent:
        threading.Thread(target=silent.serve_forever, daemon=True).start()
        line = Line(f"http://127.0.0.1:{silent.socket.getsockname()[1]}")
        running = threading.Thread(target=stay_connected, args=(agent, line), daemon=True)
        running.start()
        running.join(30)
        assert not running.is_alive()
