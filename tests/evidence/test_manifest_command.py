import json
import shutil

import pytest
from click.testing import CliRunner

from sandcert.cli import main
from sandcert.evidence import writing
from support.evidence import gate, objections


def manifest(*arguments):
    return CliRunner().invoke(main, ["manifest", *map(str, arguments)])


def test_a_task_goes_from_bare_files_to_a_passing_gate(tmp_path):
    for name in ("workspace/app.js", "inputs/app.js", "artifacts/fix.patch"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(name.rpartition("/")[2])
    (tmp_path / "session.jsonl").write_text('{"seq": 0, "kind": "command", "text": "make"}\n')
    facts = [
        "--task-id",
        "t1",
        "--owner",
        "Developer: web rota",
        "--source",
        "git",
        "--version",
        "1",
        "--sandbox-id",
        "s",
    ]
    for command, *rest in [["baseline"], ["write", *facts], ["approve", "fix.patch", "--by", "lead"]]:
        assert manifest(command, tmp_path, *rest).exit_code == 0
    assert objections(tmp_path) == {}
    shutil.copy(tmp_path / "artifacts/fix.patch", tmp_path / "workspace")
    assert objections(tmp_path).keys() == {"EVIDENCE-033"}
    assert manifest("merged", tmp_path, "fix.patch").exit_code == 0
    assert objections(tmp_path) == {}


def test_writing_again_changes_nothing_and_keeps_a_platforms_own_fields(task):
    (task / "task.json").write_text(json.dumps(json.loads((task / "task.json").read_text()) | {"x-ticket": 7}))
    before = {path: json.loads(path.read_text()) for path in task.glob("*.json")}
    assert manifest("write", task).exit_code == 0
    assert {path: json.loads(path.read_text()) for path in task.glob("*.json")} == before


def test_writing_again_does_not_bind_old_results_to_new_inputs(task):
    (task / "inputs/prices.js").write_text("newer")
    writing.write_manifests(task, source="git", version="2")
    assert gate(task)["EVIDENCE-012"].status == "fail"


def test_a_changed_artifact_needs_a_new_approval(task):
    (task / "artifacts/summary.md").write_text("rewritten")
    assert "has changed" in manifest("approve", task, "summary.md", "--by", "lead").output
    writing.write_manifests(task)
    assert "nobody has approved" in manifest("merged", task, "summary.md").output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["write", "--owner", "boss:someone real"], "not platform, developer or operator"),
        (["write", "--owner", "developer:TBD"], "names nobody"),
        (["write", "--task-id", "another"], "give each task its own folder"),
        (["write", "--credential", "TOKEN=hunter2hunter2"], "never its value"),
        (["write", "--credential", "ghp_" + "q7Lm2" * 8], "task.json would hold a GitHub token"),
        (["write", "--source", "https://ci:hunter2hunter2@example.com/shop.git"], "has a password"),
        (["write", "--source", "https://ghp_" + "q7Lm2" * 8 + "@example.com/shop.git"], "would hold a GitHub token"),
        (["write", "--policy", "app-store"], "needs --team"),
        (["write", "--inputs", "absent"], "is not a folder"),
        (["approve", "summary.md", "--by", "Coding Agent"], "own agent"),
        (["approve", "summary.md", "absent.md", "--by", "lead"], "is not in artifact_manifest.json"),
        (["baseline"], "would take merged files for the baseline"),
    ],
)
def test_wrong_use_is_refused_and_nothing_is_written(task, arguments, words):
    before = {path: path.read_bytes() for path in task.glob("*.json")}
    done = manifest(arguments[0], task, *arguments[1:])
    assert (done.exit_code, words in done.output, "hunter2" in done.output) == (2, True, False), done.output
    assert {path: path.read_bytes() for path in task.glob("*.json")} == before


def test_a_gitkeep_among_the_inputs_is_not_an_input(task):
    (task / "inputs").mkdir(exist_ok=True)
    (task / "inputs/.gitkeep").touch()
    assert manifest("write", task).exit_code == 0
    assert objections(task) == {}


def test_a_clone_among_the_inputs_is_refused_since_the_gate_would_fail_it(task):
    (task / "inputs/.git").mkdir(parents=True)
    (task / "inputs/.git/HEAD").write_text("ref: refs/heads/main")
    result = manifest("write", task)
    assert result.exit_code == 2
    assert "keep the clone outside" in result.output
