"""A terminal that is open when its machine is taken out of service."""

from collections.abc import Callable

from sandcert.contract.platform.machines import Terminals
from sandcert.engine.checks import attempt, expect
from sandcert.engine.trial import Trial
from sandcert.steps.fleet.machines import on_disk, open_terminal
from sandcert.steps.fleet.world import Fleet, act, fact

_START_UP = 30.0
# Long enough for a shell that still runs to show it. A stall here can only let a fault pass.
_QUIET = 0.7
_LOOKS, _BETWEEN_LOOKS = 5, 0.2


def stops_growing(trial: Trial, read: Callable[[], bytes | None], within: float) -> bool:
    """Several looks in a row must find it unchanged: a stall of the machine holds a loop up for only one of them."""

    def is_still() -> bool:
        before = read()
        for _ in range(_LOOKS):
            trial.sleep(_BETWEEN_LOOKS)
            if read() != before:
                return False
        return True

    return trial.eventually(is_still, within)


def _type(fleet: Fleet, user: str, line: str) -> None:
    fleet.trial.topic(Terminals).send(fleet.id_of(user), fleet.terminals[user], f"{line}\n".encode())


def _open(fleet: Fleet, user: str, holder: str, line: str) -> None:
    """`line` adds to the file `ticks`."""
    fleet.terminals[user] = open_terminal(fleet, user, holder)
    _type(fleet, user, line)
    expect(fleet.trial.eventually(lambda: on_disk(fleet, holder, "ticks"), _START_UP), "the command to run", "no sign")


def _delay(fleet: Fleet) -> float:
    return fleet.trial.limit("revocation_delay", fleet.timeline.seconds("a status sync"))


@act("<user> has an open terminal, in which commands run")
def has_terminal(fleet: Fleet, user: str) -> None:
    has_terminal_on(fleet, user, user)


@act("<user> has an open terminal on <holder>'s machine, in which commands run")
def has_terminal_on(fleet: Fleet, user: str, holder: str) -> None:
    _open(fleet, user, holder, "echo >> ticks")


@act("<user> has an open terminal, in which a loop keeps adding to a file")
def has_loop(fleet: Fleet, user: str) -> None:
    # It ends by itself, should the platform leave it running.
    _open(fleet, user, user, 'while [ -f marker ] && [ "$((n += 1))" -lt 3000 ]; do echo >> ticks; sleep 0.1; done')


def _expect_cut(fleet: Fleet, user: str, within: float) -> None:
    def is_cut() -> bool:
        terminals = fleet.trial.topic(Terminals)
        got = attempt(lambda: terminals.receive(fleet.id_of(user), fleet.terminals[user], timeout=0.1))
        return bool(got.error or got.value().closed or attempt(lambda: _type(fleet, user, "")).error)

    fleet.settle()
    expect(fleet.trial.eventually(is_cut, within), f"it to be cut within {within:g} s", "it is open")


@fact("in time, <user>'s terminal is closed or refuses input")
def terminal_is_cut(fleet: Fleet, user: str) -> None:
    _expect_cut(fleet, user, _delay(fleet))


@fact("once the switch has had time to spread, <user>'s terminal is closed or refuses input")
def terminal_is_switched_off(fleet: Fleet, user: str) -> None:
    """A platform that declares a quick revocation has promised nothing about its switch."""
    _expect_cut(fleet, user, max(_delay(fleet), fleet.timeline.seconds("a status sync")))


@fact("a command that <user> then types does not run")
def typing_does_nothing(fleet: Fleet, user: str) -> None:
    attempt(lambda: _type(fleet, user, "echo > late"))
    ran = fleet.trial.eventually(lambda: on_disk(fleet, user, "late"), _QUIET)
    expect(not ran, "the command not to run", "its file on the machine")


@fact("in time, that file on <user>'s machine stops growing")
def loop_ends(fleet: Fleet, user: str) -> None:
    fleet.settle()
    stopped = stops_growing(fleet.trial, lambda: on_disk(fleet, user, "ticks"), _delay(fleet))
    expect(stopped, f"it to stop within {_delay(fleet):g} s", "it still grows")
