import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import unicodedata
from datetime import UTC, datetime

import jsonschema
import pytest

from sandcert.contract.manifests import Signing, digest
from sandcert.contract.platform.mac import StandInBuild
from sandcert.engine.catalogue import of_profile
from sandcert.evidence import limits, writing
from sandcert.evidence.schemas import published
from sandcert.fixtures import mac
from sandcert.fixtures.evidence import APPLE, BROKEN, GOOD, TEST_AUTHORITY
from sandcert.fixtures.faults.evidence.editing import add_member, edited, rewrite, set_record
from sandcert_reference.platform import ReferencePlatform
from sandcert_reference.tasks import export_evidence
from support import task_story as story
from support.cli import ROOT, report_in, sandcert, statuses
from support.evidence import gate, objections
from support.task_providers import Folders

NODES = {"test-mac": TEST_AUTHORITY / "node.pem"}


def test_the_good_example_passes_unchanged_and_shows_only_what_files_can(tmp_path):
    def snapshot():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in GOOD.rglob("*")}

    before = snapshot()
    done = sandcert("run", "--evidence", GOOD, "--out", tmp_path, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    checklist = statuses(report_in(tmp_path)["checklist"])
    assert (checklist.pop("L4"), checklist.pop("L6")) == ("not_tested", "not_applicable")
    assert set(checklist.values()) == {"pass"}
    assert snapshot() == before


@pytest.mark.parametrize("folder", sorted(BROKEN.iterdir()), ids=lambda folder: folder.name)
def test_each_broken_example_fails_the_requirement_that_it_is_named_for(folder):
    [witnessed] = [each.id for each in of_profile("evidence") if folder.name in each.witnesses]
    assert gate(folder)[witnessed].status == "fail"


def test_the_test_authority_is_trusted_only_when_configured():
    assert objections(APPLE, mac={"nodes": NODES, "extra_roots": [TEST_AUTHORITY / "root.pem"]}) == {}
    by_default = objections(APPLE)
    assert "untrusted" in by_default["EVIDENCE-051"]
    assert by_default["EVIDENCE-052"].startswith("not_tested")


def test_with_no_artifact_the_items_about_artifacts_are_not_passed():
    about_artifacts = [each for each in gate(APPLE).values() if {"L2", "L3"} & {*each.launch_items}]
    assert {each.status for each in about_artifacts} == {"not_applicable"}


def test_the_evidence_cannot_choose_its_own_team():
    trust = {"nodes": NODES, "extra_roots": [TEST_AUTHORITY / "root.pem"], "team": mac.OTHER_TEAM}
    assert "other_team" in objections(APPLE, mac=trust)["EVIDENCE-051"]


def test_an_empty_folder_is_never_green_and_a_missing_one_is_wrong_use(tmp_path):
    results = gate(tmp_path)
    assert results.pop("EVIDENCE-001").status == "fail"
    assert {each.status for each in results.values()} == {"not_tested"}
    done = sandcert("run", "--evidence", tmp_path / "absent", cwd=tmp_path)
    assert (done.returncode, "does not exist" in done.stderr + done.stdout) == (2, True)


def test_one_task_of_many_that_left_an_empty_folder_is_missed(task):
    (task.parent / "second-task").mkdir()
    assert "second-task/ is empty" in objections(task.parent)["EVIDENCE-003"]


@pytest.mark.parametrize("name", [".DS_Store", "README.md", ".gitkeep"])
def test_a_note_in_a_folder_that_groups_tasks_is_harmless(tmp_path, name):
    shutil.copytree(GOOD, tmp_path / "2027/week-1")
    for folder in ("", "2027", "2027/week-1"):
        (tmp_path / folder / name).touch()
    assert objections(tmp_path) == {}


MASKS = ["***", "xxxxx", "[MASKED]", "${CI_JOB_TOKEN}", "$TOKEN", "<password>"]


@pytest.mark.parametrize(
    "address", [*(f"https://ci:{mask}@git.invalid/" for mask in MASKS), f"docker://node:20@sha256:{'ab' * 32}"]
)
def test_a_mask_or_an_images_tag_is_no_password(tmp_path, address):
    task = shutil.copytree(GOOD / "nightly-scan", tmp_path / "task")
    set_record(task, credentials={"A": address})
    with edited(task / "input_manifest.json") as manifest:
        manifest["files"][0]["source"] = address
    assert "EVIDENCE-005" not in objections(task)


def test_an_empty_workspace_that_git_keeps_is_still_empty(tmp_path):
    task = shutil.copytree(GOOD / "nightly-scan", tmp_path / "task")
    (task / "workspace/yarn.lock").unlink()
    writing.record_baseline(task)
    (task / "workspace/.gitkeep").touch()
    assert objections(task) == {}
    (task / "workspace_baseline.json").unlink()
    assert gate(task)["EVIDENCE-033"].status == "not_tested"


@pytest.mark.parametrize(("name", "missed"), [("src/._app.py", False), ("src/_app.py", True)])
def test_the_attributes_that_a_macs_tar_packs_are_no_file_to_merge(task, name, missed):
    add_member(task, tarfile.TarInfo(name), b"\x00\x05\x16\x07")
    assert bool(objections(task)) == missed


def test_a_handoff_may_name_a_file_in_its_other_unicode_form(tmp_path):
    task = shutil.copytree(GOOD / "nightly-scan", tmp_path / "task")
    for name, form in [("artifact_manifest.json", "NFC"), ("task.json", "NFD")]:
        text = (task / name).read_text().replace("findings", unicodedata.normalize(form, "résumé"))
        (task / name).write_text(text, encoding="utf-8")
    assert objections(task) == {}


def test_a_random_value_in_a_references_place_is_refused(task):
    set_record(task, credentials={"A": "prod/Shop2024/DatabasePassword", "B": "q8Zr2LmX0vTn5YbK7wHs3DfJ"})
    assert objections(task)["EVIDENCE-005"].endswith(
        "observed task.json: the reference for B holds a password, or is a random value"
    )


def test_a_report_is_never_written_into_the_evidence(task):
    assert sandcert("run", "--evidence", task, "--out", task / "report", cwd=task.parent).returncode == 2
    assert not (task / "report").exists()


def test_without_a_workspace_or_an_ended_sandbox_those_items_are_not_passed(task):
    shutil.rmtree(task / "workspace")
    (task / "workspace_baseline.json").unlink()
    set_record(task, environment="exists")
    results = gate(task)
    assert (results["EVIDENCE-033"].status, results["EVIDENCE-041"].status) == ("not_tested", "not_applicable")


def shouted(value, field=""):
    if isinstance(value, list):
        return [shouted(each) for each in value]
    if isinstance(value, dict) and field in ("files", "credentials"):
        return {key: each.upper() for key, each in value.items()}
    if isinstance(value, dict):
        return {key.upper(): shouted(each, key) for key, each in value.items()}
    return value.upper() if field in ("sha256", "input_version", "status", "kind", "role", "state") else value


def test_records_as_people_save_and_type_them_give_the_same_result(task):
    for path in task.glob("*.json"):
        path.write_text(json.dumps(shouted(json.loads(path.read_text())) | {"x-note": 1}, indent=4))
    for path in task.glob("*.json*"):
        rewrite(path, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n\r\n")
    assert objections(task) == {}


def test_names_in_other_scripts_survive_a_copy_to_a_mac(task):
    (task / "artifacts/résumé 报告.md").write_text("done")
    writing.write_manifests(task, owner="operator:王芳")
    (task / "artifacts/résumé 报告.md").rename(task / unicodedata.normalize("NFD", "artifacts/résumé 报告.md"))
    assert objections(task) == {}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data.replace(b'"status"', b'"staus"', 1), "artifacts.0.staus: unknown field"),
        (lambda data: data.replace(b'"sha256": "', b'"sha256": "0', 1), "artifacts.0.sha256: String should match"),
        (lambda data: data.replace(b'"format": 1', b'"format": 2'), "format 2 is newer"),
        (lambda data: data.replace(b'"format": 1,', b'"format": 1'), "not valid JSON at line 3, column 3"),
        (lambda data: data.replace(b'"format": 1,', b'"TASK_ID": "x",'), "the key 'task_id' is given twice"),
        (lambda data: data.decode().encode("utf-16"), "not UTF-8"),
        (lambda data: b"[" * 50_000, "nested too deeply"),
        (lambda data: data + b" " * limits.DOCUMENT, "larger than the limit"),
    ],
)
def test_a_malformed_manifest_fails_with_file_place_and_cause(task, change, words):
    rewrite(task / "artifact_manifest.json", change)
    found = objections(task)
    assert f"artifact_manifest.json: {words}" in found.pop("EVIDENCE-001")
    assert {each.partition(":")[0] for each in found.values()} == {"not_tested"}


@pytest.mark.parametrize("name", ["task.json", "session.jsonl", "artifacts/changes.tar.gz", "workspace/summary.md"])
def test_a_pipe_is_refused_and_not_waited_on(task, name):
    (task / name).unlink()
    os.mkfifo(task / name)
    assert f"{name}: a device, pipe or socket" in objections(task)["EVIDENCE-002"]


def test_a_linked_folder_is_not_followed(task, tmp_path):
    (task / "artifacts").rename(tmp_path / "elsewhere")
    (task / "artifacts").symlink_to(tmp_path / "elsewhere")
    assert {"EVIDENCE-002", "EVIDENCE-020"} <= objections(task).keys()


def test_a_link_that_the_workspace_already_had_is_fine_until_it_changes(tmp_path):
    task = shutil.copytree(GOOD / "nightly-scan", tmp_path / "task")
    (task / "workspace/latest").symlink_to("yarn.lock")
    writing.record_baseline(task)
    assert objections(task) == {}
    (task / "workspace/latest").unlink()
    (task / "workspace/latest").symlink_to("..")
    assert objections(task).keys() == {"EVIDENCE-033"}


def test_a_change_that_people_made_after_the_merge_is_no_finding(task):
    (task / "workspace/prices.js").write_bytes(b"later work")
    with edited(task / "workspace_baseline.json") as baseline:
        baseline["files"]["prices.js"] = digest(b"later work")
    assert objections(task) == {}


def test_folders_past_the_limit_are_refused(task):
    task.joinpath(*"d" * 70).mkdir(parents=True)
    assert "nested over 64 deep" in objections(task)["EVIDENCE-001"]


def test_a_copy_of_harnesss_own_folder_is_read_by_its_highest_format(task):
    (task / "session.jsonl").unlink()
    (folder := task / "sessions/--work--/task-001").mkdir(parents=True)
    shutil.copy(ROOT / "tests/harness/logs/v4.jsonl.zstd", folder / "session.v4.jsonl.zstd")
    (folder / "session.jsonl.zstd").write_bytes((ROOT / "tests/harness/logs/v0.jsonl.zstd").read_bytes()[:-9])
    (folder / "session.lock").touch()
    set_record(task, session_id="task-001")
    assert objections(task) == {}


def test_the_tasks_own_log_does_not_excuse_a_harness_log_of_another_session(task):
    shutil.copy(ROOT / "tests/harness/logs/v4.jsonl.zstd", task / "session.v4.jsonl.zstd")
    assert "is of the session 'task-001'" in objections(task)["EVIDENCE-040"]


def test_another_tasks_event_is_seen_in_any_letter_case(task):
    (task / "session.jsonl").write_text('{"seq": 0, "kind": "command", "text": "ls", "Task_ID": "other"}\n')
    assert "has events of the task 'other'" in objections(task)["EVIDENCE-040"]


def test_an_empty_mac_folder_that_git_keeps_is_not_apple_work(task):
    (task / "mac").mkdir()
    (task / "mac/.gitkeep").touch()
    set_record(task, state="done")
    assert objections(task) == {}


def test_a_merge_that_was_approved_later_may_replace_a_file_of_an_earlier_one(task):
    earlier = (task / "workspace/prices.js").read_bytes()
    (task / "artifacts/prices.js").write_bytes(b"second try")
    writing.write_manifests(task)
    writing.approve(task, ["prices.js"], approver="payments lead", at=datetime(2030, 1, 1, tzinfo=UTC))
    writing.mark_merged(task, ["prices.js"])
    (task / "workspace/prices.js").write_bytes(b"second try")
    assert objections(task) == {}
    (task / "workspace/prices.js").write_bytes(earlier)
    assert objections(task).keys() == {"EVIDENCE-034"}


def test_harnesss_sqlite_store_is_named_and_not_judged(task):
    (task / "session.jsonl").unlink()
    with contextlib.closing(sqlite3.connect(task / "sessions.db")) as database:
        database.execute("pragma application_id = 1146308688")
    assert objections(task)["EVIDENCE-040"].startswith("not_tested: sessions.db: it is Harness's SQLite session store")


@pytest.fixture
def platform(tmp_path):
    with contextlib.closing(ReferencePlatform(tmp_path / "site", Folders(), testing=True)) as opened:
        yield opened


def test_what_the_reference_exports_passes_at_each_stage_of_a_task(platform, tmp_path):
    authority = mac.Authority()
    product = mac.product(authority, "signed")
    task = story.create(platform, story.new_workspace(platform), signing=Signing(team_id=mac.TEAM))
    node = platform.stand_in_mac.attach(story.TASK, authority.root_pem)
    (tmp_path / "root.pem").write_text(authority.root_pem)
    (tmp_path / "node.pem").write_text(platform.stand_in_mac.public_key())
    trust = {"nodes": {node: tmp_path / "node.pem"}, "extra_roots": [tmp_path / "root.pem"]}
    facts = {"task_id": story.TASK, "input_version": task.input_version, "product_sha256": digest(product)}
    stages = [
        lambda: None,
        lambda: platform.tasks.start(story.TASK),
        lambda: story.deliver(platform, "report.xml", b"a first try"),
        lambda: platform.sessions.destroy_environment(task.session_id),
        lambda: platform.sessions.resume(task.session_id),
        lambda: story.return_and_merge(platform),
        lambda: platform.sessions.destroy_environment(task.session_id),
        lambda: platform.mac.submit(story.TASK, ("app.py",)),
        lambda: platform.stand_in_mac.answer(story.TASK, StandInBuild(product=product, build_log="ok", **facts)),
        lambda: platform.tasks.complete(story.TASK),
    ]
    for number, stage in enumerate(stages):
        stage()
        export_evidence(platform.site, story.TASK, folder := tmp_path / f"stage-{number}")
        assert objections(folder, mac=trust) == {}, number
    assert {each.status for each in gate(folder, mac=trust).values() if each.launch_items} == {"pass"}


@pytest.mark.parametrize("name", published())
def test_each_schema_accepts_the_examples_and_not_an_empty_list(name):
    validator, stem = jsonschema.Draft202012Validator(published()[name]), name.removesuffix(".schema.json")
    documents = [path.read_text() for top in (GOOD, APPLE) for path in top.rglob(f"{stem}.json")]
    for document in documents or (APPLE / "session.jsonl").read_text().splitlines():
        validator.validate(json.loads(document))
    assert not validator.is_valid([])


def test_bombs_and_mutated_input_are_refused_under_a_memory_cap():
    command = [sys.executable, "-m", "support.evidence_fuzz", "60", "1"]
    done = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)
    assert done.stdout.endswith("no crash\n"), done.stderr
