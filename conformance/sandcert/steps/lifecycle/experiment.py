"""Experiments that several requirements judge. Sandboxes and waiting are dear, so each is conducted once.

Their scenarios carry `@shares:NAME` and the same `@sandboxes:N`. The sandboxes end with the case that conducts the
experiment, so it returns plain observations. A part that may go wrong alone is kept as a finished `Future`.
"""

import functools
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotTested, attempt, show
from sandcert.engine.threads import in_background
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.shell import AMPLE, told

T = TypeVar("T")
_DONE = "sandcert-probe-done"


def shared(trial: Trial, conduct: Callable[..., T], *arguments: Hashable) -> T:
    """What `conduct(trial, *arguments)` returned or raised, the one time that it was called for this target."""
    conductor, future = trial.once(_remembering(conduct, arguments))
    if conductor is not trial:
        trial.sandbox_ids += conductor.sandbox_ids
        trial.observe(f"judging the experiment that {conductor.requirement.id} conducted")
    found: T = future.result()
    return found


@functools.cache
def _remembering(
    conduct: Callable[..., Any], arguments: tuple[Hashable, ...]
) -> Callable[[Trial, object], tuple[Trial, Future[Any]]]:
    return lambda trial, _: (trial, settled(lambda: conduct(trial, *arguments)))


def settled(call: Callable[[], T]) -> Future[T]:
    """Make the call now. Whatever it raises is raised again in the step that asks for its result."""
    future = in_background(call)
    wait([future])
    return future


def probe(sandbox: Sandbox, script: str, **options: Any) -> list[str]:
    """The lines that a script prints. One that the target refuses or cuts short has shown nothing, good or bad."""
    ran = attempt(lambda: sandbox.run(f"{{\n{script}\n}} 2>/dev/null\necho {_DONE}", timeout=AMPLE, **options))
    if ran.result is None:
        raise NotTested(f"the sandbox did not run the probe: {show(ran.error)}")
    lines = ran.result.stdout.decode(errors="replace").splitlines()
    if _DONE not in lines:
        raise NotTested(f"the probe did not run to its end: {told(ran.result)}")
    return lines[: lines.index(_DONE)]


def unmatching(name: str) -> str:
    """A pattern for `name` that the command line of the search itself does not match."""
    return f"[{name[0]}]{name[1:]}"


def listed(datatable: list[list[str]]) -> list[str]:
    """The first column of a table with no heading."""
    return [row[0] for row in datatable]
