"""Deep Agents is the user's to bring, so the backend here is a stand-in with its protocol's shape."""

import contextlib
import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from sandcert import Result, SandboxGone, Unavailable, Unsupported, UsageError
from sandcert.drivers.deepagents import BackendProvider, GaveUpEarly
from support.waiting import soon


class Backend:
    id = "stand-in"

    def __init__(self):
        self.calls, self.files, self.closed = [], {}, False

    def execute(self, command, *, timeout=None):
        self.calls.append((command, timeout))
        if command == "hang":
            time.sleep(timeout)
        code = 124 if command in ("hang", "exit 124") else 0
        return SimpleNamespace(
            output="/home/me\n" if command == "pwd" else "<no output>", exit_code=code, truncated=False
        )

    def upload_files(self, files):
        self.files.update(files)
        return [SimpleNamespace(error="disk full" if path == "/full" else None) for path, _ in files]

    def download_files(self, paths):
        return [
            SimpleNamespace(content=self.files.get(path), error=None if path in self.files else "file_not_found")
            for path in paths
        ]

    def close(self):
        self.closed = True


@pytest.fixture
def backend():
    return Backend()


@pytest.fixture
def sandbox(backend):
    with contextlib.closing(BackendProvider(lambda: backend)) as provider:
        yield provider.create(lifetime=60, network=True)


def test_what_a_backend_adds_to_the_output_is_not_hidden(sandbox):
    assert sandbox.run("true", timeout=5) == Result(0, b"<no output>", b"")


def test_folder_and_variables_go_into_the_command_and_input_is_refused(sandbox, backend):
    sandbox.run("ls", timeout=1.2, cwd="-a b", env={"A": "it's"})
    assert backend.calls == [("""cd './-a b' || exit; export A='it'"'"'s'; ls""", 2)]
    with pytest.raises(Unsupported, match="standard input"):
        sandbox.run("cat", timeout=5, stdin=b"x")


def test_exit_code_124_is_a_time_out_only_once_the_time_is_up(sandbox):
    assert sandbox.run("exit 124", timeout=60) == Result(124, b"<no output>", b"")
    assert sandbox.run("hang", timeout=1) == Result(None, b"<no output>", b"", timed_out=True)


def test_paths_are_made_absolute_and_errors_become_exceptions(sandbox, backend):
    sandbox.write("a/b", b"\xff")
    assert backend.files == {"/home/me/a/b": b"\xff"}
    assert sandbox.read("/home/me/a/b") == b"\xff"
    with pytest.raises(FileNotFoundError):
        sandbox.read("missing")
    with pytest.raises(OSError, match="disk full"):
        sandbox.write("/full", b"")


def test_destroying_closes_the_backend(sandbox, backend):
    sandbox.destroy()
    assert (backend.closed, sandbox.alive()) == (True, False)
    with pytest.raises(SandboxGone):
        sandbox.run("true", timeout=5)
    assert backend.calls == []


def test_a_factory_gets_what_it_asks_for_and_cleans_up_when_the_time_is_up():
    events = []

    @contextlib.contextmanager
    def factory(lifetime, network):
        events.append((lifetime, network))
        yield Backend()
        events.append("removed")

    BackendProvider(factory).create(lifetime=0.1, network=False)
    assert soon(lambda: events == [(0.1, False), "removed"])


def test_a_factory_that_cannot_turn_the_network_off_is_not_taken_to_have_done_so():
    with pytest.raises(Unsupported, match="`network` parameter"):
        BackendProvider(Backend).create(lifetime=60, network=False)


def test_something_that_is_no_sandbox_backend_is_wrong_use():
    with pytest.raises(UsageError, match="lacks execute, upload_files, download_files"):
        BackendProvider(lambda: SimpleNamespace(id="x")).create(lifetime=60, network=True)


def vendors(name, **attributes):
    return type(name, (Exception,), attributes)("from the vendor's SDK")


def test_a_vendors_own_time_out_is_one_once_the_time_is_up(sandbox, backend):
    def execute(command, *, timeout):
        time.sleep(timeout if command == "hang" else 0)
        raise vendors("CommandTimeoutError")

    backend.execute = execute
    assert sandbox.run("hang", timeout=1).timed_out
    with pytest.raises(Unavailable):
        sandbox.run("true", timeout=60)


@pytest.mark.parametrize(
    "error", [vendors("QuotaExceededError"), vendors("APIStatusError", status_code=503), ConnectionResetError()]
)
def test_a_vendors_outage_is_no_finding(sandbox, backend, error):
    backend.upload_files = Mock(side_effect=error)
    with pytest.raises(Unavailable):
        sandbox.write("file", b"")
    with pytest.raises(Unavailable):
        BackendProvider(Mock(side_effect=error)).create(lifetime=60, network=True)


def test_any_other_error_stays_the_backends(sandbox, backend):
    backend.download_files = Mock(side_effect=(error := vendors("InternalServerError", status_code=500)))
    with pytest.raises(type(error)):
        sandbox.read("file")


def test_an_older_backend_is_not_judged_on_the_time_outs_that_it_does_not_take(backend):
    backend.execute = lambda command: Backend().execute(command)
    with contextlib.closing(BackendProvider(lambda: backend)) as provider:
        assert provider.create(lifetime=60, network=True).run("true", timeout=5).exit_code == 0
        assert "timeout" in provider.declaration.cannot_show


def test_a_sandbox_that_is_left_behind_is_not_passed_over_in_silence(backend):
    backend.close = Mock(side_effect=RuntimeError("could not delete"))
    sandbox = BackendProvider(lambda: backend).create(lifetime=0.01, network=True)
    assert soon(lambda: not sandbox.alive())
    with pytest.raises(RuntimeError, match="could not delete"):
        sandbox.destroy()

    backend.close = None
    (provider := BackendProvider(lambda: backend)).create(lifetime=60, network=True).destroy()
    assert "NOT deleted" in provider.declaration.notes[-1]


def test_giving_up_early_is_the_backends_fault_if_its_service_answers(sandbox, backend):
    backend.execute = Mock(side_effect=[vendors("ReadTimeout"), None, vendors("ConnectTimeout")])
    with pytest.raises(GaveUpEarly):
        sandbox.run("sleep 20", timeout=60)
    with pytest.raises(Unavailable):
        sandbox.run("sleep 20", timeout=60)
