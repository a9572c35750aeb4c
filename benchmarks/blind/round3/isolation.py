"""Faults in keeping sandboxes apart from the host and each other. None lets a sandbox touch a host file."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from sandcert import SandboxGone

from .wrappers import Provider, Sandbox


class _Returned(Sandbox):
    def __init__(self, inner, provider, network):
        super().__init__(inner, provider)
        self._slot = [network]

    def destroy(self):
        super().destroy()
        with contextlib.suppress(IndexError):
            self._provider.free_slots.append(self._slot.pop())


class SlotKeepsNetwork(Provider):
    """Network slots are reused, and an old allow rule is not removed.

    A sandbox that is denied the network has it anyway if it takes the slot of one that had it.
    """

    def __init__(self, inner):
        super().__init__(inner)
        self.free_slots = []

    def create(self, *, lifetime, network):
        inherited = False
        with contextlib.suppress(IndexError):
            inherited = self.free_slots.pop()
        return _Returned(self._inner.create(lifetime=lifetime, network=network or inherited), self, network)


class _SharesMemory(Sandbox):
    """Stands in for a shared mount by copying the folder in before each command, and out after it."""

    _seen = b""

    def _run(self, command, **options):
        shared = self._provider.shared
        if shared != self._seen:
            self._shell("tar x --keep-newer-files -C /dev/shm", shared)
            self._seen = shared
        result = super()._run(command, **options)
        with contextlib.suppress(SandboxGone, OSError):
            packed = self._shell('cd /dev/shm && [ -n "$(ls -A)" ] && tar c . | head -c 1048576').stdout
            if packed or self._seen:
                self._provider.shared = self._seen = packed
        return result


class SharedMemoryFolder(Provider):
    """All sandboxes mount the same /dev/shm, so each reads what the others put there."""

    def __init__(self, inner):
        super().__init__(inner, _SharesMemory)
        self.shared = b""


class _Inherits(Sandbox):
    def __init__(self, inner, provider):
        super().__init__(inner, provider)
        # What this process was started with stays out, so that no real secret of the machine reaches a report.
        started_with = {entry.partition(b"=")[0] for entry in Path("/proc/self/environ").read_bytes().split(b"\0")}
        self._host = {name: value for name, value in os.environ.items() if os.fsencode(name) not in started_with}

    def _run(self, command, *, env, **options):
        return super()._run(command, env={**self._host, **env} if env else None, **options)


class HostEnvMerged(Provider):
    """A command that is given variables of its own gets them merged over those that the host process has set."""

    def __init__(self, inner):
        super().__init__(inner, _Inherits)


class ProcessLimitNotApplied(Provider):
    """The declared limit of 64 processes is never passed to the runtime, whose far higher default holds instead."""

    def __init__(self, inner):
        super().__init__(inner)
        self.declaration = replace(self.declaration, limits={**self.declaration.limits, "max_processes": 64})


FAULTS = {
    "reused-slot-keeps-network": SlotKeepsNetwork,
    "shared-dev-shm": SharedMemoryFolder,
    "host-env-merged-with-command-env": HostEnvMerged,
    "process-limit-not-applied": ProcessLimitNotApplied,
}
