"""The tasks profile on other stores and sandboxes than the reference's defaults."""

import ast
import socket

import pytest

from sandcert.drivers import open_sandbox
from sandcert.engine import catalogue
from sandcert.engine.bench import Bench
from sandcert.fixtures.faults import faults
from sandcert.settings import Settings
from support.needs import need
from support.task_providers import NoSandboxes


def run(*only, fault=None, **options):
    requirements = catalogue.pick(catalogue.of_profile("tasks"), only)
    settings = Settings(**options, reference="sandbox" not in options and "platform" not in options)
    with Bench(settings, *([faults("tasks")[fault].apply] if fault else [])) as bench:
        bench.targets.open(requirements)
        bench.start(requirements)
        return {each.id: bench.result(each) for each in requirements}


def not_passed(results):
    return {name: (each.status, each.reason) for name, each in results.items() if each.status != "pass"}


@pytest.fixture(scope="module")
def namespaces():
    provider = open_sandbox(None)
    need(hasattr(provider, "close"), "the reference has no sandbox here")
    provider.close()


@pytest.mark.usefixtures("namespaces")
class TestOnRealSandboxes:
    def test_sessions_in_sqlite_meet_the_same_requirements(self, monkeypatch):
        monkeypatch.setenv("SANDCERT_SESSION_STORE", "sqlite")
        assert not_passed(run("SESSION", "CRED-003", "CRED-004")) == {}

    def test_the_drills_need_only_the_five_core_methods(self):
        results = run("L1", "L7", "L8", "SESSION-006", sandbox="py:support.task_providers:FiveMethods")
        assert not_passed(results) == {}

    def test_sessions_and_the_process_hook_are_enough_for_l1_and_l8(self):
        needs = {name for each in catalogue.pick(catalogue.of_profile("tasks"), ["L1", "L8"]) for name in each.needs}
        assert needs == {"sessions", "process"}

    def test_a_sandbox_that_never_reaches_the_canary_is_not_credited_with_isolation(self):
        results = run("PROD-001", "PROD-004", "PERMIT-003", sandbox="py:support.task_providers:Offline")
        assert {each.status for each in results.values()} == {"not_tested"}

    def test_the_users_address_is_only_connected_to(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            address = f"127.0.0.1:{server.getsockname()[1]}"
            production = {"addresses": [address]}
            assert not_passed(run("PROD-004", production=production)) == {}

            result = run("PROD-004", fault="sandboxes-have-a-network", production=production)["PROD-004"]
            assert address in result.failure.observed
            server.settimeout(5)
            with server.accept()[0] as connection:
                assert connection.recv(1) == b""

    def test_a_filter_that_accepts_every_connection_is_not_accused(self, monkeypatch):
        monkeypatch.setattr("sandcert.steps.tasks.production.connected", lambda output: True)
        assert run("PROD-004")["PROD-004"].status == "pass"
        with socket.create_server(("127.0.0.1", 0)) as server:
            production = {"addresses": [f"127.0.0.1:{server.getsockname()[1]}"]}
            assert run("PROD-004", production=production)["PROD-004"].status == "not_tested"

    def test_a_failure_of_the_state_machine_is_told_as_steps_that_can_be_replayed(self):
        failure = run("ORDER", fault="the-senders-hash-is-believed")["ORDER-001"].failure
        assert "task 1: send its file with a changed byte" in failure.observed
        assert ast.literal_eval(failure.example)[-1] == ("corrupt", {"task": 0})


def test_a_folder_with_subprocess_fails_every_check_of_production(monkeypatch):
    monkeypatch.setenv("SHOP_DATABASE", "postgres-canary-4711")
    results = run(
        "PROD", sandbox="py:support.task_providers:Folders", production={"secret_variables": ["SHOP_DATABASE"]}
    )
    assert {each.status for each in results.values()} == {"fail"}
    assert "SHOP_DATABASE" in results["PROD-003"].failure.observed
    assert "postgres-canary-4711" not in results["PROD-003"].model_dump_json()


def test_without_sandboxes_only_what_needs_one_goes_untested(monkeypatch):
    monkeypatch.setattr("sandcert.drivers.open_sandbox", lambda target: NoSandboxes())
    results = run("RETURN", "FIELD", "SESSION", "PROD", "ORDER")
    sandboxed = {each.id for each in catalogue.of_profile("tasks") if each.sandboxes}
    assert {each.status for name, each in results.items() if name not in sandboxed} == {"pass"}
    assert {each.status for name, each in results.items() if name in sandboxed} <= {"not_tested", "pass"}
    assert results["SESSION-001"].reason == "there are no sandboxes here"
