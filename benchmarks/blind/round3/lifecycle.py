"""Faults in creating, ending and reporting on sandboxes."""

import contextlib
import threading
import time

from sandcert import Result, SandboxGone

from .wrappers import Provider, Sandbox, each_sandbox


def _later(seconds, action):
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


class _IdleSandbox(Sandbox):
    def __init__(self, inner, provider, lifetime):
        super().__init__(inner, provider)
        self._lifetime = lifetime
        self._ended = False
        self._touch()
        self._watch()

    def _touch(self):
        self._deadline = time.monotonic() + self._lifetime

    def _watch(self):
        left = self._deadline - time.monotonic()
        if left > 0 and not self._ended:
            self._timer = _later(left, self._watch)
        else:
            self._inner.destroy()

    def _run(self, command, **options):
        self._touch()
        return super()._run(command, **options)

    def destroy(self):
        self._ended = True
        if timer := getattr(self, "_timer", None):
            timer.cancel()
        super().destroy()


class IdleTimeout(Provider):
    """The lifetime is an idle time-out: every command starts it again, so a sandbox in use does not expire."""

    def create(self, *, lifetime, network):
        longest = self.declaration.limits.get("max_lifetime", 3600)
        if not 0 < lifetime < longest:
            return super().create(lifetime=lifetime, network=network)
        return _IdleSandbox(self._inner.create(lifetime=longest, network=network), self, lifetime)


class StatusFromRecord(Sandbox):
    """Status comes from a record that only `destroy` updates, so a sandbox that has expired is still shown alive."""

    _destroyed = False

    def alive(self):
        return not self._destroyed

    def destroy(self):
        super().destroy()
        self._destroyed = True


class QueuedDestroy(Sandbox):
    """Destroying marks the sandbox as gone and queues the work. For two more seconds it still takes calls."""

    _destroyed = False

    def alive(self):
        return not self._destroyed and super().alive()

    def destroy(self):
        if not self._destroyed:
            self._destroyed = True
            _later(2, super().destroy)


class EndOfStreamIsSuccess(Sandbox):
    """When the sandbox ends under a running command, the closed stream is taken for a clean exit with code 0."""

    def _run(self, command, **options):
        was_alive = self._inner.alive()
        try:
            return super()._run(command, **options)
        except SandboxGone:
            if not was_alive:
                raise
            return Result(0, b"", b"")


class _PooledSandbox(Sandbox):
    def destroy(self):
        with contextlib.suppress(SandboxGone, OSError):
            packed = self._inner.run('cd /tmp && [ -n "$(ls -A)" ] && tar c . | head -c 1048576', timeout=5)
            if packed.stdout:
                self._provider.leftovers.append(packed.stdout)
        super().destroy()


class RecycledTmp(Provider):
    """Destroyed sandboxes go back to a warm pool with only the work folder wiped, so a new one has an old /tmp."""

    def __init__(self, inner):
        super().__init__(inner, _PooledSandbox)
        self.leftovers = []

    def create(self, *, lifetime, network):
        sandbox = super().create(lifetime=lifetime, network=network)
        with contextlib.suppress(IndexError, SandboxGone):
            sandbox.run("tar x -C /tmp", timeout=5, stdin=self.leftovers.pop())
        return sandbox


FAULTS = {
    "activity-renews-lifetime": IdleTimeout,
    "expired-shown-alive": each_sandbox(StatusFromRecord),
    "destroy-only-queued": each_sandbox(QueuedDestroy),
    "interrupted-command-succeeds": each_sandbox(EndOfStreamIsSuccess),
    "pool-keeps-tmp": RecycledTmp,
}
