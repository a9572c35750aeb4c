"""Where a sandbox's processes are not in this machine's table, their calls to the canary show whether they ended."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from sandcert.canary.listener import Listener
from sandcert.canary.log import TOKEN_VARIABLE
from sandcert.engine.bench import Bench
from sandcert.engine.catalogue import catalogue, pick
from sandcert.fixtures.faults import faults
from sandcert.settings import Settings
from support.needs import need_sandbox

TOKEN = "a-token-for-these-tests"


@pytest.fixture(autouse=True)
def far_away(monkeypatch):
    need_sandbox()
    monkeypatch.setattr("sandcert.steps.lifecycle.workload.psutil.pids", list)
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)


def status(canary, fault=lambda sound: sound):
    (requirement,) = pick(catalogue(["lifecycle"]), ["DESTROY-005"])
    with Bench(Settings(reference=True, canary=canary), fault) as bench:
        return bench.result(requirement).status


def test_the_canary_tells_ended_processes_from_survivors():
    leaky = faults("lifecycle")["destroy-only-forgets"].apply
    with Listener(TOKEN) as listener, ThreadPoolExecutor() as pool:
        url = f"http://127.0.0.1:{listener.listen('127.0.0.1')}"
        assert list(pool.map(lambda fault: status(url, fault), [lambda sound: sound, leaky])) == ["pass", "fail"]


def test_with_no_canary_it_is_not_tested():
    assert status(None) == "not_tested"
