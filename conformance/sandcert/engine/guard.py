"""Every call to a target goes through here: it gets a deadline, a line in the record, and the blame."""

import contextlib
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, TypeVar, cast

from sandcert.contract.errors import RateLimited, Unavailable
from sandcert.engine.checks import Hung, Interrupted, blame_target, show
from sandcert.engine.threads import in_background, wait_for_any

T = TypeVar("T")
_HANDLE_METHODS = ("run", "create", "kill", "receive")
_SIGN_OF_LIFE = 5.0
CLEAN_UP_PATIENCE = 20.0


@dataclass
class Guard:
    patience: float
    """Seconds that a call may take beyond its own `timeout`."""
    stop: Future[None] = field(default_factory=Future)
    record: Callable[[str], None] = lambda line: None
    met_silence: bool = False

    def wrap(self, target: T, name: str) -> T:
        return cast(T, _Guarded(self, target, name))

    def sleep(self, seconds: float) -> None:
        if wait([self.stop], max(seconds, 0)).done:
            raise Interrupted

    def wind_down(self) -> None:
        """From here on calls clean up, so they go through even after Ctrl-C, but get less time."""
        self.stop = Future()
        self.patience = min(self.patience, CLEAN_UP_PATIENCE)

    def call(self, name: str, call: Callable[[], T], timeout: float = 0) -> T:
        give_up = time.monotonic() + self.patience
        while True:
            try:
                return self._once(name, call, timeout + self.patience)
            except RateLimited as limited:  # the one error that promises that nothing was done
                if time.monotonic() + limited.retry_after > give_up:
                    raise
                self.sleep(max(limited.retry_after, 0.05))

    def _once(self, name: str, call: Callable[[], T], limit: float) -> T:
        stop = self.stop
        if stop.done():
            raise Interrupted
        future = in_background(call)
        wait_for_any(future, stop, limit=limit)
        if not future.done():
            self.met_silence = True
            raise Interrupted if stop.done() else _NoAnswer(f"{name} did not answer within {limit:g} s")
        error = future.exception()
        if isinstance(error, Exception):
            blame_target(error)
        elif error and not isinstance(error, Interrupted):  # `sys.exit(0)` in a driver must not end the run green
            raise Unavailable(f"the driver broke off {name} with {show(error)}")
        return future.result()


class _NoAnswer(Unavailable):
    pass


class _Guarded:
    def __init__(self, guard: Guard, target: object, name: str) -> None:
        self._guard, self._target, self._name = guard, target, name

    def __repr__(self) -> str:
        return f"<{self._name}>"

    def __getattr__(self, method: str) -> Any:
        found = getattr(self._target, method)
        if not callable(found):
            return found
        name = f"{self._name}.{method}"

        def guarded(*args: Any, **kwargs: Any) -> Any:
            shown = ", ".join([*map(_brief, args), *(f"{key}={_brief(value)}" for key, value in kwargs.items())])
            try:
                value = self._call(name, lambda: found(*args, **kwargs), kwargs.get("timeout") or 0)
            except Exception as error:
                self._guard.record(f"{name}({shown}) raised {show(error)}")
                raise
            if any(callable(getattr(value, each, None)) for each in _HANDLE_METHODS):
                value = self._guard.wrap(value, str(getattr(value, "id", method)))
            self._guard.record(f"{name}({shown}) -> {_brief(value)}")
            return value

        return guarded

    def _call(self, name: str, call: Callable[[], T], timeout: float) -> T:
        try:
            return self._guard.call(name, call, timeout)
        except _NoAnswer as silence:
            # Silence is the target's fault only if it is there to answer something else.
            with contextlib.suppress(Exception):
                in_background(self._target.alive).result(_SIGN_OF_LIFE)  # type: ignore[attr-defined]
                silence = Hung(str(silence))  # type: ignore[assignment]
                blame_target(silence)
            raise silence from None


def _brief(value: object) -> str:
    """Like `show`, without first spelling out megabytes of a result's output."""
    if is_dataclass(value) and hasattr(value, "stdout"):
        parts = ((each.name, getattr(value, each.name)) for each in fields(value))
        return " ".join(f"{name}={show(part)}" for name, part in parts if part or name == "exit_code")
    return show(value)
