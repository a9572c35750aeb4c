"""Who a sandbox belongs to, and what is left when they go."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from sandcert import SandboxGone
from sandcert_reference.sandbox import NamespaceProvider
from support.processes import running
from support.users import AS_ORDINARY_USER
from support.waiting import soon

OWNER = """
import signal, sys
from sandcert_reference.sandbox import NamespaceProvider
signal.signal(signal.SIGINT, signal.SIG_IGN)
provider = NamespaceProvider(sys.argv[1] or None)
sandbox = provider.create(lifetime=float(sys.argv[2]), network=True)
sandbox.run("echo kept > file; setsid sleep 100 &", timeout=30)
print(sandbox.id, flush=True)
input()
print(sandbox.run("cat file", timeout=30).stdout.decode(), end="", flush=True)
provider.close()
print("closed", flush=True)
input()
"""


class Owner:
    """Another process, which has made one busy sandbox."""

    def __init__(self, stack, folder="", lifetime=100, prefix=()):
        self.process = subprocess.Popen(
            [*prefix, sys.executable, "-c", OWNER, str(folder), str(lifetime)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        stack.enter_context(self.process)
        stack.callback(self.process.kill)
        self.sandbox_id = self.process.stdout.readline().strip()
        self._started = psutil.Process(self.process.pid).children(recursive=True)
        assert self._started

    def read_and_close(self):
        print(file=self.process.stdin, flush=True)
        return self.process.stdout.readline() + self.process.stdout.readline()

    def left(self):
        return running(self._started)


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


def test_closing_leaves_no_process(stack):
    owner = Owner(stack)
    assert owner.read_and_close() == "kept\nclosed\n"
    assert owner.left() == []


def test_an_ordinary_user_can_have_one(stack):
    assert Owner(stack, prefix=AS_ORDINARY_USER).read_and_close() == "kept\nclosed\n"


def test_ctrl_c_at_the_terminal_does_not_reach_a_sandbox(stack):
    owner = Owner(stack)
    os.killpg(owner.process.pid, signal.SIGINT)
    assert owner.read_and_close() == "kept\nclosed\n"


def test_killing_the_owner_leaves_no_process(stack):
    owner = Owner(stack)
    owner.process.kill()
    assert soon(lambda: not owner.left())


def test_with_a_folder_a_sandbox_outlives_its_owner_and_ends_with_the_folder(stack, tmp_path):
    owner = Owner(stack, tmp_path / "state")
    owner.process.kill()
    owner.process.wait()

    successor = stack.enter_context(contextlib.closing(NamespaceProvider(tmp_path / "state")))
    assert successor.list() == [owner.sandbox_id]
    assert successor.connect(owner.sandbox_id).read("file") == b"kept\n"
    with pytest.raises(SandboxGone):
        NamespaceProvider(tmp_path / "other").connect(owner.sandbox_id)

    shutil.rmtree(tmp_path / "state")
    assert soon(lambda: not owner.left())


def test_with_a_folder_closing_one_replica_spares_the_sandboxes(stack, tmp_path):
    owner = Owner(stack, tmp_path)
    owner.read_and_close()
    replica = stack.enter_context(contextlib.closing(NamespaceProvider(tmp_path)))
    assert replica.connect(owner.sandbox_id).alive()
    replica.sweep()
    assert soon(lambda: not owner.left())


def test_a_sandbox_expires_though_its_owner_was_killed(stack, tmp_path):
    owner = Owner(stack, tmp_path, lifetime=2)
    owner.process.kill()
    assert soon(lambda: not owner.left())
