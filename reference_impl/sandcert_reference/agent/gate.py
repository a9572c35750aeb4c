"""The gate's shell: resolves paths, asks the owner, keeps grants, and records each decision before it takes effect."""

import secrets
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from sandcert.contract.errors import Refused, UsageError
from sandcert.contract.platform.governance import Decision, Source, Verdict
from sandcert.contract.platform.machines import Access, Grant
from sandcert_reference.agent import system
from sandcert_reference.agent.disk import Disk
from sandcert_reference.agent.home import Home, Permissions, load, save
from sandcert_reference.agent.owner import Owner
from sandcert_reference.agent.wire import Call, printable
from sandcert_reference.rules import commands, gate
from sandcert_reference.rules.gate import Permit, Policy, Ruling
from sandcert_reference.sandbox.hidden import Mount

Confine = Callable[[list[str]], list[Mount]]
"""Gives the mounts that hide these locks from a shell, or raises OSError."""
_RULINGS = {
    Ruling.LOCKED: (False, "the path is locked"),
    Ruling.STRICT: (False, "there is no grant, and the gate is strict"),
    Ruling.ASK: (False, "the owner did not answer"),
    Ruling.WORK_FOLDER: (True, "inside the work folder"),
    Ruling.GRANTED: (True, "the owner granted it"),
    Ruling.UNGATED: (True, "the gate is off"),
}


@dataclass(frozen=True)
class Place:
    home: Home
    work_dir: Path
    confine: Path | None = None
    """If set, nothing outside this folder is served, and commands have no network."""


@dataclass(frozen=True)
class Request:
    call: Call
    source: Source
    path: str = ""
    access: Access = "x"


class Gate:
    def __init__(self, place: Place, disk: Disk, owner: Owner, log: Callable[[Decision], None]) -> None:
        self.place, self.disk, self.owner, self.log = place, disk, owner, log
        self.session_permits: list[Permit] = []
        self._lock_targets: set[str] = set()
        self._editing = threading.Lock()
        self.policy()

    def policy(self) -> Policy:
        """Read anew for each decision, so that the owner's edits take effect at once."""
        stored = self.permissions()
        permits = [Permit(self.place.home.expand(each.path), each.access) for each in stored.grants]
        return Policy(stored.mode, str(self.place.work_dir), self.locks(stored), permits + self.session_permits)

    def permissions(self) -> Permissions:
        return load(Permissions, self.place.home.permissions)

    def locks(self, stored: Permissions) -> list[str]:
        """A lock that is a link holds for the link, and for wherever it has pointed since the agent started."""
        home, locks = self.place.home, set()
        for lock in (str(home.folder), *system.DEFAULT_LOCKS, *stored.locks):
            if lock.startswith(gate.ANYWHERE):
                locks.add(lock)
                continue
            path = Path(home.expand(lock))
            locks.add(str(path))
            if (target := self.disk.resolve(path)) != str(path):
                locks.add(self.disk.locate(path))
                self._lock_targets.add(target)
        return sorted(locks | self._lock_targets)

    # The three doors

    def pass_path(self, call: Call, access: Access, *, follow: bool = True) -> str:
        """The path to act on."""
        spelt = self.place.work_dir / call.path
        request = Request(call, "path", self.disk.resolve(spelt) if follow else self.disk.locate(spelt), access)
        if system.off_limits(request.path, access, self.place.home, self.place.confine):
            self.deny(request, "the agent never serves this path")
        self.decide(request)
        return request.path

    def pass_command(self, call: Call, confine: Confine) -> list[Mount]:
        request = Request(call, "exec")
        policy = self._policy_for(request)
        if policy.mode != "off" and (program := self.denied_program(call.text)):
            self.deny(request, f"the command policy denies {program}", program)
        mounts = self._confined(request, confine)
        if program := commands.first_match(commands.WARNED, call.text):
            self.record(request, "warn", f"the command policy warns of {program}", program)
        self.record(request, "allow", "the command policy allows it")
        return mounts

    def pass_terminal(self, call: Call, confine: Confine) -> list[Mount]:
        request = Request(call, "pty", f"PTY:{socket.gethostname()}")
        mounts = self._confined(request, confine)
        self.decide(request)
        return mounts

    # Deciding

    def denied_program(self, command: str) -> str | None:
        return commands.first_match(commands.DENIED, command)

    def judge(self, request: Request) -> Ruling:
        return gate.judge_path(self._policy_for(request), request.path, request.access, request.call.session)

    def decide(self, request: Request) -> None:
        ruling = self.judge(request)
        allowed, reason = _RULINGS[ruling]
        if ruling is Ruling.ASK and self.owner.turn.acquire(timeout=self.owner.patience):
            try:
                ruling = self.judge(request)  # the answer to the question before may have settled this one
                allowed, reason = self.consult(request) if ruling is Ruling.ASK else _RULINGS[ruling]
            finally:
                self.owner.turn.release()
        if not allowed:
            self.deny(request, reason)
        self.record(request, "allow", reason)

    def consult(self, request: Request) -> tuple[bool, str]:
        answer = self.owner.ask(request.path, request.access)
        if permit := gate.permit_from(answer, request.path, request.access, request.call.session):
            self.remember(permit)
        return gate.allows(answer), f"the owner answered {answer}" if answer else "the owner did not answer"

    def deny(self, request: Request, reason: str, program: str = "") -> NoReturn:
        self.record(request, "deny", reason, program)
        raise Refused("denied", f"{request.path}: {reason}" if request.path else reason)

    def record(self, request: Request, verdict: Verdict, reason: str, program: str = "") -> None:
        """What cannot be recorded does not happen. A command's text is left out, since it may hold secrets."""
        decision = Decision(
            event_id=f"{time.time_ns():016x}{secrets.token_hex(8)}",  # rising ids keep the platform's index compact
            occurred_at=datetime.now(UTC),
            source=request.source,
            verdict=verdict,
            actor=printable(request.call.actor),
            path=printable(request.path),
            access=request.access,
            session=printable(request.call.session),
            reason=printable(reason),
            matched_command=program,
        )
        try:
            if self._records():
                self.log(decision)
        except OSError as error:
            raise Refused("denied", f"the decision could not be recorded: {error}") from None

    def _records(self) -> bool:
        try:
            return self.permissions().mode != "off"
        except UsageError:
            return True

    def _policy_for(self, request: Request) -> Policy:
        try:
            return self.policy()
        except UsageError as error:
            self.deny(request, str(error))

    def _confined(self, request: Request, confine: Confine) -> list[Mount]:
        policy = self._policy_for(request)
        try:
            return confine([] if policy.mode == "off" else policy.locks)
        except OSError as error:
            self.deny(request, f"the locks cannot be hidden from a shell: {error}")

    # Grants

    def remember(self, permit: Permit) -> None:
        with self._editing:
            if permit.session:
                self.session_permits.append(permit)
            else:
                stored = self.permissions()
                stored.grants.append(_grant(permit))
                save(stored, self.place.home.permissions)

    def grants(self) -> list[Grant]:
        return [_grant(permit) for permit in self.policy().permits]

    def withdraw(self, path: str) -> None:
        with self._editing:
            self.session_permits = [each for each in self.session_permits if printable(each.path) != path]
            stored = self.permissions()
            stored.grants = [each for each in stored.grants if self.place.home.expand(each.path) != path]
            save(stored, self.place.home.permissions)


def _grant(permit: Permit) -> Grant:
    return Grant.model_validate({"path": printable(permit.path), "access": permit.access})
