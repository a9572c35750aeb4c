"""A provider with only the five core methods, on bubblewrap, which shares no code with the reference.

Each command gets namespaces of its own over the sandbox's folders. Tests subclass it to take one wall away.
"""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from sandcert import Result, SandboxGone


def works():
    return (
        bool(shutil.which("bwrap"))
        and subprocess.run(["bwrap", "--unshare-all", "--bind", "/", "/", "true"]).returncode == 0
    )


class Bubble:
    delay = 0.0

    def __init__(self, provider, lifetime, network):
        self.provider, self.network = provider, network
        self.id = secrets.token_hex(6)
        self.root = provider.folder / self.id
        for name in ("work", "tmp"):
            (self.root / name).mkdir(parents=True)
        self.ended, self.running, self.lock = False, set(), threading.Lock()
        self.timer = threading.Timer(lifetime, self.end)
        self.timer.daemon = True
        self.timer.start()

    def namespaces(self):
        return ["--unshare-all", *(["--share-net"] if self.network else [])]

    def image(self):
        return [word for path in ("/usr", "/etc", "/bin", "/lib", "/lib64") for word in ("--ro-bind-try", path, path)]

    def extra(self):
        return []

    def launch(self, arguments, **options):
        return subprocess.Popen(arguments, **{"env": {}, **options})

    def run(self, command, *, timeout, stdin=b"", cwd=None, env=None):
        time.sleep(self.delay)
        variables = {"PATH": "/usr/bin:/bin", "HOME": "/work", **(env or {})}
        arguments = [shutil.which("bwrap"), *self.namespaces(), "--die-with-parent", "--cap-drop", "ALL", *self.image()]
        arguments += ["--proc", "/proc", "--dev", "/dev", "--bind", self.root / "work", "/work"]
        arguments += ["--bind", self.root / "tmp", "/tmp", *self.extra(), "--clearenv"]
        arguments += [word for pair in variables.items() for word in ("--setenv", *pair)]
        arguments += ["--chdir", os.path.join("/work", cwd or ""), "/bin/sh", "-c", command]  # noqa: PTH118
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.lock:
            self.check()
            process = self.launch(arguments, start_new_session=True, **pipes)
            self.running.add(process)
        with process:
            try:
                stdout, stderr = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                self.kill(process)
                return Result(None, *process.communicate(), timed_out=True)
            finally:
                self.running.discard(process)
        self.check()
        return Result(process.returncode, stdout, stderr)

    def read(self, path):
        return self.on_disk(path).read_bytes()

    def write(self, path, data):
        target = self.on_disk(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)

    def on_disk(self, path):
        time.sleep(self.delay)
        self.check()
        return self.confine(path)

    def confine(self, path):
        found = (self.root / "work" / path).resolve()
        if not found.is_relative_to(self.root.resolve()):
            raise PermissionError(path)
        return found

    def alive(self):
        time.sleep(self.delay)
        return not self.ended

    def destroy(self):
        time.sleep(self.delay)
        self.end()

    def end(self):
        with self.lock:
            self.ended = True
            self.timer.cancel()
            for process in list(self.running):
                self.kill(process)
            self.wipe()

    def wipe(self):
        shutil.rmtree(self.root, ignore_errors=True)

    def kill(self, process):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def check(self):
        if self.ended:
            raise SandboxGone(self.id)


class BusyBubble(Bubble):
    """Has BusyBox and nothing else."""

    def image(self):
        return ["--ro-bind", self.provider.busybox_folder(), "/bin"]


class Bubbles:
    def __init__(self, kind=Bubble, seconds_to_create=0.0):
        self.kind, self.seconds_to_create = kind, seconds_to_create
        self.folder = Path(tempfile.mkdtemp(prefix="bubbles-"))
        self.made, self.most_at_once, self._lock = [], 0, threading.Lock()

    def create(self, *, lifetime, network):
        time.sleep(self.seconds_to_create)
        self.made.append(sandbox := self.kind(self, lifetime, network))
        self.most_at_once = max(self.most_at_once, sum(not each.ended for each in self.made))
        return sandbox

    def busybox_folder(self):
        folder = self.folder / "bin"
        with self._lock:
            if not folder.exists():
                folder.mkdir()
                shutil.copy(shutil.which("busybox"), folder)
                for name in set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}:
                    (folder / name).symlink_to("busybox")
        return folder

    def close(self):
        for each in self.made:
            Bubble.end(each)
        shutil.rmtree(self.folder, ignore_errors=True)
