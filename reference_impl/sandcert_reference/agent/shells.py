"""One-off commands and terminals, started behind the mounts that the gate hands out."""

import contextlib
import os
import secrets
import select
import selectors
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Mapping, Sequence

from sandcert.contract.errors import Refused
from sandcert.contract.platform.machines import CommandResult
from sandcert.contract.sandbox import as_a_shell_tells
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.wire import LARGEST_OUTPUT, MIB
from sandcert_reference.sandbox.hidden import HiddenProcess, Mount
from sandcert_reference.sandbox.launch import LAUNCHER
from sandcert_reference.sandbox.runtime.wire import pipe

MOST_TERMINALS = 16
_CHUNK = 65536
# A session leader that opens a terminal makes it the controlling one, which Ctrl-C needs.
_TAKE_TERMINAL = 'exec <>"$0" >&0 2>&0 && exec "$@"'


class PlainProcess:
    """Where there is nothing to hide."""

    def __init__(self, program: list[str], cwd: str, environment: Mapping[str, str], streams: Sequence[int]) -> None:
        stdin, stdout, stderr = streams
        self._process = subprocess.Popen(
            program, stdin=stdin, stdout=stdout, stderr=stderr, cwd=cwd, env=environment, start_new_session=True
        )

    def wait(self, timeout: float | None = None) -> int | None:
        try:
            return as_a_shell_tells(self._process.wait(timeout))
        except subprocess.TimeoutExpired:
            return None

    def kill(self) -> None:
        if self._process.returncode is None:  # once it is reaped, the id may be another's
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)


Process = PlainProcess | HiddenProcess


class Shells:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.terminals: dict[str, Terminal] = {}
        self._running: set[Process] = set()
        self._ended = False

    def environment(self) -> dict[str, str]:
        """Not the agent's own, which may hold secrets."""
        kept = {name: os.environ[name] for name in ("PATH", "LANG", "USER") if name in os.environ}
        return kept | {"HOME": str(self.place.home.user), "TERM": "xterm-256color"}

    def start(self, mounts: list[Mount], program: list[str], cwd: str, streams: Sequence[int]) -> Process:
        how = (program, cwd, self.environment(), streams)
        try:
            # The launcher stays until `end`: started anew, it would load files that a command may have changed.
            process = HiddenProcess(self, mounts, *how) if mounts else PlainProcess(*how)
        except (OSError, ValueError) as error:
            raise Refused("invalid", f"cannot start a shell in {cwd}: {error}") from None
        self._running.add(process)
        if self._ended:
            self._end_processes()
        return process

    def finish(self, process: Process) -> None:
        self._running.discard(process)
        process.kill()
        process.wait()

    def run(self, mounts: list[Mount], command: str, cwd: str, timeout: float) -> CommandResult:
        deadline = time.monotonic() + timeout
        with contextlib.ExitStack() as ours:
            with contextlib.ExitStack() as theirs:
                # Not /dev/null: opened out here, a command could change the host's through /dev/stdin.
                nothing, _ = pipe(theirs, theirs)
                (output, their_output), (errors, their_errors) = pipe(ours, theirs), pipe(ours, theirs)
                process = self.start(mounts, ["/bin/sh", "-c", command], cwd, (nothing, their_output, their_errors))
                ours.callback(self.finish, process)
            stdout, stderr = _collect((output, errors), deadline)
            code = process.wait(deadline - time.monotonic())
        return CommandResult(
            exit_code=code,
            stdout=bytes(stdout[:LARGEST_OUTPUT]),
            stderr=bytes(stderr[:LARGEST_OUTPUT]),
            timed_out=code is None,
            truncated=max(len(stdout), len(stderr)) > LARGEST_OUTPUT,
        )

    def open_terminal(self, mounts: list[Mount], actor: str) -> str:
        if len(self.terminals) >= MOST_TERMINALS:  # a browser tab that was closed says no goodbye
            self.close_terminal(min(self.terminals.items(), key=lambda each: each[1].used)[0])
        name = secrets.token_hex(12)
        self.terminals[name] = Terminal(self, mounts, actor)
        return name

    def terminal(self, name: str, actor: str) -> "Terminal":
        found = self.terminals.get(name)
        if found is None or found.actor != actor:
            raise Refused("not_found", "there is no such terminal")
        found.used = time.monotonic()
        return found

    def close_terminal(self, name: str) -> None:
        if found := self.terminals.pop(name, None):
            found.close()

    def close_terminals(self) -> None:
        for name in list(self.terminals):
            self.close_terminal(name)

    def end(self) -> None:
        self._ended = True
        self.close_terminals()
        self._end_processes()

    def _end_processes(self) -> None:
        for process in list(self._running):
            process.kill()
        LAUNCHER.release(self)


def _collect(pipes: tuple[int, int], deadline: float) -> tuple[bytearray, bytearray]:
    outputs = bytearray(), bytearray()
    with selectors.DefaultSelector() as selector:
        for stream, output in zip(pipes, outputs, strict=True):
            selector.register(stream, selectors.EVENT_READ, output)
        while selector.get_map() and (left := deadline - time.monotonic()) > 0:
            for key, _ in selector.select(left):
                if not (chunk := os.read(key.fd, _CHUNK)):
                    selector.unregister(key.fileobj)
                elif len(key.data) <= LARGEST_OUTPUT:
                    key.data.extend(chunk)
    return outputs


class Terminal:
    def __init__(self, shells: Shells, mounts: list[Mount], actor: str) -> None:
        self.actor, self.used = actor, time.monotonic()
        self._output = bytearray()
        self._closing = self._closed = False
        self._changed = threading.Condition()
        self._master, slave = os.openpty()
        os.set_blocking(self._master, False)
        self.resize(24, 80)
        name = "/dev/stdin" if mounts else os.ttyname(slave)  # behind the mounts, /dev/pts is another one
        program = ["/bin/sh", "-c", _TAKE_TERMINAL, name, "/bin/sh", "-i"]
        try:
            self._process = shells.start(mounts, program, str(shells.place.work_dir), [slave] * 3)
        except Refused:
            os.close(self._master)
            raise
        finally:
            os.close(slave)
        self._thread = threading.Thread(target=self._live, args=(shells,), daemon=True)
        self._thread.start()

    def _live(self, shells: Shells) -> None:
        try:
            self._pump()
            shells.finish(self._process)
        finally:
            with self._changed:
                os.close(self._master)
                self._closed = True
                self._changed.notify_all()

    def _pump(self) -> None:
        readable = select.poll()
        readable.register(self._master, select.POLLIN)
        while not self._closing:
            if not readable.poll(500):
                continue
            try:
                chunk = os.read(self._master, _CHUNK)
            except BlockingIOError:
                continue
            except OSError:  # how Linux says that the shell has gone
                return
            with self._changed:
                self._output += chunk
                self._changed.notify_all()
                # Nobody is reading: hold the shell up, and drop nothing.
                self._changed.wait_for(lambda: len(self._output) < MIB or self._closing)

    def send(self, data: bytes, patience: float = 10) -> None:
        deadline = time.monotonic() + patience
        with self._changed:
            while data:
                self._require_open()
                try:
                    data = data[os.write(self._master, data) :]
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise Refused("too_large", f"the shell left the last {len(data):,} bytes unread") from None
                    self._changed.wait(0.01)

    def receive(self, timeout: float) -> tuple[bytes, bool]:
        with self._changed:
            self._changed.wait_for(lambda: self._output or self._closed, timeout)
            output, self._output = self._output, bytearray()
            self._changed.notify_all()
            return bytes(output), self._closed

    def resize(self, rows: int, columns: int) -> None:
        with self._changed:
            self._require_open()
            termios.tcsetwinsize(self._master, (rows, columns))

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._process.kill()
        self._thread.join()

    def _require_open(self) -> None:
        if self._closed:
            raise Refused("not_found", "the terminal has ended")
