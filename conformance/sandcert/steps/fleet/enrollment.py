"""Asking for tickets, redeeming them, revoking, and what then shows."""

from sandcert.contract.errors import Refused
from sandcert.engine.checks import NotApplicable, attempt, expect, expect_equal
from sandcert.steps.fleet import forgery
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import TEAM, Fleet, act, computer, fact


@act("<user> asks for a ticket")
def asks(fleet: Fleet, user: str) -> None:
    fleet.invite(user)


@act("each of <people> has a pending sandbox")
def each_asks(fleet: Fleet, people: str) -> None:
    for user in words(people):
        fleet.invite(user)


@act('the machine "<hostname>" redeems <holder>\'s ticket')
def redeems(fleet: Fleet, hostname: str, holder: str) -> None:
    fleet.redeem(holder, fleet.ticket(holder), computer(hostname))


@act('the machine "<hostname>" redeems <holder>\'s first ticket')
def redeems_first(fleet: Fleet, hostname: str, holder: str) -> None:
    fleet.redeem(holder, fleet.invitations[holder][0].ticket, computer(hostname))


@act('the machine "<hostname>" redeems <holder>\'s ticket (?=with|signed)<how>')
def redeems_spoiled(fleet: Fleet, hostname: str, holder: str, how: str) -> None:
    spoiled = forgery.spoil(fleet.ticket(holder), how)
    fleet.conceal(spoiled)
    fleet.redeem(holder, spoiled, computer(hostname))


@act("the machine \"<hostname>\" redeems <holder>'s ticket to join <other>'s organisation")
def redeems_to_join(fleet: Fleet, hostname: str, holder: str, other: str) -> None:
    fleet.redeem(holder, fleet.ticket(holder), computer(hostname), fleet.users[other].organisation)


@act('the machine "<hostname>" redeems <holder>\'s credential as a ticket')
def redeems_credential(fleet: Fleet, hostname: str, holder: str) -> None:
    fleet.redeem(holder, fleet.credentials[holder], computer(hostname))


@act("a machine without a host name was refused <holder>'s ticket")
def nameless_is_refused(fleet: Fleet, holder: str) -> None:
    if attempt(lambda: fleet.redeem(holder, fleet.ticket(holder), computer(""))).error is None:
        raise NotApplicable("the platform takes a machine without a host name")


@act("<user> revokes <holder>'s sandbox")
def revokes(fleet: Fleet, user: str, holder: str) -> None:
    fleet.enrollment.revoke(fleet.id_of(user), fleet.sandbox_ids[holder])


@act("<user> looks at <holder>'s sandbox")
def looks(fleet: Fleet, user: str, holder: str) -> None:
    fleet.enrollment.sandbox(fleet.id_of(user), fleet.sandbox_ids[holder])


@fact('<holder>\'s sandbox is "<text>"')
def has_status(fleet: Fleet, holder: str, text: str) -> None:
    status = fleet.sandbox(holder).status
    expect(status in words(text), f"{holder}'s sandbox to be {text}", status)


@fact("<holder>'s sandbox has no machine")
def is_unbound(fleet: Fleet, holder: str) -> None:
    expect_equal(fleet.sandbox(holder).computer, None, f"the machine of {holder}'s sandbox")


@fact('<holder>\'s sandbox is "<text>", with no machine')
def is_unbound_with_status(fleet: Fleet, holder: str, text: str) -> None:
    sandbox = fleet.sandbox(holder)
    expect_equal((sandbox.status, sandbox.computer), (text, None), f"the status and machine of {holder}'s sandbox")


@fact('<holder>\'s sandbox is bound to the machine "<hostname>"')
def is_bound(fleet: Fleet, holder: str, hostname: str) -> None:
    sandbox, user = fleet.sandbox(holder), fleet.users[fleet.viewers.get(holder, holder)]
    expect_equal(sandbox.computer, computer(hostname), f"the machine of {holder}'s sandbox")
    expect(sandbox.status != "revoked", f"{holder}'s sandbox to be in service", sandbox.status)
    owner = ("corp", user.organisation, "dedicated_sandbox") if holder == TEAM else ("user", user.id, "user_sandbox")
    expect_equal((sandbox.owner_type, sandbox.owner, sandbox.mode), owner, "the sandbox's owner type, owner and mode")
    expect_equal(sandbox.organisation, user.organisation, "the sandbox's organisation")


@fact("<user>'s first sandbox is still revoked")
def first_is_revoked(fleet: Fleet, user: str) -> None:
    first = fleet.enrollment.sandbox(fleet.id_of(user), fleet.invitations[user][0].sandbox_id)
    expect_equal(first.status, "revoked", f"{user}'s first sandbox")


@fact('<holder>\'s ticket is shown as "<text>"')
def ticket_is_shown(fleet: Fleet, holder: str, text: str) -> None:
    expect_equal(fleet.enrollment.ticket_state(fleet.ticket(holder)), text, f"the state of {holder}'s ticket")


@fact('<holder>\'s ticket is shown as "<text>", if it is still known')
def dead_ticket_is_shown(fleet: Fleet, holder: str, text: str) -> None:
    shown = attempt(lambda: fleet.enrollment.ticket_state(fleet.ticket(holder)))
    if not (isinstance(shown.error, Refused) and shown.error.code == "ticket_invalid"):
        expect_equal(shown.value(), text, f"the state of {holder}'s ticket")


@fact("<holder>'s ticket says that it expires after <span>")
def states_expiry(fleet: Fleet, holder: str, span: str) -> None:
    clock, life = fleet.timeline.clock, fleet.timeline.seconds(span)
    left = fleet.invitations[holder][-1].expires_at.timestamp() - clock.now().timestamp()
    leeway = 1 if clock.exact else 300  # without the hook, the two machines' clocks may differ
    expect(abs(left - life) < leeway, f"an expiry {life:g} s from now", f"one {left:g} s from now")


@fact('<holder>\'s ticket has the claim "jti", and an "exp" that is its stated expiry')
def has_claims(fleet: Fleet, holder: str) -> None:
    fleet.settle()
    invitation = fleet.invitations[holder][-1]
    claims = forgery.claims(invitation.ticket)
    expect(claims.get("jti"), "a claim jti", f"the claims {sorted(claims)}")
    expiry = claims.get("exp")
    stated = invitation.expires_at.timestamp()
    expect(isinstance(expiry, int | float) and abs(expiry - stated) < 1, f"the claim exp to be {stated:.0f}", expiry)
