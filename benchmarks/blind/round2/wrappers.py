"""The register of faults, and wrappers that pass on whatever a fault leaves alone."""

import re
import threading
from collections.abc import Callable
from types import SimpleNamespace

FAULTS: dict[str, Callable] = {}
AREAS: dict[str, str] = {}
CHORE_SECONDS = 30


class Box:
    """A sandbox with the five core methods. `shared` belongs to all sandboxes of one provider."""

    def __init__(self, sound, shared, *, lifetime, network):
        self.shared = shared
        self.inner = sound.create(lifetime=lifetime, network=network)
        self.id = self.inner.id

    def run(self, command, *, timeout, stdin=b"", cwd=None, env=None):
        return self._run(command, timeout=timeout, stdin=stdin, cwd=cwd, env=env)

    def read(self, path):
        return self.inner.read(path)

    def write(self, path, data):
        self.inner.write(path, data)

    def alive(self):
        return self.inner.alive()

    def destroy(self):
        self.inner.destroy()

    def _run(self, command, **options):
        return self.inner.run(command, **options)

    def _chore(self, command, stdin=b""):
        """Run a command of the implementation's own."""
        return self.inner.run(command, timeout=CHORE_SECONDS, stdin=stdin)


class Boxes:
    """A provider of one kind of `Box`."""

    def __init__(self, sound, kind):
        self._sound = sound
        self._kind = kind
        self._shared = SimpleNamespace(lock=threading.RLock(), values={})

    def create(self, *, lifetime, network):
        return self._kind(self._sound, self._shared, lifetime=lifetime, network=network)

    def close(self):
        if close := getattr(self._sound, "close", None):
            close()


class Patch:
    """A platform's defect. A method named `TOPIC__OPERATION` takes the place of that operation."""

    def __init__(self, sound):
        self.sound = sound
        self.lock = threading.RLock()
        self.memory = {}


class PatchedTopic:
    def __init__(self, patch, name):
        self._patch = patch
        self._name = name

    def __getattr__(self, operation):
        replacement = getattr(self._patch, f"{self._name}__{operation}", None)
        return replacement or getattr(getattr(self._patch.sound, self._name), operation)


class PatchedPlatform:
    def __init__(self, patch):
        self._patch = patch
        self._topics = {name.partition("__")[0] for name in dir(patch) if "__" in name}

    def __getattr__(self, name):
        found = getattr(self._patch.sound, name)
        return PatchedTopic(self._patch, name) if found is not None and name in self._topics else found


def fault(area):
    """Register a `Box` or a `Patch` under its name in kebab case."""

    def register(kind):
        def apply(sound):
            return Boxes(sound, kind) if issubclass(kind, Box) else PatchedPlatform(kind(sound))

        name = re.sub(r"(?<!^)(?=[A-Z])", "-", kind.__name__).lower()
        apply.__doc__ = kind.__doc__
        apply.__name__ = name.replace("-", "_")
        FAULTS[name] = apply
        AREAS[name] = area
        return kind

    return register
