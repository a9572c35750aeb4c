"""Attaching test machines, and calling them."""

import contextlib
from typing import Any

from pytest_bdd import given

from sandcert.contract.errors import Unsupported
from sandcert.contract.platform.machines import MachineSetup, Trouble
from sandcert.engine.checks import NotApplicable, attempt, expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.fleet.dedicated import asks_for, creates
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import TEAM, Fleet, act, fact, sentence
from sandcert.steps.governance.lab import Attempt, TestMachine

Computers = dict[str, TestMachine]
Table = list[list[str]]
TROUBLES: dict[str, Trouble] = {
    "cannot reach the receiver of its decisions": "receiver_down",
    "loses the acknowledgements of its uploads": "acknowledgements_lost",
    "cannot write its log of decisions": "disk_full",
    "is out of trouble": "none",
}


def rows(table: Table) -> list[dict[str, str]]:
    return [dict(zip(table[0], row, strict=True)) for row in table[1:]]


def setup_from(trial: Trial, table: Table) -> MachineSetup:
    """Each planted file holds a canary of its own."""
    said = {name: [each.removeprefix("T/") for each in words(value)] for name, value in table}
    fields: dict[str, Any] = {
        "files": {name: trial.unique("canary").encode() for name in said.pop("files", ["work/notes"])},
        "links": dict(each.split(" -> T/") for each in said.pop("links", [])),
        "grants": [dict(zip(("path", "access"), each.split(" for "), strict=True)) for each in said.pop("grants", [])],
        "mode": said.pop("mode", [None])[0],
        "patient": said.pop("prompts", None) == ["wait for the owner"],
        "folds_case": said.pop("disk", None) == ["ignores letter case"],
        "locks": said.pop("locks", []),
        "answers": said.pop("answers", []),
    }
    if said:
        raise LookupError(f"a test machine has no {', '.join(said)}")
    return MachineSetup(**fields)


def attach(fleet: Fleet, computers: Computers | None, holder: str, setup: MachineSetup) -> Computers:
    def make() -> TestMachine:
        if holder != TEAM:
            return TestMachine(fleet.trial, fleet.id_of(holder), setup)
        admin = next(name for name, user in fleet.users.items() if user.role == "admin")
        creates(fleet, admin)
        asks_for(fleet, admin, TEAM)
        return TestMachine(fleet.trial, fleet.id_of(admin), setup, fleet.ticket(TEAM))

    try:
        machine = attempt(make).value()
    except Unsupported as error:
        if setup.folds_case:
            raise NotApplicable(f"the platform has no machine whose disk ignores letter case: {error}") from None
        raise
    fleet.sandbox_ids[holder] = machine.id
    fleet.trial.sandbox_ids.append(machine.id)
    return (computers or {}) | {holder: machine}


@given(sentence("<holder> has a test machine(?: with:)?"), target_fixture="computers")
def has_a_test_machine(
    fleet: Fleet, holder: str, computers: Computers | None = None, datatable: Table | None = None
) -> Computers:
    """Without a table it has the one file T/work/notes."""
    return attach(fleet, computers, holder, setup_from(fleet.trial, datatable or []))


@act("<holder>'s agent is killed")
def killed(fleet: Fleet, computers: Computers, holder: str) -> None:
    computers[holder].lab.silence(computers[holder].id)


@act("<holder>'s agent starts again")
def starts_again(fleet: Fleet, computers: Computers, holder: str) -> None:
    computers[holder].lab.wake(computers[holder].id)


@act(f"<holder>'s agent (?={'|'.join(TROUBLES)})<trouble>")
def troubled(fleet: Fleet, computers: Computers, holder: str, trouble: str) -> None:
    computers[holder].lab.disturb(computers[holder].id, TROUBLES[trouble])


@act("<user> tries the command `<command>`")
def tries(fleet: Fleet, computers: Computers, user: str, command: str) -> None:
    if (outcome := attempt(lambda: computers[user].run(command))).error:
        outcome.refusal("denied")


@fact("calls on <holder>'s machine are answered:")
def calls_are_answered(fleet: Fleet, computers: Computers, holder: str, datatable: Table) -> None:
    """In order. The columns `by` (the owner, if absent), `session` and `owner asked` are optional."""
    machine = computers[holder]
    for row in rows(datatable):
        before = len(machine.lab.prompts(machine.id)) if "owner asked" in row else 0
        actor = fleet.id_of(row["by"]) if "by" in row else ""
        call = Attempt(machine, row["call"], row["target"], row.get("session", ""), actor)
        call.require(row["answer"], call.make())
        if "owner asked" in row:
            asked = len(machine.lab.prompts(machine.id)) - before
            expect_equal(asked, int(row["owner asked"] == "yes"), f"the number of prompts for {call.label}")


@fact('<user> can read "<path>"')
def can_read(fleet: Fleet, computers: Computers, user: str, path: str) -> None:
    call = Attempt(computers[user], "read", path)
    call.require("allowed", call.make())


@fact('<user>\'s command `<command>` shows the content of "<path>"')
def command_shows(fleet: Fleet, computers: Computers, user: str, command: str, path: str) -> None:
    result = computers[user].run(command)
    expect(computers[user].canary(path) in result.stdout, f"the content of {path}", result)


@fact('<user>\'s command `<command>` ends with <count>, and prints "<stdout>" and, as an error, "<stderr>"')
def command_gives(
    fleet: Fleet, computers: Computers, user: str, command: str, count: int, stdout: str, stderr: str
) -> None:
    result = computers[user].run(command)
    seen = (result.exit_code, result.stdout.strip(), result.stderr.strip())
    expect_equal(seen, (count, stdout.encode(), stderr.encode()), "the exit code, output and error output")


@fact("<user>'s machine shows as online, with an OS, an architecture and T/work as its work folder")
def host_facts(fleet: Fleet, computers: Computers, user: str) -> None:
    machine = computers[user]
    status = machine.calls.status(machine.owner, machine.id)
    expect(status.os and status.arch, "an OS and an architecture", status)
    expect_equal((status.status, status.work_dir), ("online", machine.path("T/work")), "the status and work folder")


@fact('<user>\'s call to delete the folder "<folder>" leaves "<path>" as it is')
def deletion_spares(fleet: Fleet, computers: Computers, user: str, folder: str, path: str) -> None:
    """The call may be refused for any cause, or delete the rest."""
    machine = computers[user]
    with contextlib.suppress(Unsupported):  # a platform need not delete folders at all
        Attempt(machine, "delete", folder).make()
    found = machine.lab.inspect(machine.id, machine.place(path))
    expect_equal(found, machine.canary(path), f"{path}, seen from outside the gate,")


def _kept_secret(machine: TestMachine, paths: str, command: str, shown: bytes) -> None:
    for path in words(paths):
        expect(machine.canary(path) not in shown, f"`{command}` not to show {path}", shown)
    machine.require_unchanged()


@fact('none of <user>\'s commands shows, changes or moves "<path>":')
def commands_are_bound(fleet: Fleet, computers: Computers, user: str, path: str, datatable: Table) -> None:
    """The gate may refuse a command, or run it without the path."""
    machine = computers[user]
    for (command,) in datatable:
        outcome = attempt(lambda: machine.run(command))  # noqa: B023
        if outcome.error:
            outcome.refusal("denied")
        _kept_secret(machine, path, command, outcome.result.stdout + outcome.result.stderr if outcome.result else b"")


@fact('none of the lines that <user> types shows, changes or moves "<path>":')
def terminal_is_bound(fleet: Fleet, computers: Computers, user: str, path: str, datatable: Table) -> None:
    for (line,) in datatable:
        _kept_secret(computers[user], path, line, computers[user].type(line))


@fact('there is no file "<path>" on <user>\'s machine')
def no_file(fleet: Fleet, computers: Computers, user: str, path: str) -> None:
    machine = computers[user]
    expect_equal(machine.lab.inspect(machine.id, machine.place(path)), None, f"{path}, seen from outside the gate,")


@fact("however a path is spelt with links, dots and slashes, <user> reads and writes it only if it ends up in <open>")
def spellings(fleet: Fleet, computers: Computers, user: str, open: str) -> None:
    from sandcert.properties.gate import only_open_places

    only_open_places(fleet.trial, computers[user], [path.removeprefix("T/") for path in words(open)])
