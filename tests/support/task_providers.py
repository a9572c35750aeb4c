"""Sandbox providers of the kinds that users bring, for running the task platform on."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from sandcert import Result, SandboxGone, Unsupported
from sandcert.drivers import open_sandbox


class Folder:
    """A folder and `subprocess`: no isolation at all."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="sandcert-test-"))
        self.id = self.folder.name

    def run(self, command, *, timeout, stdin=b"", cwd=None, env=None):
        if not self.alive():
            raise SandboxGone
        done = subprocess.run(["sh", "-c", command], cwd=self.folder, input=stdin, capture_output=True, timeout=timeout)
        return Result(done.returncode, done.stdout, done.stderr)

    def read(self, path):
        return (self.folder / path).read_bytes()

    def write(self, path, data):
        (self.folder / path).write_bytes(data)

    def alive(self):
        return self.folder.exists()

    def destroy(self):
        shutil.rmtree(self.folder, ignore_errors=True)


class Folders:
    def create(self, *, lifetime, network):
        return Folder()


class FiveMethods:
    """The reference's sandboxes, with no way to reconnect."""

    def __init__(self):
        self._provider = open_sandbox(None)
        self.close = self._provider.close

    def create(self, *, lifetime, network):
        return self._provider.create(lifetime=lifetime, network=network)


class Offline(FiveMethods):
    """Its sandboxes reach nothing, whatever is asked for."""

    def create(self, *, lifetime, network):
        return super().create(lifetime=lifetime, network=False)


class NoSandboxes:
    def create(self, *, lifetime, network):
        raise Unsupported("there are no sandboxes here")
