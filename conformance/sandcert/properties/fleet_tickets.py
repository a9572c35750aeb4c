"""Enrollment as a state machine, against a model of slots and tickets. `RoutingMachine` builds on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from hypothesis import strategies as st
from hypothesis.stateful import precondition

from sandcert.contract.platform.hooks import Process
from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.engine.search import Machine, Move, move, play
from sandcert.steps.fleet.world import Fleet, computer

T = TypeVar("T")
USERS = st.sampled_from(["Alice", "Bob", "Eve"])
AGO = st.integers(0, 3)
"""Picks from what was made so far: 0 is the latest."""
_SPANS = st.sampled_from(
    [
        "1 second",
        "a status sync",
        "the timeout less 1 second",
        "the timeout plus 1 second",
        "a ticket's life less 1 second",
    ]
)


@dataclass
class Slot:
    id: str
    owner: str
    hostname: str | None = None
    credential: str = ""
    heard_at: float | None = None
    """Its last heartbeat."""
    revoked: bool = False


@dataclass
class Ticket:
    token: str
    slot: Slot
    expires_at: float


def pick(made: Sequence[T], ago: int) -> T:
    return made[-1 - ago % len(made)]


class TicketMachine(Machine):
    ALWAYS: ClassVar[list[list[Move]]] = [
        # Tried first, under any seed. They ask no precondition, so a move that lacks its hook does nothing.
        [("issue", {"user": "Bob"}), ("issue", {"user": "Bob"}), ("redeem", {"ago": 0}), ("redeem", {"ago": 1})],
        [("enrol", {"user": "Eve"}), ("revoke", {"user": "Eve", "ago": 0}), ("issue", {"user": "Eve"})],
        [
            ("issue", {"user": "Alice"}),
            ("wait", {"span": "a ticket's life less 1 second"}),
            ("restart", {}),
            ("wait", {"span": "1 second"}),
            ("redeem", {"ago": 0}),
        ],
    ]

    def __init__(self, scenario: Fleet) -> None:
        super().__init__(scenario.trial)
        self.timeline = scenario.timeline
        self.exact = self.trial.has("clock")
        self.fleet = Fleet(self.trial)
        self.slots: list[Slot] = []
        self.tickets: list[Ticket] = []
        self.now()  # stops the clock before anything is issued
        try:
            self.populate()
        except BaseException:
            self.teardown()
            raise

    @classmethod
    def explore(cls, fleet: Fleet, sequences: int, moves: int) -> None:
        fleet.tenancy.release()  # each sequence has organisations of its own
        play(fleet.trial, lambda: cls(fleet), examples=sequences, moves=moves, always=cls.ALWAYS)

    def populate(self) -> None:
        self.fleet.add_organisation({"Alice": "member", "Bob": "member", "Ada": "admin"})
        self.fleet.add_organisation({"Eve": "admin"})

    def teardown(self) -> None:
        self.fleet.tenancy.release()

    def now(self) -> float:
        """Without the clock hook no move waits, and the model's time stays at its start."""
        return self.timeline.clock.now().timestamp() if self.exact else 0

    def slot_of(self, user: str) -> Slot | None:
        return next((slot for slot in self.slots if slot.owner == user and not slot.revoked), None)

    def statuses(self, slot: Slot) -> tuple[str, ...]:
        """What a platform may show for it."""
        if slot.revoked:
            return ("revoked",)
        return ("pending", "online", "offline") if slot.hostname else ("pending",)

    def check(self) -> None:
        for slot in self.slots[-4:]:
            shown = self.fleet.enrollment.sandbox(self.fleet.id_of(slot.owner), slot.id)
            what, allowed = f"{slot.owner}'s sandbox {self.slots.index(slot) + 1}", self.statuses(slot)
            expect(shown.status in allowed, f"{what} to be {' or '.join(allowed)}", shown.status)
            expect_equal(shown.owner, self.fleet.id_of(slot.owner), f"the owner of {what}")
            if not slot.revoked:
                expect_equal(shown.computer and shown.computer.hostname, slot.hostname, f"the machine of {what}")

    def _issue(self, user: str) -> bool:
        slot, outcome = self.slot_of(user), attempt(lambda: self.fleet.invite(user))
        if slot and slot.hostname:
            outcome.refusal("slot_taken")
            return False
        invitation = outcome.value()
        if slot is None or slot.id != invitation.sandbox_id:
            if slot:  # a platform may replace a pending sandbox, and `check` then expects it revoked
                slot.revoked = True
            slot = Slot(invitation.sandbox_id, user)
            self.slots.append(slot)
        self.tickets.append(Ticket(invitation.ticket, slot, invitation.expires_at.timestamp()))
        return True

    def _redeem(self, ticket: Ticket) -> None:
        slot, hostname = ticket.slot, f"machine-{len(self.moves)}"
        outcome = attempt(lambda: self.fleet.redeem(slot.owner, ticket.token, computer(hostname)))
        expired = self.now() >= ticket.expires_at
        latest = next(each for each in reversed(self.tickets) if each.slot is slot).token == ticket.token
        # A platform may withdraw a ticket when it issues the next.
        if slot.revoked or slot.hostname or expired or (outcome.error and not latest):
            causes = ["ticket_used", "ticket_invalid", "revoked", "slot_taken"]
            outcome.refusal(*causes, *["ticket_expired"] * (expired or not self.exact))
            return
        enrolled = outcome.value()
        expect_equal(enrolled.sandbox_id, slot.id, "the sandbox that was bound")
        slot.hostname, slot.credential = hostname, enrolled.credential
        self.bound(slot)

    def bound(self, slot: Slot) -> None:
        """What an agent does once it has enrolled."""

    @move(user=USERS)
    def issue(self, user: str) -> None:
        self.tell(f"{user} asks for a ticket")
        self._issue(user)

    @move(user=USERS)
    def enrol(self, user: str) -> None:
        self.tell(f"{user} asks for a ticket, and a machine redeems it")
        if self._issue(user):
            self._redeem(self.tickets[-1])

    @precondition(lambda self: self.tickets)
    @move(ago=AGO)
    def redeem(self, ago: int) -> None:
        """Also a replay, when the ticket was used before."""
        ticket = pick(self.tickets, ago)
        self.tell(f"a machine redeems ticket {self.tickets.index(ticket) + 1}, which is {ticket.slot.owner}'s")
        self._redeem(ticket)

    @precondition(lambda self: self.slots)
    @move(user=USERS, ago=AGO)
    def revoke(self, user: str, ago: int) -> None:
        slot = pick(self.slots, ago)
        self.tell(f"{user} revokes {slot.owner}'s sandbox {self.slots.index(slot) + 1}")
        outcome = attempt(lambda: self.fleet.enrollment.revoke(self.fleet.id_of(user), slot.id))
        if user == slot.owner:
            outcome.value()
            slot.revoked = True
        else:
            outcome.refusal("not_found", "forbidden")

    @precondition(lambda self: self.exact)
    @move(span=_SPANS)
    def wait(self, span: str) -> None:
        self.tell(f"{span} passes" if self.exact else "nothing (no clock hook)")
        if self.exact:
            self.timeline.let_pass(span)

    @precondition(lambda self: self.slots and self.trial.has("process"))
    @move()
    def restart(self) -> None:
        self.tell("the platform restarts" if self.trial.has("process") else "nothing (no process hook)")
        if self.trial.has("process"):
            self.trial.topic(Process).restart()
