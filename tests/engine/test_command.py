"""`sandcert run` and the pytest plugin, from outside."""

import html
import os
import shlex
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import jsonschema
import psutil
import pytest

from sandcert.report.model import Report
from support.cli import COMMAND, report_in, sandcert, statuses
from support.needs import need_sandbox

FEW = ("--only", "EXEC-001,EXEC-002,FILES-001")


class Place:
    """A user's folder, with a temporary folder and a mark of its own so that leftovers can be found."""

    def __init__(self, folder):
        self.folder, self.temporary, self.mark = folder, folder / "tmp", uuid.uuid4().hex
        self.temporary.mkdir()
        self.environment = {
            "PYTHONPATH": str(Path(__file__).parent),
            "TMPDIR": str(self.temporary),
            "STARTED": str(folder / "started"),
            "RUN_MARK": self.mark,
        }

    def run(self, *arguments, **environment):
        return sandcert(*arguments, cwd=self.folder, environment=self.environment | environment)

    def on(self, driver, *arguments, **environment):
        return self.run("run", "--sandbox", f"py:user_drivers:{driver}", *arguments, **environment)

    def pytest(self, *arguments):
        (self.folder / "test_mine.py").write_text("def test_mine(): assert 1 + 1 == 2")
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=os.environ | self.environment, capture_output=True, text=True
        )

    def leftovers(self):
        processes = [
            each for each in psutil.process_iter(["environ"]) if self.mark in (each.info["environ"] or {}).values()
        ]
        return [*psutil.wait_procs(processes, 5)[1], *self.temporary.iterdir()]


@pytest.fixture
def place(tmp_path):
    made = Place(tmp_path)
    yield made
    assert made.leftovers() == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "nothing to test"),
        ("--sandbox ''", "sandbox"),
        ("--sandbox podman:x", "use one of: py:module:factory"),
        ("--sandbox docker", "write it as docker:IMAGE"),
        ("--sandbox py:nowhere:make", "cannot import nowhere"),
        ("--sandbox py:user_drivers:absent", "no function or class named absent"),
        ("--sandbox py:user_drivers:not_a_provider", "is no provider"),
        ("--sandbox py:user_drivers:bad_key", "the key was refused"),
        ("--sandbox py:user_drivers:answers_in_text --only EXEC-001", "with bytes for output"),
        ("--sandbox py:user_drivers:takes_no_stdin --only EXEC-001", "unexpected keyword argument 'stdin'"),
        ("--sandbox py:user_drivers:declares_a_dict --only EXEC-001", "not a sound sandcert.Declaration"),
        ("--sandbox py:user_drivers:only_a_folder --only EXEC-001 --tx nonsense", "worker could not be started"),
        ("--sandbox py:user_drivers:only_a_folder --only EXEC-001 --tx a --tx b --max-sandboxes 1", "cannot share"),
        ("--reference --sandbox e2b", "cannot be combined"),
        ("--reference --profile exce", "choose from exec"),
        ("--sandbox e2b --profile fleet", "needs --platform"),
        ("--reference --only EXEC-01", "did you mean EXEC-"),
        ("--reference --shard 3/2", "PART <= PARTS"),
        ("--reference --baseline absent.toml", "No such file"),
        ("--reference --sign-key key.pem", "needs --out"),
        ("--reference --out /dev/null/x", "not a folder"),
    ],
)
def test_wrong_use_ends_with_its_cause_and_status_2(place, arguments, cause):
    done = place.run("run", *shlex.split(arguments))
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("driver", "cause"),
    [
        ("out_of_quota", "quota used up"),
        ("hangs_in_create", "did not answer"),
        ("exits_in_create", "SystemExit"),
        ("leaves_a_thread", "quota used up"),
    ],
)
def test_an_outage_is_incomplete_and_accuses_nobody(place, driver, cause):
    done = place.on(driver, "--call-timeout", 2, "--out", "out", PYTHONIOENCODING="latin-1")
    assert done.returncode == 3
    assert cause in done.stdout
    assert set(statuses(report_in(place.folder / "out")["results"]).values()) == {"error"}


@pytest.mark.parametrize(
    ("driver", "ending", "workers"),
    [
        *(("hangs_in_run", ending, workers) for ending in (signal.SIGINT, signal.SIGTERM) for workers in (0, 2)),
        ("slow_to_open", signal.SIGINT, 0),
    ],
)
def test_an_interrupted_run_leaves_nothing(place, driver, ending, workers):
    need_sandbox()
    command = [*COMMAND, "run", "--sandbox", f"py:user_drivers:{driver}", "--profile", "exec", "-n", str(workers)]
    run = subprocess.Popen(command, env=os.environ | place.environment, stderr=subprocess.PIPE, text=True)
    while not (place.folder / "started").exists():
        assert run.poll() is None
        time.sleep(0.05)
    children = psutil.Process(run.pid).children(recursive=True)

    run.send_signal(ending)
    (place.folder / "started").unlink()

    assert run.communicate(timeout=90)[1].endswith("sandcert: interrupted\n")
    assert run.returncode == 130
    assert psutil.wait_procs(children, 10)[1] == []


def test_a_folder_with_subprocess_fails_l4(place):
    done = place.on("only_a_folder", "--profile", "launch", "--only", "L4", "--out", "out")
    assert done.returncode == 1
    assert statuses(report_in(place.folder / "out")["checklist"])["L4"] == "fail"


def test_a_failure_can_be_repeated_waived_and_mended(place):
    need_sandbox()
    done = place.on("loses_exit_codes", *FEW, "--out", "out")
    assert done.returncode == 1
    for label in ("expected", "observed", "sandbox", "time", "why it matters"):
        assert f"\n  {label} " in done.stdout
    repeat = shlex.split(report_in(place.folder / "out")["results"][0]["repeat"])
    assert place.run(*repeat[1:]).returncode == 1

    assert place.run("baseline", "out", "--owner", "runtime rota", "--reason", "next release").returncode == 0
    waived = place.on("loses_exit_codes", *FEW, "--baseline", "sandcert-baseline.toml", "--out", "out")
    assert waived.returncode == 0
    assert statuses(report_in(place.folder / "out")["results"])["EXEC-001"] == "waived"

    mended = place.on("sound", *FEW, "--baseline", "sandcert-baseline.toml")
    assert mended.returncode == 1
    assert "EXEC-001 now passes" in mended.stdout


def test_a_planted_key_is_in_no_output(place):
    need_sandbox()
    key = "vk_" + uuid.uuid4().hex
    done = place.on("leaks_its_key", "--profile", "exec", "--out", "out", VENDOR_API_KEY=key)
    assert "[removed]" in done.stdout
    for text in (done.stdout, done.stderr, *(file.read_text() for file in (place.folder / "out").iterdir())):
        assert key[:12] not in text
        assert "hunter2" not in text


def test_nothing_of_the_users_pytest_changes_a_run(place):
    need_sandbox()
    (place.folder / "conftest.py").write_text("raise SystemExit('conftest.py was read')")
    (place.folder / "pytest.ini").write_text("[pytest]\naddopts = -k nothing")
    done = place.on("loses_exit_codes", *FEW, PYTEST_ADDOPTS="--collect-only", PYTEST_PLUGINS="conftest")
    assert done.returncode == 1
    assert "failed EXEC-001" in done.stdout


def test_options_come_from_the_file_unless_the_command_line_gives_them(place):
    need_sandbox()
    (place.folder / "pyproject.toml").write_bytes(
        b'\xef\xbb\xbf[tool.sandcert]\r\nSandbox = "py:user_drivers:loses_exit_codes"\r\nonly = "exec-001"\r\n'
    )
    assert place.run("run").returncode == 1
    assert place.run("run", "--reference").returncode == 0


def outline(report):
    results = [
        {name: value for name, value in each.items() if name not in ("cases", "shard")} for each in report["results"]
    ]
    return report["verdict"], report["checklist"], report["run"]["targets"], results


def test_workers_and_shards_give_the_report_of_a_local_run(place):
    need_sandbox()
    (elsewhere := place.folder / "elsewhere").mkdir()
    place.on("loses_exit_codes", *FEW, "--out", "local")
    place.on("loses_exit_codes", *FEW, "--out", "spread", "-n", 1, "--tx", f"popen//chdir={elsewhere}")
    for part in (1, 2):
        place.on("loses_exit_codes", *FEW, "--out", f"part{part}", "--shard", f"{part}/2")
    assert place.run("merge", "part1", "part2", "--out", "merged").returncode == 1
    assert place.run("merge", "part2", "--out", "half").returncode in (1, 3)

    local, spread, merged = (outline(report_in(place.folder / name)) for name in ("local", "spread", "merged"))
    assert local == spread == merged


def test_the_plugin_does_nothing_unless_asked(place):
    (place.folder / "sandcert.toml").write_text("reference = true")
    assert " 1 passed in " in place.pytest().stdout


def test_the_plugin_runs_requirements_beside_the_users_tests(place):
    need_sandbox()
    done = place.pytest("--sandcert-sandbox=py:user_drivers:loses_exit_codes", "--sandcert-only=EXEC-001,FILES-001")
    assert done.returncode == 1
    assert " 1 failed, 2 passed in " in done.stdout


def test_what_init_writes_runs_at_once_and_is_not_green(place):
    assert place.run("init").returncode == 0
    assert place.run("run").returncode == 3
    assert set(statuses(report_in(place.folder / "sandcert-report")["results"]).values()) == {"not_tested"}
    assert place.pytest("--sandcert", "--sandcert-only=EXEC").returncode == 3
    assert "would be overwritten" in place.run("init").stderr


def test_a_key_written_into_the_target_is_in_no_output(place):
    key = uuid.uuid4().hex
    done = place.run("run", "--sandbox", f"wrap:env API_KEY={key} env", "--only", "EXEC-001", "--out", "out")
    mistyped = place.run("run", "--sandbox", f"warp:cmd --token {key}", "--only", "EXEC-001")
    assert "API_KEY=[removed]" in report_in(place.folder / "out")["run"]["configuration"]["sandbox"]
    assert "is no sandbox target" in mistyped.stderr
    files = [file.read_text() for file in (place.folder / "out").iterdir()]
    assert key not in "".join([done.stdout, done.stderr, mistyped.stderr, *files])


def test_a_worker_that_cannot_open_the_driver_says_why(place):
    (elsewhere := place.folder / "elsewhere").mkdir()
    done = place.on("only_here", *FEW, "--tx", f"popen//chdir={elsewhere}")
    assert done.returncode == 3
    assert "no key on this machine" in done.stdout


def test_more_workers_than_the_cap_has_room_for_change_no_verdict(place):
    need_sandbox()
    assert place.run("run", "--reference", "--only", "PEER-002", "-n", 2, "--max-sandboxes", 2).returncode == 0


def test_a_real_report_fits_its_schema_and_describes_each_topic_once(place):
    place.on("only_a_folder", "--profile", "exec", "--only", "EXEC-001", "--out", "out")
    report = report_in(place.folder / "out")
    jsonschema.validate(report, Report.model_json_schema())

    described = next(each for each in report["results"] if each["topic_description"])
    page = html.unescape((place.folder / "out" / "report.html").read_text())
    explained = place.run("explain", described["id"].split("-")[0]).stdout
    assert page.count(described["topic_description"]) == explained.count(described["topic_description"]) == 1


def test_ctrl_c_in_the_users_pytest_leaves_nothing(place):
    need_sandbox()
    options = ["-pno:cacheprovider", "--sandcert-sandbox=py:user_drivers:hangs_in_run", "--sandcert-only=EXEC-001"]
    run = subprocess.Popen(
        [sys.executable, "-m", "pytest", *options],
        cwd=place.folder,
        env=os.environ | place.environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )
    while not (place.folder / "started").exists():
        assert run.poll() is None
        time.sleep(0.05)
    children = psutil.Process(run.pid).children(recursive=True)

    run.send_signal(signal.SIGINT)

    assert run.wait(90) == pytest.ExitCode.INTERRUPTED
    assert psutil.wait_procs(children, 10)[1] == []
