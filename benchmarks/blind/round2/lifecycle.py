"""Faults in the beginning, the end and the status of a sandbox."""

import threading
import time
from contextlib import contextmanager, suppress

from sandcert.contract.errors import SandboxGone
from sandcert.contract.sandbox import Result

from .wrappers import Box, fault


def pack(folder):
    """A command that archives a folder's small files, and prints nothing if it has none."""
    found = "find . -type f -size -1025k"
    return f'cd {folder} && [ -n "$({found} -print -quit)" ] && {found} -print0 | tar -c --null -T -'


@fault("lifecycle")
class CommandsRenewLifetime(Box):
    """The lifetime is an idle timer that each new command starts again."""

    def __init__(self, sound, shared, *, lifetime, network):
        super().__init__(sound, shared, lifetime=max(lifetime, min(lifetime + 600, 3600)), network=network)
        self._lifetime = lifetime
        self._ends = time.monotonic() + lifetime
        self._destroyed = threading.Event()
        threading.Thread(target=self._reap, daemon=True).start()

    def _reap(self):
        while (left := self._ends - time.monotonic()) > 0:
            if self._destroyed.wait(left):
                return
        with suppress(Exception):  # The provider may have been closed.
            self.inner.destroy()

    def _run(self, command, **options):
        self._ends = time.monotonic() + self._lifetime
        return self.inner.run(command, **options)

    def destroy(self):
        self._destroyed.set()
        self.inner.destroy()


@fault("lifecycle")
class StatusMissesExpiry(Box):
    """The status is a stored flag, which an expiry changes only once some call has failed."""

    _running = True

    @contextmanager
    def _noticing(self):
        try:
            yield
        except SandboxGone:
            self._running = False
            raise

    def _run(self, command, **options):
        with self._noticing():
            return self.inner.run(command, **options)

    def read(self, path):
        with self._noticing():
            return self.inner.read(path)

    def write(self, path, data):
        with self._noticing():
            self.inner.write(path, data)

    def alive(self):
        return self._running

    def destroy(self):
        self.inner.destroy()
        self._running = False


@fault("lifecycle")
class InterruptedCommandSucceeds(Box):
    """When the sandbox ends under a command, the stream closes with no status and the default of 0 is reported."""

    def _run(self, command, **options):
        began = self.inner.alive()
        try:
            return self.inner.run(command, **options)
        except SandboxGone:
            if not began:
                raise
            return Result(0, b"", b"")


@fault("lifecycle")
class GoneTakenForMissingFile(Box):
    """Every not-found answer to a read is taken for a missing file, also when the sandbox is what is missing."""

    def read(self, path):
        try:
            return self.inner.read(path)
        except SandboxGone:
            raise FileNotFoundError(path) from None


@fault("lifecycle")
class RecycledSandboxKeepsTmp(Box):
    """A destroyed sandbox returns to a warm pool with all but /tmp wiped, and the next one inherits that."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        with self.shared.lock:
            left = self.shared.values.pop("tmp", None)
        if left:
            with suppress(SandboxGone):
                self._chore("tar -x --skip-old-files -C /tmp", left)

    def destroy(self):
        with suppress(SandboxGone, OSError):
            left = self.inner.run(pack("/tmp"), timeout=2).stdout
            with self.shared.lock:
                self.shared.values["tmp"] = left
        self.inner.destroy()
