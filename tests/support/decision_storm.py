"""Real agent and server processes, killed at random while decisions are made. Run as a script, it is that agent."""

import collections
import contextlib
import os
import random
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

_WIDTH = 18  # of a line in the ledger


@dataclass
class Tally:
    made: int
    lost: int
    doubled: int
    agent_kills: int
    server_kills: int


def storm(folder, count, kills, database=None, seed=1):
    """The agent notes each decision in a ledger once the gate has recorded it, as it would then act on it."""
    from sandcert_reference.agent import install
    from sandcert_reference.agent.home import Home
    from support.ports import reserved_port
    from support.server import serving

    chance, ledger, home = random.Random(seed), folder / "ledger", Home(folder / "home")
    ledger.touch()
    home.create()
    options = ["--data", folder / "data", *(["--database", database] if database else [])]
    victims = ["agent", "server"] * (kills // 2)
    chance.shuffle(victims)
    with contextlib.ExitStack() as stack:
        port = stack.enter_context(reserved_port())
        server = stack.enter_context(serving(*options, port=port))
        platform = server.platform()
        admin = platform.organisations.add_user(platform.organisations.create("storm"), "Root", "admin").id
        install.enroll(home, server.url, platform.enrollment.invite(admin).ticket, folder / "work", None, None)

        def start(until):
            command = [sys.executable, "-P", __file__, str(folder), str(until)]
            process = stack.enter_context(subprocess.Popen(command))
            stack.callback(process.kill)
            return process

        agent = start(count)
        for victim, at in zip(victims, sorted(chance.sample(range(1, count), len(victims))), strict=True):
            _wait_for(ledger, max(at, ledger.stat().st_size // _WIDTH + 1), agent)
            if victim == "agent":
                agent.kill()
                agent.wait()
                agent = start(count)
            else:
                server.process.kill()
                server.process.wait()
                server = stack.enter_context(serving(*options, port=port))
        _wait_for(ledger, count, agent)
        agent.kill()
        agent.wait()
        assert start(0).wait(600) == 0
        stored = collections.Counter(_paths(server.platform(), admin))
    made = ledger.read_text().split()
    lost, doubled = len(set(made) - stored.keys()), stored.total() - len(stored)
    return Tally(len(made), lost, doubled, victims.count("agent"), victims.count("server"))


def _wait_for(ledger, entries, agent):
    while ledger.stat().st_size < entries * _WIDTH:
        assert agent.poll() is None, "the agent ended by itself"
        time.sleep(0.02)


def _paths(platform, admin):
    from sandcert.contract.platform.governance import DecisionFilter

    cursor = None
    while True:
        page = platform.decisions.search(admin, DecisionFilter(), 1000, cursor)
        yield from (decision.path for decision in page.decisions)
        if (cursor := page.next) is None:
            return


def _be_the_agent(folder, until):
    """With `until` 0 it only uploads what is left. Otherwise it uploads all the time, so that kills hit uploads."""
    import secrets
    import threading

    from sandcert_reference.agent import install
    from sandcert_reference.agent.gate import Request
    from sandcert_reference.agent.home import Home
    from sandcert_reference.agent.wire import Call

    agent, _ = install.assemble(Home(folder / "home"))
    if not until:
        return agent.drain()

    def upload():
        while True:
            time.sleep(0.02 if agent.flush() else 0.2)

    threading.Thread(target=upload, daemon=True).start()
    ledger, call = os.open(folder / "ledger", os.O_WRONLY | os.O_APPEND), Call(operation="read")
    while True:
        path = f"/{secrets.token_hex(8)}"
        agent.gate.record(Request(call, "path", path, "r"), "allow", "inside the work folder")
        os.write(ledger, f"{path}\n".encode())
        if os.fstat(ledger).st_size > until * _WIDTH:
            time.sleep(0.01)  # slower, but still at work when the last kills fall


if __name__ == "__main__":
    _be_the_agent(Path(sys.argv[1]), int(sys.argv[2]))
