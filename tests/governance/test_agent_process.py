"""The real agent, started with the issued command, against two real replicas. Calls go to the one it did not dial."""

import contextlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sandcert.contract.errors import Refused
from sandcert.contract.platform.governance import DecisionFilter
from sandcert.contract.platform.settings import SettingsChange
from sandcert_reference.agent.demo import confined_agent
from support.needs import need_namespaces
from support.server import serving

SDK_SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("notes")
for name in ("add", "find"):
    server.add_tool(lambda: "", name=name)
server.run()
"""


def eventually(probe, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(Refused):
            if found := probe():
                return found
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    with serving("--data", data) as dialled, serving("--data", data) as other:
        yield dialled, other


class Laptop:
    def __init__(self, replicas, home, stack):
        self.home, self.stack, self.platform = home, stack, replicas[1].platform()
        self.user = self.platform.organisations.add_user(self.platform.organisations.create("acme"), "Al", "admin").id
        self.platform.settings.update(self.user, SettingsChange(agent_facing_url=replicas[0].url))
        self.invitation = self.platform.enrollment.invite(self.user)
        self.to = self.user, self.invitation.sandbox_id
        self.machines = self.platform.machines

    def start(self, command):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment = {"PATH": path, "HOME": str(self.home), "AGENTS_OWN_SECRET": "hunter2"}
        process = subprocess.Popen(f"exec {command}", shell=True, env=environment, stderr=subprocess.PIPE, text=True)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def serve(self, command):
        process = self.start(command)
        eventually(lambda: self.platform.consent.pending(*self.to) == [])
        return process

    def allowed(self, call):
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(call)
            (prompt,) = eventually(lambda: self.platform.consent.pending(*self.to))
            self.platform.consent.answer(*self.to, prompt.id, "allow_once")
            return waiting.result()

    def shown_until(self, terminal, text):
        shown = bytearray()
        eventually(lambda: shown.extend(self.platform.terminals.receive(self.user, terminal).data) or text in shown)
        return bytes(shown)


@pytest.fixture
def laptop(replicas, tmp_path):
    with contextlib.ExitStack() as stack:
        yield Laptop(replicas, tmp_path, stack)


def test_a_day_with_the_agent(laptop, tmp_path):
    need_namespaces()
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/id").write_text("private key")
    (tmp_path / "diary").write_text("dear diary")
    agent = laptop.serve(laptop.invitation.command)
    machines, to, terminals = laptop.machines, laptop.to, laptop.platform.terminals
    assert machines.status(*to).work_dir == str(tmp_path / "sandcert-work")

    data = bytes(range(256)) * 40960  # the largest file, through the relay
    machines.write(*to, "big", data)
    assert machines.read(*to, "big") == data
    assert [(each.name, each.size) for each in machines.list_files(*to, ".")] == [("big", len(data))]
    assert laptop.allowed(lambda: machines.read(*to, "../diary")) == b"dear diary"
    for locked in ("../.ssh/id", "../.sandcert-agent/identity.json"):
        with pytest.raises(Refused, match="locked"):
            machines.read(*to, locked)

    shown = machines.run(*to, "cat ~/diary ~/.ssh/id ~/.sandcert-agent/*; env").stdout
    assert b"dear diary" in shown
    assert not any(secret in shown for secret in (b"private key", b"credential", b"hunter2"))

    terminal = laptop.allowed(lambda: terminals.open(*to))
    terminals.resize(laptop.user, terminal, 31, 97)
    terminals.send(laptop.user, terminal, b"sh -c 'stty size; exec sleep 600'\n")
    laptop.shown_until(terminal, b"31 97")
    terminals.send(laptop.user, terminal, b"\x03")
    laptop.shown_until(terminal, b"^C")
    terminals.send(laptop.user, terminal, b"echo $((6 * 7))!\n")
    laptop.shown_until(terminal, b"42!")

    servers = {"notes": {"command": sys.executable, "args": ["-c", SDK_SERVER]}, "gone": {"command": "./none"}}
    (tmp_path / ".sandcert-agent/mcp.json").write_text(json.dumps({"mcpServers": servers}))
    status = laptop.platform.personal_mcp.status(laptop.user)
    assert (status.state, status.tools) == ("partial", 2)

    denials = DecisionFilter(verdict="deny")
    eventually(lambda: len(laptop.platform.decisions.search(laptop.user, denials).decisions) == 2)

    machines.delete(*to)
    assert agent.wait(60) == 1
    assert "no longer accepts this computer" in agent.stderr.read()
    assert laptop.start("sandcert-agent run").wait(60) == 1


def test_it_runs_again_from_its_credential_and_uninstalls(laptop, tmp_path):
    agent = laptop.serve(laptop.invitation.command)
    assert "an agent is running" in laptop.start("sandcert-agent run").communicate(timeout=60)[1]
    laptop.machines.write(*laptop.to, "kept", b"1")
    agent.kill()
    agent.wait()
    with pytest.raises(Refused, match="offline"):
        laptop.machines.read(*laptop.to, "kept")

    agent = laptop.serve("sandcert-agent run")
    assert laptop.machines.read(*laptop.to, "kept") == b"1"
    agent.terminate()
    assert agent.wait(60) == 0

    assert laptop.start("sandcert-agent uninstall").wait(60) == 0
    assert laptop.machines.status(*laptop.to).status == "revoked"
    assert len(laptop.platform.decisions.search(laptop.user, DecisionFilter()).decisions) == 2
    assert not (tmp_path / ".sandcert-agent/identity.json").exists()
    assert (tmp_path / "sandcert-work/kept").exists()


def test_a_confined_agent_sees_only_its_folder_and_outlives_a_restart_of_the_platform(laptop, replicas, tmp_path):
    need_namespaces()
    (tmp_path / "canary").write_text("outside")
    with confined_agent(replicas[0].url, laptop.invitation.ticket, tmp_path / "demo"):
        result = eventually(lambda: laptop.machines.run(*laptop.to, f"pwd; cat {tmp_path}/canary"))
        assert (result.stdout.decode(), result.exit_code) == (f"{tmp_path}/demo/work\n", 1)
        with pytest.raises(Refused, match="never serves"):
            laptop.machines.read(*laptop.to, str(tmp_path / "canary"))

        replicas[0].platform().process.restart()
        assert eventually(lambda: laptop.machines.run(*laptop.to, "echo back")).stdout == b"back\n"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("run", 2, "not enrolled"),
        ("enroll --url nowhere --ticket t", 2, "--url must be"),
        ("enroll --url {url} --ticket forged", 1, "ticket_invalid"),
    ],
)
def test_wrong_use_names_its_cause(laptop, replicas, arguments, status, cause):
    process = laptop.start(f"sandcert-agent {arguments.format(url=replicas[0].url)}")
    said = process.communicate(timeout=60)[1]

    assert (process.returncode, cause in said, "Traceback" in said) == (status, True, False)
