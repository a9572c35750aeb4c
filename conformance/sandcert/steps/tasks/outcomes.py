"""Judging the latest call."""

from pytest_bdd import parsers, then

from sandcert.engine.checks import expect, expect_equal
from sandcert.steps.tasks.drill import Drill, quoted


@then("it succeeds")
def succeeds(drill: Drill) -> None:
    drill.judge().value()


@then(parsers.re(r'it is refused with (?P<causes>".*")'), converters={"causes": quoted})
def refused(drill: Drill, causes: list[str]) -> None:
    drill.judge().refusal(*causes)


@then(parsers.re(r'the refusal does not repeat "(?P<text>.*)"'))
def refusal_is_discreet(drill: Drill, text: str) -> None:
    expect(text not in str(drill.outcome), "a refusal that leaves the value out", str(drill.outcome))


@then(parsers.re(r'the output is (?P<text>".*")'))
def output_is(drill: Drill, text: str) -> None:
    expect_equal(drill.judge().value().output, quoted(text)[0], "the output")


@then(parsers.re(r'the output mentions "(?P<text>.*)"'))
def output_mentions(drill: Drill, text: str) -> None:
    output = drill.judge().value().output
    expect(text in output, f"output with {text!r}", repr(output))
