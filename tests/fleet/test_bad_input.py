"""Whatever a caller sends is refused with a cause, on both databases, and changes nothing."""

from datetime import datetime

import pytest

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import Computer
from sandcert.contract.platform.platform_audit import AuditFilter
from sandcert.contract.platform.routing import Orchestrator
from sandcert.contract.platform.settings import SettingsChange
from support.fleet import LAPTOP


@pytest.mark.parametrize(
    "bad", ["a\0b", "\ud800", "two\nlines", "x" * 100_000], ids=["nul", "surrogate", "lines", "long"]
)
def test_text_that_cannot_be_stored_is_refused_wherever_it_is_sent(platform, organisation, alice, ada, bad):
    ticket = platform.enrollment.invite(alice).ticket
    calls = [
        lambda: platform.organisations.create(bad),
        lambda: platform.organisations.add_user(bad, "Bob", "member"),
        lambda: platform.organisations.add_user(organisation, bad, "member"),
        lambda: platform.organisations.add_user(organisation, "Bob", bad),
        lambda: platform.licences.set_tier(organisation, bad),
        lambda: platform.enrollment.invite(bad),
        lambda: platform.enrollment.redeem(bad, LAPTOP),
        lambda: platform.enrollment.redeem(ticket, LAPTOP, bad),
        lambda: platform.enrollment.redeem(ticket, Computer.model_construct(hostname="h", work_dir=bad)),
        lambda: platform.enrollment.sandbox(alice, bad),
        lambda: platform.enrollment.revoke(alice, bad),
        lambda: platform.heartbeats.beat(bad),
        lambda: platform.dedicated.create(ada, bad, "docker"),
        lambda: platform.dedicated.create(ada, "name", "docker", bad),
        lambda: platform.inventory.sandboxes(ada, "all", bad),
        lambda: platform.identity.resolve(organisation, bad, "sender"),
        lambda: platform.identity.link(ada, alice, "wecom", bad),
        lambda: platform.routing.route(alice, Orchestrator.model_construct(mode="dedicated_sandbox", sandbox_id=bad)),
        lambda: platform.messages.deliver(organisation, "wecom", "sender", bad, Orchestrator()),
        lambda: platform.settings.update(ada, SettingsChange.model_construct(enabled=False, api_token=bad)),
        lambda: platform.platform_audit.events(ada, AuditFilter.model_construct(actor=bad)),
        lambda: platform.platform_audit.events(ada, cursor=bad),
    ]
    for call in calls:
        with pytest.raises(Refused) as refused:
            call()
        assert 0 < len(refused.value.message) < 200

    assert platform.enrollment.ticket_state(ticket) == "active"
    assert platform.settings.read(ada).enabled
    assert len(platform.inventory.sandboxes(ada, "all").sandboxes) == 1


@pytest.mark.parametrize(
    "url",
    [
        "agents.example.com",
        "ftp://a.example",
        "http:a.example",
        "https://u:p@a.example",
        "https://a.example/?x",
        "http://[",
    ],
)
def test_a_url_that_would_make_a_broken_link_is_refused(platform, ada, url):
    with pytest.raises(Refused, match=r"invalid: public_base_url must be an http"):
        platform.settings.update(ada, SettingsChange(public_base_url=url))


def test_a_pasted_url_loses_the_space_round_it(platform, ada):
    changed = platform.settings.update(ada, SettingsChange(api_url=" https://a.example\r\n"))
    assert changed.api_url == "https://a.example"


@pytest.mark.parametrize("limit", [0, -1, 1001])
def test_a_page_has_a_bounded_size(platform, ada, limit):
    with pytest.raises(Refused, match="from 1 to 1000"):
        platform.inventory.sandboxes(ada, "all", limit=limit)
    with pytest.raises(Refused, match="from 1 to 1000"):
        platform.platform_audit.events(ada, limit=limit)


@pytest.mark.parametrize("time", ["2031-01-01T00:00", "0001-01-01T00:00+08:00", "9999-12-31T23:59-08:00"])
def test_a_filter_time_that_names_no_instant_is_refused(platform, ada, time):
    with pytest.raises(Refused, match="invalid"):
        platform.platform_audit.events(ada, AuditFilter(since=datetime.fromisoformat(time)))


def test_a_server_wide_base_url_that_is_no_url_is_reported_to_the_sender(platform, organisation, monkeypatch):
    for broken in ("http://[", "agents.example.com", "ftp://agents.example.com"):
        monkeypatch.setenv("SANDCERT_PUBLIC_BASE_URL", broken)
        assert platform.messages.deliver(organisation, "wecom", "sam", "en", Orchestrator()).cause == "no_public_url"
    monkeypatch.setenv("SANDCERT_PUBLIC_BASE_URL", " https://agents.example.com/\n")
    link = platform.messages.deliver(organisation, "wecom", "sam", "en", Orchestrator()).link
    assert link.startswith("https://agents.example.com/sandbox-install?token=")
