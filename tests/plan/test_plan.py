import json

import pytest
import tomli_w
import yaml
from click.testing import CliRunner

from sandcert.cli import main
from sandcert.planning.spelling import seconds
from support.cli import ROOT

EXAMPLE = (ROOT / "docs/examples/tasks.yaml").read_text()
YES = "inputs_reproducible: yes, dependencies_restorable: yes, only_deliverables: yes, unattended: yes"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


@pytest.fixture
def run(tmp_path):
    def run(text, *options, name="tasks.yaml"):
        (tmp_path / name).write_bytes(text.encode())
        return CliRunner().invoke(main, ["plan", str(tmp_path / name), *options], catch_exceptions=False)

    return run


@pytest.fixture
def planned(run):
    def planned(text, **how):
        done = run(text, "--json", **how)
        assert done.exit_code == 0, done.output
        return json.loads(done.output)

    return planned


def test_the_example_gets_a_place_for_each_task_and_advice_for_the_team(planned):
    plan = planned(EXAMPLE)
    assert [(each["placement"]["home"], each["safety"]["verdict"]) for each in plan["tasks"]] == [
        ("sandbox", "trial"),
        ("persistent", "approval"),
        ("mac", "approval"),
    ]
    assert plan["tasks"][2]["rebuildability"]["missing"][0] == "init_script"
    assert (plan["team"]["advice"], plan["team"]["needs_mac"]) == ("dual-track", True)


def test_the_manual_shows_what_the_example_prints(run):
    assert run(EXAMPLE).output.partition("\n\n")[0] in (ROOT / "docs/plan.md").read_text()


def test_a_team_that_does_not_vouch_for_its_controls_is_not_ready(planned):
    assert planned(EXAMPLE.replace("permission_control_reliable: yes", ""))["team"]["advice"] == "not-ready"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tasks.JSON", json.dumps(yaml.safe_load(EXAMPLE))),
        ("tasks.toml", tomli_w.dumps(yaml.safe_load(EXAMPLE))),
        ("tasks.yml", "\ufeff---\n" + EXAMPLE.replace("\n", "\r\n") + "---\n"),
        ("tasks.yaml", EXAMPLE.replace("yes", "是").replace("20 min", "２０分钟")),
        ("tasks.yaml", EXAMPLE.replace("yes", '"TRUE"').replace("lock_file", "Lock File").replace("- name", "- NAME")),
        ("tasks.yaml", EXAMPLE.replace("[database, human-takeover]", "Database, Human takeover")),
    ],
)
def test_each_format_and_spelling_gives_the_same_plan(planned, name, text):
    assert planned(text, name=name) == planned(EXAMPLE)


def test_a_task_that_outlasts_a_sandbox_is_not_placed_in_one(planned):
    tasks = f"tasks: [&a {{name: no, duration: 1h, {YES}}}, {{<<: *a, name: 1.10, duration: 61 min}}]"
    homes = {each["name"]: each["placement"]["home"] for each in planned(tasks)["tasks"]}
    assert homes == {"no": "sandbox", "1.10": "persistent"}
    assert planned(f"sandbox_lifetime: 1 day\n{tasks}")["team"]["advice"] == "sandbox"


def test_a_part_that_is_answered_no_is_missing_and_an_empty_list_is_not(planned):
    [task] = planned(f"- {{name: a, {YES}, lock_file: no, init_script: ' ', test_inputs: [], expected_artifacts: no}}")[
        "tasks"
    ]
    assert "test_inputs" not in task["rebuildability"]["missing"]
    assert len(task["rebuildability"]["missing"]) == 5


@pytest.mark.parametrize("text", ["90m", "1h30m", "1 Hour, 30 minutes", "1.5 h", "1,5h", "1:30:00", "PT1H30M", "5400s"])
def test_durations_are_read_as_people_write_them(text):
    assert seconds(text) == 5400


@pytest.mark.parametrize("value", [90, "90", "1:30", "1,500 s", "-1h", "1h30", "2 months", "P1M", "", "1e3s"])
def test_an_ambiguous_duration_is_not_guessed(value):
    with pytest.raises(ValueError, match="with its unit"):
        seconds(value)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("t.yaml", LAUGHS, "with its aliases spelled out"),
        ("t.yaml", "[" * 100_000, "nest"),
        ("t.yaml", "- " * 100_000, "nested over 32 deep"),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.toml", "a = " + "[" * 100_000, "not valid TOML"),
        ("t.yaml", "#" * (2 << 20), "larger than the limit"),
        ("t.yaml", "tasks: &a [*a]", "no anchor before it"),
        ("t.yaml", f"- {{name: a, {YES},\n unattended: no}}", "line 2: the key 'unattended' is given twice"),
        ("t.yaml", f"- {{name: a, {YES}, Unattended: no}}", "given twice, in two spellings"),
        ("t.json", '{"tasks": [], "tasks": []}', "given twice"),
        ("t.yaml", f"[{{name: a, {YES}}}, {{name: a, {YES}}}]", "task 2 (a): another task has this name"),
        ("t.yaml", f"- {{name: a, {YES}, long_lived_secret: yes}}", "task 1 (a): long_lived_secret: unknown field"),
        ("t.yaml", f"- {{name: a, {YES}, long_lived_secrets: maybe}}", "answer yes or no"),
        ("t.yaml", f"- {{name: a, {YES}, steps: xcode}}", "'xcode-build'"),
        ("t.yaml", f"- {{name: a, {YES}, environment_names: [KEY=hunter2]}}", "never with a value"),
        ("t.yaml", "- name: a", "inputs_reproducible: Field required"),
        ("t.yaml", "tasks: []", "at least 1 item"),
        ("t.yaml", "", "no list of tasks"),
        ("t.yaml", "tasks:\n\t- a", "it has a tab there"),
        ("t.csv", "name", "ends in .yaml"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_list_is_refused_with_its_cause(run, name, text, words):
    done = run(text, name=name)
    assert (done.exit_code, words in done.output, "hunter2" in done.output) == (2, True, False), done.output


def test_a_name_cannot_forge_a_line_or_move_the_cursor(run):
    printed = run(f'- {{name: "a\\e[2J\\nAdvice: mac", {YES}}}').output
    assert "\x1b" not in printed
    assert "\nAdvice: mac" not in printed
