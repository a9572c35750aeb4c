"""Wrappers that pass on everything that a fault does not replace."""


class Box:
    """A sandbox with the five core methods only. A fault overrides `execute` in place of `run`."""

    def __init__(self, sound):
        self.sound = sound
        self.id = sound.id

    def run(self, command, *, timeout, stdin=b"", cwd=None, env=None):
        return self.execute(command, timeout=timeout, stdin=stdin, cwd=cwd, env=env)

    def execute(self, command, **options):
        return self.sound.run(command, **options)

    def read(self, path):
        return self.sound.read(path)

    def write(self, path, data):
        self.sound.write(path, data)

    def alive(self):
        return self.sound.alive()

    def destroy(self):
        self.sound.destroy()


class Creates:
    """A provider made of one function."""

    def __init__(self, make):
        self._make = make

    def create(self, *, lifetime, network):
        return self._make(lifetime=lifetime, network=network)


def boxed(sound, box):
    """A provider that wraps each sound sandbox in `box`."""
    return Creates(lambda **options: box(sound.create(**options)))


class _Topic:
    def __init__(self, platform, name, operations):
        self._platform = platform
        self._name = name
        self._operations = operations

    def __getattr__(self, operation):
        if operation in self._operations:
            return self._operations[operation]
        return getattr(getattr(self._platform, self._name), operation)


class Overlay:
    """A platform with some operations replaced, as in `Overlay(sound, artifacts={"merge": merge})`."""

    def __init__(self, sound, **topics):
        self._sound = sound
        self._topics = topics

    def __getattr__(self, name):
        found = getattr(self._sound, name)
        if found is None or name not in self._topics:
            return found
        return _Topic(self._sound, name, self._topics[name])


def changed(record, **fields):
    return record.model_copy(update=fields)
