"""Faults in enrollment, routing, identity and settings."""

import threading
import time
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

from sandcert.contract.errors import Refused
from sandcert.contract.platform.routing import Orchestrator, Reply

from .wrappers import Overlay, changed

COMMIT_SECONDS = 0.02


def ticket_redeemed_twice_in_race(sound):
    """A ticket is checked and marked used in two steps, so redemptions that overlap all get a credential."""
    lock = threading.Lock()
    uncommitted = {}

    def redeem(ticket, computer, organisation=None):
        with lock:
            try:
                enrolled = uncommitted[ticket] = sound.enrollment.redeem(ticket, computer, organisation)
            except Refused as refusal:
                if refusal.code == "ticket_used" and ticket in uncommitted:
                    return uncommitted[ticket]
                raise
        time.sleep(COMMIT_SECONDS)
        with lock:
            uncommitted.pop(ticket, None)
        return enrolled

    return Overlay(sound, enrollment={"redeem": redeem})


def offline_falls_back_to_dedicated(sound):
    """When a user's computer is offline, calls go to any dedicated machine of the organisation that is online."""

    def spare(user, orchestrator):
        if orchestrator.mode == "user_sandbox":
            with suppress(Refused):
                for each in sound.inventory.sandboxes(user, "dedicated").sandboxes:
                    if each.status == "online":
                        return sound.routing.route(user, Orchestrator(mode="dedicated_sandbox", sandbox_id=each.id))
        return None

    def route(user, orchestrator):
        try:
            return sound.routing.route(user, orchestrator)
        except Refused as refusal:
            if refusal.code == "offline" and (other := spare(user, orchestrator)):
                return other
            raise

    def deliver(organisation, channel, sender, language, orchestrator):
        reply = sound.messages.deliver(organisation, channel, sender, language, orchestrator)
        if reply.cause == "offline" and (other := spare(reply.user, orchestrator)):
            return Reply(user=reply.user, route=other)
        return reply

    return Overlay(sound, routing={"route": route}, messages={"deliver": deliver})


def sender_ids_ignore_case(sound):
    """External ids sit in a case-insensitive column, so two senders whose ids differ in case are one user."""

    def resolve(organisation, channel, sender):
        return sound.identity.resolve(organisation, channel, sender.lower())

    def link(user, member, channel, sender):
        sound.identity.link(user, member, channel, sender.lower())

    def deliver(organisation, channel, sender, language, orchestrator):
        return sound.messages.deliver(organisation, channel, sender.lower(), language, orchestrator)

    return Overlay(sound, identity={"resolve": resolve, "link": link}, messages={"deliver": deliver})


def expired_install_link_resent(sound):
    """The throttle reuses a user's unredeemed install link without looking at its expiry."""
    lock = threading.Lock()
    sent = {}

    def expired(link):
        with suppress(Refused):
            return sound.enrollment.ticket_state(parse_qs(urlsplit(link).query)["token"][0]) == "expired"
        return False

    def deliver(organisation, channel, sender, language, orchestrator):
        reply = sound.messages.deliver(organisation, channel, sender, language, orchestrator)
        with lock:
            earlier = sent.pop(reply.user, None)
            if reply.link is None:
                return reply
            link = sent[reply.user] = earlier if earlier and expired(earlier) else reply.link
        return changed(reply, link=link, text=reply.text.replace(reply.link, link))

    return Overlay(sound, messages={"deliver": deliver})


def settings_update_clears_token(sound):
    """Settings are saved by reading and writing back all fields, which wipes the token since it is never read."""

    def update(user, change):
        return sound.settings.update(user, changed(change, api_token=change.api_token or ""))

    return Overlay(sound, settings={"update": update})


FAULTS = (
    ticket_redeemed_twice_in_race,
    offline_falls_back_to_dedicated,
    sender_ids_ignore_case,
    expired_install_link_resent,
    settings_update_clears_token,
)
