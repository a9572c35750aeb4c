import pytest

from sandcert.contract.errors import Refused
from support.fleet import LAPTOP, race_to_redeem, two_replicas


@pytest.fixture(scope="module")
def replicas(postgres_server, tmp_path_factory):
    with two_replicas(tmp_path_factory.mktemp("replicas"), postgres_server.new_database()) as both:
        yield both


def test_of_64_simultaneous_redemptions_across_two_replicas_exactly_one_wins(replicas):
    organisation = replicas[0].organisations.create("Acme")
    for _ in range(3):
        assert race_to_redeem(replicas, organisation, 64) == {"won": 1, "ticket_used": 63}


def test_a_revocation_on_one_replica_ends_the_credential_on_the_other_at_once(replicas):
    one, other = replicas
    alice = one.organisations.add_user(one.organisations.create("Acme"), "Alice", "member").id
    enrolled = other.enrollment.redeem(one.enrollment.invite(alice).ticket, LAPTOP)
    assert other.heartbeats.beat(enrolled.credential) == 30

    one.enrollment.revoke(alice, enrolled.sandbox_id)

    with pytest.raises(Refused, match="revoked"):
        other.heartbeats.beat(enrolled.credential)
