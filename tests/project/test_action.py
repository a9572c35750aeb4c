"""The GitHub Action's script, with the variables that a runner would set."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from support.cli import ROOT
from support.needs import need, need_sandbox


@pytest.fixture
def action(tmp_path):
    (tmp_path / "runner").mkdir()
    (tmp_path / "runner/sandcert").symlink_to(sys.prefix)

    def run(**inputs):
        files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        environment = os.environ | files | {"RUNNER_TEMP": tmp_path / "runner", "PYTHONPATH": ROOT / "tests/engine"}
        environment |= {f"INPUT_{name.upper()}": value for name, value in {"out": "report", **inputs}.items()}
        done = subprocess.run(["bash", ROOT / "action/run.sh"], cwd=tmp_path, env=environment, capture_output=True)
        return done.returncode, *(file.read_text() for file in files.values())

    return run


def test_a_failing_run_is_summarised_signed_and_kept(action, tmp_path):
    need_sandbox()
    key = subprocess.check_output(["openssl", "genpkey", "-algorithm", "ed25519"], text=True)
    status, outputs, summary = action(
        sandbox="py:user_drivers:loses_exit_codes", arguments="--only\nEXEC-001\n", sign_key=key
    )
    assert (status, outputs) == (1, "status=1\nreported=true\n")
    assert summary.startswith("## sandcert: Failed")
    assert (tmp_path / "report/report.dsse.json").exists()
    assert os.listdir(tmp_path / "runner") == ["sandcert"]  # noqa: PTH208


def test_an_input_is_never_shell_code_and_an_old_report_is_not_posted(action, tmp_path):
    (tmp_path / "report").mkdir()
    (tmp_path / "report/summary.md").write_text("## sandcert: Passed")
    status, outputs, summary = action(sandbox='x"; touch owned; $(touch owned)')
    assert (status, outputs) == (2, "status=2\n")
    assert summary.startswith("## sandcert: no result")
    assert not (tmp_path / "owned").exists()


def test_the_action_and_its_example_pass_actionlint(tmp_path):
    need(shutil.which("actionlint"), "actionlint is not on PATH")
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    shutil.copy(ROOT / "docs/examples/github-workflow.yml", workflows)
    # actionlint reads only an action's metadata, so its steps are also given to it as a workflow's.
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    (workflows / "steps.yml").write_text(
        yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})
    )
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
