"""Whether a process lives, told by a file that it keeps adding to. Process ids would not do: a target may give
each command its own, and a zombie keeps one."""

import re

from pytest_bdd import given, parsers, then

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotApplicable, attempt, expect
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.commands import will_tidy
from sandcert.steps.sandbox.overlap import until
from sandcert.steps.sandbox.shell import own, printf, sh

_TICKER = b'n=0; while [ -e "$0" ] && [ $((n += 1)) -le 6000 ]; do echo >> "$1"; sleep 0.1; done'
_WATCH = "for n in 1 2 3 4 5 6; do sleep 0.1; done"
"""Six turns of a ticker's own work, so that whatever slows a ticker lengthens the watch as much."""
_PATIENCE = 5.0
_FIRST_TICK = 2.0
_MOMENT = 0.3
"""What a target that ends a command's children may need to do so."""
_ENDS_CHILDREN = "the target ends a command's children with the command"


def names_in(files: str) -> str:
    return " ".join(re.findall(r'"([^"]+)"', files))


@given('a script "@tick" that adds to the file it is given ten times a second')
def ticker(trial: Trial, sandbox: Sandbox) -> None:
    sh(sandbox, f"{printf(_TICKER)} > {own(trial, '@tick')}")
    will_tidy(trial, sandbox, "rm -f @tick")  # which ends whatever still ticks


def growing(trial: Trial, sandbox: Sandbox, files: str) -> list[str]:
    """Those of the files that grow while they are watched."""
    names = own(trial, names_in(files))
    sizes = f"for name in {names}; do cat $name 2>/dev/null | wc -c; done"
    seen = sh(sandbox, f"{sizes}; {_WATCH}; {sizes}").split()
    written = names_in(files).split()
    return [name for name, before, after in zip(written, seen, seen[len(written) :], strict=False) if before != after]


@then(parsers.re(r'(?P<files>".+") (?:all stop|stops) growing'))
def stop_growing(trial: Trial, sandbox: Sandbox, files: str) -> None:
    still: list[str] = []

    def quiet() -> bool:
        still[:] = growing(trial, sandbox, files)
        return not still

    grace = trial.limit("kill_grace", _PATIENCE)
    expect(trial.eventually(quiet, grace), f"every process to end within {grace:g} s", f"{', '.join(still)} grew on")


@then(parsers.re(r'(?P<files>".+") keeps? growing'))
def keep_growing(trial: Trial, sandbox: Sandbox, files: str) -> None:
    idle = set(names_in(files).split())

    def all_grew() -> bool:
        idle.difference_update(growing(trial, sandbox, files))
        return not idle

    expect(trial.eventually(all_grew, _PATIENCE), f"{files} to keep growing", f"{', '.join(sorted(idle))} stopped")


@given(parsers.re(r'it has run this, which waits for (?P<files>".+") before it ends:'))
def has_started_children(trial: Trial, sandbox: Sandbox, files: str, docstring: str) -> None:
    waits = " && ".join(f"({until(name)})" for name in names_in(files).split())
    sh(sandbox, own(trial, f"{docstring}\n{waits}"))


@then(parsers.re(r'(?P<file>"[^"]+") keeps growing if any of (?P<others>".+") does'))
def grows_with_others(trial: Trial, sandbox: Sandbox, file: str, others: str) -> None:
    """The others are the control: while they grow, the machine has time for this one too."""

    def grows() -> bool:
        found = growing(trial, sandbox, f"{file} {others}")
        if not found:
            raise NotApplicable(_ENDS_CHILDREN)
        return names_in(file) in found

    trial.sleep(_MOMENT)
    expect(trial.eventually(grows, _PATIENCE), f"{file} to keep growing", "it stopped, and another child ran on")


@given(parsers.re(r'the target lets a child outlive its command, so that (?P<files>".+") grows'))
def outlives(trial: Trial, sandbox: Sandbox, files: str) -> None:
    trial.sleep(_MOMENT)
    if not growing(trial, sandbox, files):
        raise NotApplicable(_ENDS_CHILDREN)


@given(parsers.re(r'the target lets a child outlive its command, so that reads show "(?P<file>[^"]+)" growing'))
def outlives_unwatched(trial: Trial, sandbox: Sandbox, file: str) -> None:
    def read() -> bytes | None:
        return attempt(lambda: sandbox.read(own(trial, file))).result

    trial.sleep(_MOMENT)
    before = read()
    # The second wait is for a stall that used up the first, and held up the ticker too.
    if not any(trial.eventually(lambda: read() != before, seconds) for seconds in (_FIRST_TICK, _MOMENT)):
        raise NotApplicable(_ENDS_CHILDREN)
