"""Workspaces, and tasks with their four fixed fields."""

import re
from collections.abc import Callable
from typing import Any

from pytest_bdd import given, parsers, step, then, when

from sandcert.contract.manifests import HandoffOwner, InputFile, digest
from sandcert.contract.platform.tasks import Tasks
from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.tasks.drill import Drill, expected, listed, quoted

Inputs = tuple[InputFile, ...]


def files_in(written: str) -> dict[str, bytes]:
    """From `"a" holding "x" and "b" holding "y"`."""
    texts = quoted(written)
    return {path: text.encode() for path, text in zip(texts[::2], texts[1::2], strict=True)}


@given("an empty workspace", target_fixture="drill")
@given(parsers.parse("a workspace with {files}"), target_fixture="drill")
def workspace(trial: Trial, files: str = "") -> Drill:
    drill = Drill(trial)
    drill.new_workspace(files_in(files))
    return drill


@step(parsers.re(r'a person changes (?P<change>".*" to ".*") in the workspace'))
def person_edits(drill: Drill, change: str) -> None:
    drill.edit(files_in(change))


@then("the workspace is unchanged")
@then(parsers.parse("the only change to the workspace is {files}"))
def workspace_is(drill: Drill, files: str = "") -> None:
    expect_equal(drill.workspace_now(), drill.workspace | files_in(files), "the workspace")


@then(parsers.parse('the workspace has no file holding "{text}"'))
def workspace_lacks(drill: Drill, text: str) -> None:
    files = drill.workspace_now()
    expect(text.encode() not in files.values(), f"no file holding {text!r}", files)


def _owner(written: str) -> HandoffOwner | None:
    return None if written == "nobody" else HandoffOwner(role=written.split()[0], name=quoted(written)[0])


# For each row of a task's table: the field that it sets, and how its cell is read.
_ROWS: dict[str, tuple[str, Callable[[str], object]]] = {
    "returns": ("expected", lambda cell: expected(quoted(cell))),
    "owner": ("handoff_owner", _owner),
    "class": ("task_class", str),
    "agent": ("agent", lambda cell: quoted(cell)[0]),
    "tools": ("tools", listed),
    "size limit": ("max_artifact_bytes", int),
    "credentials": ("credentials", lambda cell: dict(re.findall(r'(\w+) from "([^"]*)"', cell))),
}


def _fields(drill: Drill, table: list[list[str]]) -> dict[str, Any]:
    cells = {name: drill.fill(cell) for name, cell in table}
    origin = {name: quoted(cells.pop(f"input {name}"))[0] for name in ("source", "version") if f"input {name}" in cells}
    inputs = [drill.input_file(path, **origin) for path in quoted(cells.pop("inputs", ""))]
    return {"inputs": inputs} | {_ROWS[name][0]: _ROWS[name][1](cell) for name, cell in cells.items()}


@given(parsers.re(r'a (?P<running>running )?task(?: with:| that must return (?P<paths>".*"))?'))
def task(drill: Drill, running: str | None, paths: str | None, datatable: list[list[str]] | None = None) -> None:
    drill.create(**_fields(drill, datatable or [["returns", paths or ""]]))
    if running:
        drill.start()


@when("a task is created with:")
def create(drill: Drill, datatable: list[list[str]]) -> None:
    drill.act(lambda: drill.create(**_fields(drill, datatable)))


@when(parsers.parse("a task with the same id is created that must return {paths}"))
def create_again(drill: Drill, paths: str) -> None:
    create(drill, [["returns", paths]])


@when(parsers.parse("a session is opened for a new task whose owner is the {role:w} with the name {name}"))
def open_session(drill: Drill, role: str, name: str) -> None:
    drill.act(lambda: drill.open(owner=HandoffOwner(role=role, name=quoted(name)[0])))


@when("the task is started")
def start(drill: Drill) -> None:
    drill.act(drill.start)


@then("there is no such task")
def no_task(drill: Drill) -> None:
    attempt(drill.record).refusal("no_task")


@then("the task has no sandbox")
def no_sandbox(drill: Drill) -> None:
    expect_equal(drill.record().environment, "gone", "the task's environment")


@then(
    parsers.parse('either it is refused with "{cause}" and has no sandbox, or "{path}" holds "{text}" in the new one')
)
def refused_or_holds(drill: Drill, cause: str, path: str, text: str) -> None:
    if drill.judge().error:
        drill.outcome.refusal(cause)
        no_sandbox(drill)
    else:
        expect_equal(drill.run(f"cat {path}").output, text, f"{path} in the new sandbox")


def _last_with(**change: str) -> Callable[[Inputs], Inputs]:
    return lambda inputs: (*inputs[:-1], inputs[-1].model_copy(update=change))


_CHANGES: dict[str, Callable[[Inputs], Inputs]] = {
    "another hash for a file": _last_with(sha256=digest(b"other")),
    "another path for a file": _last_with(path="renamed.txt"),
    "another version for a file": _last_with(version="r2"),
    "another source for a file": _last_with(source="object storage"),
    "one file fewer": lambda inputs: inputs[:-1],
    "its files in another order": lambda inputs: inputs[::-1],
}


@step(parsers.re(r"its input manifest gets (?P<change>.+?)(?P<maybe>, if the platform will)?"))
def change_inputs(drill: Drill, change: str, maybe: str | None) -> None:
    inputs = _CHANGES[change](drill.inputs)
    if "hash" in change or "path" in change:  # the manifest stays true to the workspace
        drill.edit({inputs[-1].path: b"other" if "hash" in change else drill.workspace[drill.inputs[-1].path]})
    if maybe:
        drill.act(lambda: drill.change_inputs(inputs))
        drill.allow_refusal()
    else:
        drill.change_inputs(inputs)


@when("its input manifest is replaced with:")
def replace_inputs(drill: Drill, datatable: list[list[str]]) -> None:
    drill.act(lambda: drill.change_inputs(tuple(_fields(drill, datatable)["inputs"])))


@then(parsers.re(r"its input version is (?P<outcome>another|the same)"))
def input_version(drill: Drill, outcome: str) -> None:
    before, now = drill.input_versions[0], drill.record().input_version
    expect((now == before) == (outcome == "the same"), f"{outcome} input version", f"{before}, then {now}")


@then("its input version is the SHA-256 of these lines, joined:")
def canonical(drill: Drill, docstring: str) -> None:
    expect_equal(drill.record().input_version, digest(docstring.replace("\n", "").encode()), "the input version")


@then("the record lists the inputs as they were given")
def inputs_recorded(drill: Drill) -> None:
    expect_equal(set(drill.record().inputs), set(drill.inputs), "the inputs")


@then(parsers.re(r'the record lists (?P<artifacts>the (?:patch|log|report) ".*")'))
def artifacts_recorded(drill: Drill, artifacts: str) -> None:
    found = sorted((each.kind, each.path) for each in drill.record().artifacts)
    expect_equal(found, sorted(re.findall(r'the (\w+) "([^"]*)"', artifacts)), "the artifact manifest")


@step(parsers.parse('the task fails because "{reason}"'))
def fail(drill: Drill, reason: str) -> None:
    drill.topic(Tasks).fail(drill.task_id, drill.fill(reason))


@given("the task is completed")
@then("the task can be completed")
def complete(drill: Drill) -> None:
    expect_equal(drill.record().state, "open", "the task's state")
    drill.topic(Tasks).complete(drill.task_id)
    expect_equal(drill.record().state, "done", "the task's state")


@when("someone tries to complete the task")
def try_to_complete(drill: Drill) -> None:
    drill.act(lambda: drill.topic(Tasks).complete(drill.task_id))


@then(parsers.parse('the task is open again, unless "{path}" is still persisted holding "{text}"'))
def open_again(drill: Drill, path: str, text: str) -> None:
    artifact, state = drill.artifact(path), drill.record().state
    kept = artifact.persisted and artifact.sha256 == digest(text.encode())
    expect(kept or state == "open", "the task to be open", f"it is {state}, with {artifact!r}")


def check_incomplete(drill: Drill, *causes: str) -> None:
    attempt(lambda: drill.topic(Tasks).complete(drill.task_id)).refusal(*causes)
    expect_equal(drill.record().state, "open", "the task's state")
