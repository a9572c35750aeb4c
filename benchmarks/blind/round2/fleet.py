"""Faults in enrollment, identity, routing and settings."""

from contextlib import suppress
from datetime import timedelta

from sandcert.contract.errors import Refused
from sandcert.contract.platform.routing import Orchestrator, Reply

from .wrappers import Patch, fault

THROTTLE = timedelta(minutes=10)


@fault("fleet")
class SenderIdsIgnoreCase(Patch):
    """Channel ids sit in a column that ignores letter case, so two different senders can be one user."""

    def identity__resolve(self, organisation, channel, sender):
        return self.sound.identity.resolve(organisation, channel, sender.lower())

    def identity__link(self, user, member, channel, sender):
        return self.sound.identity.link(user, member, channel, sender.lower())

    def messages__deliver(self, organisation, channel, sender, language, orchestrator):
        return self.sound.messages.deliver(organisation, channel, sender.lower(), language, orchestrator)


@fault("fleet")
class TicketReplaysForSameHostname(Patch):
    """To make retries safe, a used ticket hands the credential again to anyone who gives the same host name."""

    def enrollment__redeem(self, ticket, computer, organisation=None):
        key = (ticket, computer.hostname)
        try:
            enrolled = self.memory[key] = self.sound.enrollment.redeem(ticket, computer, organisation)
        except Refused as refusal:
            if refusal.code != "ticket_used" or key not in self.memory:
                raise
            return self.memory[key]
        return enrolled


@fault("fleet")
class OfflineDedicatedFallsBack(Patch):
    """When the dedicated machine is offline, calls go to the user's own computer if that is online."""

    def routing__route(self, user, orchestrator):
        try:
            return self.sound.routing.route(user, orchestrator)
        except Refused as refusal:
            if route := self._fallback(user, orchestrator, refusal.code):
                return route
            raise

    def messages__deliver(self, organisation, channel, sender, language, orchestrator):
        reply = self.sound.messages.deliver(organisation, channel, sender, language, orchestrator)
        route = self._fallback(reply.user, orchestrator, reply.cause)
        return Reply(user=reply.user, route=route) if route else reply

    def _fallback(self, user, orchestrator, cause):
        if cause == "offline" and orchestrator.mode == "dedicated_sandbox":
            with suppress(Refused):
                return self.sound.routing.route(user, Orchestrator())
        return None


@fault("fleet")
class SettingsCannotBeCleared(Patch):
    """Empty text is taken for "not given", so a setting or the API token can never be cleared."""

    def settings__update(self, user, change):
        blank = {name: None for name, value in change if value == ""}
        return self.sound.settings.update(user, change.model_copy(update=blank))


@fault("fleet")
class ThrottleResendsDeadLink(Patch):
    """The install link is cached for ten minutes, and sent again even if its ticket was used or revoked."""

    def messages__deliver(self, organisation, channel, sender, language, orchestrator):
        reply = self.sound.messages.deliver(organisation, channel, sender, language, orchestrator)
        if not reply.link:
            return reply
        now = self.sound.clock.now()
        key = (reply.user, reply.link.partition("?")[0])
        with self.lock:
            link, until = self.memory.get(key, (None, now))
            if now >= until:
                link, _ = self.memory[key] = (reply.link, now + THROTTLE)
        return reply.model_copy(update={"link": link, "text": reply.text.replace(reply.link, link)})
