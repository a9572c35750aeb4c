"""Tables of probes. Their rows run side by side, so that a table costs about one round trip."""

import collections
import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from sandcert.contract.errors import Unsupported
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import Hung, Mismatch, Outcome, attempt
from sandcert.engine.threads import together
from sandcert.engine.trial import Trial

T = TypeVar("T")
R = TypeVar("R")


def records(datatable: list[list[str]]) -> list[dict[str, str]]:
    """Each row by its headings, without its empty cells."""
    headings, *rows = datatable
    return [{heading: cell for heading, cell in zip(headings, row, strict=True) if cell} for row in rows]


def width(trial: Trial) -> int:
    """How many calls one sandbox gets at a time."""
    return max(int(trial.limit("concurrent_calls", 8)), 1)


class _Metered:
    def __init__(self, sandbox: Sandbox, at_once: int) -> None:
        self._sandbox, self._places = sandbox, threading.Semaphore(at_once)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._sandbox, name)

        def call(*args: Any, **kwargs: Any) -> Any:
            with self._places:
                return found(*args, **kwargs)

        return call if callable(found) else found


def metered(trial: Trial, sandbox: Sandbox) -> Sandbox:
    """For probes that overlap freely: calls past the target's `width` wait their turn, before their deadline starts."""
    return cast(Sandbox, _Metered(sandbox, width(trial)))


class _Inexpressible(Outcome[T]):
    """A refusal where a requirement allows one. Where the call must work, the requirement is not tested."""

    def value(self) -> T:
        raise Unsupported(str(self.error))


def attempt_or_refuse(call: Callable[[], T]) -> Outcome[T]:
    try:
        return attempt(call)
    except Unsupported as refusal:
        return _Inexpressible(error=refusal)


def attempt_each(call: Callable[[R], T], rows: Sequence[R], at_once: int) -> list[tuple[R, Outcome[T]]]:
    """The rows with their outcomes, in order. Once one has hung no more are begun: each would take as long."""
    waiting = collections.deque(enumerate(rows))
    done: dict[int, Outcome[T]] = {}

    def work() -> None:
        while True:
            try:
                index, row = waiting.popleft()
            except IndexError:
                return
            done[index] = outcome = attempt_or_refuse(functools.partial(call, row))
            if isinstance(outcome.error, Hung) or getattr(outcome.result, "timed_out", False):
                waiting.clear()

    together([work] * min(at_once, len(rows)))
    return [(rows[index], done[index]) for index in sorted(done)]


@contextlib.contextmanager
def naming(row: str) -> Iterator[None]:
    """Say in a failure which row it was."""
    try:
        yield
    except Mismatch as mismatch:
        raise Mismatch(f"{mismatch.expected}, for {row}", mismatch.observed) from None
