"""Returning, approving and merging files."""

from collections.abc import Callable
from typing import Any

from pytest_bdd import given, parsers, step, then, when

from sandcert.contract.manifests import digest
from sandcert.contract.platform.artifacts import Artifacts, StorageFaults
from sandcert.engine.checks import Outcome, attempt, expect, expect_equal
from sandcert.engine.threads import together
from sandcert.steps.tasks.drill import Drill, expected, quoted
from sandcert.steps.tasks.fields import check_incomplete

PATH = r'"(?P<path>[^"]*)"'
PATHS = r'(?P<paths>"[^"]*"(?: and "[^"]*")*)'
_MAYBE = r"(?P<maybe>, if the platform will)?"

# What goes wrong with a delivery, as a change to its fields.
_FLAWS: dict[str, Callable[[Drill, bytes], dict[str, Any]]] = {
    "its last byte is lost": lambda drill, data: {"data": data[:-1]},
    "nothing arrives": lambda drill, data: {"data": b""},
    "one bit is flipped": lambda drill, data: {"data": data[:-1] + bytes([data[-1] ^ 1])},
    "a byte is added": lambda drill, data: {"data": data + b"\n"},
    "it is labelled with another task's id": lambda drill, data: {"task_id": _twin(drill).task_id},
    "it is labelled with the earlier input version": lambda drill, data: {"input_version": drill.input_versions[0]},
}


def _twin(drill: Drill) -> Drill:
    """A real task with the same inputs, whose id begins with this one's."""
    twin = drill.sibling()
    twin.task_id = f"{drill.task_id}0"
    twin.create(inputs=drill.inputs, expected=expected([each.path for each in drill.record().artifacts]))
    return twin


def _act(drill: Drill, call: Callable[[Artifacts], object], maybe: str | None = None) -> None:
    drill.act(lambda: call(drill.topic(Artifacts)))
    if maybe:
        drill.allow_refusal()


@step(
    parsers.re(
        rf"{PATH} is returned holding (?P<content>.+?)"
        rf'(?:(?P<verify> and verified)|, verified and approved by "(?P<approver>[^"]*)")?{_MAYBE}'
    )
)
def deliver(drill: Drill, path: str, content: str, verify: str | None, approver: str | None, maybe: str | None) -> None:
    _act(drill, lambda _: drill.deliver(path, drill.data(content), verify=bool(verify), approver=approver), maybe)


@when(parsers.re(rf"{PATH} is sent holding (?P<content>.+), but (?P<flaw>.+)"))
def deliver_flawed(drill: Drill, path: str, content: str, flaw: str) -> None:
    data = drill.data(content)
    delivery = drill.delivery(path, data).model_copy(update=_FLAWS[flaw](drill, data))
    _act(drill, lambda artifacts: artifacts.deliver(drill.task_id, delivery))


@when(parsers.re(rf"another task of the workspace returns {PATH} holding (?P<content>.+), and has it approved"))
def twin_delivers(drill: Drill, path: str, content: str) -> None:
    _twin(drill).deliver(path, drill.data(content), approver="Grace")


@step(parsers.re(rf"the files are collected{_MAYBE}"))
def collect(drill: Drill, maybe: str | None) -> None:
    _act(drill, lambda artifacts: artifacts.collect(drill.task_id), maybe)


@when(parsers.re(rf"{PATH} is verified by the platform{_MAYBE}"))
def verify(drill: Drill, path: str, maybe: str | None) -> None:
    _act(drill, lambda artifacts: artifacts.verify(drill.task_id, path), maybe)


@when(parsers.re(rf"{PATH} is fetched{_MAYBE}"))
def fetch(drill: Drill, path: str, maybe: str | None) -> None:
    _act(drill, lambda artifacts: artifacts.fetch(drill.task_id, path), maybe)


@when(parsers.re(rf'{PATH} holding (?P<content>".*") is approved by (?P<approver>".*")'))
def approve(drill: Drill, path: str, content: str, approver: str) -> None:
    sha256 = digest(drill.data(content))
    _act(drill, lambda artifacts: artifacts.approve(drill.task_id, path, sha256, quoted(approver)[0]))


@step(parsers.re(rf"{PATHS} (?:is|are) merged into the workspace{_MAYBE}"))
def merge(drill: Drill, paths: str, maybe: str | None) -> None:
    _act(drill, lambda artifacts: artifacts.merge(drill.task_id, tuple(quoted(paths))), maybe)


# Harm done through hooks


@step(parsers.re(r"the store (?P<state>is full|has room again)"))
def fill_store(drill: Drill, state: str) -> None:
    drill.topic(StorageFaults).fill_store(drill.task_id, state == "is full")


@given(parsers.re(r"files from its sandbox arrive (?P<damage>cut short|with a flipped bit)"))
def damage_transfers(drill: Drill, damage: str) -> None:
    drill.topic(StorageFaults).damage_transfers(drill.task_id, "cut" if damage == "cut short" else "flip")


@given(parsers.re(rf"the stored bytes of {PATH} are changed to (?P<content>.+)"))
def tamper(drill: Drill, path: str, content: str) -> None:
    drill.topic(StorageFaults).tamper(drill.task_id, path, drill.data(content))


@when(parsers.re(rf"the platform dies in the middle of merging {PATHS}"))
def crash_in_merge(drill: Drill, paths: str) -> None:
    drill.topic(StorageFaults).crash_next_merge(drill.task_id)
    drill.act(lambda: drill.topic(Artifacts).merge(drill.task_id, tuple(quoted(paths))), outage=True)
    drill.judge().refusal("unavailable")


@then("the workspace and the manifest agree that both are merged, or that neither is")
def all_or_nothing(drill: Drill) -> None:
    files, artifacts = drill.workspace_now(), drill.record().artifacts
    written = {each.path: each.path in files and digest(files[each.path]) == each.sha256 for each in artifacts}
    statuses = {each.path: each.status for each in artifacts}
    answers = {*written.values(), *(status == "merged" for status in statuses.values())}
    expect(len(answers) == 1, "both files or neither", f"written: {written}; in the manifest: {statuses}")
    if answers == {False}:
        expect_equal(files, drill.workspace, "the workspace")


# A race


@given(parsers.parse('{count:d} tasks that each have their own "{path}" approved'), target_fixture="rivals")
def rival_tasks(drill: Drill, count: int, path: str) -> dict[str, str]:
    rivals = [drill.sibling() for _ in range(count)]
    for each in rivals:
        each.create(expected=expected([path]))
        each.deliver(path, each.task_id.encode(), approver="Grace")
    return {each.task_id: path for each in rivals}


@when("they all merge at the same moment", target_fixture="outcomes")
def race(drill: Drill, rivals: dict[str, str]) -> list[Outcome[Any]]:
    def merging(task_id: str) -> Callable[[], Outcome[Any]]:
        return lambda: attempt(lambda: drill.topic(Artifacts).merge(task_id, (rivals[task_id],)))

    return together(map(merging, rivals))


@then(parsers.parse('one succeeds, the rest are refused with "{cause}", and the workspace holds the winner\'s file'))
def one_winner(drill: Drill, rivals: dict[str, str], outcomes: list[Outcome[Any]], cause: str) -> None:
    winners = [task_id for task_id, outcome in zip(rivals, outcomes, strict=True) if not outcome.error]
    expect_equal(len(winners), 1, "the number of merges that succeed")
    for outcome in filter(lambda each: each.error, outcomes):
        outcome.refusal(cause)
    expect_equal(drill.workspace_now(), drill.workspace | {rivals[winners[0]]: winners[0].encode()}, "the workspace")


# What the manifest says


@then(
    parsers.re(
        rf"{PATH} is (?P<status>expected|verified|merged|failed|rejected|lost)"
        r'(?: with the cause "(?P<cause>\w+)"|(?P<earlier>, under the earlier input version))?'
    )
)
def has_status(drill: Drill, path: str, status: str, cause: str | None, earlier: str | None) -> None:
    artifact = drill.artifact(path)
    expect_equal(artifact.status, status, f"the status of {path}")
    expect_equal(artifact.cause, cause or artifact.cause, f"the cause for {path}")
    version = drill.input_versions[0 if earlier else -1]
    expect_equal((artifact.task_id, artifact.input_version), (drill.task_id, version), "its task and input version")


@then(parsers.re(rf"{PATH} is persisted holding (?P<content>.+)"))
def is_persisted(drill: Drill, path: str, content: str) -> None:
    artifact, data = drill.artifact(path), drill.data(content)
    expect(artifact.persisted, f"{path} to be staged, verified or merged", artifact)
    expect_equal((artifact.sha256, artifact.size), (digest(data), len(data)), f"the hash and size of {path}")
    binding = drill.task_id, drill.input_versions[-1]
    expect_equal((artifact.task_id, artifact.input_version), binding, "its task and input version")
    expect_equal(drill.topic(Artifacts).fetch(drill.task_id, path).files, {path: data}, "what is fetched")


@given(parsers.parse('a running task that must return the {count:d} files "1.log" and so on'))
def task_with_many_files(drill: Drill, count: int) -> None:
    drill.create(expected=expected([f"{number + 1}.log" for number in range(count)]))
    drill.start()


@then(parsers.parse("all {count:d} files are persisted"))
def all_persisted(drill: Drill, count: int) -> None:
    expect_equal(sum(each.persisted for each in drill.record().artifacts), count, "the number of persisted files")


@then(parsers.re(rf"{PATH} is not persisted"))
def is_not_persisted(drill: Drill, path: str) -> None:
    artifact = drill.artifact(path)
    expect(not artifact.persisted, f"{path} not to count as persisted", artifact)
    attempt(lambda: drill.topic(Artifacts).fetch(drill.task_id, path)).refusal("not_persisted")
    check_incomplete(drill, "not_persisted")


@then(
    parsers.re(
        rf'the record shows that "(?P<approver>[^"]*)" approved {PATH} holding (?P<content>".*")'
        r"(?P<others>, whoever else did)?"
    )
)
def approval_recorded(drill: Drill, approver: str, path: str, content: str, others: str | None) -> None:
    shown = [each for each in drill.record().approvals if not others or each.approver == approver]
    approvals = [(each.approver, each.path, each.sha256) for each in shown]
    expect_equal(approvals, [(approver, path, digest(drill.data(content)))], "the approvals")
