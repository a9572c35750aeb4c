"""Faults in keeping a sandbox apart. They read from the host only what a call names, and write nothing there."""

import os
import re
from contextlib import suppress
from pathlib import Path
from shlex import quote

from sandcert.contract.errors import SandboxGone

from .lifecycle import pack
from .wrappers import Box, fault

SET_BY_IMAGE = {"HOME", "IFS", "LANG", "OLDPWD", "PATH", "PPID", "PWD", "SHELL", "SHLVL", "TMPDIR", "USER", "_"}


@fault("isolation")
class HostVariablesInterpolated(Box):
    """A `$NAME` in a command that the sandbox does not set is filled in from the host's environment."""

    def _run(self, command, *, env, **options):
        named = set(re.findall(r"\$\{?([A-Za-z_]\w*)", command)) - SET_BY_IMAGE
        leaked = {name: os.environ[name] for name in named if name in os.environ}
        return self.inner.run(command, env={**leaked, **(env or {})} or None, **options)


@fault("isolation")
class ReadFollowsLinkToHost(Box):
    """The file service runs on the host, where it follows a link that leads nowhere inside the sandbox."""

    def read(self, path):
        try:
            return self.inner.read(path)
        except FileNotFoundError:
            target = Path(os.fsdecode(self._chore(f"readlink -n -- {quote(path)}").stdout))
            if target.is_absolute() and target.is_file():
                return target.read_bytes()
            raise


@fault("isolation")
class NetworkPolicySticks(Box):
    """Allowing the network changes the provider's shared defaults, so later sandboxes have it though denied."""

    def __init__(self, sound, shared, *, lifetime, network):
        with shared.lock:
            network = shared.values["network"] = network or shared.values.get("network", False)
        super().__init__(sound, shared, lifetime=lifetime, network=network)


@fault("isolation")
class SharedMemoryFolderShared(Box):
    """All sandboxes mount one /dev/shm, so each finds the files that the others put there."""

    _seen = b""

    def _pull(self):
        with self.shared.lock:
            latest = self.shared.values.get("shm", b"")
            if latest != self._seen:
                self._chore("tar -x -C /dev/shm", latest)
                self._seen = latest

    def _push(self):
        with suppress(SandboxGone, OSError):
            mine = self._chore(pack("/dev/shm")).stdout
            with self.shared.lock:
                if mine and mine != self._seen:
                    self._seen = self.shared.values["shm"] = mine

    def _run(self, command, **options):
        self._pull()
        result = self.inner.run(command, **options)
        self._push()
        return result

    def read(self, path):
        self._pull()
        return self.inner.read(path)

    def write(self, path, data):
        self._pull()
        self.inner.write(path, data)
        self._push()
