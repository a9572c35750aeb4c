"""Terminals on a test machine."""

import contextlib

from sandcert.contract.errors import Unsupported
from sandcert.contract.platform.machines import Terminals
from sandcert.engine.checks import attempt, expect
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.terminals import stops_growing
from sandcert.steps.fleet.world import Fleet, act, fact
from sandcert.steps.governance.machines import Computers

_TICKS = "work/ticks"


@act("<user> opens a terminal")
def opens(fleet: Fleet, computers: Computers, user: str) -> None:
    computers[user].open_terminal()


@act("<user> closes the terminal")
def closes(fleet: Fleet, computers: Computers, user: str) -> None:
    fleet.trial.topic(Terminals).close(computers[user].owner, computers[user].terminal)


@fact('typing `<line>` shows <user> the content of "<path>"')
def typing_shows(fleet: Fleet, computers: Computers, line: str, user: str, path: str) -> None:
    shown = computers[user].type(line)
    expect(computers[user].canary(path) in shown, f"the content of {path}", shown)


@fact('<other> is refused as "<causes>" when typing in, or reading from, <user>\'s terminal')
def terminal_refuses(fleet: Fleet, computers: Computers, other: str, causes: str, user: str) -> None:
    terminals, machine = fleet.trial.topic(Terminals), computers[user]
    to = fleet.id_of(other), machine.terminal
    attempt(lambda: terminals.send(*to, b": > typed\n")).refusal(*words(causes))
    read = attempt(lambda: terminals.receive(*to, timeout=0))
    if not (other == user and read.result and read.result.closed):  # as good as a refusal
        read.refusal(*words(causes))
    expect(machine.lab.inspect(machine.id, "work/typed") is None, "the refused line not to be carried out", "it was")


@fact('<other> is refused as "<causes>" when resizing or closing <user>\'s terminal')
def terminal_stays(fleet: Fleet, computers: Computers, other: str, causes: str, user: str) -> None:
    terminals, to = fleet.trial.topic(Terminals), (fleet.id_of(other), computers[user].terminal)
    with contextlib.suppress(Unsupported):  # where nobody can resize, neither can they
        attempt(lambda: terminals.resize(*to, 30, 100)).refusal(*words(causes))
    attempt(lambda: terminals.close(*to)).refusal(*words(causes))


@fact("a loop in <user>'s terminal keeps adding to a file")
def loop_runs(fleet: Fleet, computers: Computers, user: str) -> None:
    machine = computers[user]
    # It ends by itself, at the latest when the machine's folder is removed.
    loop = b"n=0; while [ $n -lt 3000 ] && echo >> ticks; do n=$((n+1)); sleep 0.05; done\n"
    fleet.trial.topic(Terminals).send(machine.owner, machine.terminal, loop)
    grown = fleet.trial.eventually(lambda: len(machine.lab.inspect(machine.id, _TICKS) or b"") > 1, 20)
    expect(grown, "the file to grow", "it did not")


@fact("the loop on <user>'s machine stops within <count> s")
def loop_stops(fleet: Fleet, computers: Computers, user: str, count: int) -> None:
    machine, within = computers[user], fleet.trial.limit("terminal_close_seconds", count)
    stopped = stops_growing(fleet.trial, lambda: machine.lab.inspect(machine.id, _TICKS), within)
    expect(stopped, f"the loop to stop within {within:g} s", "the file still grows")
