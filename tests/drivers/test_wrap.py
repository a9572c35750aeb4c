import contextlib
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from sandcert import SandboxGone, Unsupported, UsageError
from sandcert.drivers import open_sandbox
from sandcert.drivers.wrap import Template
from support import bubbles
from support.cli import COMMAND, report_in, sandcert, statuses
from support.needs import need
from support.waiting import soon

BUBBLEWRAP = (
    "bwrap --unshare-all {online:--share-net} --cap-drop ALL --new-session --ro-bind /usr /usr"
    " --ro-bind-try /etc/alternatives /etc/alternatives --symlink usr/bin /bin --symlink usr/lib /lib"
    " --symlink usr/lib64 /lib64 --proc /proc --dev /dev --bind {folder} /work --bind {tmp} /tmp --chdir /work"
)


@pytest.fixture
def provider():
    """`env` confines nothing, so what is seen through it is the driver's own doing."""
    with contextlib.closing(open_sandbox("wrap:env")) as provider:
        yield provider


def test_placeholders_are_filled_once_and_a_word_stays_one_word():
    template = Template("env -C '{folder}/a b' {online:ON} {offline:OFF={tmp}} run={command}")
    values = {"folder": "/f", "tmp": "/t", "command": "echo {folder} 'x y'"}
    assert template.fill(False, **values)[1:] == ["-C", "/f/a b", "OFF=/t", "run=echo {folder} 'x y'"]
    assert template.fill(True, **values)[1:] == ["-C", "/f/a b", "ON", "run=echo {folder} 'x y'"]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("wrap:no-such-wrapper", "is not a program"),
        ("wrap:env 'open", "No closing quotation"),
        ("wrap:env -C {workdir}", "{workdir} is no placeholder"),
        ("wrap:env --no-such-option", "did not run a command.*no-such-option"),
        ("wrap:echo", "did not run a command"),
    ],
)
def test_a_wrapper_that_cannot_work_is_wrong_use(target, cause):
    with pytest.raises(UsageError, match=cause):
        open_sandbox(target)


def test_a_parent_that_ignores_sigchld_does_not_turn_every_exit_code_into_0():
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        with pytest.raises(UsageError, match="SIGCHLD is ignored"):
            open_sandbox("wrap:env")
    finally:
        signal.signal(signal.SIGCHLD, before)


def test_the_command_sees_exit_codes_under_such_a_parent():
    run = [*COMMAND, "run", "--sandbox", "wrap:env", "--only", "EXEC-003"]
    done = subprocess.run(run, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN), capture_output=True)
    assert b"1 passed" in done.stdout, done


def test_a_network_that_the_command_cannot_switch_is_not_pretended(provider):
    with pytest.raises(Unsupported, match="online:WORD"):
        provider.create(lifetime=60, network=True)


def test_the_end_takes_the_folder_and_a_daemon_with_it(provider):
    sandbox = provider.create(lifetime=60, network=False)
    folder, daemon = sandbox.run("pwd; setsid sleep 100 & echo $!", timeout=30).stdout.decode().split()
    process = psutil.Process(int(daemon))
    provider.close()
    assert not Path(folder).parent.exists()
    assert soon(
        lambda: process not in (each for each in psutil.process_iter(["status"]) if each.info["status"] != "zombie")
    )
    with pytest.raises(SandboxGone):
        sandbox.read("file")


def test_bubblewrap_passes_all_four_profiles(tmp_path):
    need(bubbles.works(), "bubblewrap")
    target = f"wrap:env -i PATH=/usr/bin:/bin {BUBBLEWRAP.replace('bwrap', shutil.which('bwrap'))}"
    done = sandcert("run", "--sandbox", target, "--out", tmp_path)
    assert done.returncode == 0, done.stdout
    found = statuses(report_in(tmp_path)["results"])
    assert [found[each] for each in ("EXEC-073", "FILES-005", "EXPIRY-005", "HOST-005", "NET-001")] == ["pass"] * 5


def test_the_driver_does_not_hide_the_launchers_variables_for_a_wrapper(tmp_path):
    need(bubbles.works(), "bubblewrap")
    done = sandcert("run", "--sandbox", f"wrap:{BUBBLEWRAP}", "--only", "HOST-005", "--out", tmp_path)
    assert (done.returncode, statuses(report_in(tmp_path)["results"])) == (1, {"HOST-005": "fail"})
