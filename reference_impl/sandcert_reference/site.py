"""What the services share: a folder, a database, a clock, a sandbox provider, and each other."""

import threading
from pathlib import Path
from typing import TypeVar, cast

from sandcert.contract.sandbox import Provider
from sandcert_reference.clock import Clock
from sandcert_reference.store.database import Database


class Service:
    """One job of the platform. A restart throws it away, so whatever must last is in the database or folder."""

    def __init__(self, site: "Site") -> None:
        self.site = site

    def recover(self) -> None:
        """Finish or undo what a crash left half done. Other replicas may be running."""

    def tick(self) -> None:
        """Do the periodic work that has fallen due."""

    def close(self) -> None:
        """Let go of threads, processes and files. Nothing stored may depend on this being called."""


S = TypeVar("S", bound=Service)


class Site:
    def __init__(self, folder: Path, provider: Provider, database_url: str | None = None, durable: bool = True) -> None:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.folder = folder.resolve()
        self.provider = provider
        self.url: str | None = None
        """Where this replica is served, if it is."""
        self.clock = Clock()
        self.database = Database(database_url or f"sqlite:///{self.folder / 'platform.sqlite3'}", durable)
        self.classes: dict[type[Service], type[Service]] = {}
        """Subclasses that stand in for a service."""
        self._services: dict[type[Service], Service] = {}
        self._lock = threading.RLock()

    def get(self, service: type[S]) -> S:
        """The one running instance of a service. Ask each time, and keep no reference."""
        if (running := self._services.get(service)) is None:
            with self._lock:
                if (running := self._services.get(service)) is None:
                    running = self._services[service] = self.classes.get(service, service)(self)
        return cast(S, running)

    def forget(self) -> None:
        """Drop everything that is only in memory."""
        with self._lock:
            services, self._services = list(self._services.values()), {}
        for service in reversed(services):
            service.close()
        self.database.engine.dispose()
