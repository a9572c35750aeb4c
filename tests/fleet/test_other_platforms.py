"""The fleet profile on platforms that are not the reference."""

from collections import defaultdict
from datetime import timedelta

from sandcert.contract.errors import Unsupported
from sandcert.engine.bench import Bench
from sandcert.engine.catalogue import of_profile, pick
from sandcert.engine.threads import together
from sandcert.settings import Settings
from sandcert_reference.fleet.organisations import Organisations
from support.enrollment_only import EnrollmentOnly

NEED_TIME = {"ENROLL-006", "ENROLL-007", "ENROLL-009"}


def verdicts(instead, only, **settings):
    """The ids of each status. `instead` makes the platform to test from the reference."""
    requirements, found = pick(of_profile("fleet"), only), defaultdict(set)
    with Bench(Settings(reference=True, **settings), instead) as bench:
        bench.start(requirements)
        for each in requirements:
            result = bench.result(each)
            found[result.status].add(each.id if result.status not in ("fail", "error") else (each.id, result.reason))
    assert not bench.targets.left_behind
    return dict(found)


def test_a_platform_with_just_enrollment_passes_that_family_and_is_left_clean():
    platform = EnrollmentOnly()
    found = verdicts(lambda _: platform, ["ENROLL", "BEAT-001"])
    assert found.keys() == {"pass", "not_applicable", "not_tested"}
    assert found["not_tested"] == {*NEED_TIME, "BEAT-001"}
    # It has no hook for restarts or zones, its tickets are not JWTs, and it takes a machine without a name.
    assert found["not_applicable"] == {"ENROLL-004", "ENROLL-008", "ENROLL-011", "ENROLL-012", "ENROLL-015"}
    assert platform.users
    assert not platform.made


def test_without_a_clock_hook_expiry_is_judged_in_real_time():
    sound, overlong = EnrollmentOnly(life=7), EnrollmentOnly(life=6)  # room for a stall of three seconds
    overlong.life = timedelta(seconds=60)

    of_sound, of_overlong = together(
        [
            lambda: verdicts(lambda _: sound, ["ENROLL-006"], real_time=True),
            lambda: verdicts(lambda _: overlong, ["ENROLL-007"], real_time=True),
        ]
    )

    assert of_sound == {"pass": {"ENROLL-006"}}
    assert of_overlong.keys() == {"fail"}


def test_no_scenario_runs_in_an_organisation_that_was_not_declared_disposable():
    platform = EnrollmentOnly(fixed_organisations=True)
    assert verdicts(lambda _: platform, ["ENROLL"]).keys() <= {"not_tested", "not_applicable"}
    assert not platform.users


def test_declared_organisations_are_used_and_left_without_a_live_sandbox():
    platform = EnrollmentOnly(fixed_organisations=True)
    found = verdicts(lambda _: platform, ["ENROLL"], disposable_organisations=("one", "two"))
    assert found.keys() == {"pass", "not_applicable", "not_tested"}
    assert found["not_tested"] == NEED_TIME
    assert {user.organisation for user in platform.users.values()} == {"one", "two"}
    assert {sandbox.status for sandbox in platform.sandboxes.values()} == {"revoked"}


def test_declared_organisations_get_their_settings_back_so_that_cases_do_not_spoil_each_other():
    class Fixed(Organisations):
        def create(self, name):
            raise Unsupported("organisations come from the company directory")

    def with_two_organisations(reference):
        with reference.site.database.write() as connection:
            for name in ("one", "two"):
                connection.exec_driver_sql(f"INSERT INTO organisations VALUES ('{name}', '', 'ENTERPRISE', NULL)")
                connection.exec_driver_sql(
                    f"INSERT INTO corp_sandrpod_config (organisation, enabled) VALUES ('{name}', 1)"
                )
        return reference.replace(Fixed)

    families = ["DEDICATED", "IDENTITY", "LICENCE", "LIST", "MESSAGE", "ROUTE", "SETTING"]
    assert verdicts(with_two_organisations, families, disposable_organisations=("one", "two")).keys() == {"pass"}
