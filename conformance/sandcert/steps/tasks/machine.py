"""The state machine, as a step."""

from pytest_bdd import parsers, then

from sandcert.engine.trial import Trial


@then(parsers.parse("in {runs:d} random runs of up to {moves:d} steps, each one of {names}, after every step:"))
def any_order(trial: Trial, runs: int, moves: int) -> None:
    from sandcert.properties.tasks import hold_launch_items

    hold_launch_items(trial, runs, moves)


@then(parsers.parse("in {runs:d} runs of a session, of up to {moves:d} steps, each one of {names}, after every step:"))
def session_in_any_order(trial: Trial, runs: int, moves: int) -> None:
    from sandcert.properties.sessions import hold_session_items

    hold_session_items(trial, runs, moves)
