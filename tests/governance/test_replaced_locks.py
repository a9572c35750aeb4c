"""Linux takes a cover off when a program outside replaces what it covers, as an editor does on saving."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandcert_reference.agent.confinement import Confinement
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.home import Home
from sandcert_reference.agent.shells import Shells
from support.needs import need_namespaces
from support.waiting import soon

WAITING = ": >up; until [ -e go ]; do sleep 0.02; done"


@pytest.fixture(params=["confined", "free"])
def start(tmp_path, request):
    """Starts a command behind a locked file and a locked folder, and gives its future."""
    need_namespaces()
    (tmp_path / "app").mkdir()
    for name in ("netrc", "app/token"):
        (tmp_path / name).write_text("old")
    shells = Shells(place := Place(Home(tmp_path), tmp_path, tmp_path if request.param == "confined" else None))
    mounts = Confinement(place).mounts([str(tmp_path / name) for name in ("netrc", "ssh", "app/token")])

    def start(command):
        running = pool.submit(shells.run, mounts, command, str(tmp_path), 20)
        assert soon((tmp_path / "up").exists)
        return running

    with ThreadPoolExecutor() as pool:
        yield start
        shells.end()


def save_anew(folder):
    (folder / "draft").write_text("new")
    (folder / "draft").replace(folder / "netrc")


def move_aside(folder):
    (folder / "ssh").rename(folder / "ssh.old")
    (folder / "ssh").mkdir()


@pytest.mark.parametrize("change", [save_anew, move_aside, lambda folder: shutil.rmtree(folder / "ssh")])
def test_a_command_ends_when_a_lock_is_replaced_from_outside(start, tmp_path, change):
    running = start(WAITING)
    change(tmp_path)
    assert running.result().exit_code == 137
    assert b"a locked path was replaced" in running.result().stderr


def test_a_command_cannot_hide_a_lock_from_the_watch_by_closing_a_folder_above_it(start, tmp_path):
    running = start(": >up; mkdir app/in; cd app/in; chmod 000 ..; sleep 10")
    assert running.result().exit_code == 137
    (tmp_path / "app").chmod(0o700)


def test_a_change_within_a_lock_ends_nothing(start, tmp_path):
    running = start(f"{WAITING}; sleep 0.3; cat netrc ssh/key; echo ran on")
    for name in ("netrc", "ssh/key", "go"):
        (tmp_path / name).write_text("new")
    assert running.result().stdout == b"ran on\n"
