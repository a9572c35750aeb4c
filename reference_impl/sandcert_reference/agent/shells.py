"""One-off commands and terminals, started with the launcher that the gate hands out."""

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
from concurrent.futures import Future
from typing import Any

from sandcert.contract.errors import Refused
from sandcert.contract.platform.machines import CommandResult
from sandcert_reference.agent.gate import Place
from sandcert_reference.agent.wire import LARGEST_OUTPUT, MIB

MOST_TERMINALS = 16
_CHUNK = 65536
# A session leader that opens a terminal makes it the controlling one, which Ctrl-C needs.
_TAKE_TERMINAL = 'exec <>"$0" >&0 2>&0 && exec "$@"'


class Shells:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.terminals: dict[str, Terminal] = {}
        self._running: set[subprocess.Popen[bytes]] = set()
        self._ended = False

    def environment(self) -> dict[str, str]:
        """Not the agent's own, which may hold secrets."""
        kept = {name: os.environ[name] for name in ("PATH", "LANG", "USER") if name in os.environ}
        return kept | {"HOME": str(self.place.home.user), "TERM": "xterm-256color"}

    def start(self, arguments: list[str], cwd: str, **streams: Any) -> subprocess.Popen[bytes]:
        try:
            process = subprocess.Popen(arguments, cwd=cwd, env=self.environment(), start_new_session=True, **streams)
        except OSError as error:
            raise Refused("invalid", f"cannot start a shell in {cwd}: {error.strerror}") from None
        self._running.add(process)
        if self._ended:
            _kill(process)
        return process

    def finish(self, process: subprocess.Popen[bytes]) -> None:
        self._running.discard(process)
        _kill(process)
        process.wait()

    def run(self, launcher: list[str], command: str, cwd: str, timeout: float) -> CommandResult:
        pipe, deadline = subprocess.PIPE, time.monotonic() + timeout
        arguments = [*launcher, "/bin/sh", "-c", command]
        with self.start(arguments, cwd, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as process:
            try:
                stdout, stderr = _collect(process, deadline)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(deadline - time.monotonic())
                code = process.returncode
            finally:
                self.finish(process)
        return CommandResult(
            exit_code=code,
            stdout=bytes(stdout[:LARGEST_OUTPUT]),
            stderr=bytes(stderr[:LARGEST_OUTPUT]),
            timed_out=code is None,
            truncated=max(len(stdout), len(stderr)) > LARGEST_OUTPUT,
        )

    def open_terminal(self, launcher: list[str], actor: str) -> str:
        if len(self.terminals) >= MOST_TERMINALS:  # a browser tab that was closed says no goodbye
            self.close_terminal(min(self.terminals.items(), key=lambda each: each[1].used)[0])
        name = secrets.token_hex(12)
        self.terminals[name] = Terminal(self, launcher, actor)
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
        for process in list(self._running):
            _kill(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:  # once it is reaped, the id may be another's
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _collect(process: subprocess.Popen[bytes], deadline: float) -> tuple[bytearray, bytearray]:
    outputs = bytearray(), bytearray()
    with selectors.DefaultSelector() as selector:
        for stream, output in zip(filter(None, (process.stdout, process.stderr)), outputs, strict=True):
            selector.register(stream, selectors.EVENT_READ, output)
        while selector.get_map() and (left := deadline - time.monotonic()) > 0:
            for key, _ in selector.select(left):
                if not (chunk := os.read(key.fd, _CHUNK)):
                    selector.unregister(key.fileobj)
                elif len(key.data) <= LARGEST_OUTPUT:
                    key.data.extend(chunk)
    return outputs


class Terminal:
    def __init__(self, shells: Shells, launcher: list[str], actor: str) -> None:
        self.actor, self.used = actor, time.monotonic()
        self._output = bytearray()
        self._closing = self._closed = False
        self._changed = threading.Condition()
        self._master, slave = os.openpty()
        os.set_blocking(self._master, False)
        self.resize(24, 80)
        started: Future[subprocess.Popen[bytes]] = Future()
        # The shell dies with the thread that started it, so that must be the one that lives as long.
        self._thread = threading.Thread(target=self._live, args=(shells, launcher, slave, started), daemon=True)
        self._thread.start()
        self._process = started.result()

    def _live(self, shells: Shells, launcher: list[str], slave: int, started: Future[subprocess.Popen[bytes]]) -> None:
        arguments = ["/bin/sh", "-c", _TAKE_TERMINAL, os.ttyname(slave), *launcher, "/bin/sh", "-i"]
        try:
            with open(slave, "r+b", buffering=0) as end:
                process = shells.start(arguments, str(shells.place.work_dir), stdin=end, stdout=end, stderr=end)
            started.set_result(process)
            self._pump()
            shells.finish(process)
        except Refused as refusal:
            started.set_exception(refusal)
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
        _kill(self._process)
        self._thread.join()

    def _require_open(self) -> None:
        if self._closed:
            raise Refused("not_found", "the terminal has ended")
