"""Test machines that run the platform's agent, and calls on them."""

import functools
import shlex
from collections.abc import Callable

from sandcert.contract.errors import Refused
from sandcert.contract.platform.machines import MachineLab, Machines, MachineSetup, Terminals
from sandcert.engine.checks import Mismatch, attempt, expect, expect_equal
from sandcert.engine.threads import together
from sandcert.steps.fleet.dedicated import asks_for, creates
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import TEAM, Fleet, act, fact

_READERS = 5
"""For each user. Few enough for a platform that caps a machine's calls."""


def machine_of(fleet: Fleet, holder: str) -> str:
    return fleet.machines[holder].sandbox_id


def on_disk(fleet: Fleet, holder: str, name: str) -> bytes | None:
    return fleet.trial.topic(MachineLab).inspect(machine_of(fleet, holder), f"work/{name}")


def _read_marker(fleet: Fleet, user: str, holder: str) -> bytes:
    return fleet.trial.topic(Machines).read(fleet.id_of(user), machine_of(fleet, holder), "marker")


def _writing(fleet: Fleet, holder: str, name: str) -> str:
    """A command that leaves the file wherever it runs: by the second path, also on the machine's host."""
    return f"echo > {name}; echo > {shlex.quote(f'{fleet.machines[holder].folder}/work/{name}')}"


def open_terminal(fleet: Fleet, user: str, holder: str) -> str:
    terminals = fleet.trial.topic(Terminals)
    opened = terminals.open(fleet.id_of(user), machine_of(fleet, holder))
    fleet.trial.cleanup.callback(attempt, lambda: terminals.close(fleet.id_of(user), opened))
    return opened


def _attach(fleet: Fleet, user: str, holder: str, ticket: str | None = None) -> None:
    lab, setup = fleet.trial.topic(MachineLab), MachineSetup(files={"work/marker": holder.encode()}, mode="off")
    fleet.machines[holder] = machine = lab.attach(fleet.id_of(user), setup, ticket)
    fleet.trial.cleanup.callback(lab.remove, machine.sandbox_id)
    if machine.sandbox_id not in fleet.trial.sandbox_ids:
        fleet.trial.sandbox_ids.append(machine.sandbox_id)
    expect_equal(_read_marker(fleet, user, holder), holder.encode(), "the marker")


@act("<user> has an attached machine")
def attaches(fleet: Fleet, user: str) -> None:
    _attach(fleet, user, user)


@act("<user> has attached the team's machine")
def attaches_dedicated(fleet: Fleet, user: str) -> None:
    creates(fleet, user)
    asks_for(fleet, user, TEAM)
    _attach(fleet, user, TEAM, fleet.ticket(TEAM))


@act("<user>'s agent is killed")
def is_killed(fleet: Fleet, user: str) -> None:
    fleet.trial.topic(MachineLab).silence(machine_of(fleet, user))


@act("<user>'s agent is started again")
def is_woken(fleet: Fleet, user: str) -> None:
    fleet.trial.topic(MachineLab).wake(machine_of(fleet, user))


@act("the agent on the team's machine is killed")
def dedicated_is_killed(fleet: Fleet) -> None:
    is_killed(fleet, TEAM)


@act("the agent on the team's machine is started again")
def dedicated_is_woken(fleet: Fleet) -> None:
    is_woken(fleet, TEAM)


@act("<user> deletes <holder>'s machine")
def deletes(fleet: Fleet, user: str, holder: str) -> None:
    fleet.trial.topic(Machines).delete(fleet.id_of(user), machine_of(fleet, holder))


@act("<people> each read the marker on their own machine <count> times, overlapping")
def overlapping_reads(fleet: Fleet, people: str, count: int) -> list[tuple[str, set[bytes]]]:
    def read(user: str) -> tuple[str, set[bytes]]:
        return user, {_read_marker(fleet, user, user) for _ in range(count // _READERS)}

    return together(functools.partial(read, user) for user in words(people) * _READERS)


@fact("every read gave its caller's own name")
def reads_were_own(fleet: Fleet) -> None:
    for user, markers in fleet.outcome().value():
        expect_equal(markers, {user.encode()}, f"all that {user} read")


@fact("<user> reads the marker on <holder>'s machine")
def reads_marker(fleet: Fleet, user: str, holder: str) -> None:
    expect_equal(_read_marker(fleet, user, holder), holder.encode(), "the marker")


@fact('<user>\'s reading of the marker is refused as "<causes>"')
def reading_is_refused(fleet: Fleet, user: str, causes: str) -> None:
    attempt(lambda: _read_marker(fleet, user, user)).refusal(*words(causes))


@fact('<user>\'s command that writes the file "<text>" never runs, and is soon refused as "offline"')
def own_command_is_refused(fleet: Fleet, user: str, text: str) -> None:
    command_is_refused(fleet, user, user, text)


@fact('<user>\'s command to write "<text>" on <holder>\'s machine never runs, and is soon refused as "offline"')
def command_is_refused(fleet: Fleet, user: str, holder: str, text: str) -> None:
    """Until the platform has noticed, a call may fail in any way, or time out."""
    run = functools.partial(fleet.trial.topic(Machines).run, fleet.id_of(user), machine_of(fleet, holder))

    def once() -> bool:
        fleet.do(lambda: run(_writing(fleet, holder, text), timeout=2))
        outcome = fleet.outcome()
        expect(outcome.result is None or outcome.result.timed_out, "the call to fail", str(outcome))
        return isinstance(outcome.error, Refused)

    fleet.trial.eventually(once, fleet.timeline.seconds("the timeout plus a status sync"))
    fleet.outcome().refusal("offline")


@fact('no machine has the file "<text>"')
def nowhere(fleet: Fleet, text: str) -> None:
    for holder in fleet.machines:
        expect(on_disk(fleet, holder, text) is None, f"no file {text}", f"one on {holder}'s machine")


def _status(fleet: Fleet, user: str) -> str:
    return fleet.trial.topic(Machines).status(fleet.id_of(user), machine_of(fleet, user)).status


@fact('<user>\'s machine is shown as "<text>"')
def is_shown(fleet: Fleet, user: str, text: str) -> None:
    expect_equal(_status(fleet, user), text, f"the status of {user}'s machine")


@fact('within <span>, <user>\'s machine is shown as "<text>"')
def is_soon_shown(fleet: Fleet, span: str, user: str, text: str) -> None:
    if fleet.trial.has("clock"):
        fleet.timeline.let_pass(span)
    else:
        fleet.trial.eventually(lambda: _status(fleet, user) == text, fleet.timeline.seconds(span))
    is_shown(fleet, user, text)


@fact('each of these calls by <user> on <holder>\'s machine is refused as "<causes>"')
def all_refused(fleet: Fleet, user: str, holder: str, causes: str, datatable: list[list[str]]) -> None:
    machines, on = fleet.trial.topic(Machines), (fleet.id_of(user), machine_of(fleet, holder))
    calls: dict[str, Callable[[], object]] = {
        "run a command": lambda: machines.run(*on, _writing(fleet, holder, "ran")),
        "read the marker": lambda: machines.read(*on, "marker"),
        "write a file": lambda: machines.write(*on, "ran", b"\n"),
        "list the files": lambda: machines.list_files(*on, "."),
        "delete a file": lambda: machines.delete_file(*on, "marker"),
        "open a terminal": lambda: open_terminal(fleet, user, holder),
        "ask its status": lambda: machines.status(*on),
        "delete it": lambda: machines.delete(*on),
    }
    for [name] in datatable:
        try:
            attempt(calls[name]).refusal(*words(causes))
        except Mismatch as mismatch:
            raise Mismatch(f"{mismatch.expected} for the call to {name}", mismatch.observed) from None


@fact("<user>'s list (?=has|lacks)<verb> <holder>'s machine")
def is_listed(fleet: Fleet, user: str, verb: str, holder: str) -> None:
    shown = fleet.trial.topic(Machines).visible(fleet.id_of(user))
    expect((machine_of(fleet, holder) in shown) == (verb == "has"), f"a list that {verb} {holder}'s machine", shown)
