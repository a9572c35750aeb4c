"""Wrappers that change nothing. A fault overrides the part that it gets wrong."""

from sandcert.contract.declaration import declaration_of

HOUSEKEEPING_SECONDS = 30


class Sandbox:
    """The core methods of a sandbox, and no capability."""

    def __init__(self, inner, provider):
        self._inner = inner
        self._provider = provider
        self.id = inner.id

    def run(self, command, *, timeout, stdin=b"", cwd=None, env=None):
        return self._run(command, timeout=timeout, stdin=stdin, cwd=cwd, env=env)

    def _run(self, command, **options):
        return self._inner.run(command, **options)

    def _shell(self, command, stdin=b""):
        """Run a command of the service's own."""
        return self._inner.run(command, timeout=HOUSEKEEPING_SECONDS, stdin=stdin)

    def read(self, path):
        return self._inner.read(path)

    def write(self, path, data):
        self._inner.write(path, data)

    def alive(self):
        return self._inner.alive()

    def destroy(self):
        self._inner.destroy()


class Provider:
    """The core method of a provider, with its declaration and `close`."""

    def __init__(self, inner, sandbox=Sandbox):
        self._inner = inner
        self._sandbox = sandbox
        self.declaration = declaration_of(inner)

    def create(self, *, lifetime, network):
        return self._sandbox(self._inner.create(lifetime=lifetime, network=network), self)

    def close(self):
        if close := getattr(self._inner, "close", None):
            close()


def each_sandbox(sandbox):
    """The fault of a provider whose sandboxes are all of this class."""
    return lambda sound: Provider(sound, sandbox)


class Topic:
    """One topic of a platform. What is not overridden is passed on."""

    def __init__(self, platform, name):
        self._platform = platform
        self._name = name

    @property
    def _inner(self):
        return getattr(self._platform, self._name)

    def __getattr__(self, name):
        return getattr(self._inner, name)


class Platform:
    """A platform with some topics replaced. Other topics, hooks, the declaration and `close` are passed on."""

    def __init__(self, inner, **topics):
        self._inner = inner
        vars(self).update(topics)

    def __getattr__(self, name):
        return getattr(self._inner, name)


def with_topics(**topics):
    """The fault of a platform whose named topics are of these classes."""
    return lambda sound: Platform(sound, **{name: topic(sound, name) for name, topic in topics.items()})
