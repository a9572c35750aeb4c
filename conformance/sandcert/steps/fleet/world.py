"""What a fleet scenario has made so far, by the names that it uses, and how its steps are declared."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from pytest_bdd import given, parsers, step, when

from sandcert.contract.platform.enrollment import Computer, Enrolled, Enrollment, FleetSandbox, Heartbeats, Invitation
from sandcert.contract.platform.machines import AttachedMachine
from sandcert.contract.platform.organisations import Role, User
from sandcert.contract.platform.routing import Reply
from sandcert.engine.checks import Outcome, attempt
from sandcert.engine.trial import Trial
from sandcert.steps.fleet.tenancy import Tenancy
from sandcert.steps.fleet.timeline import Timeline

F = TypeVar("F", bound=Callable[..., Any])
TEAM = "the team"
"""The holder of a dedicated sandbox. Every other holder is a user."""
_PARTS = {
    "user": r"[A-Z]\w+",
    "other": r"[A-Z]\w+",
    "holder": rf"[A-Z]\w+|{TEAM}",
    "count": r"\d+",
    "rounds": r"\d+",
    "text": r'[^"]*',
    "causes": r'[^"]*',
    "hostname": r'[^"]*',
}


class Fleet:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.tenancy = Tenancy(trial)
        self.timeline = Timeline(trial)
        self.organisations: list[str] = []
        self.users: dict[str, User] = {}
        self.sandbox_ids: dict[str, str] = {}
        """Each holder's latest sandbox."""
        self.invitations: dict[str, list[Invitation]] = {}
        self.credentials: dict[str, str] = {}
        self.viewers: dict[str, str] = {}
        """For a holder that is no user, the user who may look at its sandbox."""
        self.machines: dict[str, AttachedMachine] = {}
        self.terminals: dict[str, str] = {}
        self.replies: dict[str, list[Reply]] = {}
        self.placeholders: dict[tuple[str, str, str], str] = {}
        self.api_token = trial.unique("token")
        self._outcome: Outcome[Any] = Outcome()
        self._judged = True

    @functools.cached_property
    def enrollment(self) -> Enrollment:
        return self.trial.topic(Enrollment)

    def add_organisation(self, people: dict[str, Role]) -> None:
        self.organisations.append(self.tenancy.organisation())
        for name, role in people.items():
            self.users[name] = self.tenancy.user(self.organisations[-1], name, role)

    def newcomer(self) -> str:
        """The name of a new member of the first organisation, as each round of a race needs."""
        name = f"Member{len(self.users)}"
        self.users[name] = self.tenancy.user(self.organisations[0], name)
        return name

    def id_of(self, user: str) -> str:
        return self.users[user].id

    def invite(self, user: str) -> Invitation:
        return self.keep(user, self.enrollment.invite(self.id_of(user)))

    def keep(self, holder: str, invitation: Invitation) -> Invitation:
        self.conceal(invitation.ticket)
        self.invitations.setdefault(holder, []).append(invitation)
        self.note_sandbox(holder, invitation.sandbox_id)
        return invitation

    def conceal(self, token: str) -> None:
        """Its end too: that is what a report keeps of a long value, and what a forgery keeps of the real one."""
        for secret in {token, token[-40:]} - {""}:
            self.trial.conceal(secret)

    def note_sandbox(self, holder: str, sandbox_id: str) -> None:
        if self.sandbox_ids.get(holder) == sandbox_id:
            return
        self.sandbox_ids[holder] = sandbox_id
        self.trial.sandbox_ids.append(sandbox_id)
        viewer = self.users[self.viewers.get(holder, holder)]
        if self.tenancy.is_declared(viewer.organisation):
            self.trial.cleanup.callback(attempt, lambda: self.enrollment.revoke(viewer.id, sandbox_id))

    def ticket(self, holder: str) -> str:
        return self.invitations[holder][-1].ticket

    def redeem(self, holder: str, ticket: str, computer: Computer, organisation: str | None = None) -> Enrolled:
        enrolled = self.enrollment.redeem(ticket, computer, organisation)
        self.conceal(enrolled.credential)
        self.credentials[holder] = enrolled.credential
        return enrolled

    def enrol(self, user: str, hostname: str = "laptop") -> Enrolled:
        return self.redeem(user, self.invite(user).ticket, computer(hostname))

    def beat(self, holder: str) -> float:
        return self.trial.topic(Heartbeats).beat(self.credentials[holder])

    def sandbox(self, holder: str) -> FleetSandbox:
        return self.enrollment.sandbox(self.id_of(self.viewers.get(holder, holder)), self.sandbox_ids[holder])

    def do(self, call: Callable[[], object]) -> None:
        """Act, and keep the outcome for the next step to judge."""
        self.settle()
        self._outcome, self._judged = attempt(call), False

    def settle(self) -> None:
        """An act that no step judged had to succeed."""
        if not self._judged:
            self.outcome().value()

    def outcome(self) -> Outcome[Any]:
        self._judged = True
        return self._outcome


def computer(hostname: str) -> Computer:
    return Computer(hostname=hostname, os="linux", arch="x86_64", work_dir="/home/sandcert/work")


def sentence(text: str) -> parsers.StepParser:
    """A regular expression in which `<name>` is a named part: a person, a number, or else any text in quotes."""
    for name in {part.partition(">")[0] for part in text.split("<")[1:]}:
        text = text.replace(f"<{name}>", f"(?P<{name}>{_PARTS.get(name, '.*?')})")
    return parsers.re(text)


_NUMBERS: dict[str, Callable[[str], object]] = {"count": int, "rounds": int}


def act(text: str) -> Callable[[F], F]:
    """Something that is done. After Given it must succeed; after When a Then step judges its outcome."""

    def register(function: F) -> F:
        @functools.wraps(function)
        def as_given(**arguments: Any) -> None:
            attempt(lambda: function(**arguments)).value()

        @functools.wraps(function)
        def as_when(**arguments: Any) -> None:
            with arguments["fleet"].timeline.excusing_delay():
                arguments["fleet"].do(lambda: function(**arguments))

        given(sentence(text), converters=_NUMBERS, stacklevel=2)(as_given)
        when(sentence(text), converters=_NUMBERS, stacklevel=2)(as_when)
        return function

    return register


def fact(text: str) -> Callable[[F], F]:
    """Something that must be so: a control after Given, the judgement after Then."""

    def register(function: F) -> F:
        @functools.wraps(function)
        def checked(**arguments: Any) -> None:
            with arguments["fleet"].timeline.excusing_delay():
                try:
                    attempt(lambda: function(**arguments)).value()
                finally:
                    arguments["fleet"].settle()  # an act that failed is the better explanation

        step(sentence(text), converters=_NUMBERS, stacklevel=2)(checked)
        return function

    return register
