"""Placement, rebuildability, advice and safety."""

from typing import Any, cast

from pytest_bdd import parsers, then, when

from sandcert.contract.platform.placement import Capacity, Exposure, Placement, Recipe, StateKind, Team, Work
from sandcert.engine.checks import expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.tasks.drill import Drill, listed, quoted

_LISTS = ("needs", "steps", "side_effects")
_QUESTIONS = ("inputs_reproducible", "dependencies_restorable", "only_deliverables", "unattended")
_RECIPE = {
    "repository_version": "4f2a9c1",
    "lock_file": "uv.lock",
    "init_script": "scripts/init.sh",
    "test_inputs": ("tests/data",),
    "environment_names": ("CI", "NPM_TOKEN"),
    "expected_artifacts": ("fix.patch",),
}
# Each task of a team, with its class and what makes it so.
_TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    "lint": ("discardable", {"steps": ["static-check"]}),
    "tests": ("discardable", {}),
    "database": ("persistent", {"needs": ["database"]}),
    "ios": ("macos-required", {"steps": ["xcode-build"]}),
    "studio": ("persistent", {"needs": ["uncommitted-work"], "steps": ["xcode-build"]}),
}


def _facts(table: list[list[str]]) -> dict[str, Any]:
    facts = {name.lower().replace(" ", "_"): value for name, value in table}
    return {name: listed(value) if name in _LISTS else value for name, value in facts.items()}


def _work(name: str, facts: dict[str, Any]) -> Work:
    return Work.model_validate(dict.fromkeys(_QUESTIONS, True) | facts | {"name": name})


def _ask(trial: Trial, operation: str, *arguments: object) -> Drill:
    drill = Drill(trial)
    drill.act(lambda: getattr(trial.topic(Placement), operation)(*arguments))
    return drill


@when("a task is placed with:", target_fixture="drill")
def place(trial: Trial, datatable: list[list[str]]) -> Drill:
    facts = _facts(datatable)
    return _ask(trial, "place", _work("task", facts), Capacity.model_validate(facts))


@then(parsers.parse("its class is {task_class} and its home is {home}"))
def placed(drill: Drill, task_class: str, home: str) -> None:
    place = drill.judge().value()
    expect_equal((place.task_class, place.home), (task_class, home), "the class and the home")


@then(parsers.parse("the step {name} goes to a {home}"))
def step_goes(drill: Drill, name: str, home: str) -> None:
    expect_equal(drill.judge().value().steps.get(name), home, f"the place of {name}")


@then(parsers.re(r"it (?P<waits>waits|does not wait) for a Mac"))
def waits_for_mac(drill: Drill, waits: str) -> None:
    expect_equal(drill.judge().value().waits_for_mac, waits == "waits", "waiting for a Mac")


@then(parsers.parse('the reason mentions "{text}"'))
def reason_mentions(drill: Drill, text: str) -> None:
    reason = drill.judge().value().reason
    expect(text in reason.replace("four", "4"), f"a reason that mentions {text}", repr(reason))


@when("a recipe is judged that has all six parts except:", target_fixture="drill")
def judge_recipe(trial: Trial, datatable: list[list[str]]) -> Drill:
    stand_ins = {"absent": None, "blank": " ", "empty": ()}
    changes = {part: stand_ins[how] for how, parts in datatable for part in listed(parts)}
    return _ask(trial, "rebuildability", Recipe.model_validate(_RECIPE | changes))


@when(parsers.parse("a recipe is judged whose variables are {names}"), target_fixture="drill")
def judge_variables(trial: Trial, names: str) -> Drill:
    return _ask(trial, "rebuildability", Recipe.model_validate(_RECIPE | {"environment_names": quoted(names)}))


@then(parsers.parse("what is missing is: {parts}"))
def missing(drill: Drill, parts: str) -> None:
    answer, wanted = drill.judge().value(), [] if parts == "nothing" else sorted(listed(parts))
    expect_equal(sorted(answer.missing), wanted, "what is missing")
    expect_equal(answer.rebuildable, not wanted, "rebuildable")


@when(parsers.parse("the layers are asked for of: {kinds}"), target_fixture="layers")
def ask_layers(trial: Trial, kinds: str) -> dict[str, str]:
    return {kind: trial.topic(Placement).layer(cast(StateKind, kind)) for kind in listed(kinds)}


@then(parsers.re(r"each is (?P<layer>\w+)"))
def each_layer(layers: dict[str, str], layer: str) -> None:
    expect_equal(layers, dict.fromkeys(layers, layer), "the layers")


@when(
    parsers.parse(
        "a team with the tasks {names} asks for advice, "
        "where artifact return is {returning} and permission control is {control}"
    ),
    target_fixture="drill",
)
def advise(trial: Trial, names: str, returning: str, control: str) -> Drill:
    team = Team(
        tasks=tuple(_work(name, _TASKS[name][1]) for name in listed(names)),
        artifact_return_reliable=returning == "reliable",
        permission_control_reliable=control == "reliable",
    )
    return _ask(trial, "advise", team, Capacity())


@when("a team with no tasks asks for advice", target_fixture="drill")
def advise_nobody(trial: Trial) -> Drill:
    team = Team(tasks=(), artifact_return_reliable=True, permission_control_reliable=True)
    return _ask(trial, "advise", team, Capacity())


@then(parsers.parse("the advice is {advice}, and a Mac is {mac}"))
def advised(drill: Drill, advice: str, mac: str) -> None:
    answer = drill.judge().value()
    expect_equal((answer.advice, answer.needs_mac), (advice, mac == "needed"), "the advice and the need of a Mac")


@then(parsers.parse("the first trial takes one task of each class among {names}"))
def first_trial(drill: Drill, names: str) -> None:
    classes, chosen = {name: _TASKS[name][0] for name in listed(names)}, drill.judge().value().first_trial
    expect_equal(sorted(classes.get(name, name) for name in chosen), sorted({*classes.values()}), "its classes")


@when("the safety is judged of a task with:", target_fixture="drill")
def judge_safety(trial: Trial, datatable: list[list[str]]) -> Drill:
    return _ask(trial, "safety", Exposure.model_validate(_facts(datatable)))


@then(parsers.parse("the verdict is {verdict}"))
def verdict_is(drill: Drill, verdict: str) -> None:
    expect_equal(drill.judge().value().verdict, verdict, "the verdict")
