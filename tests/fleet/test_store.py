"""What the database itself holds to, on SQLite and on PostgreSQL."""

from datetime import timedelta

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from sandcert.contract.errors import Refused
from sandcert.contract.platform.platform_audit import AuditFilter
from sandcert.contract.platform.routing import Orchestrator
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.platform import ReferencePlatform
from sandcert_reference.store import fleet as tables
from support.fleet import LAPTOP


def test_the_migration_makes_the_tables_that_the_code_uses(platform):
    ours = {each.name for each in vars(tables).values() if isinstance(each, sa.Table)}
    options = {"include_object": lambda thing, name, kind, *_: kind != "table" or name in ours}
    with platform.site.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), tables.metadata) == []


@pytest.mark.parametrize(
    ("how", "waits"), [({}, True), ({"testing": True}, False), ({"testing": True, "durable": True}, True)]
)
def test_only_a_platform_under_test_commits_without_waiting_for_the_disk(tmp_path, how, waits):
    opened, full = ReferencePlatform(tmp_path, provider=None, **how), 2
    with opened.site.database.read() as connection:
        assert (connection.exec_driver_sql("PRAGMA synchronous").scalar() == full) is waits
    opened.close()


def test_the_database_refuses_a_second_live_sandbox_for_a_user(platform, organisation, alice):
    def insert_another():
        row = {"id": f"second-{alice}", "name": f"second-{alice}", "organisation": organisation, "user_id": alice}
        with platform.site.database.write() as connection:
            connection.execute(tables.sandboxes.insert(), row | {"mode": "", "kind": "", "status": "pending"})

    first = platform.enrollment.invite(alice).sandbox_id
    with pytest.raises(sa.exc.IntegrityError):
        insert_another()
    platform.enrollment.revoke(alice, first)
    insert_another()


def test_the_sweep_stores_offline_for_the_silent_only(platform, alice, ada, request):
    def stored(enrolled):
        with platform.site.database.read() as connection:
            query = sa.select(tables.sandboxes.c.status).where(tables.sandboxes.c.id == enrolled.sandbox_id)
            return connection.scalar(query)

    start = platform.clock.now()
    platform.clock.hold(start)
    request.addfinalizer(platform.clock.release)  # later tests share the platform
    silent, beating = (platform.enrollment.redeem(platform.enrollment.invite(u).ticket, LAPTOP) for u in (alice, ada))
    platform.clock.hold(start + timedelta(seconds=60))
    platform.heartbeats.beat(beating.credential)
    assert stored(silent) == "online"

    platform.clock.hold(start + timedelta(seconds=90))
    assert (stored(silent), stored(beating)) == ("offline", "online")


def test_a_machine_is_not_bound_if_that_cannot_be_audited(platform, alice, monkeypatch):
    invitation = platform.enrollment.invite(alice)
    with monkeypatch.context() as broken:
        broken.setattr(AuditLog, "record", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            platform.enrollment.redeem(invitation.ticket, LAPTOP)
    assert platform.enrollment.sandbox(alice, invitation.sandbox_id).computer is None
    assert platform.enrollment.redeem(invitation.ticket, LAPTOP).sandbox_id == invitation.sandbox_id


def test_the_audit_stream_tells_the_story_newest_first_and_pages_through_new_events(platform, alice, ada):
    enrolled = platform.enrollment.redeem(platform.enrollment.invite(alice).ticket, LAPTOP)
    platform.routing.route(alice, Orchestrator())
    platform.enrollment.revoke(ada, enrolled.sandbox_id)

    first = platform.platform_audit.events(ada, limit=2)
    with pytest.raises(Refused):
        platform.routing.route(alice, Orchestrator())
    second = platform.platform_audit.events(ada, cursor=first.next, limit=2)

    story = [(each.action, each.actor) for each in (*first.events, *second.events)]
    assert story == [("revoke", ada), ("route", alice), ("enroll", alice), ("issue_ticket", alice)]
    assert second.next is None
    [refused] = platform.platform_audit.events(ada, AuditFilter(outcome="refused")).events
    assert (refused.action, refused.detail) == ("route", "no_sandbox")


def test_a_removed_organisation_is_out_of_reach(platform, organisation, alice):
    enrolled = platform.enrollment.redeem(platform.enrollment.invite(alice).ticket, LAPTOP)
    platform.organisations.remove(organisation)
    with pytest.raises(Refused, match="revoked"):
        platform.heartbeats.beat(enrolled.credential)
    with pytest.raises(Refused, match="not_found"):
        platform.enrollment.invite(alice)
