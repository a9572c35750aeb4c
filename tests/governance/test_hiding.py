"""What a command of the agent sees and leaves behind, as root and as an ordinary user."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from sandcert.contract.errors import Refused
from sandcert_reference.agent.confinement import Confinement
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.home import Home
from sandcert_reference.agent.shells import Shells
from support.needs import need_namespaces
from support.users import AS_ORDINARY_USER
from support.waiting import soon

AGENT = """
import sys
from pathlib import Path
from sandcert_reference.agent.confinement import Confinement
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.home import Home
from sandcert_reference.agent.shells import Shells
folder = Path(sys.argv[1])
place = Place(Home(folder), folder, folder if sys.argv[2] == "confined" else None)
mounts = Confinement(place).mounts([str(folder / "secret")])
print(Shells(place).run(mounts, sys.argv[3], str(folder), 100).stdout.decode(), end="")
"""


@pytest.fixture
def folder():
    need_namespaces()
    with tempfile.TemporaryDirectory() as name:  # unlike tmp_path, another user can get to it
        folder = Path(name).resolve()
        folder.chmod(0o777)
        (folder / "secret").write_text("private key")
        (folder / "secret").chmod(0o666)
        (folder / "notes").write_text("notes\n")
        yield folder


@pytest.fixture(params=["confined", "free"])
def shells(folder, request):
    shells = Shells(Place(Home(folder), folder, folder if request.param == "confined" else None))
    yield shells
    shells.end()


def run(shells, command, more_mounts=()):
    folder = shells.place.work_dir
    mounts = Confinement(shells.place).mounts([str(folder / "secret")])
    return shells.run([*mounts, *more_mounts], command, str(folder), 60)


def working_in(folder):
    return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(folder)]


def test_a_locked_file_refuses_reading_and_writing(shells, folder):
    result = run(shells, "cat notes; cat secret || echo unread; (echo x > secret) || echo unwritten")

    assert result.stdout == b"notes\nunread\nunwritten\n"
    assert (folder / "secret").read_text() == "private key"


def test_a_command_has_no_capability_and_only_its_three_streams(shells):
    assert set(run(shells, "grep ^Cap /proc/self/status | cut -f2").stdout.split()) == {b"0" * 16}
    assert run(shells, "ls /proc/self/fd").stdout.split() == [b"0", b"1", b"2", b"3"]  # 3 is the listing


def test_a_command_cannot_change_the_kernels_settings_or_the_hosts_devices(shells):
    paths = "notes /proc/sys/kernel/core_pattern /proc/sysrq-trigger /sys/kernel/uevent_helper"
    command = f"for each in {paths}; do [ -w $each ] && echo $each; done; chmod 666 /dev/null || echo > /dev/null"
    result = run(shells, command)

    assert (result.stdout, result.exit_code) == (b"notes\n", 0)
    assert b"chmod" in result.stderr


def test_a_mount_that_fails_is_a_refusal_and_the_command_does_not_run(shells, folder):
    with pytest.raises(Refused, match=r"No such file.*gone"):
        run(shells, "touch ran", [("pin", folder / "gone")])

    assert not (folder / "ran").exists()


def test_what_a_command_started_has_ended_when_it_returns(shells, folder):
    assert run(shells, "setsid sleep 100 >/dev/null 2>&1 & exit 7").exit_code == 7
    assert working_in(folder) == []


def test_death_by_a_signal_is_told_as_a_shell_tells_it(shells, folder):
    assert run(shells, "kill -TERM 0").exit_code == 143
    assert shells.run([], "kill -TERM $$", str(folder), 60).exit_code == 143


@pytest.mark.parametrize("how", ["confined", "free"])
def test_an_ordinary_users_locks_hold_too(folder, how):
    command = [*AS_ORDINARY_USER, sys.executable, "-c", AGENT, folder, how, "cat notes secret; touch made"]

    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "notes\n"
    assert (folder / "made").stat().st_uid == (os.geteuid() or 4321)


def test_where_namespaces_are_switched_off_the_cause_is_named_and_nothing_runs(folder):
    switch_off = ["unshare", "-Ur", "sh", "-c", 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"', "sh"]
    done = subprocess.run([*switch_off, sys.executable, "-c", AGENT, folder, "free", ": > ran"], capture_output=True)

    assert b"allow no more namespaces" in done.stderr
    assert not (folder / "ran").exists()


def test_a_command_ends_with_an_agent_that_is_killed(folder):
    with subprocess.Popen([sys.executable, "-c", AGENT, folder, "free", "setsid sleep 100 & : > up; wait"]) as agent:
        assert soon((folder / "up").exists)
        assert working_in(folder)
        agent.kill()

    assert soon(lambda: not working_in(folder))


def test_the_confined_folder_may_be_in_shared_memory(folder):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        shutil.copytree(folder, name, dirs_exist_ok=True)
        shells = Shells(Place(Home(Path(name)), Path(name), Path(name)))
        assert run(shells, "cat notes secret").stdout == b"notes\n"
        shells.end()
