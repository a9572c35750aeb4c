"""May this user, or this agent, do that now? Every answer is read from the database, so replicas agree."""

from sandcert.contract.platform.enrollment import FleetSandbox, ManagedMode
from sandcert.contract.platform.organisations import User
from sandcert_reference.fleet.organisations import Licences, Organisations
from sandcert_reference.fleet.refusals import refusal, refuse_if
from sandcert_reference.fleet.registry import Registry
from sandcert_reference.rules import licences, roles, routing
from sandcert_reference.site import Service


class Access(Service):
    def admit(self, user: str, sandbox_id: str) -> FleetSandbox:
        """Ask before each command, file call and terminal read or write. Its owner and admins are let in.

        Refusals: `not_found`, `forbidden`, `disabled`, `unlicensed`, `revoked`, `offline`.
        """
        sandbox = self.controlled(self.site.get(Organisations).user(user), sandbox_id)
        self.require_mode(sandbox.organisation, sandbox.mode)
        refuse_if(routing.why_not_reach(sandbox))
        return sandbox

    def authenticate(self, credential: str) -> FleetSandbox:
        """The sandbox that an agent speaks for. Refusals: `bad_credential`, `revoked`."""
        sandbox = self.site.get(Registry).with_credential(credential)
        if sandbox is None:
            raise refusal("bad_credential")
        if sandbox.status == "revoked":
            raise refusal("revoked")
        return sandbox

    def visible(self, user: User, sandbox_id: str) -> FleetSandbox:
        sandbox = self.site.get(Registry).find(sandbox_id)
        if sandbox is None or not roles.may_see(user, sandbox):
            raise refusal("not_found")
        return sandbox

    def controlled(self, user: User, sandbox_id: str) -> FleetSandbox:
        sandbox = self.visible(user, sandbox_id)
        if not roles.may_control(user, sandbox):
            raise refusal("forbidden")
        return sandbox

    def require_enabled(self, organisation: str) -> None:
        _, enabled = self.site.get(Organisations).terms(organisation)
        if not enabled:
            raise refusal("disabled")

    def require_mode(self, organisation: str, mode: ManagedMode) -> None:
        self.require_enabled(organisation)
        self.site.get(Licences).require(organisation, licences.FEATURE_OF_MODE[mode])
