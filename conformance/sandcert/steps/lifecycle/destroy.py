"""One busy sandbox is destroyed beside a neighbour, and another is created in its place."""

import os
import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from pytest_bdd import given, parsers, then, when

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotApplicable, NotTested, Outcome, attempt, expect
from sandcert.engine.threads import in_background, together
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.ending import Ending, afterlife, bound, destroy, is_gone
from sandcert.steps.lifecycle.experiment import listed, probe, settled, shared, unmatching
from sandcert.steps.lifecycle.traces import Marked, expect_none, fresh, traces_of
from sandcert.steps.lifecycle.workload import Workload, calls_the_canary
from sandcert.steps.sandbox.entrances import ENTRANCE, through
from sandcert.steps.sandbox.shell import AMPLE
from sandcert.steps.sandbox.tables import metered

_POOL_SECONDS = 1.5
_MOST_GENERATIONS = 16
_BUSY_SECONDS = 35
_ANSWER_SECONDS = 10
"""What the answer to a command may take on its way back from a busy target, once its process has ended."""


@dataclass(frozen=True)
class Succession:
    """A sandbox that was created straight after another was destroyed."""

    old_processes: list[str]
    old_handle_works: bool
    harm: str
    """What was wrong with the new one after the old one's handle was destroyed once more."""


@dataclass(frozen=True)
class Destruction:
    alive_while_busy: Outcome[bool]
    ending: Ending
    harm_to_neighbour: str
    left_on_host: Future[list[Path]]
    succession: Future[Succession]


def harm_to(trial: Trial, marked: Marked) -> str:
    """Empty if the sandbox is alive, runs commands and has its file."""
    sandbox = metered(trial, marked.sandbox)
    alive, ran = together(
        [
            lambda: attempt(lambda: bool(sandbox.alive())),
            lambda: attempt(lambda: marked.name.encode() in sandbox.run(f"cat {marked.file}", timeout=AMPLE).stdout),
        ]
    )
    if not ran.result:
        return f"a command gives {ran}" if ran.error else "its file is gone"
    return "" if alive.result else f"alive() gives {alive}"


def _grace(trial: Trial) -> float:
    return bound(trial, "destroy_seconds") + bound(trial, "process_end_seconds")


def _cut_off(trial: Trial, sandbox: Sandbox, workload: Workload, old_file: str) -> Ending:
    if workload.may_have_run_out(after=_grace(trial) + 15):  # an end that they came to by themselves proves nothing
        raise NotTested("the suite was held up until the long command was about to end by itself")
    destroy(trial, sandbox)
    deadline = time.monotonic() + bound(trial, "process_end_seconds")
    answers = afterlife(trial, sandbox, old_file)
    survivors = settled(lambda: workload.survivors(deadline - time.monotonic()))
    command = workload.command(deadline + _ANSWER_SECONDS - time.monotonic())
    return Ending(answers, command, survivors, attempt(sandbox.destroy))


@when(parsers.re(f"a sandbox is destroyed while it is busy through {ENTRANCE}"), target_fixture="ending")
def destroyed_while_busy(trial: Trial, entrance: str) -> Ending:
    sandbox = trial.new_sandbox(network=True if calls_the_canary(trial) else None)
    rerouted = through(trial, sandbox, entrance)
    workload = Workload(trial, rerouted, _grace(trial) + _BUSY_SECONDS)
    return _cut_off(trial, rerouted, workload, workload.name)


def _destroy_beside_a_neighbour(trial: Trial) -> Destruction:
    network = True if calls_the_canary(trial) else None
    victim, neighbour = together([lambda: fresh(trial, network=network), lambda: fresh(trial)])
    sandbox = victim.sandbox
    seconds = _grace(trial) + _BUSY_SECONDS
    next_door = in_background(lambda: neighbour.sandbox.run(f"sleep {seconds + 10:.0f}", timeout=seconds + 15))
    workload = Workload(trial, sandbox, seconds)
    on_host, alive = settled(lambda: _copies_on_host(victim)), attempt(sandbox.alive)
    was_running = not next_door.done()
    ending = _cut_off(trial, sandbox, workload, victim.file)
    harm = harm_to(trial, neighbour)
    if was_running and next_door.done() and not workload.may_have_run_out():
        harm = harm or "the command that it was running was cut off"
    return Destruction(
        alive_while_busy=alive,
        ending=ending,
        harm_to_neighbour=harm,
        succession=settled(lambda: _succeed(trial, [sandbox, neighbour.sandbox], workload.name)),
        left_on_host=settled(lambda: _still_there(trial, on_host.result())),
    )


def _succeed(trial: Trial, old: list[Sandbox], process_name: str) -> Succession:
    destroy(trial, old[-1])  # straight before the create, so that no other case gets it from a pool first
    enough = time.monotonic() + _POOL_SECONDS
    new = fresh(trial)
    processes = probe(new.sandbox, f"grep -l '{unmatching(process_name)}' /proc/[0-9]*/cmdline")

    def use_and_destroy(handle: Sandbox) -> bool:
        works = not is_gone(handle)
        attempt(handle.destroy)
        return works

    works = together([lambda: use_and_destroy(old[0]), lambda: use_and_destroy(old[1])])
    succession = Succession(processes, any(works), harm_to(trial, new))
    # A pool that hands out its oldest first must be gone through before a marked sandbox comes round.
    for _ in range(_MOST_GENERATIONS):
        if time.monotonic() > enough or traces_of(trial).in_new_sandboxes:
            break
        destroy(trial, new.sandbox)
        new = fresh(trial)
    return succession


def _copies_on_host(marked: Marked) -> list[Path]:
    # The source of a mount is relative to its own file system, which may be mounted on one of these.
    paths = [Path(f"{base}{path}") for path in marked.likely_paths() for base in ("", "/tmp", "/dev/shm")]
    if copies := [path for path in paths if os.access(path, os.F_OK)]:
        return copies
    raise NotApplicable("the sandbox's disk is not a folder of this machine")


def _still_there(trial: Trial, paths: list[Path]) -> list[Path]:
    trial.eventually(lambda: not any(path.exists() for path in paths), bound(trial, "process_end_seconds"))
    return [path for path in paths if path.exists()]


@given("a busy sandbox that was destroyed beside a neighbour", target_fixture="ending")
def a_destroyed_sandbox(trial: Trial) -> Ending:
    return _destruction(trial).ending


def _destruction(trial: Trial) -> Destruction:
    return shared(trial, _destroy_beside_a_neighbour)


@given("a new sandbox that was created straight afterwards", target_fixture="succession")
def a_successor(trial: Trial) -> Succession:
    return _destruction(trial).succession.result()


@then("alive() said true while its command was running")
def was_alive_while_busy(trial: Trial) -> None:
    expect(_destruction(trial).alive_while_busy.value(), "alive() to be true while a command runs", "false")


@then("the neighbour is alive, has its file, and is still running its own command")
def neighbour_is_unharmed(trial: Trial) -> None:
    harm = _destruction(trial).harm_to_neighbour
    expect(not harm, "the neighbour to be unharmed", harm)


@then("its files are gone from this machine's disk")
def disk_is_freed(trial: Trial) -> None:
    left = _destruction(trial).left_on_host.result()
    expect(not left, "its files to be removed", f"still there: {', '.join(map(str, left))}")


@then("no new sandbox of this run has found what an earlier one left in:")
def new_sandboxes_are_clean(trial: Trial, datatable: list[list[str]]) -> None:
    expect_none(traces_of(trial).in_new_sandboxes, listed(datatable), "an earlier sandbox")


@then("the new sandbox has none of the old one's processes")
def no_process_is_inherited(succession: Succession) -> None:
    expect(not succession.old_processes, "none of the old processes", ", ".join(succession.old_processes))


@then("no new sandbox of this run has had the id of an earlier one")
def id_is_not_reused(trial: Trial) -> None:
    reused = [each for each, count in Counter(traces_of(trial).ids).items() if count > 1]
    expect(not reused, "each sandbox to have an id of its own", f"more than one had {', '.join(map(str, reused[:3]))}")


@then("the old handle still runs nothing, and destroying it once more does not harm the new sandbox")
def old_handle_is_dead(succession: Succession) -> None:
    expect(not succession.old_handle_works, "the old handle to run nothing", "it runs commands again")
    expect(not succession.harm, "the new sandbox to be unharmed", succession.harm)


@then(parsers.parse("destroying it from {count:d} threads at once raises nothing"))
def destroyed_from_threads(sandbox: Sandbox, count: int) -> None:
    together([sandbox.destroy] * count)


@then("it has ended")
def has_ended(trial: Trial, sandbox: Sandbox) -> None:
    gone = trial.eventually(lambda: is_gone(sandbox), bound(trial, "destroy_seconds"))
    expect(gone, "the sandbox to have ended", "it runs commands")
