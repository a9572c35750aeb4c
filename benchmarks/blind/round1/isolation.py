"""Faults in isolation. None writes to the host, and each reads from it only what the caller names."""

import os
import re
from pathlib import Path

from .wrappers import Box, Creates, boxed

SET_BY_IMAGE = {"HOME", "LANG", "OLDPWD", "PATH", "PWD", "SHELL", "TMPDIR", "USER"}


def host_variables_interpolated(sound):
    """A `$NAME` in a command that the sandbox does not set is filled in from the host's environment."""

    class Faulty(Box):
        def execute(self, command, *, env, **options):
            names = set(re.findall(r"\$\{?([A-Za-z_]\w*)", command)) - SET_BY_IMAGE
            from_host = {name: os.environ[name] for name in names if name in os.environ}
            return self.sound.run(command, env={**from_host, **(env or {})}, **options)

    return boxed(sound, Faulty)


def read_falls_back_to_host(sound):
    """An absolute path that the sandbox does not have is read from the host's disk."""

    class Faulty(Box):
        def read(self, path):
            try:
                return self.sound.read(path)
            except FileNotFoundError:
                if Path(path).is_absolute() and Path(path).is_file():
                    return Path(path).read_bytes()
                raise

    return boxed(sound, Faulty)


def network_off_ignored(sound):
    """A false `network` is left out of the request as an empty value, and the server's default is on."""
    return Creates(lambda lifetime, network: Box(sound.create(lifetime=lifetime, network=True)))


def uploads_staged_in_shared_store(sound):
    """Uploads are staged by path alone, so reading a file that a sandbox lacks gives a live neighbour's."""
    staged = {}

    class Faulty(Box):
        def write(self, path, data):
            self.sound.write(path, data)
            staged[path] = (self, data)

        def read(self, path):
            try:
                return self.sound.read(path)
            except FileNotFoundError:
                owner, data = staged.get(path, (self, b""))
                if owner is not self and owner.alive():
                    return data
                raise

        def destroy(self):
            self.sound.destroy()
            for path, (owner, _) in staged.copy().items():
                if owner is self:
                    staged.pop(path, None)

    return boxed(sound, Faulty)


FAULTS = (host_variables_interpolated, read_falls_back_to_host, network_off_ignored, uploads_staged_in_shared_store)
