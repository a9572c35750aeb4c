"""From a user and an orchestrator's mode to the one sandbox that may take the call."""

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import FleetSandbox
from sandcert.contract.platform.organisations import User
from sandcert.contract.platform.routing import Orchestrator, Route
from sandcert_reference.fleet.access import Access
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.organisations import Organisations
from sandcert_reference.fleet.refusals import LONGEST_PATH, plain, refuse_if
from sandcert_reference.fleet.registry import Registry
from sandcert_reference.rules import routing
from sandcert_reference.site import Service


class Routing(Service):
    def route(self, user: str, orchestrator: Orchestrator) -> Route:
        caller = self.site.get(Organisations).user(user)
        if not routing.is_managed(orchestrator.mode):
            return self.direct(caller, orchestrator)
        audit = self.site.get(AuditLog)
        sandbox = self.named(caller, orchestrator)
        sandbox_id = sandbox.id if sandbox else None
        with audit.refusals(caller, "route", sandbox_id):
            self.judge(caller, orchestrator, sandbox)
        audit.record(caller.organisation, "route", actor=user, sandbox_id=sandbox_id, detail=orchestrator.mode)
        return Route(sandbox_id=sandbox_id)

    def fit_for_production(self, orchestrator: Orchestrator) -> bool:
        return routing.is_managed(orchestrator.mode)

    def direct(self, caller: User, orchestrator: Orchestrator) -> Route:
        self.site.get(Access).require_enabled(caller.organisation)
        return Route(url=plain(orchestrator.url or "", "the orchestrator's URL", longest=LONGEST_PATH))

    def named(self, caller: User, orchestrator: Orchestrator) -> FleetSandbox | None:
        registry = self.site.get(Registry)
        if orchestrator.mode == "user_sandbox":
            return registry.personal(caller.id)
        if orchestrator.sandbox_id is None:
            raise Refused("invalid", "an orchestrator in the mode dedicated_sandbox must name its sandbox")
        return registry.find(orchestrator.sandbox_id)

    def judge(self, caller: User, orchestrator: Orchestrator, sandbox: FleetSandbox | None) -> None:
        access = self.site.get(Access)
        if orchestrator.mode == "user_sandbox":
            access.require_mode(caller.organisation, "user_sandbox")
            refuse_if(routing.why_not_personal(sandbox))
        else:
            access.require_mode(caller.organisation, "dedicated_sandbox")
            refuse_if(routing.why_not_dedicated(caller, sandbox))
