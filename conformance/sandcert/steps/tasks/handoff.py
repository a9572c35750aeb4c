"""What the platform says after a failure."""

from pytest_bdd import given, parsers, step, then

from sandcert.contract.manifests import Handoff, HandoffOwner
from sandcert.engine.checks import Mismatch, expect, expect_equal
from sandcert.steps.tasks.drill import Drill, expected, quoted
from sandcert.steps.tasks.sessions import short_lived


def handoff_of(drill: Drill) -> Handoff:
    """A handoff may trail its failure."""
    handoff = drill.trial.eventually(lambda: drill.record().handoff, drill.patience)
    if handoff is None:
        raise Mismatch("a handoff to the task's owner", "none")
    expect(handoff.reason.strip(), "a reason for the handoff", handoff)
    return handoff


@given(
    parsers.parse(
        'a task with a sandbox that lives {seconds:d} s, which has returned "{kept}" and still owes "{owed}"'
    ),
    target_fixture="drill",
)
def short_task(drill: Drill, seconds: int, kept: str, owed: str) -> Drill:
    def set_up(short: Drill, lifetime: float) -> None:
        short.create(expected=expected([kept, owed]), lifetime=lifetime)
        short.start()
        short.deliver(kept, b"diff")

    return short_lived(drill.sibling, seconds, set_up)


@then(parsers.parse('the {role:w} "{name}" takes over, because of {causes}'))
def takes_over(drill: Drill, role: str, name: str, causes: str) -> None:
    handoff = handoff_of(drill)
    expect_equal(handoff.owner, HandoffOwner(role=role, name=name), "who takes over")
    expect(handoff.cause in causes.split(" or "), f"the cause {causes}", handoff.cause)


@then(parsers.parse('the reason for the handoff mentions "{text}"'))
def reason_mentions(drill: Drill, text: str) -> None:
    reason = handoff_of(drill).reason
    expect(text in reason, f"a reason that mentions {text!r}", repr(reason))


@then(parsers.parse("{kept} still exists, and {redo} must be made again"))
def kept_and_redo(drill: Drill, kept: str, redo: str) -> None:
    handoff = handoff_of(drill)
    expect_equal(sorted(handoff.kept), sorted(quoted(kept)), "what still exists")
    expect_equal(sorted(handoff.redo), sorted(quoted(redo)), "what must be made again")


@step("there is nothing to hand over")
def no_handoff(drill: Drill) -> None:
    expect_equal(drill.record().handoff, None, "the handoff")
