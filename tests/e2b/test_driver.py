"""The driver says whose fault an error is, and hides none of the service's."""

import importlib.metadata
import sys
from unittest.mock import Mock, call

import e2b
import pytest
from e2b.sandbox_sync.commands.command import Commands

from sandcert import RateLimited, SandboxGone, Unavailable, Unsupported, UsageError
from sandcert.contract import capabilities
from sandcert.drivers import open_sandbox
from sandcert.drivers.e2b.service import Service

CREATE, START = "POST /v2/sandboxes", "POST /process.Process/Start"


@pytest.fixture
def provider(gateway):
    return open_sandbox("e2b")


@pytest.fixture
def sandbox(provider):
    return create(provider)


def create(provider):
    return provider.create(lifetime=60, network=False)


def everything_in_the_account():
    return [each.sandbox_id for each in e2b.Sandbox.list().next_items()]


@pytest.mark.parametrize(
    ("variables", "cure"),
    [
        ({"E2B_API_KEY": ""}, "set E2B_API_KEY"),
        ({"E2B_DEBUG": "True"}, "only pretends"),
        ({"E2B_API_URL": "", "E2B_DOMAIN": ""}, "set E2B_API_URL too"),
        ({"E2B_OTHER_API_KEY": "e2b_" + "0" * 40}, "another team's key"),
    ],
)
def test_settings_that_would_mislead_are_refused_before_any_call(gateway, monkeypatch, variables, cure):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=cure):
        open_sandbox("e2b")
    assert gateway.seen == []


def test_a_missing_sdk_is_named_with_its_cure(gateway, monkeypatch):
    monkeypatch.setitem(sys.modules, "e2b", None)
    with pytest.raises(UsageError, match="extra `e2b`"):
        open_sandbox("e2b")


def test_a_bad_key_or_template_is_the_users_fault(gateway, monkeypatch):
    with pytest.raises(UsageError, match=r"'no-such'.*e2b:TEMPLATE"):
        create(open_sandbox("e2b:no-such"))
    monkeypatch.setenv("E2B_API_KEY", "e2b_" + "9" * 40)
    with pytest.raises(UsageError, match="refused the key in E2B_API_KEY"):
        create(open_sandbox("e2b"))


@pytest.mark.parametrize(
    ("status", "error"), [(429, RateLimited), (500, Unavailable), (502, Unavailable), (503, Unavailable)]
)
def test_quota_and_outages_are_no_findings_and_a_create_is_sent_once(gateway, provider, status, error):
    gateway.answer(CREATE, status, "not now")
    with pytest.raises(Unavailable) as raised:
        create(provider)
    assert type(raised.value) is error
    assert gateway.seen == [CREATE]


def test_closing_destroys_the_orphan_of_a_lost_reply_and_nobody_elses_sandbox(gateway, provider):
    users_own = e2b.Sandbox.create()
    gateway.answer(CREATE, 502, "bad gateway", after_acting=True)
    with pytest.raises(Unavailable):
        create(provider)
    assert len(everything_in_the_account()) == 2

    gateway.drops_queries = True  # so the listing ignores the label
    provider.close()

    assert everything_in_the_account() == [users_own.sandbox_id]


def test_the_declaration_names_the_sdk_and_envd(provider, sandbox):
    assert provider.declaration.versions == {"e2b SDK": importlib.metadata.version("e2b"), "envd": "0.5.7"}


def test_a_second_key_makes_a_second_tenant(gateway, provider, monkeypatch):
    assert "tenants" not in capabilities.claimed(provider, capabilities.OF_PROVIDER)
    monkeypatch.setenv("E2B_OTHER_API_KEY", gateway.other_key)
    first = open_sandbox("e2b")
    sandbox = create(first)

    assert (first.list(), first.other_tenant().list()) == ([sandbox.id], [])
    with pytest.raises(SandboxGone):
        first.other_tenant().connect(sandbox.id)


def test_a_paused_sandbox_is_not_taken_for_a_destroyed_one(sandbox):
    sandbox.pause()
    assert sandbox.alive()
    with pytest.raises(e2b.TimeoutException):
        sandbox.run("true", timeout=10)

    sandbox.destroy()
    assert not sandbox.alive()
    with pytest.raises(SandboxGone):
        sandbox.run("true", timeout=10)


def test_a_502_in_other_words_is_an_outage_while_the_sandbox_exists(gateway, sandbox):
    gateway.answer(START, 502, "bad gateway")
    with pytest.raises(Unavailable):
        sandbox.run("true", timeout=10)
    gateway.answer("GET /files", 502, "bad gateway")
    with pytest.raises(Unavailable):
        sandbox.read("any")


def test_a_cancelled_call_is_not_reported_as_a_time_out(gateway, sandbox):
    gateway.answer(START, 499, {"code": "canceled", "message": "by a proxy"})
    with pytest.raises(e2b.TimeoutException, match="by a proxy"):
        sandbox.run("true", timeout=10)


def test_a_time_out_is_left_for_the_service_to_enforce(gateway, sandbox):
    gateway.seen.clear()
    result = sandbox.run("sleep 30", timeout=0.3)
    assert (result.exit_code, result.timed_out) == (None, True)
    assert gateway.seen == [START]


def test_a_service_that_takes_a_lost_sandbox_for_a_missing_file_is_not_covered_for(gateway, sandbox):
    sandbox.destroy()
    gateway.answer("GET /files", 404, "no such thing")
    with pytest.raises(FileNotFoundError):
        sandbox.read("any")


def test_input_that_an_outage_lost_is_not_taken_for_the_services_result(gateway, sandbox):
    gateway.answer("POST /process.Process/SendInput", 429, {"code": "resource_exhausted", "message": "slow down"})
    with pytest.raises(Unavailable) as raised:
        sandbox.run("cat", timeout=30, stdin=b"lost")
    assert not isinstance(raised.value, RateLimited)  # which would have the suite run the command again


def test_an_older_dialect_is_untested_and_not_failed(gateway, sandbox):
    gateway.answer(f"GET /sandboxes/{sandbox.id}", 200, {"sandboxID": sandbox.id})
    with pytest.raises(Unsupported, match="lacks the field"):
        sandbox.alive()
    gateway.answer(f"PUT /sandboxes/{sandbox.id}/network", 404, "no such route")
    with pytest.raises(Unsupported, match="answers 404"):
        sandbox.deny_network()


def test_a_sandbox_whose_token_would_go_to_hosted_e2b_is_destroyed_unused(monkeypatch):
    made = Mock(sandbox_domain="e2b.app", connection_config=Mock(api_url="http://127.0.0.1:1"))
    monkeypatch.setattr(e2b.Sandbox, "create", Mock(return_value=made))
    for name in ("E2B_SANDBOX_URL", "E2B_DOMAIN"):
        monkeypatch.delenv(name, raising=False)

    with pytest.raises(UsageError, match="set E2B_SANDBOX_URL"):
        create(Service("base", "any key"))

    assert made.mock_calls == [call.kill()]


@pytest.mark.parametrize("status", [429, 503, 504])
def test_a_gateways_own_page_is_an_outage(gateway, sandbox, status):
    calls = {
        f"GET /sandboxes/{sandbox.id}": sandbox.alive,
        "GET /files": lambda: sandbox.read("any"),
        START: lambda: sandbox.run("true", timeout=30),
    }
    for request, make in calls.items():
        gateway.answer(request, status, b"<html>try later</html>")
        with pytest.raises(Unavailable):
            make()


def test_a_command_that_is_too_large_is_refused_and_not_sent_again(gateway, sandbox):
    gateway.answer(START, 413, b"Request Entity Too Large")
    with pytest.raises(e2b.SandboxException, match="Too Large"):
        sandbox.run("true", timeout=10)


def test_a_command_that_may_have_started_is_not_sent_again(gateway, sandbox):
    gateway.answer(START, 502, "bad gateway")
    gateway.answer(f"GET /sandboxes/{sandbox.id}", 429, "slow down")
    with pytest.raises(Unavailable) as raised:
        sandbox.run("true", timeout=10)
    assert not isinstance(raised.value, RateLimited)


def test_input_that_an_outage_left_open_is_not_taken_for_a_hang(gateway, sandbox):
    gateway.answer("POST /process.Process/CloseStdin", 429, {"code": "resource_exhausted", "message": "slow down"})
    with pytest.raises(Unavailable):
        sandbox.run("cat", timeout=3, stdin=b"sent")


def test_a_refusal_to_pause_is_not_covered_for(gateway, sandbox):
    gateway.answer(f"POST /sandboxes/{sandbox.id}/pause", 409, "not now")
    with pytest.raises(e2b.SandboxException, match="refused to pause"):
        sandbox.pause()
    sandbox.pause()
    sandbox.pause()


def test_a_sandbox_that_is_being_destroyed_is_gone(gateway, provider, sandbox):
    sandbox.destroy()
    for make in (lambda: provider.connect(sandbox.id), lambda: sandbox.resume(lifetime=60)):
        gateway.answer(f"POST /v2/sandboxes/{sandbox.id}/connect", 409, "the sandbox is changing state to killing")
        with pytest.raises(SandboxGone):
            make()


def test_relative_paths_follow_a_templates_own_working_directory(provider, monkeypatch):
    """As with envd: commands start in that folder, while the server takes a relative path to be in the home."""
    start = Commands._start
    monkeypatch.setattr(
        Commands, "_start", lambda self, cmd, envs, user, cwd, *rest: start(self, cmd, envs, user, cwd or "/tmp", *rest)
    )
    sandbox = create(provider)
    sandbox.write("in/file", b"found")
    assert sandbox.run("cat file ../in/file", timeout=10, cwd="in").stdout == b"foundfound"
    assert sandbox.run("cat in/file", timeout=10).stdout == b"found"
    assert "makes relative paths absolute" in provider.declaration.notes[-1]
