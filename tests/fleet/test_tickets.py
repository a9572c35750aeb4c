import shlex
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import jwt
import pytest
from freezegun import freeze_time

from sandcert.contract.errors import Refused
from sandcert.contract.platform.settings import SettingsChange
from sandcert_reference.fleet.keys import Keys
from sandcert_reference.fleet.tickets import PURPOSE, Tickets
from support.fleet import LAPTOP, open_platform


@pytest.fixture
def platform(tmp_path):
    with open_platform(tmp_path) as opened:
        yield opened


def library_accepts(platform, ticket):
    try:
        jwt.decode(ticket, platform.site.get(Keys).signing_key(PURPOSE), ["HS256"], audience=PURPOSE)
    except jwt.ExpiredSignatureError:
        return False
    return True


@pytest.mark.parametrize(
    ("issued_at", "hours_east"),
    [
        (datetime(2031, 6, 1, 12, tzinfo=UTC), 8),
        (datetime(2031, 12, 31, 23, 55, tzinfo=UTC), -8),
        (datetime(2031, 3, 30, 1, 55, tzinfo=ZoneInfo("Europe/Berlin")), 1),  # the clocks go forward at 2
        (datetime(2031, 11, 2, 1, 55, tzinfo=ZoneInfo("America/New_York")), -4),  # and here back
    ],
)
def test_the_platform_and_the_jwt_library_agree_on_the_last_instant(platform, alice, issued_at, hours_east):
    start = issued_at.astimezone(UTC)
    platform.clock.set_zone(hours_east)
    try:
        platform.clock.hold(issued_at)
        ticket = platform.enrollment.invite(alice).ticket
        for age, state in ((599.999, "active"), (600, "expired")):
            now = start + timedelta(seconds=age)
            platform.clock.hold(now)
            assert platform.enrollment.ticket_state(ticket) == state
            with freeze_time(now):
                assert library_accepts(platform, ticket) == (state == "active")
    finally:
        platform.clock.set_zone(None)


def test_a_ticket_names_its_organisation_owner_and_purpose(platform, organisation, alice):
    claims = jwt.decode(platform.enrollment.invite(alice).ticket, options={"verify_signature": False})
    assert (claims["org"], claims["sub"], claims["aud"]) == (organisation, alice, PURPOSE)


@pytest.mark.parametrize(("audience", "key_for"), [("sign-in", PURPOSE), (PURPOSE, "sign-in")])
def test_what_the_platform_signed_for_another_purpose_is_no_ticket(platform, alice, audience, key_for):
    claims = jwt.decode(platform.enrollment.invite(alice).ticket, options={"verify_signature": False})
    other = jwt.encode(claims | {"aud": audience}, platform.site.get(Keys).signing_key(key_for))
    with pytest.raises(Refused, match="ticket_invalid"):
        platform.enrollment.redeem(other, LAPTOP)


def test_an_install_link_shows_its_time_left_and_command_only_while_it_is_good(platform, alice, ada):
    url = "https://agents.example.com/it's"
    platform.settings.update(ada, SettingsChange(agent_facing_url=url))
    start = datetime(2031, 1, 1, tzinfo=UTC)
    platform.clock.hold(start)
    ticket = platform.enrollment.invite(alice).ticket
    platform.clock.hold(start + timedelta(seconds=100))

    page = platform.site.get(Tickets).look_up(ticket)
    assert (page.state, page.seconds_left, page.sandbox.owner_name) == ("active", 500, "Alice")
    assert shlex.split(page.command) == ["sandcert-agent", "enroll", "--url", url, "--ticket", ticket]

    platform.enrollment.redeem(ticket, LAPTOP)
    page = platform.site.get(Tickets).look_up(ticket)
    assert (page.state, page.seconds_left, page.command) == ("used", 0, None)


def test_an_agent_can_give_up_its_own_sandbox(platform, alice):
    enrolled = platform.enrollment.redeem(platform.enrollment.invite(alice).ticket, LAPTOP)
    platform.enrollment.uninstall(enrolled.credential)
    assert platform.enrollment.sandbox(alice, enrolled.sandbox_id).status == "revoked"
    assert platform.enrollment.invite(alice).sandbox_id != enrolled.sandbox_id
