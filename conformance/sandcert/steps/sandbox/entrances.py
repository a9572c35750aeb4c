"""The other ways to run a command. Each is made to look like `run`, so that any probe can go through it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

from pytest_bdd import given, parsers

from sandcert.contract.capabilities import Terminal
from sandcert.contract.errors import Unsupported
from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import attempt, blame_target
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.shell import printf

_TYPED_BYTES = 200
"""Each takes up to four characters, and BusyBox edits lines of 1,024."""
PATIENCE = 10.0


@dataclass
class Screen:
    terminal: Terminal
    shown: bytearray = field(default_factory=bytearray)
    ended: bool = False

    def watch(self, trial: Trial, wanted: bytes | None, within: float = PATIENCE) -> bool:
        """Until it shows `wanted`, or with None until it ends."""

        def there() -> bool:
            return self.ended if wanted is None else wanted in self.shown

        def drain() -> bool:
            try:
                while not there() and (piece := self.terminal.receive(timeout=0.2)):
                    self.shown += piece
            except EOFError:
                self.ended = True
            return self.ended or there()

        trial.eventually(drain, within)
        return there()


def _streamed(trial: Trial, sandbox: Any, command: str, timeout: float) -> Result:
    result: Result = sandbox.stream(command, timeout=timeout, on_stdout=lambda _: None, on_stderr=lambda _: None)
    return result


def _started(trial: Trial, sandbox: Any, command: str, timeout: float) -> Result:
    result: Result = sandbox.start(command).wait(timeout=timeout)
    return result


def _typed(trial: Trial, sandbox: Any, command: str, timeout: float) -> Result:
    """In short, plain lines, each awaited: a terminal acts on special characters, and holds little that is unread."""
    screen = Screen(sandbox.open_terminal(rows=24, columns=1000))
    data = command.encode()
    pieces = (data[at : at + _TYPED_BYTES] for at in range(0, len(data), _TYPED_BYTES))
    lines = [f's="{"$s" if at else ":"};{printf(piece)}"' for at, piece in enumerate(pieces)]
    lines.append('echo from-$((6*7)); sh -c "$(eval "$s")" </dev/null; echo " status $?"')
    try:
        for number, line in enumerate(lines):
            screen.terminal.send(f"{line}; echo line-$(({number}))-done\n".encode())
            if not screen.watch(trial, b"line-%d-done" % number, timeout):
                if screen.ended:
                    blame_target(cut_off := EOFError("the terminal ended before the command did"))
                    raise cut_off
                return Result(None, b"", b"", timed_out=True)
    finally:
        attempt(screen.terminal.close)
    output, _, status = bytes(screen.shown).partition(b"from-42")[2].rpartition(b" status ")
    code = b"".join(status.split()[:1])
    return Result(int(code) if code.isdigit() else None, output.replace(b"\r\n", b"\n").removeprefix(b"\n"), b"")


_ENTRANCES = {"a stream": _streamed, "a background start": _started, "a terminal": _typed}
ENTRANCE = f"(?P<entrance>{'|'.join(_ENTRANCES)})"


class _Rerouted:
    def __init__(self, sandbox: Sandbox, run: Callable[[str, float], Result]) -> None:
        self._sandbox, self._run = sandbox, run

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sandbox, name)

    def run(self, command: str, *, timeout: float, **options: object) -> Result:
        if options:
            raise Unsupported("it takes only a command")
        return self._run(command, timeout)


@given(parsers.re(f"its commands go through {ENTRANCE}"), target_fixture="sandbox")
def through(trial: Trial, sandbox: Sandbox, entrance: str) -> Sandbox:
    return cast(Sandbox, _Rerouted(sandbox, partial(_ENTRANCES[entrance], trial, sandbox)))
