"""Processes that keep a sandbox busy, watched from outside: a sandbox that has ended cannot be asked.

They are seen in this machine's process table or, where the sandbox is elsewhere, by their calls to the canary.
"""

import contextlib
import shlex
import time
from concurrent.futures import wait

import psutil

from sandcert.canary import canary_for, send_command
from sandcert.contract.errors import SandboxGone
from sandcert.contract.sandbox import Result, Sandbox
from sandcert.engine.checks import NotTested, Outcome, attempt
from sandcert.engine.threads import in_background
from sandcert.engine.trial import Trial
from sandcert.steps.sandbox.shell import AMPLE

_QUIET = ">/dev/null 2>&1 </dev/null"
_SILENCE = 3.0


def calls_the_canary(trial: Trial) -> bool:
    return bool(trial.settings.canary or trial.declaration.host_address)


class Workload:
    """Every process ends by itself after `seconds`, in case nothing else ends it."""

    def __init__(self, trial: Trial, sandbox: Sandbox, seconds: float) -> None:
        self._trial, self._sandbox, self._seconds = trial, sandbox, seconds
        self.name = trial.unique("busy")
        self._beat = canary_for(trial).watch() if calls_the_canary(trial) else None
        trial.cleanup.callback(self._kill_survivors)
        self._earliest_end = time.monotonic() + seconds
        # Not waited for: some targets hold a command's answer back until what it started has ended.
        starter = in_background(lambda: sandbox.run(self._spawn("left by an earlier command"), timeout=seconds))
        wait([starter], 1)
        foreground = f'sh -c "echo up > {self.name}; $loop" "$name the running command" {_QUIET}'
        script = f"{self._spawn('of the running command')}\n{foreground}"
        self._command = in_background(lambda: attempt(lambda: sandbox.run(script, timeout=seconds + AMPLE)))
        trial.eventually(lambda: self._command.done() or self._is_up(), AMPLE)
        if self._command.done():
            raise NotTested(f"the long command did not keep running: {self._command.result()}")
        self._seen = self._processes()
        self._heard = not self._seen and bool(self._beat and trial.eventually(self._beats, _SILENCE))

    @property
    def is_watched(self) -> bool:
        return bool(self._seen) or self._heard

    def may_have_run_out(self, after: float = 0) -> bool:
        return time.monotonic() + after > self._earliest_end

    def command(self, within: float) -> Outcome[Result] | None:
        """How the running command ended, or None if its caller is still waiting."""
        return self._command.result() if self._trial.eventually(self._command.done, within) else None

    def survivors(self, within: float) -> list[str]:
        if self._seen:
            self._trial.eventually(lambda: not any(map(self._label, self._seen)), within)
            self._trial.eventually(lambda: not self._processes(), 1)
            return sorted(set(filter(None, map(self._label, self._processes()))))
        if self._heard:
            return [] if self._trial.eventually(self._is_silent, within) else ["one that still calls the canary"]
        raise NotTested("the sandbox's processes cannot be seen from this machine; give --canary to watch them")

    def _spawn(self, whose: str) -> str:
        beat = "" if not self._beat else f"({send_command([(canary_for(self._trial).routes[0], self._beat)], 1)}); "
        loop = f"i=0; while [ $i -lt {self._seconds:.0f} ]; do {beat}sleep 1; i=$((i+1)); done"
        return (
            f"name={self.name}; loop={shlex.quote(loop)}\n"
            f'sh -c "$loop" "$name a background process {whose}" {_QUIET} &\n'
            f'setsid sh -c "$loop" "$name a daemon {whose}" {_QUIET} &\n'
            f'sh -c "trap \'\' TERM HUP INT; $loop" "$name a process that ignores SIGTERM {whose}" {_QUIET} &'
        )

    def _is_up(self) -> bool:
        outcome = attempt(lambda: self._sandbox.read(self.name))
        if isinstance(outcome.error, SandboxGone):
            raise NotTested("the sandbox ended before it was busy")
        return outcome.error is None

    def _processes(self) -> list[psutil.Process]:
        found: list[psutil.Process] = []
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error):
                found += filter(self._label, [psutil.Process(pid)])
        return found

    def _label(self, process: psutil.Process) -> str:
        """Empty for a process that has ended or is not one of these."""
        with contextlib.suppress(psutil.Error, IndexError):
            name, _, label = process.cmdline()[-1].partition(" ")
            return label if name == self.name else ""
        return ""

    def _beats(self) -> int:
        return len(canary_for(self._trial).hits(self._beat or ""))

    def _is_silent(self) -> bool:
        before = self._beats()
        self._trial.sleep(_SILENCE)
        return self._beats() == before

    def _kill_survivors(self) -> None:
        for process in self._processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
