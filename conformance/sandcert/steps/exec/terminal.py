"""The capability `terminal`. What is awaited never stands in what is typed, since a terminal echoes that."""

from typing import cast

from pytest_bdd import given, parsers, then, when

from sandcert.contract.capabilities import OpensTerminals
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotApplicable, attempt, expect
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.entrances import PATIENCE, Screen
from sandcert.steps.sandbox.overlap import until
from sandcert.steps.sandbox.shell import data_of, own, sh


@given(parsers.parse("a terminal of {rows:d} rows and {columns:d} columns"), target_fixture="screen")
def a_terminal(trial: Trial, sandbox: Sandbox, rows: int, columns: int) -> Screen:
    terminal = cast(OpensTerminals, sandbox).open_terminal(rows=rows, columns=columns)
    trial.cleanup.callback(attempt, terminal.close)
    return Screen(terminal)


@when(parsers.re(r"`(?P<line>.*)` is typed"))
def typed(trial: Trial, screen: Screen, line: str) -> None:
    screen.terminal.send(own(trial, line).encode() + b"\n")


@given(parsers.re(r'`(?P<line>.*)` was typed, and has made "(?P<file>[^"]+)"'))
def was_typed(trial: Trial, sandbox: Sandbox, screen: Screen, line: str, file: str) -> None:
    typed(trial, screen, line)
    sh(sandbox, own(trial, until(file)))


@when("Ctrl-C is pressed")
def interrupt(screen: Screen) -> None:
    screen.terminal.send(b"\x03")


@when(parsers.parse("it is resized to {rows:d} rows and {columns:d} columns"))
def resized(screen: Screen, rows: int, columns: int) -> None:
    screen.terminal.resize(rows=rows, columns=columns)


@when("the terminal is closed")
def closed(screen: Screen) -> None:
    screen.terminal.close()


@then(parsers.re(r"the terminal shows (?P<written>.+)"))
def shows(trial: Trial, screen: Screen, written: str) -> None:
    expect(screen.watch(trial, data_of(trial, written)), f"the terminal to show {written}", bytes(screen.shown))


@then(parsers.re(r"`(?P<line>.*)` typed at the prompt shows (?P<written>.+)"))
def answers(trial: Trial, screen: Screen, line: str, written: str) -> None:
    """A terminal throws away what is typed while it deals with Ctrl-C, so the line is typed until it counts."""

    def answered() -> bool:
        typed(trial, screen, line)
        return screen.watch(trial, data_of(trial, written), within=0.5)

    expect(trial.eventually(answered, PATIENCE), f"the terminal to show {written}", bytes(screen.shown))


@then(parsers.parse("the terminal shows the numbers 1 to {last:d}, each on its own line"))
def shows_numbers(trial: Trial, screen: Screen, last: int) -> None:
    screen.watch(trial, b"\n%d\r" % last)
    lines = "\r\n".join(map(str, range(1, last + 1))).encode()
    expect(lines in screen.shown, f"the numbers 1 to {last}", bytes(screen.shown))


@then("the terminal ends")
def ends(trial: Trial, screen: Screen) -> None:
    expect(screen.watch(trial, None), "`receive` to raise EOFError", "the terminal stays open")


@given(parsers.re(r"a second terminal, in which `(?P<line>.*)` shows (?P<written>.+)"))
def a_second_terminal(trial: Trial, sandbox: Sandbox, line: str, written: str) -> None:
    opened = attempt(lambda: a_terminal(trial, sandbox, rows=24, columns=80))
    if not (second := opened.result):
        raise NotApplicable(f"the target refuses a second terminal: {opened}")
    attempt(lambda: typed(trial, second, line))  # a refusal may come as a terminal that ends at once
    if not second.watch(trial, data_of(trial, written)) and second.ended:
        raise NotApplicable("the target ends a second terminal")
    shows(trial, second, written)


@then(parsers.re(r'`(?P<line>.*)` typed in the first shows "(?P<mine>.+)" there, and "(?P<other>.+)" is not there'))
def stays_apart(trial: Trial, screen: Screen, line: str, mine: str, other: str) -> None:
    sent = attempt(lambda: typed(trial, screen, line))
    answered = screen.watch(trial, mine.encode())
    if screen.ended:
        raise NotApplicable("the target ends a terminal when another is opened")
    sent.value()
    expect(answered, f'the first terminal to show "{mine}"', bytes(screen.shown))
    expect(other.encode() not in screen.shown, "none of the second terminal's output", bytes(screen.shown))
