"""The reference platform as one object, with an attribute for each topic of the contract."""

import importlib
import os
import time
from collections.abc import Collection
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

from sandcert.contract.declaration import Declaration, declaration_of
from sandcert.contract.platform import topics
from sandcert.contract.sandbox import Provider
from sandcert_reference import fleet, governance, tasks
from sandcert_reference.site import Service, Site

_AREAS = (tasks, fleet, governance)


def load_ahead(wanted_topics: Collection[str]) -> None:
    """Test machines use the MCP SDK in this process. Loaded beside busy threads, it could outlast a call's deadline."""
    if "personal_mcp" in wanted_topics:
        importlib.import_module("mcp")


class ClockHook(Service):
    _own_zone = os.environ.get("TZ")

    def now(self) -> datetime:
        return self.site.clock.now()

    def hold(self, at: datetime) -> None:
        self.site.clock.hold(at)
        _tick(self.site)

    def release(self) -> None:
        self.site.clock.release()

    def set_zone(self, hours_east: int | None) -> None:
        zone = self._own_zone if hours_east is None else f"TEST{-hours_east:+d}"  # POSIX counts westward
        # Not through os.environ, which other threads may be walking.
        if zone is None:
            os.unsetenv("TZ")
        else:
            os.putenv("TZ", zone)
        time.tzset()


class ProcessHook(Service):
    def restart(self) -> None:
        self.site.forget()
        _recover(self.site)


_SERVICES: dict[str, type[Service]] = {"clock": ClockHook, "process": ProcessHook}
for _area in _AREAS:
    _SERVICES |= _area.TOPICS


def _tick(site: Site) -> None:
    for service in dict.fromkeys(_SERVICES.values()):
        site.get(service).tick()


def _recover(site: Site) -> None:
    for service in dict.fromkeys(_SERVICES.values()):
        site.get(service).recover()


class ReferencePlatform:
    """Operator hooks exist only when `testing`. Commits then do not wait for the disk, unless `durable` asks."""

    def __init__(
        self,
        folder: Path,
        provider: Provider,
        *,
        database_url: str | None = None,
        testing: bool = False,
        durable: bool = False,
    ) -> None:
        self.site = Site(folder, provider, database_url, durable or not testing)
        self.declaration = Declaration(
            versions={"sandcert_reference": version("sandcert"), "database": self.site.database.version},
            notes=tuple(note for area in _AREAS for note in area.NOTES),
            host_address=declaration_of(provider).host_address,
        )
        self._testing = testing
        _recover(self.site)

    def __getattr__(self, topic: str) -> Service:
        if topic not in _SERVICES or (topics()[topic].is_hook and not self._testing):
            raise AttributeError(topic)
        return self.site.get(_SERVICES[topic])

    def tick(self) -> None:
        """A server calls this about once a second."""
        _tick(self.site)

    def replace(self, subclass: type[Service]) -> Self:
        """Put a subclass in the place of the service that it extends."""
        extended = [base for base in subclass.__mro__[1:] if issubclass(base, Service) and base is not Service]
        self.site.classes |= dict.fromkeys(extended, subclass)
        self.site.forget()
        return self

    def close(self) -> None:
        self.site.forget()
