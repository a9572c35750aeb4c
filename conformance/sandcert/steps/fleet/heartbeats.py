"""Heartbeats, genuine and not."""

import re

from sandcert.contract.platform.enrollment import Heartbeats
from sandcert.engine.checks import expect
from sandcert.steps.fleet import forgery
from sandcert.steps.fleet.world import Fleet, act, fact


@act("<holder>'s machine beats")
def beats(fleet: Fleet, holder: str) -> float:
    return fleet.beat(holder)


@act("a beat is sent with <token>")
def beats_with(fleet: Fleet, token: str) -> None:
    user = re.findall(r"(\w+)'s", token)[0]
    if "credential" in token:
        sent = forgery.spoil(fleet.credentials[user], token.partition("credential ")[2])
        fleet.conceal(sent)
    else:
        sent = fleet.ticket(user) if token.endswith("ticket") else fleet.sandbox_ids[user]
    fleet.trial.topic(Heartbeats).beat(sent)


@fact("the machine is told to beat again after <span>")
def is_told_interval(fleet: Fleet, span: str) -> None:
    told, interval = fleet.outcome().value(), fleet.timeline.seconds(span)
    # Sooner is sound: a platform may spread its agents out.
    expect(0 < told <= interval, f"a wait of at most {interval:g} s", f"{told:g} s")


@fact("<holder>'s sandbox shows a last heartbeat of just now")
def shows_last_heartbeat(fleet: Fleet, holder: str) -> None:
    clock, shown = fleet.timeline.clock, fleet.sandbox(holder).last_heartbeat
    # It may be shown a sync late; and without the hook, the two machines' clocks may differ.
    leeway = fleet.timeline.seconds("a status sync") + (0 if clock.exact else 300)
    fresh = shown is not None and abs(shown.timestamp() - clock.now().timestamp()) <= leeway
    expect(fresh, f"a last heartbeat at {clock.now():%H:%M:%S} UTC", str(shown))
