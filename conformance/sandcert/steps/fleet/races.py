"""Calls made at the same moment, in several rounds. Each act gives a list of rounds for its Then step."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import Dedicated
from sandcert.contract.platform.routing import Identity
from sandcert.engine.checks import Outcome, attempt, expect, expect_equal
from sandcert.engine.threads import together
from sandcert.steps.fleet.messages import deliver
from sandcert.steps.fleet.world import Fleet, act, computer, fact


@dataclass(frozen=True)
class Round:
    user: str
    outcomes: list[Outcome[Any]]

    @property
    def winners(self) -> list[int]:
        return [index for index, each in enumerate(self.outcomes) if each.error is None]

    def expect_one_winner(self, *causes: str) -> int:
        count = len(self.winners)
        why = "" if count else f"; the first got {self.outcomes[0]}"
        expect(count == 1, "exactly one call to succeed", f"{count} of {len(self.outcomes)} did{why}")
        self.expect_only_refusals(*causes)
        return self.winners[0]

    def expect_only_refusals(self, *causes: str) -> None:
        for each in self.outcomes:
            if each.error is not None:
                each.refusal(*causes)


def at_once(calls: Iterable[Callable[[], object]]) -> list[Outcome[Any]]:
    return together(functools.partial(attempt, call) for call in calls)


def _rounds(fleet: Fleet) -> list[Round]:
    rounds: list[Round] = fleet.outcome().value()
    return rounds


def _redemptions(fleet: Fleet, user: str, tickets: list[str]) -> list[Callable[[], object]]:
    return [
        functools.partial(fleet.redeem, user, ticket, computer(f"racer-{index}"))
        for index, ticket in enumerate(tickets)
    ]


@act("in each of <rounds> rounds, <count> machines at once redeem <tickets> of a new member")
def race_to_redeem(fleet: Fleet, rounds: int, count: int, tickets: str) -> list[Round]:
    def race(user: str) -> Round:
        if tickets == "one ticket":
            held = [fleet.invite(user).ticket] * count
        else:
            held = [fleet.invite(user).ticket for _ in range(count)]
        return Round(user, at_once(_redemptions(fleet, user, held)))

    return [race(fleet.newcomer()) for _ in range(rounds)]


@fact("in every round one machine won and is the one bound, and the others were refused")
def one_machine_won(fleet: Fleet) -> None:
    for each in _rounds(fleet):
        winner = each.expect_one_winner("ticket_used", "ticket_invalid", "slot_taken", "revoked")
        bound = fleet.enrollment.sandbox(fleet.id_of(each.user), each.outcomes[winner].value().sandbox_id).computer
        expect_equal(bound and bound.hostname, f"racer-{winner}", "the machine that is bound")


@act("in each of <rounds> rounds, a new member asks for <count> tickets at once")
def race_for_slot(fleet: Fleet, rounds: int, count: int) -> list[Round]:
    users = [fleet.newcomer() for _ in range(rounds)]
    return [Round(user, at_once([functools.partial(fleet.invite, user)] * count)) for user in users]


@fact("in every round exactly one sandbox is left that is not revoked")
def one_sandbox_left(fleet: Fleet) -> None:
    for each in _rounds(fleet):
        each.expect_only_refusals("slot_taken")
        made = {invitation.sandbox_id for invitation in fleet.invitations.get(each.user, [])}
        live = [one for one in made if fleet.enrollment.sandbox(fleet.id_of(each.user), one).status != "revoked"]
        expect_equal(len(live), 1, "the number of the user's sandboxes")


def _revoke_among(fleet: Fleet, user: str, calls: list[Callable[[], object]]) -> Round:
    """The revocation is last in the list."""
    revoke = functools.partial(fleet.enrollment.revoke, fleet.id_of(user), fleet.sandbox_ids[user])
    return Round(user, at_once([*calls, revoke]))


@act("in each of <rounds> rounds, a new member's sandbox is revoked while <count> machines redeem its ticket")
def race_revoke_with_redeem(fleet: Fleet, rounds: int, count: int) -> list[Round]:
    users = [fleet.newcomer() for _ in range(rounds)]
    return [
        _revoke_among(fleet, user, _redemptions(fleet, user, [fleet.invite(user).ticket] * count)) for user in users
    ]


@act("in each of <rounds> rounds, a new member's sandbox is revoked while its machine sends <count> beats")
def race_revoke_with_beats(fleet: Fleet, rounds: int, count: int) -> list[Round]:
    def race(user: str) -> Round:
        fleet.enrol(user)
        return _revoke_among(fleet, user, [functools.partial(fleet.beat, user)] * count)

    return [race(fleet.newcomer()) for _ in range(rounds)]


@fact("in every round the sandbox is revoked")
def stays_revoked(fleet: Fleet) -> None:
    for each in _rounds(fleet):
        each.outcomes[-1].value()
        expect_equal(fleet.sandbox(each.user).status, "revoked", "the sandbox whose revocation was acknowledged")
        crashes = [one.error for one in each.outcomes if not isinstance(one.error, Refused | None)]
        expect(not crashes, "every other call to succeed or be refused", crashes)


@act("in each of <rounds> rounds, <user> and <other> each create a sandbox with one new name <count> times at once")
def race_for_name(fleet: Fleet, rounds: int, user: str, other: str, count: int) -> list[Round]:
    def create(admin: str, name: str) -> None:
        made = fleet.trial.topic(Dedicated).create(fleet.id_of(admin), name, "agent_direct")
        fleet.viewers[made.id] = admin
        fleet.note_sandbox(made.id, made.id)

    def race(name: str) -> Round:
        return Round(user, at_once(functools.partial(create, admin, name) for admin in [user, other] * count))

    return [race(fleet.trial.unique("shared")) for _ in range(rounds)]


@fact('in every round one call succeeded, and the others were refused as "<text>"')
def one_call_won(fleet: Fleet, text: str) -> None:
    for each in _rounds(fleet):
        each.expect_one_winner(text)


@act("in each of <rounds> rounds, a new sender on <channel> is resolved <count> times at once")
def race_to_resolve(fleet: Fleet, rounds: int, channel: str, count: int) -> list[Round]:
    def resolve(sender: str) -> str:
        return fleet.trial.topic(Identity).resolve(fleet.organisations[0], channel, sender).id

    senders = [fleet.trial.unique("sender") for _ in range(rounds)]
    return [Round(sender, at_once([functools.partial(resolve, sender)] * count)) for sender in senders]


@act("in each of <rounds> rounds, a new sender writes <count> messages at once")
def race_to_write(fleet: Fleet, rounds: int, count: int) -> list[Round]:
    def write(sender: str) -> tuple[str, str | None]:
        reply = deliver(fleet, fleet.organisations[0], "wecom", sender)
        expect(reply.link, "an install link", reply)
        return reply.user, reply.link

    senders = [fleet.trial.unique("sender") for _ in range(rounds)]
    return [Round(sender, at_once([functools.partial(write, sender)] * count)) for sender in senders]


@fact("in every round all calls succeeded with the same answer")
def all_agree(fleet: Fleet) -> None:
    for each in _rounds(fleet):
        answers = {outcome.value() for outcome in each.outcomes}
        expect_equal(len(answers), 1, f"the number of different answers to {len(each.outcomes)} calls")
