"""The reference meets every requirement, however it is reached, and every requirement can fail."""

import contextlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from sandcert.engine.catalogue import catalogue
from sandcert.engine.requirement import LAUNCH_ITEMS, PROFILES
from sandcert.fixtures.faults import faults
from support import postgres
from support.cli import report_in, sandcert, statuses
from support.needs import need, need_sandbox
from support.server import serving

PLATFORM_PROFILES = [name for name, kind in PROFILES.items() if kind == "platform"]


def assert_all_passed(done, folder, profiles):
    report = report_in(folder)
    # The reference sandbox's disk is in memory, so it has no folder that could outlast it.
    expected = {each.id: "not_applicable" if each.id == "DESTROY-009" else "pass" for each in catalogue(profiles)}
    assert statuses(report["results"]) == expected, done.stdout
    assert statuses(report["checklist"]) == dict.fromkeys(LAUNCH_ITEMS, "pass")
    assert (done.returncode, report["run"]["left_behind"]) == (0, [])


def test_in_process(tmp_path):
    need_sandbox()
    assert_all_passed(sandcert("run", "--reference", "--out", tmp_path), tmp_path, PROFILES)


def test_over_http(tmp_path):
    need_sandbox()
    with serving() as server:
        done = sandcert("run", "--platform", server.url, "--out", tmp_path, environment=server.environment)
    assert_all_passed(done, tmp_path, PLATFORM_PROFILES)


def test_over_http_with_two_replicas_on_postgresql(tmp_path):
    need_sandbox()
    need(postgres.available(), "PostgreSQL is not installed")
    with contextlib.ExitStack() as stack:
        database = stack.enter_context(postgres.postgres_server()).new_database()
        one, other = (
            stack.enter_context(serving("--data", tmp_path / "data", "--database", database)) for _ in range(2)
        )
        done = sandcert("run", "--platform", f"{one.url},{other.url}", "--out", tmp_path, environment=one.environment)
    assert_all_passed(done, tmp_path, PLATFORM_PROFILES)


def test_each_requirement_catches_its_witnesses():
    """In two halves at once, since the platform's profiles mostly compute and the others mostly wait."""
    need_sandbox()

    def selftest(profiles):
        return sandcert("selftest", *(f"--profile={name}" for name in profiles), timeout=900)

    with ThreadPoolExecutor() as pool:
        halves = list(pool.map(selftest, [PLATFORM_PROFILES, PROFILES.keys() - PLATFORM_PROFILES]))
    lines = [line for done in halves for line in done.stdout.splitlines()]
    assert [done.returncode for done in halves] == [0, 0], [line for line in lines if "MISSES" in line]
    assert {line.split()[0] for line in lines if " catches " in line} == {each.id for each in catalogue()}


def every_fault():
    return {name: fault for profile in PROFILES for name, fault in faults(profile).items()}


def test_every_fault_is_a_witness():
    assert {name for each in catalogue() for name in each.witnesses} == set(every_fault())


def test_every_kind_of_fault_from_the_field_is_re_created():
    reported = {
        "exec": 11,
        "files": 4,
        "lifecycle": 8,
        "secrets": 3,
        "network": 2,
        "session": 4,
        "artifact": 4,
        "fallback": 2,
        "signing": 4,
        "enrollment": 7,
        "heartbeat": 2,
        "routing": 3,
        "gate": 4,
        "audit": 4,
    }
    assert Counter(fault.field for fault in every_fault().values() if fault.field) == reported
