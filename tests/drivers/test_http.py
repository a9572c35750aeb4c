"""What stands between the suite and a platform is not held against the platform."""

import pytest
import respx

from sandcert import RateLimited, Unavailable, UsageError
from sandcert.drivers import open_platform

FIRST, SECOND = "http://127.0.0.1:1", "http://127.0.0.1:2"


@pytest.fixture
def replicas():
    with respx.mock(assert_all_called=False) as mock:
        mock.get(path="/v1").respond(json={"topics": ["clock"]})
        yield mock


def platform(target):
    return open_platform(target, folder=None, provider=None)


@pytest.mark.parametrize(("status", "body"), [(401, ""), (401, '{"code": "unauthenticated"}'), (408, ""), (522, "")])
def test_a_token_that_lapses_or_a_proxys_error_is_an_outage(replicas, status, body):
    replicas.post(path="/v1/clock/now").respond(status, text=body)
    with pytest.raises(Unavailable):
        platform(FIRST).clock.now()


def test_a_hook_that_one_replica_has_obeyed_is_not_sent_again(replicas):
    replicas.post(f"{FIRST}/v1/clock/release").respond(json={"result": None})
    replicas.post(f"{SECOND}/v1/clock/release").respond(429)
    with pytest.raises(Unavailable) as raised:
        platform(f"{FIRST},{SECOND}").clock.release()
    assert not isinstance(raised.value, RateLimited)


def test_a_token_that_no_header_can_carry_is_wrong_use(replicas, monkeypatch):
    monkeypatch.setenv("SANDCERT_PLATFORM_TOKEN", "“pasted”")
    with pytest.raises(UsageError, match="SANDCERT_PLATFORM_TOKEN holds characters"):
        platform(FIRST)
