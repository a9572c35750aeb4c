"""Faults in creating, ending and reporting on sandboxes."""

import threading
from collections import deque
from contextlib import suppress

from sandcert.contract.errors import SandboxGone

from .wrappers import Box, Creates, boxed

LONGEST_LIFE = 3600


def commands_renew_lifetime(sound):
    """The lifetime is really an idle timer: each command starts it again, so a busy sandbox outlives it."""

    class Faulty(Box):
        def __init__(self, lifetime, network):
            super().__init__(sound.create(lifetime=max(lifetime, LONGEST_LIFE), network=network))
            self.lifetime = lifetime
            self.lock = threading.Lock()
            self.timer = None
            self.wind()

        def wind(self):
            with self.lock:
                if self.timer:
                    self.timer.cancel()
                self.timer = threading.Timer(self.lifetime, self.destroy)
                self.timer.daemon = True
                self.timer.start()

        def execute(self, command, **options):
            if self.sound.alive():
                self.wind()
            return self.sound.run(command, **options)

        def destroy(self):
            with self.lock:
                self.timer.cancel()
            self.sound.destroy()

    return Creates(Faulty)


def alive_after_expiry(sound):
    """Status comes from a record that only `destroy` updates, so an expired sandbox is still said to be alive."""

    class Faulty(Box):
        destroyed = False

        def alive(self):
            return not self.destroyed

        def destroy(self):
            self.sound.destroy()
            self.destroyed = True

    return boxed(sound, Faulty)


def destroy_raises_once_ended(sound):
    """Destroying a sandbox that has already ended passes on the server's "not found" as an error."""

    class Faulty(Box):
        def destroy(self):
            was_alive = self.sound.alive()
            self.sound.destroy()
            if not was_alive:
                raise SandboxGone(f"sandbox {self.id} not found")

    return boxed(sound, Faulty)


def recycled_sandbox_keeps_tmp(sound):
    """Destroyed sandboxes go back to a warm pool with /tmp left as it was, so a new one is not clean."""
    pool = deque(maxlen=1)

    class Faulty(Box):
        def __init__(self, inner):
            super().__init__(inner)
            with suppress(IndexError, SandboxGone):
                inner.run("tar -xf - -C /tmp", timeout=30, stdin=pool.pop())

        def destroy(self):
            try:
                with suppress(SandboxGone, OSError):
                    packed = self.sound.run('[ -n "$(ls -A /tmp)" ] && tar -cf - -C /tmp .', timeout=5)
                    if packed.exit_code == 0 and not packed.truncated:
                        pool.append(packed.stdout)
            finally:
                self.sound.destroy()

    return boxed(sound, Faulty)


class _Draining(Box):
    def __init__(self, inner):
        super().__init__(inner)
        self.lock = threading.Lock()
        self.running = 0
        self.draining = False

    def admit(self):
        if self.draining:
            raise SandboxGone(self.id)

    def execute(self, command, **options):
        with self.lock:
            self.admit()
            self.running += 1
        try:
            return self.sound.run(command, **options)
        finally:
            with self.lock:
                self.running -= 1
            if self.draining:
                self.destroy()

    def read(self, path):
        self.admit()
        return self.sound.read(path)

    def write(self, path, data):
        self.admit()
        self.sound.write(path, data)

    def alive(self):
        return not self.draining and self.sound.alive()

    def destroy(self):
        with self.lock:
            self.draining = True
            idle = not self.running
        if idle:
            self.sound.destroy()


def destroy_lets_commands_finish(sound):
    """Destroying only turns new calls away while a command runs: that one, and every process, goes on to its end."""
    return boxed(sound, _Draining)


FAULTS = (
    commands_renew_lifetime,
    alive_after_expiry,
    destroy_raises_once_ended,
    recycled_sandbox_keeps_tmp,
    destroy_lets_commands_finish,
)
