"""Drivers as a user would write them, for runs of the real command."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from sandcert import Result, SandboxGone, Unavailable
from sandcert.drivers import reference
from sandcert.fixtures.faults import faults
from sandcert.fixtures.faults.sandbox import FaultyProvider, FaultySandbox

sound = reference.provider


def loses_exit_codes():
    return faults("exec")["exit-code-is-0-or-1"].apply(sound())


def _with_run(run):
    class Altered(FaultySandbox):
        def run(self, command, **options):
            return self.sound.run(command, **options) if command == "true" else run(self, command)

    return FaultyProvider(sound(), Altered)


def hangs_in_run():
    def run(sandbox, command):
        Path(os.environ["STARTED"]).touch()
        sandbox.sound.run("sleep 300", timeout=300)

    return _with_run(run)


def leaks_its_key():
    def run(sandbox, command):
        key = os.environ["VENDOR_API_KEY"]
        if len(command) % 2:
            raise RuntimeError(f"401 for {key} at https://me:hunter2@vendor.invalid")
        return Result(1, b"." * 80 + key.encode() + b"." * 400, key.encode())

    return _with_run(run)


class _Creating:
    def __init__(self, create):
        self.create = lambda **options: create()


def _raise(error):
    raise error


def hangs_in_create():
    return _Creating(threading.Event().wait)


def bad_key():
    return _Creating(lambda: _raise(PermissionError("the key was refused")))


def out_of_quota():
    return _Creating(lambda: _raise(Unavailable("quota used up: 0 € left")))


def not_a_provider():
    return 42


class _Folder:
    def __init__(self):
        self.root = Path(tempfile.mkdtemp())
        self.id = self.root.name

    def _path(self, path):
        if not self.alive():
            raise SandboxGone(self.id)
        return self.root / path

    def run(self, command, *, timeout, stdin=b"", cwd=None, env=None):
        place, variables = self._path(cwd or "."), os.environ | dict(env or {})
        try:
            done = subprocess.run(
                ["sh", "-c", command], input=stdin, cwd=place, env=variables, capture_output=True, timeout=timeout
            )
        except subprocess.TimeoutExpired as late:
            return Result(None, late.stdout or b"", late.stderr or b"", timed_out=True)
        return Result(done.returncode, done.stdout, done.stderr)

    def read(self, path):
        return self._path(path).read_bytes()

    def write(self, path, data):
        self._path(path).parent.mkdir(parents=True, exist_ok=True)
        self._path(path).write_bytes(data)

    def alive(self):
        return self.root.exists()

    def destroy(self):
        shutil.rmtree(self.root, ignore_errors=True)


def only_a_folder():
    return _Creating(_Folder)


def exits_in_create():
    return _Creating(lambda: sys.exit(0))


def answers_in_text():
    class InText(_Folder):
        def run(self, command, **options):
            return Result(0, "", "")

    return _Creating(InText)


def takes_no_stdin():
    class NoStdin(_Folder):
        def run(self, command, *, timeout):
            return super().run(command, timeout=timeout)

    return _Creating(NoStdin)


def declares_a_dict():
    provider = only_a_folder()
    provider.declaration = {"versions": {"sdk": "1.0"}}
    return provider


def leaves_a_thread():
    threading.Thread(target=threading.Event().wait, daemon=False).start()
    return out_of_quota()


def slow_to_open():
    provider, folder = out_of_quota(), tempfile.mkdtemp()
    provider.close = Path(folder).rmdir
    (started := Path(os.environ["STARTED"])).touch()
    while started.exists():  # the test removes it once it has sent its signal
        time.sleep(0.05)
    time.sleep(2)
    return provider


def only_here():
    if Path.cwd().name == "elsewhere":
        raise KeyError("no key on this machine")
    return only_a_folder()
