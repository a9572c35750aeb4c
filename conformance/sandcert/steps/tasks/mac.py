"""The Mac, played by a stand-in that returns products of the suite's test authority."""

import contextlib
import functools
from dataclasses import dataclass
from typing import Any

from pytest_bdd import given, parsers, step, then, when

from sandcert.contract.manifests import Signing, digest
from sandcert.contract.platform.mac import Mac, MacOrder, MacResult, StandInBuild, StandInMac
from sandcert.engine.checks import expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.tasks.credentials import check_no_leak
from sandcert.steps.tasks.drill import Drill, expected, quoted
from sandcert.steps.tasks.fields import check_incomplete, files_in
from sandcert.steps.tasks.returns import PATHS

TEAM = "TESTTEAM01"
_PATCH = {"fix.patch": b"diff"}
_FLAWS: dict[str, dict[str, Any]] = {
    "the node runs Linux": {"system": "linux"},
    "the sender is not an enrolled node": {"enrolled": False},
    "it was built for another task": {"task_id": "sandcert-task-other"},
    "it was built from another input version": {"input_version": digest(b"other inputs")},
    "the node vouches for another product": {"product_sha256": digest(b"other product")},
    "the build failed": {"succeeded": False},
}


@dataclass
class Node:
    id: str
    kind: str
    product: bytes = b""
    log: str = ""


class _Factory:
    """One for each target. Signing is slow, so each product is made once."""

    def __init__(self, trial: Trial, stack: contextlib.ExitStack) -> None:
        from sandcert.fixtures import mac

        authority = mac.Authority()
        self.root_pem = authority.root_pem
        self.product = functools.cache(functools.partial(mac.product, authority))


def _attach(drill: Drill, kind: str, paths: list[str], *, trusted: bool = True) -> Node:
    signing = Signing.model_validate({"team_id": TEAM, "kind": kind})
    inputs = [drill.input_file(path) for path in drill.workspace]
    drill.create(task_class="macos-required", signing=signing, inputs=inputs, expected=expected(paths))
    root = drill.trial.once(_Factory).root_pem if trusted else None
    return Node(drill.topic(StandInMac).attach(drill.task_id, root), kind)


@given(parsers.re(r"a task for a (?P<kind>\S+) signature(?: that must return (?P<paths>.+))?"), target_fixture="node")
def signing_task(drill: Drill, kind: str, paths: str | None) -> Node:
    return _attach(drill, kind, quoted(paths or ""))


@given(
    parsers.re(r"a task for an? (?P<kind>\S+) signature whose approved patch waits for the Mac"), target_fixture="node"
)
def waiting_task(drill: Drill, kind: str, trusted: bool = True) -> Node:
    node = _attach(drill, kind, list(_PATCH), trusted=trusted)
    for path, data in _PATCH.items():
        drill.deliver(path, data, approver="Grace")
    drill.topic(Mac).submit(drill.task_id, tuple(_PATCH))
    return node


@given("the inputs alone are submitted to the Mac")
@when(parsers.re(rf"{PATHS} (?:is|are) submitted to the Mac"))
def submit(drill: Drill, paths: str = "") -> None:
    drill.act(lambda: drill.topic(Mac).submit(drill.task_id, tuple(quoted(paths))))


def _order(drill: Drill) -> MacOrder | None:
    return drill.trial.eventually(lambda: drill.topic(StandInMac).order(drill.task_id), drill.patience)


@then("the Mac is given that patch, the task id and the input version")
@then(parsers.parse("the Mac is given only {patches}"))
def given_patches(drill: Drill, patches: str = "") -> None:
    order = MacOrder(task_id=drill.task_id, input_version=drill.input_versions[-1], patches=files_in(patches) or _PATCH)
    expect_equal(_order(drill), order, "what the Mac is given")


@then("the Mac is given nothing")
def given_nothing(drill: Drill) -> None:
    expect_equal(drill.topic(StandInMac).order(drill.task_id), None, "what the Mac is given")


def _answer(drill: Drill, node: Node, product: bytes, log: str = "BUILD SUCCEEDED", **flaws: Any) -> None:
    expect(_order(drill), "a build that waits for the Mac", "none")
    node.product, node.log = product, log
    truth = {"task_id": drill.task_id, "input_version": drill.input_versions[-1], "product_sha256": digest(product)}
    drill.topic(StandInMac).answer(drill.task_id, StandInBuild(product=product, build_log=log, **(truth | flaws)))


def _product(drill: Drill, node: Node, name: str) -> bytes:
    return drill.trial.once(_Factory).product(name, TEAM, node.kind)


@step(parsers.re(r'the Mac returns the product "(?P<name>[^"]*)"(?: with the log "(?P<log>.*)")?'))
def returns_product(drill: Drill, node: Node, name: str, log: str | None) -> None:
    _answer(drill, node, _product(drill, node, name), log or "done")


@when(parsers.parse("the Mac returns a product that is well signed with a {kind} certificate"))
def returns_other_kind(drill: Drill, node: Node, kind: str) -> None:
    _answer(drill, node, _product(drill, Node(node.id, kind), "signed"))


@when(parsers.parse("a well-signed product comes back, but {flaw}"))
def returns_flawed(drill: Drill, node: Node, flaw: str) -> None:
    _answer(drill, node, _product(drill, node, "signed"), **_FLAWS[flaw])


@when(parsers.parse('the Mac\'s build fails with the log "{log}"'))
def build_fails(drill: Drill, node: Node, log: str) -> None:
    _answer(drill, node, b"", drill.fill(log), succeeded=False)


@when("a second such task, for which no authority was installed, gets the same product", target_fixture="drill")
def untrusting_task(drill: Drill, node: Node) -> Drill:
    second = drill.sibling()
    _answer(second, waiting_task(second, node.kind, trusted=False), node.product)
    return second


def _result(drill: Drill) -> MacResult:
    drill.trial.eventually(lambda: drill.topic(Mac).result(drill.task_id).state != "waiting", drill.patience)
    return drill.topic(Mac).result(drill.task_id)


@given("the product is accepted")
@then("the record ties that product and log to the node, the task id and the input version")
def tied(drill: Drill, node: Node) -> None:
    result = _result(drill)
    expect(result.state == "signed", "the product to be accepted", result)
    expect_equal(
        (result.product_sha256, result.build_log, result.node_id, result.task_id, result.input_version),
        (digest(node.product), node.log, node.id, drill.task_id, drill.input_versions[-1]),
        "the product's hash, the log, the node, the task id and the input version",
    )


@then(parsers.parse('the build is refused with "{cause}"'))
def build_refused(drill: Drill, cause: str) -> None:
    result = _result(drill)
    expect((result.state, result.cause) == ("refused", cause), f"a build that is refused with {cause}", result)


@then(parsers.parse('the build log on record is "{log}"'))
def log_kept(drill: Drill, log: str) -> None:
    expect_equal(_result(drill).build_log, log, "the build log")


@then("neither the secret nor its token is in the build's result, or in the task's events, record or export")
def build_leaks_nothing(drill: Drill) -> None:
    result = _result(drill)
    expect(result.state != "waiting", "the build to have ended", "it is waiting")
    check_no_leak(drill, {"the build's result": result.model_dump_json().encode()})


@then("the task cannot be completed, since it is not signed")
def not_signed(drill: Drill) -> None:
    check_incomplete(drill, "not_signed")
