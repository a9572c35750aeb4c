"""Faults in enrollment, identity, routing and settings."""

import threading
import time
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

from sandcert.contract.errors import Refused
from sandcert.contract.platform.routing import Orchestrator

from .wrappers import Topic, with_topics


class FoldedIdentity(Topic):
    """Channel ids sit in a column that ignores letter case, so two senders who differ only by case are one user."""

    def resolve(self, organisation, channel, sender):
        return self._inner.resolve(organisation, channel, sender.lower())

    def link(self, user, member, channel, sender):
        self._inner.link(user, member, channel, sender.lower())


class _FoldedMessages(Topic):
    def deliver(self, organisation, channel, sender, language, orchestrator):
        return self._inner.deliver(organisation, channel, sender.lower(), language, orchestrator)


class CheckThenRedeem(Topic):
    """A ticket is checked, and marked as used a moment later, so redemptions that overlap all succeed."""

    def __init__(self, platform, name):
        super().__init__(platform, name)
        self._won = {}
        self._lock = threading.Lock()

    def redeem(self, ticket, computer, organisation=None):
        looked_unused = ticket not in self._won
        time.sleep(0.02)
        with self._lock:
            try:
                self._won[ticket] = self._inner.redeem(ticket, computer, organisation)
            except Refused as refusal:
                if not (refusal.code == "ticket_used" and looked_unused and ticket in self._won):
                    raise
            return self._won[ticket]


class LinkCachedByAge(Topic):
    """The install link is throttled by its age alone, so a user who binds and unbinds is sent the spent link again."""

    def __init__(self, platform, name):
        super().__init__(platform, name)
        self._sent = {}

    def deliver(self, organisation, channel, sender, language, orchestrator):
        reply = self._inner.deliver(organisation, channel, sender, language, orchestrator)
        if not reply.link:
            return reply
        now = self._platform.clock.now()
        link, at = self._sent.get(reply.user, (None, now))
        if link and now - at < timedelta(minutes=10) and self._is_spent(link):
            return reply.model_copy(update={"link": link, "text": reply.text.replace(reply.link, link)})
        if link != reply.link:
            self._sent[reply.user] = reply.link, now
        return reply

    def _is_spent(self, link):
        (ticket,) = parse_qs(urlsplit(link).query)["token"]
        return self._platform.enrollment.ticket_state(ticket) in ("used", "revoked")


class TokenWipedOnSave(Topic):
    """A token that is left out of an update is saved as empty, so changing any other setting erases it."""

    def update(self, user, change):
        return self._inner.update(user, change.model_copy(update={"api_token": change.api_token or ""}))


class DedicatedFallsBack(Topic):
    """When the dedicated machine is offline, routing falls through to the caller's own computer if that is online."""

    def route(self, user, orchestrator):
        try:
            return self._inner.route(user, orchestrator)
        except Refused as refusal:
            if refusal.code != "offline" or orchestrator.mode != "dedicated_sandbox":
                raise
            try:
                return self._inner.route(user, Orchestrator(mode="user_sandbox"))
            except Refused:
                raise refusal from None


FAULTS = {
    "sender-ids-ignore-case": with_topics(identity=FoldedIdentity, messages=_FoldedMessages),
    "ticket-check-then-use": with_topics(enrollment=CheckThenRedeem),
    "spent-link-resent": with_topics(messages=LinkCachedByAge),
    "settings-update-erases-token": with_topics(settings=TokenWipedOnSave),
    "dedicated-falls-back-to-own": with_topics(routing=DedicatedFallsBack),
}
