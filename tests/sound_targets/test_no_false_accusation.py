"""A sound target gets no failure, however unlike the reference it is."""

import re

import pytest

from sandcert.engine.catalogue import catalogue
from support import sound
from support.cli import ROOT, report_in, sandcert, statuses
from support.needs import need, need_sandbox

SANDBOX_PROFILES = ("exec", "files", "lifecycle", "isolation")


def certify(factory, profiles, folder, *options):
    chosen = [word for profile in profiles for word in ("--profile", profile)]
    arguments = ("run", "--sandbox", f"py:support.sound:{factory}", *chosen, "--out", folder, *options)
    done = sandcert(*arguments, environment={"PYTHONPATH": str(ROOT / "tests")})
    return done, statuses(report_in(folder)["results"])


def test_a_slow_busybox_with_five_methods_and_another_working_directory_passes(tmp_path):
    need(sound.busybox_works(), "bubblewrap and a static BusyBox")

    done, found = certify("slow_busybox", SANDBOX_PROFILES, tmp_path)

    assert set(found.values()) == {"pass", "not_applicable"}, done.stdout
    assert done.returncode == 0
    # Of what needs no capability, it is spared only what it chose not to offer: lasting children.
    core = [each.id for each in catalogue(("exec", "files")) if not each.needs]
    assert [name for name in core if found[name] != "pass"] == ["EXEC-082", "EXEC-086", "EXEC-087"]


def test_a_narrow_transport_loses_only_the_requirements_about_what_it_lacks(tmp_path):
    need_sandbox()
    lacks = {"streams", "binary-output", "stdin", "cwd", "env"}

    done, found = certify("narrow", ("exec", "files"), tmp_path)

    assert not {"fail", "error"} & set(found.values()), done.stdout
    core = [each for each in catalogue(("exec", "files")) if not each.needs]
    assert {each.id for each in core if found[each.id] != "pass"} == {each.id for each in core if lacks & {*each.about}}


def test_a_target_that_refuses_to_make_folders_is_advised_and_still_passes(tmp_path):
    need_sandbox()
    done, found = certify("making_no_folders", ["files"], tmp_path, "--only", "FILES-018,FILES-019,FILES-027")

    assert found == {"FILES-018": "pass", "FILES-019": "not_applicable", "FILES-027": "fail"}
    assert done.returncode == 0


def test_a_target_gets_no_more_calls_at_once_than_it_declares(tmp_path):
    need_sandbox()
    only = ["HOST-001", "HOST-004", "HOST-013", "NET-005", "LIFE-003"]

    done, found = certify("one_call_at_a_time", ["lifecycle", "isolation"], tmp_path, "--only", ",".join(only))

    assert found == dict.fromkeys(only, "pass"), done.stdout


def test_the_environment_holds_still_for_a_driver_that_reads_it(tmp_path, monkeypatch):
    need_sandbox()
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # this test's own

    done, found = certify("reading_the_environment", ["exec"], tmp_path, "--only", "EXEC-003")

    assert set(found.values()) == {"pass"}, done.stdout


@pytest.mark.parametrize("profile", ["exec", "files"])
def test_no_probe_holds_a_word_that_command_policies_deny(profile):
    denied = {"dd", "nc", "ncat", "socat", "su", "sudo", "doas", "scp", "sftp", "rsync", "mkfs", "crontab"}

    words = {word for each in catalogue([profile]) for word in re.split(r"[\s'\"`;|&<>()/]+", each.gherkin)}

    assert "printf" in words
    assert not denied & words
