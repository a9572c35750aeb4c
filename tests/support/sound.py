"""Targets that are sound, and unlike the reference: factories for `--sandbox py:support.sound:NAME`."""

import contextlib
import functools
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from sandcert import Result, SandboxGone, Unavailable, Unsupported
from sandcert.contract.declaration import Declaration
from sandcert.drivers import reference
from sandcert.fixtures.faults.exec.base import FaultyRun, through_text
from sandcert.fixtures.faults.files.errors import WriteNeedsItsFolder
from sandcert.fixtures.faults.sandbox import FaultyProvider, FaultySandbox

CORE = ("create", "close", "id", "run", "read", "write", "alive", "destroy")


class Remote:
    """Shows only some attributes of a provider and its sandboxes, and delays their calls."""

    def __init__(self, target, *, only=None, to_create=0.0, per_call=0.0):
        self._target, self._only, self._to_create, self._per_call = target, only, to_create, per_call

    def __getattr__(self, name):
        if self._only and name not in self._only:
            raise AttributeError(name)
        found = getattr(self._target, name)
        if not callable(found) or name == "close":
            return found

        def call(*args, **kwargs):
            time.sleep(self._to_create if name.startswith("create") else self._per_call)
            value = found(*args, **kwargs)
            if any(hasattr(value, each) for each in ("run", "create", "kill", "receive")):
                return Remote(value, only=self._only, to_create=self._to_create, per_call=self._per_call)
            return value

        return call


def core_only():
    return Remote(reference.provider(), only=CORE)


def slow():
    """One second to create, and 100 ms a call."""
    return Remote(reference.provider(), only=CORE, to_create=1.0, per_call=0.1)


def slow_with_capabilities():
    return Remote(reference.provider(), to_create=1.0, per_call=0.1)


def busybox():
    return BusyBoxProvider()


def slow_busybox():
    return Remote(BusyBoxProvider(), only=CORE, to_create=1.0, per_call=0.1)


@functools.cache
def busybox_works():
    if not (shutil.which("bwrap") and shutil.which("busybox")):
        return False
    with contextlib.closing(BusyBoxProvider()) as provider:
        return provider.create(lifetime=10, network=False).run("true", timeout=10).exit_code == 0


class BusyBoxProvider:
    """Shares no code with the reference, and takes the other side of each choice that the contract leaves open.

    It has the five methods, a static BusyBox and nothing else, an ordinary user, and a working directory with a space
    in its name. Each command gets its own bubblewrap, so children end with it.
    """

    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="sandcert-busybox-"))
        self._sandboxes = []
        programs = self._folder / "bin"
        programs.mkdir()
        shutil.copy(shutil.which("busybox"), programs)
        for name in set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}:
            (programs / name).symlink_to("busybox")

    def create(self, *, lifetime, network):
        self._sandboxes.append(sandbox := BusyBoxSandbox(self._folder, lifetime, network))
        return sandbox

    def close(self):
        for sandbox in self._sandboxes:
            sandbox.destroy()
        shutil.rmtree(self._folder, ignore_errors=True)


class BusyBoxSandbox:
    HOME = "/srv/my work"
    MISSING = 44

    def __init__(self, folder, lifetime, network):
        self.id = secrets.token_hex(8)
        self._disk = folder / self.id
        self._lock, self._running, self._ended = threading.Lock(), set(), False
        self._jail = [
            *(shutil.which("bwrap"), "--unshare-all", *["--share-net"] * network, "--die-with-parent"),
            *("--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--hostname", "box"),
            *("--ro-bind", folder / "bin", "/bin", "--proc", "/proc", "--dev", "/dev"),
            *("--bind", self._disk / "work", self.HOME, "--bind", self._disk / "tmp", "/tmp"),
            *("--remount-ro", "/", "--chdir", self.HOME),
        ]
        for name in ("work", "tmp"):
            (self._disk / name).mkdir(parents=True)
        self._expiry = threading.Timer(lifetime, self.destroy)
        self._expiry.daemon = True
        self._expiry.start()

    def run(self, command, *, timeout, stdin=b"", cwd=None, env=None):
        variables = {"PATH": "/bin", "HOME": self.HOME, **(env or {})}
        options = [word for pair in variables.items() for word in ("--setenv", *pair)]
        if cwd:
            options += ["--chdir", str(Path(self.HOME, cwd))]
        return self._execute([*options, "/bin/sh", "-c", command], stdin, timeout)

    def read(self, path):
        return self._transfer(f'[ -e "$1" ] || exit {self.MISSING}; cat -- "$1"', path, b"")

    def write(self, path, data):
        self._transfer('mkdir -p "${1%/*}/" && cat > "$1"', path, data)

    def alive(self):
        return not self._ended

    def destroy(self):
        with self._lock:
            self._ended = True
            self._expiry.cancel()
            for process in self._running:
                _kill(process)
        shutil.rmtree(self._disk, ignore_errors=True)

    def _transfer(self, script, path, data):
        place = path if path.startswith("/") else f"./{path}"
        result = self._execute(["/bin/sh", "-c", script, "sh", place], data, 60)
        if result.exit_code != 0:
            raise (FileNotFoundError if result.exit_code == self.MISSING else OSError)(f"{path}: {result.stderr}")
        return result.stdout

    def _execute(self, arguments, stdin, timeout):
        # A file, since `communicate` will not go on feeding a pipe after its time-out.
        with tempfile.TemporaryFile() as source, self._lock:
            self._check()
            source.write(stdin)
            source.seek(0)
            pipes = {"stdin": source, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = subprocess.Popen([*self._jail, *arguments], **pipes, env={}, start_new_session=True)
            self._running.add(process)
        try:
            stdout, stderr = process.communicate(timeout=timeout)
            result = Result(process.returncode, stdout, stderr)
        except subprocess.TimeoutExpired:
            _kill(process)
            result = Result(None, *process.communicate(), timed_out=True)
        with self._lock:
            self._running.remove(process)
            self._check()
        return result

    def _check(self):
        if self._ended:
            raise SandboxGone(self.id)


def _kill(process):
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


class Narrow(FaultyRun):
    """A transport that gives one stream of text, cuts it in the middle and says so, and takes only a command."""

    KEPT = 20_000

    def handle(self, call):
        if call.stdin or call.cwd or call.env:
            raise Unsupported("it takes only a command")
        result = self.send(call)
        output = through_text(result.stdout + result.stderr)
        if cut := len(output) > 2 * self.KEPT:
            output = output[: self.KEPT] + b"\n[cut]\n" + output[-self.KEPT :]
        return Result(result.exit_code, output, b"", result.timed_out, cut)


def narrow():
    provider = FaultyProvider(core_only(), Narrow)
    provider.declaration = Declaration(cannot_show=frozenset({"streams", "binary-output"}))
    return provider


def making_no_folders():
    return FaultyProvider(core_only(), WriteNeedsItsFolder)


class ReadingTheEnvironment(FaultyRun):
    """Like a driver that copies `os.environ` for each command, it needs the names there to stay put meanwhile."""

    def handle(self, call):
        if "PYTEST_CURRENT_TEST" in os.environ:
            raise KeyError("pytest is about to remove PYTEST_CURRENT_TEST")
        return self.send(call)


def reading_the_environment():
    return FaultyProvider(core_only(), ReadingTheEnvironment)


class OneCallAtATime(FaultySandbox):
    """Refuses a call that overlaps another, as it declares."""

    def __init__(self, sound, provider):
        super().__init__(sound, provider)
        free = threading.Lock()

        def alone(call, *args, **kwargs):
            if not free.acquire(blocking=False):
                raise Unavailable("another call is under way")
            try:
                return call(*args, **kwargs)
            finally:
                free.release()

        for name in ("run", "read", "write"):
            setattr(self, name, functools.partial(alone, getattr(sound, name)))


def one_call_at_a_time():
    provider = FaultyProvider(core_only(), OneCallAtATime)
    provider.declaration = Declaration(limits={"concurrent_calls": 1})
    return provider
