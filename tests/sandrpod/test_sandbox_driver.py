"""The sandbox driver passes SandrPod's answers on unchanged, and says whose fault an error is."""

import itertools
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import httpx
import psutil
import pytest
import respx

from sandcert import RateLimited, Result, SandboxGone, Unavailable, Unsupported, UsageError
from sandcert.contract import capabilities
from sandcert.drivers import open_sandbox
from sandcert.drivers.sandrpod.api import Api, ApiError, CutShort
from sandcert.drivers.sandrpod.events import pieces
from sandcert.drivers.sandrpod.providers import PoderProvider
from support.processes import running, with_argument
from support.waiting import soon

URL = "http://127.0.0.1:18080"
URL_WITHOUT_PODER = "http://127.0.0.1:18081"  # and with -rate-limit 1


@pytest.fixture
def provider(tape):
    return open_sandbox(f"sandrpod:{URL}")


@pytest.fixture
def sandbox(provider):
    sandbox = provider.create(lifetime=600, network=True)
    yield sandbox
    sandbox.destroy()


def user_key(url, name, role="user"):
    return Api.open(url).call("POST", "/api/v1/tokens", json={"name": name, "role": role}).json()["key"]


def test_output_is_not_mended(sandbox):
    assert sandbox.run("echo out; echo err >&2; exit 3", timeout=10) == Result(3, b"out", b"err")


def test_only_a_real_time_out_is_one(sandbox):
    late = sandbox.run("echo so far; sleep 9", timeout=0.5)
    assert (late.exit_code, late.timed_out, late.stdout) == (None, True, b"so far\n")
    assert sandbox.run("exit 124", timeout=10) == Result(124, b"", b"")


def test_input_folder_and_variables_go_through_the_process_manager(sandbox):
    result = sandbox.run("cat; pwd; echo $A >&2; exit 2", timeout=10, stdin=b"\xff\0", cwd="/bin", env={"A": "b c"})
    assert result == Result(2, b"\xff\0/bin\n", b"b c\n")


def test_streamed_output_keeps_its_blank_lines(sandbox):
    heard = []
    result = sandbox.stream(
        "printf 'a\\n\\nb\\n\\n'; exit 4", timeout=10, on_stdout=heard.append, on_stderr=heard.append
    )
    assert result == Result(4, b"a\n\nb\n\n", b"")
    assert b"".join(heard) == result.stdout


@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_events_may_be_cut_anywhere(size):
    wire = b"event: stdout\ndata: a\n\nevent: no\n\n\nevent: stderr\ndata: \n\n\nevent: exit\ndata: 0\n\n"
    got = {}
    for kind, data in pieces(wire[at : at + size] for at in range(0, len(wire), size)):
        got[kind] = got.get(kind, b"") + data
    assert got == {"": b"", "stdout": b"a\n\nevent: no\n", "stderr": b"\n", "exit": b"0"}


def test_files_round_trip_and_errors_stay_errors(sandbox):
    sandbox.write("new/a b&c", b"\0\xff\r\n")
    assert sandbox.read("new/a b&c") == b"\0\xff\r\n"
    with pytest.raises(FileNotFoundError):
        sandbox.read("missing")
    with pytest.raises(ApiError, match="is a directory"):
        sandbox.write("new", b"not into the folder")


def test_a_destroyed_sandbox_is_gone_and_not_a_missing_file(provider, sandbox):
    assert (sandbox.alive(), provider.list()) == (True, [sandbox.id])
    sandbox.destroy()
    assert (sandbox.alive(), provider.list()) == (False, [])
    for call in (
        lambda: sandbox.read("any"),
        lambda: sandbox.run("true", timeout=1),
        lambda: provider.connect(sandbox.id),
    ):
        with pytest.raises(SandboxGone):
            call()


def test_the_driver_keeps_the_lifetime_and_says_so(tape, provider):
    with pytest.raises(Unsupported):
        provider.create(lifetime=600, network=False)
    sandbox = provider.create(lifetime=0.1, network=True)
    give_up = time.monotonic() + 20
    while f"DELETE /api/v1/sandboxes/{sandbox.id}" not in tape.requests:
        assert time.monotonic() < give_up
        time.sleep(0.05)
    assert "lifetime" in provider.declaration.supplies


def test_a_container_that_was_not_ready_is_noted(provider, sandbox):
    assert "before it took calls" in provider.declaration.notes[-1]
    assert "readiness" in provider.declaration.supplies


def test_a_paused_sandbox_lives_on(sandbox):
    sandbox.pause()
    assert sandbox.alive()
    sandbox.resume(lifetime=600)
    assert sandbox.run("printf back", timeout=10).stdout == b"back"


def test_the_eleventh_command_is_asked_to_wait(sandbox):
    with ThreadPoolExecutor(11) as pool:
        errors = [
            each.exception() for each in [pool.submit(sandbox.run, f"sleep 2 # {n}", timeout=9) for n in range(11)]
        ]
    assert [type(error) for error in errors if error] == [RateLimited]


def test_another_user_finds_nothing(tape, monkeypatch):
    monkeypatch.setenv("SANDRPOD_OTHER_TOKEN", user_key(URL, "other"))
    provider = open_sandbox(f"sandrpod:{URL}")
    sandbox = provider.create(lifetime=600, network=True)
    assert provider.other_tenant().list() == []
    with pytest.raises(SandboxGone):
        provider.other_tenant().connect(sandbox.id)
    sandbox.destroy()


def test_an_admin_is_no_second_tenant(tape, monkeypatch):
    monkeypatch.setenv("SANDRPOD_OTHER_TOKEN", user_key(URL, "second admin", "admin"))
    with pytest.raises(UsageError, match="SANDRPOD_OTHER_TOKEN is an admin's"):
        open_sandbox(f"sandrpod:{URL}")


def test_a_bad_token_is_the_users_fault(tape, monkeypatch):
    monkeypatch.setenv("SANDRPOD_TOKEN", "wrong")
    with pytest.raises(UsageError, match="refused the token in SANDRPOD_TOKEN"):
        open_sandbox(f"sandrpod:{URL}")


def test_a_bad_image_is_the_users_fault_and_leaves_no_record(provider, monkeypatch):
    monkeypatch.setenv("SANDRPOD_IMAGE", "127.0.0.1:1/missing")
    with pytest.raises(UsageError, match=r"No such image.*SANDRPOD_IMAGE"):
        provider.create(lifetime=600, network=True)
    assert provider.list() == []


def test_a_server_without_a_poder_is_named(tape):
    with pytest.raises(UsageError, match="no local Poder"):
        open_sandbox(f"sandrpod:{URL_WITHOUT_PODER}").create(lifetime=600, network=True)


def test_a_rate_limit_is_no_finding(tape, monkeypatch):
    monkeypatch.setenv("SANDRPOD_TOKEN", user_key(URL_WITHOUT_PODER, "hasty"))
    provider = open_sandbox(f"sandrpod:{URL_WITHOUT_PODER}")
    provider.list()
    with pytest.raises(RateLimited):
        provider.list()


def test_an_address_that_is_wrong_or_silent_is_no_finding():
    with pytest.raises(UsageError, match="sandrpod:https://HOST"):
        open_sandbox("sandrpod:127.0.0.1:18080")
    with respx.mock() as router:
        router.get(f"{URL}/health").side_effect = [httpx.Response(200, text="<html>"), httpx.ConnectError("refused")]
        with pytest.raises(UsageError, match="does not answer as a SandrPod server"):
            open_sandbox(f"sandrpod:{URL}")
        with pytest.raises(Unavailable):
            open_sandbox(f"sandrpod:{URL}")


def test_a_direct_agent_is_started_and_leaves_nothing(agent):
    provider = open_sandbox(f"sandrpod:{URL}")
    sandbox = provider.create(lifetime=600, network=True)
    (process,) = with_argument(sandbox.id, psutil.Process().children())
    folder = process.environ()["HOME"]

    assert "admin-token-for-tests" not in " ".join(process.cmdline())
    assert sandbox.run("printf hello", timeout=10).stdout == b"hello"
    assert "pause" not in capabilities.claimed(sandbox, capabilities.OF_SANDBOX)
    assert "lifecycle" in provider.declaration.supplies

    sandbox.destroy()
    assert (process.is_running(), sandbox.alive(), Path(folder).exists()) == (False, False, False)


def test_a_program_that_is_no_agent_is_the_users_fault(tape, monkeypatch):
    monkeypatch.setenv("SANDRPOD_AGENT", "no-such-program")
    with pytest.raises(UsageError, match="no program that can be run"):
        open_sandbox(f"sandrpod:{URL}")
    monkeypatch.setenv("SANDRPOD_AGENT", "false")
    with pytest.raises(UsageError, match="ended at once"):
        open_sandbox(f"sandrpod:{URL}").create(lifetime=600, network=True)


def test_an_agent_does_not_outlive_a_suite_that_is_killed(stand_in, tmp_path):
    script = """
import os, pathlib, sys, types
from sandcert.drivers.sandrpod.agent import Agent
api, folder = types.SimpleNamespace(token="", url="", state=lambda name: "RUNNING"), pathlib.Path(sys.argv[2])
(agent := Agent(sys.argv[1], api, "name", folder, folder)).start([], {})
print(agent._process.pid, flush=True)
input()
"""
    arguments = [sys.executable, "-c", script, stand_in, tmp_path]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as suite:
        agent = psutil.Process(int(suite.stdout.readline()))
        suite.kill()
    assert soon(lambda: not running([agent]))


@pytest.fixture
def server():
    """Answers as a test says, where the real one could be brought to it only by luck or in a minute."""
    with respx.mock(base_url=f"{URL}/api/v1/sandboxes", assert_all_called=False) as router:
        yield router


def limited_once(then):
    return [httpx.Response(429, text="rate limit exceeded"), then]


def test_a_rate_limit_midway_neither_strands_a_sandbox_nor_runs_a_command_twice(server, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    created = server.post(path__regex="^/?$").respond(201)
    server.get(path__regex="/toolbox/info").side_effect = limited_once(httpx.Response(200))
    started = server.post(path__regex="/procmgr/start").respond(json={"pid": 7})
    server.post(path__regex="/procmgr/stdin-close").respond(204)
    server.get(path__regex="/procmgr/stream").side_effect = limited_once(
        httpx.Response(200, json={"type": "end", "exit_code": 3})
    )
    server.post(path__regex="/procmgr/signal").side_effect = limited_once(httpx.Response(404))
    server.get().respond(json={"state": "RUNNING"})

    sandbox = PoderProvider(Api(URL, "", "")).create(lifetime=600, network=True)
    process = sandbox.start("exit 3")
    assert process.wait(timeout=30).exit_code == 3
    process.kill()  # too late, which is no error
    assert (created.call_count, started.call_count) == (1, 1)


def test_a_command_that_the_server_cuts_off_before_its_time_out_is_no_outage(server, monkeypatch):
    server.post("/execute").respond(502, text="failed to proxy request")
    monkeypatch.setattr("sandcert.drivers.sandrpod.api.time", Mock(monotonic=itertools.count(step=61).__next__))
    with pytest.raises(CutShort, match="given 300 s"):
        Api(URL, "", "").execute("name", "sleep 65", 300)
