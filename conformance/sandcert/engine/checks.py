"""What steps judge with. Every failure has one grammar: expected this, observed that."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from sandcert.contract.errors import Refused, Unavailable, Unsupported
from sandcert.text import excerpt

T = TypeVar("T")
BUGS = (NameError, AttributeError, TypeError)
"""Errors that point to a line of code, not to an answer."""
_LONGEST = 240
_FROM_TARGET = "raised_by_target"


class Mismatch(AssertionError):
    """In a When or Then step the requirement fails. In a Given step the control failed: not tested."""

    def __init__(self, expected: str, observed: str, example: str | None = None) -> None:
        super().__init__(f"expected {expected}; observed {observed}")
        self.expected = expected
        self.observed = observed
        self.example = example
        """For a property: the failing input as a Python literal, which a baseline can pin."""


class NotTested(Exception):
    """The probe cannot see what it must, so neither verdict would be honest."""


class NotApplicable(Exception):
    """The target declared a limit that puts this case out of its range."""


class Hung(Exception):
    """The target left a call unanswered past the suite's deadline, though it answers others."""


class Interrupted(BaseException):
    """The run is ending. Not an `Exception`, so that no step or property takes it for a finding."""


def blame_target(error: BaseException) -> None:
    """Mark an error as the target's and keep its type. Unmarked errors are the suite's own bugs."""
    setattr(error, _FROM_TARGET, True)


def is_targets_fault(error: BaseException) -> bool:
    return hasattr(error, _FROM_TARGET) and not isinstance(error, Unsupported | Unavailable)


def show(value: object) -> str:
    """A value in one short line, whatever its size."""
    if isinstance(value, BaseException):
        return show_with_place(value) if isinstance(value, BUGS) else _named(value)
    if isinstance(value, bytes | str) and len(value) > _LONGEST:
        unit = "bytes" if isinstance(value, bytes) else "characters"
        return f"{excerpt(value, 0, 100)!r} ... {excerpt(value, len(value) - 40, 40)!r} ({len(value):,} {unit})"
    return _cut(repr(value))


def show_with_place(error: BaseException) -> str:
    places = traceback.extract_tb(error.__traceback__)[-1:]
    return _named(error) + "".join(f" at {Path(place.filename).name}:{place.lineno}" for place in places)


def _named(error: BaseException) -> str:
    return f"{type(error).__name__}: {_cut(str(error))}"


def _cut(text: str) -> str:
    return text if len(text) <= 2 * _LONGEST else f"{excerpt(text, 0, 2 * _LONGEST)} ..."


def expect(holds: object, expected: str, observed: object) -> None:
    """`observed` is a phrase, or any other value to show."""
    if not holds:
        raise Mismatch(expected, observed if isinstance(observed, str) else show(observed))


def expect_equal(observed: object, expected: object, what: str) -> None:
    if observed == expected:
        return
    seen = show(observed)
    if isinstance(observed, bytes) and isinstance(expected, bytes) and len(expected) > _LONGEST:
        at = _first_difference(observed, expected)
        seen = f"{len(observed):,} bytes, differing from byte {at:,}: {excerpt(observed, at, 40)!r}"
    raise Mismatch(f"{what} to be {show(expected)}", seen)


def _first_difference(one: bytes, other: bytes, block: int = 4096) -> int:
    end = min(len(one), len(other))
    start = next((at for at in range(0, end, block) if one[at : at + block] != other[at : at + block]), end)
    return next((at for at in range(start, end) if one[at] != other[at]), end)


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """What a When step got, kept for a Then step to judge."""

    result: T | None = None
    error: Exception | None = None

    def value(self) -> T:
        """The result of a call that should have worked."""
        if self.error is not None:
            raise Mismatch("the call to succeed", show(self.error))
        return self.result  # type: ignore[return-value]  # None only where T allows it

    def refusal(self, *codes: str) -> Refused:
        """The refusal of a call that should have been refused for one of these causes."""
        if isinstance(self.error, Refused) and self.error.code in codes:
            return self.error
        raise Mismatch(f"a refusal with the cause {' or '.join(codes)}", str(self))

    def __str__(self) -> str:
        if self.error is not None:
            return show(self.error)
        return "success" if self.result is None else f"success, with {show(self.result)}"


def attempt(call: Callable[[], T]) -> Outcome[T]:
    """Call the target and keep its error. Outages, `Unsupported` and the suite's own bugs pass through."""
    try:
        return Outcome(result=call())
    except Exception as error:
        if not is_targets_fault(error):
            raise
        return Outcome(error=error)
