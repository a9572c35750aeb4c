"""Heartbeats, and the sweep that stores what their absence means."""

from datetime import datetime

from sandcert.contract.platform.enrollment import FleetSandbox, SandboxStatus
from sandcert_reference.fleet.access import Access
from sandcert_reference.fleet.refusals import refusal
from sandcert_reference.fleet.registry import Registry
from sandcert_reference.rules import fleet_states
from sandcert_reference.site import Service
from sandcert_reference.store.fleet import sandboxes


class Heartbeats(Service):
    _next_sweep: datetime | None = None

    def beat(self, credential: str) -> float:
        access, registry = self.site.get(Access), self.site.get(Registry)
        sandbox = access.authenticate(credential)
        access.require_enabled(sandbox.organisation)
        with self.site.database.write() as connection:
            # Read again under the lock: it may have been revoked since.
            status = self.on_contact(registry.lock(connection, sandbox.id))
            registry.change(connection, sandbox.id, status=status, last_heartbeat=self.site.clock.now())
        return fleet_states.BEAT_INTERVAL.total_seconds()

    def on_contact(self, sandbox: FleetSandbox) -> SandboxStatus:
        if status := fleet_states.after(sandbox.status, "contact"):
            return status
        raise refusal("revoked")

    def tick(self) -> None:
        now = self.site.clock.now()
        if self._next_sweep is None or now >= self._next_sweep:
            self._next_sweep = now + fleet_states.BEAT_INTERVAL
            self.sweep()

    def sweep(self) -> int:
        """Store `offline` for every silent sandbox, and say how many. Any number of replicas may do so."""
        silent = sandboxes.c.last_heartbeat <= fleet_states.silent_since(self.site.clock.now())
        with self.site.database.write() as connection:
            return connection.execute(
                sandboxes.update().where(sandboxes.c.status == "online", silent),
                {"status": fleet_states.after("online", "timeout")},
            ).rowcount
