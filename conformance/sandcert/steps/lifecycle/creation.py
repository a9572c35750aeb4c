"""Creating sandboxes, alone and at once, and the state machine over several."""

from functools import partial

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.engine.threads import together
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.experiment import listed
from sandcert.steps.sandbox.shell import AMPLE, sh


@when(parsers.parse("{count:d} sandboxes are created at the same moment"), target_fixture="several")
def created_at_once(trial: Trial, count: int) -> list[Sandbox]:
    return together([trial.new_sandbox] * count)


@then("each is alive at once, with an id of its own")
def ids_differ(several: list[Sandbox]) -> None:
    expect(all(together(each.alive for each in several)), "alive() to be true when create returns", "false")
    ids = [each.id for each in several]
    expect(all(isinstance(each, str) and each for each in ids), "each id to be text that is not empty", ids)
    expect(len(set(ids)) == len(ids), "the ids to differ", ids)


@then(parsers.parse('after each has written its number to "{path}", each reads its own number there'))
def disks_differ(several: list[Sandbox], path: str) -> None:
    def write(number: int, sandbox: Sandbox) -> None:
        sandbox.write(path, b"%d" % number)

    together(partial(write, *pair) for pair in enumerate(several))
    found = together(partial(each.read, path) for each in several)
    expect_equal(found, [b"%d" % number for number in range(len(several))], "what the sandboxes read")


@then(parsers.parse("each prints its own number for `{command}`"))
def commands_differ(several: list[Sandbox], command: str) -> None:
    """The first goes alone, so that its answer is there to be handed to the others."""
    found = [sh(several[0], command), *together(partial(sh, each, command) for each in several[1:])]
    expect_equal(found, [str(number) for number in range(len(several))], "what the sandboxes print")


@given("it is alive")
@then("it is still alive")
def is_alive(sandbox: Sandbox) -> None:
    expect(sandbox.alive(), "alive() to be true", "false")


@when("it runs each of these, however they end:")
def runs_each(sandbox: Sandbox, datatable: list[list[str]]) -> None:
    for command in listed(datatable):
        attempt(partial(sandbox.run, command, timeout=AMPLE))


@then("in any order of these moves over several sandboxes, each has only its own files and tells its true status:")
def model_holds(trial: Trial, datatable: list[list[str]]) -> None:
    from sandcert.properties import sandboxes

    sandboxes.explore(trial, listed(datatable))
