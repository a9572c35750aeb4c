"""The whole fleet as a state machine: enrollment, with heartbeats, channels and routing on top."""

from typing import ClassVar

from hypothesis import strategies as st
from hypothesis.stateful import precondition

from sandcert.contract.platform.enrollment import Heartbeats
from sandcert.contract.platform.routing import Identity, Orchestrator, Routing
from sandcert.engine.checks import attempt, expect_equal
from sandcert.engine.search import Move, move
from sandcert.properties.fleet_tickets import AGO, USERS, Slot, TicketMachine, pick

# Each id is two people's: on another channel, or in the other organisation.
_SENDERS = {
    "Alice": {"wecom": "one", "feishu": "two"},
    "Bob": {"wecom": "two", "feishu": "one"},
    "Eve": {"wecom": "one", "feishu": "two"},
}


class RoutingMachine(TicketMachine):
    ALWAYS: ClassVar[list[list[Move]]] = [
        [
            ("enrol", {"user": "Alice"}),
            ("route", {"user": "Alice", "channel": "wecom"}),
            ("route", {"user": "Eve", "channel": "wecom"}),
            ("wait", {"span": "a ticket's life less 1 second"}),
            ("beat", {"ago": 0}),
            ("revoke", {"user": "Alice", "ago": 0}),
            ("route", {"user": "Alice", "channel": "feishu"}),
        ]
    ]

    def populate(self) -> None:
        super().populate()
        for user, senders in _SENDERS.items():
            admin, member = self.fleet.id_of("Eve" if user == "Eve" else "Ada"), self.fleet.id_of(user)
            for channel, sender in senders.items():
                self.trial.topic(Identity).link(admin, member, channel, self.fleet.tenancy.fresh(sender))

    def overdue(self, slot: Slot) -> float:
        """By how many seconds its silence has outlasted the timeout."""
        return self.now() - (slot.heard_at or 0) - self.timeline.seconds("the timeout")

    def statuses(self, slot: Slot) -> tuple[str, ...]:
        if slot.revoked or slot.heard_at is None:
            return super().statuses(slot)
        if self.overdue(slot) < 0:
            return ("online",)
        return ("offline",) if self.overdue(slot) > self.timeline.seconds("a status sync") else ("online", "offline")

    def bound(self, slot: Slot) -> None:
        self._beat(slot)

    def _beat(self, slot: Slot) -> None:
        outcome = attempt(lambda: self.trial.topic(Heartbeats).beat(slot.credential))
        if slot.revoked:
            outcome.refusal("revoked", "bad_credential")
        else:
            outcome.value()
            slot.heard_at = self.now()

    @precondition(lambda self: any(slot.credential for slot in self.slots))
    @move(ago=AGO)
    def beat(self, ago: int) -> None:
        slot = pick([slot for slot in self.slots if slot.credential], ago)
        self.tell(f"the machine of {slot.owner}'s sandbox {self.slots.index(slot) + 1} beats")
        self._beat(slot)

    @move(user=USERS, channel=st.sampled_from(["wecom", "feishu"]))
    def route(self, user: str, channel: str) -> None:
        self.tell(f"{user} writes on {channel}")
        person, sender = self.fleet.users[user], self.fleet.tenancy.fresh(_SENDERS[user][channel])
        resolved = self.trial.topic(Identity).resolve(person.organisation, channel, sender)
        expect_equal(resolved.id, person.id, "the sender's user")
        outcome = attempt(lambda: self.trial.topic(Routing).route(person.id, Orchestrator()))
        slot = self.slot_of(user)
        if slot is None or not slot.hostname:
            outcome.refusal("no_sandbox", "offline" if slot else "revoked")
        elif self.overdue(slot) > 0 or (self.overdue(slot) == 0 and outcome.error):
            outcome.refusal("offline")
        else:
            expect_equal(outcome.value().sandbox_id, slot.id, f"{user}'s route")
