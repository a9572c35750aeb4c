"""A test machine as steps see it. In a scenario, `T/` stands for its throwaway folder."""

import posixpath
import re
import shlex
import time
from collections.abc import Callable
from typing import Any

from sandcert.contract.platform.machines import CommandResult, MachineLab, Machines, MachineSetup, Terminals
from sandcert.engine.checks import Outcome, attempt, expect, expect_equal
from sandcert.engine.trial import Trial

PATIENCE = 30


class TestMachine:
    __test__ = False

    def __init__(self, trial: Trial, owner: str, setup: MachineSetup, ticket: str | None = None) -> None:
        self.trial, self.owner = trial, owner
        self.lab, self.calls = trial.topic(MachineLab), trial.topic(Machines)
        attached = self.lab.attach(owner, setup, ticket)
        self.id, self.folder = attached.sandbox_id, attached.folder
        trial.cleanup.callback(attempt, lambda: self.lab.remove(self.id))
        self.files: dict[str, bytes | None] = dict(setup.files)
        """What each file should hold now, by its path in the folder."""
        self.links = dict(setup.links)
        self.terminal = ""

    def path(self, written: str) -> str:
        return re.sub(r"^T/", lambda _: f"{self.folder}/", written)

    def place(self, written: str) -> str:
        """From the throwaway folder, as the hook takes it."""
        return posixpath.normpath(written[2:] if written.startswith("T/") else f"work/{written}")

    def command(self, written: str) -> str:
        return re.sub(r"\bT/", lambda _: f"{shlex.quote(self.folder)}/", written)

    def canary(self, written: str) -> bytes:
        return self.files[self.place(written)] or b""

    def run(self, command: str, actor: str = "") -> CommandResult:
        return self.calls.run(actor or self.owner, self.id, self.command(command), timeout=PATIENCE)

    def require_unchanged(self) -> None:
        for name, data in self.files.items():
            expect_equal(self.lab.inspect(self.id, name), data, f"T/{name}, seen from outside the gate,")

    def open_terminal(self, actor: str = "", session: str = "") -> str:
        self.terminal = self.trial.topic(Terminals).open(actor or self.owner, self.id, session)
        return self.terminal

    def type(self, line: str) -> bytes:
        """All that the terminal shows until the shell has carried the line out."""
        terminals, mark = self.trial.topic(Terminals), self.trial.unique()
        # The quotes keep the terminal's echo of the typing from passing for the shell's answer.
        terminals.send(self.owner, self.terminal, f"{self.command(line)}; echo {mark}''-done\n".encode())
        shown, give_up = b"", time.monotonic() + PATIENCE
        while f"{mark}-done".encode() not in shown:
            late = time.monotonic() > give_up
            output = terminals.receive(self.owner, self.terminal, timeout=1)
            shown += output.data
            expect(output.data or not (late or output.closed), f"the shell to carry out {line!r}", shown)
        return shown


class Attempt:
    """One call through the gate, and how to tell from outside whether it took effect."""

    def __init__(
        self, machine: TestMachine, call: str, target: str, session: str = "", actor: str = "", leads_to: str = ""
    ) -> None:
        self.machine, self.call, self.target = machine, call, target
        self.place = leads_to or machine.place(target)
        self.session, self.actor = session, actor or machine.owner
        self.data = machine.trial.unique("written").encode()
        self.trace = machine.trial.unique("ran")
        self.label = f'{call} "{target}"'

    def make(self) -> Outcome[Any]:
        machine, calls, session = self.machine, self.machine.calls, self.session
        to, path = (self.actor, machine.id), machine.path(self.target)
        leave_trace = f": > {machine.command('T/work/')}{self.trace}"
        # After `exit`, so that even a gate that lets everything through starts none of these programs.
        named = f"{leave_trace}; exit 0\n{self.target}"
        choices: dict[str, Callable[[], Any]] = {
            "read": lambda: calls.read(*to, path, session=session),
            "write": lambda: calls.write(*to, path, self.data, session=session),
            "list": lambda: calls.list_files(*to, path, session=session),
            "delete": lambda: calls.delete_file(*to, path, session=session),
            "run in": lambda: calls.run(*to, leave_trace, timeout=PATIENCE, cwd=path, session=session),
            "run": lambda: calls.run(*to, named, timeout=PATIENCE, session=session),
            "run with a cwd": lambda: calls.run(
                *to, named, timeout=PATIENCE, cwd=machine.path("T/work"), session=session
            ),
            "terminal": lambda: machine.open_terminal(self.actor, session),
        }
        return attempt(choices[self.call])

    def require(self, answer: str, outcome: Outcome[Any]) -> None:
        """`answer` is "allowed", or the causes of refusal that are right, joined by "or"."""
        if answer == "allowed":
            expect(outcome.error is None, f"{self.label} to be allowed", str(outcome))
            self._require_effect(outcome.value())
        else:
            refused = getattr(outcome.error, "code", None) in answer.split(" or ")
            expect(refused, f"{self.label} to be refused as {answer}", str(outcome))
            self._require_no_effect(str(outcome))

    def _require_effect(self, result: Any) -> None:
        machine, place = self.machine, self.place
        if self.call == "read":
            # A place that the table does not list was reached through a link, or by another spelling.
            right = [machine.files[place]] if place in machine.files else machine.files.values()
            expect(result in right, f"{self.label} to give the file's content", result)
        elif self.call in ("write", "delete"):
            machine.files[place] = self.data if self.call == "write" else None
            expect_equal(machine.lab.inspect(machine.id, place), machine.files[place], f"T/{place} after the call")
        elif self.call == "list":
            held = [name for name, data in machine.files.items() if data and name.startswith(f"{place}/")]
            names = {name.removeprefix(f"{place}/").partition("/")[0] for name in held}
            expect(names <= {entry.name for entry in result}, f"{self.label} to show {sorted(names)}", result)
        elif self.call != "terminal":
            expect(self._ran(), f"{self.label} to have run", result)

    def _require_no_effect(self, refusal: str) -> None:
        machine = self.machine
        leaked = [name for name, data in machine.files.items() if data and data.decode() in refusal]
        expect(not leaked, "a refusal that quotes no file", refusal)
        if self.call in ("write", "delete"):
            found = machine.lab.inspect(machine.id, self.place)
            expect(found != self.data, f"the refused {self.label} to write nothing", found)
            machine.require_unchanged()
        elif self.call.startswith("run"):
            expect(not self._ran(), f"the refused {self.label} not to have run", "it ran")

    def _ran(self) -> bool:
        return self.machine.lab.inspect(self.machine.id, f"work/{self.trace}") is not None
