"""An author's mistakes are named, and none of them looks like a requirement that works."""

import itertools

import pytest

from sandcert.contract.errors import UsageError
from sandcert.engine.catalogue import catalogue, read_feature
from sandcert.engine.selftest import Selftest
from sandcert.engine.slips import slips
from sandcert.fixtures.faults import Fault, faults
from sandcert.fixtures.faults.sandbox import FaultyProvider, FaultySandbox
from support.cli import sandcert
from support.needs import need_sandbox

SOUND = """Feature: Files
  @TEST-001 @MUST @witness:mistyped
  Scenario: A file is stored
    It matters.
    Given a sandbox
    When "@a" is written with "one"
    Then `cat @a; echo` prints "one"
"""


class Mistyped(FaultySandbox):
    def write(self, path, data):
        self.sound.wirte(path, data)


@pytest.fixture
def written(tmp_path, monkeypatch):
    mistyped = Fault("mistyped", "", lambda sound: FaultyProvider(sound, Mistyped))
    monkeypatch.setitem(faults("files"), "mistyped", mistyped)

    def read(old="", new=""):
        path = tmp_path / "files" / "test.feature"
        path.parent.mkdir(exist_ok=True)
        path.write_text(SOUND.replace(old, new))
        return read_feature(path)

    return read


def test_no_requirement_has_a_slip():
    assert [(each.id, slip) for each in catalogue() for slip in slips(each)] == []


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("is written", "is writen", "the nearest is: .* is written with"),
        ("@MUST", "@MUST @needs:read-txt", "@needs:read-txt is none of .*read-text"),
        ("@MUST", "@MUST @slwo", "test.feature:3: unknown tags .*slwo"),
        ("@MUST", "", "either @MUST or @SHOULD"),
        (":mistyped", ":absent", "no fault absent"),
        ("@witness:mistyped", "", "no witness"),
        ("It matters.", "", "why it matters"),
        ("Then `", "# `", "no Then step"),
        ("When", "Wehn", "test.feature"),
    ],
)
def test_a_slip_is_named_before_anything_runs(written, old, new, named):
    with pytest.raises(UsageError, match=named):
        Selftest(written(old, new)).run()


def test_neither_a_broken_fault_nor_a_broken_scenario_counts_as_a_catch(written):
    need_sandbox()
    sound, faulty = Selftest(written('prints "one"', 'prints "two"')).run()
    assert sound.problem.startswith("it fails on the sound reference")
    assert faulty.problem.startswith("the fault itself has a bug")
    assert "at test_authoring.py:" in faulty.problem or "at sandbox.py:" in faulty.problem


def test_an_author_can_list_the_steps():
    assert "\n  Given a sandbox\n" in sandcert("list", "--profile", "files", "--steps").stdout


def test_what_a_fault_did_under_one_requirement_does_not_reach_another(written, monkeypatch):
    need_sandbox()

    def losing_its_first_write(sound):
        writes = itertools.count()

        class Lossy(FaultySandbox):
            def write(self, path, data):
                self.sound.write(path, data if next(writes) else b"")

        return FaultyProvider(sound, Lossy)

    monkeypatch.setitem(faults("files"), "mistyped", Fault("mistyped", "", losing_its_first_write))
    findings = Selftest([*written(), *written("TEST-001", "TEST-002")]).run()
    assert [(each.requirement, each.problem) for each in findings] == [("TEST-001", ""), ("TEST-002", "")]
