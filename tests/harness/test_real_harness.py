"""The real Harness, from its makers' package, on the reference sandbox."""

import contextlib
import importlib.util
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandcert import Refused
from sandcert.contract.manifests import HandoffOwner
from sandcert.drivers import open_platform, open_sandbox
from support.cli import report_in, sandcert, statuses
from support.needs import need, need_sandbox
from support.waiting import soon

OWNER = HandoffOwner(role="operator", name="night rota")


@pytest.fixture(autouse=True)
def _harness():
    need(importlib.util.find_spec("deepseek_harness"), "the extra `harness`")
    need_sandbox()


def test_the_launch_items_are_judged_on_harness(tmp_path):
    only = ["--only", "SESSION-002", "--only", "SESSION-004", "--only", "SESSION-007"]
    done = sandcert("run", "--platform", "harness", *only, "--out", tmp_path, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert statuses(report_in(tmp_path)["results"]) == dict.fromkeys(only[1::2], "pass")
    assert "The driver supplies" in (tmp_path / "report.json").read_text()


def test_a_new_harness_has_what_the_killed_one_stored_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "the-users-own")
    with (
        contextlib.closing(open_sandbox(None)) as provider,
        contextlib.closing(open_platform("harness", tmp_path, lambda: provider)) as platform,
        ThreadPoolExecutor() as pool,
    ):
        sessions = platform.sessions
        sessions.open("a b/c", OWNER, 300)
        session = sessions._sessions["a b/c"]
        first = session.runtime.process
        assert "the-users-own" not in first.environ().values()
        assert sessions.run("a b/c", "printf %s-%s before 报告").output == "before-报告"
        assert all("mcp" in tool["name"] for tool in session.stage.requests[-1]["tools"])

        turn = pool.submit(sessions.run, "a b/c", "touch begun; sleep 200")
        session.sandbox.run("until [ -e begun ]; do sleep 0.1; done", timeout=100)
        sessions.destroy_environment("a b/c")
        with pytest.raises(Refused, match="environment_gone"):
            turn.result()
        assert not first.is_running()

        status = sessions.status("a b/c")
        assert (status.session_exists, status.environment) == (True, "gone")
        sessions.resume("a b/c")
        sessions.run("a b/c", "true")
        assert "before-报告" in str(session.stage.requests[-1]["messages"])

        platform.process.restart()
        assert sessions.status("a b/c").session_exists
        session.runtime.process.kill()  # behind the driver's back
        assert soon(lambda: not session.is_running())
        [log] = tmp_path.rglob("session.v4.jsonl.zstd")
        log.unlink()
        assert not sessions.status("a b/c").session_exists
