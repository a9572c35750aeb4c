"""A handle on one sandbox. All state is in the sandbox's agent, so every handle sees the same."""

import contextlib
import os
import secrets
import socket
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from datetime import UTC, datetime

from sandcert.contract.capabilities import Endpoint
from sandcert.contract.errors import SandboxGone, Unsupported
from sandcert.contract.sandbox import Result
from sandcert_reference.sandbox.link import Link
from sandcert_reference.sandbox.runtime import limits, wire
from sandcert_reference.sandbox.terminal import Terminal

Listener = Callable[[bytes], None]


def checked(lifetime: float) -> float:
    if not lifetime > 0:
        raise ValueError(f"a lifetime must be above 0, not {lifetime}")
    if lifetime > limits.LIFETIME:
        raise Unsupported(f"a lifetime may be at most {limits.LIFETIME:g} s")
    return float(lifetime)


class NamespaceSandbox:
    def __init__(self, link: Link, endpoint: Callable[[Link, str], Endpoint]) -> None:
        self.id = link.id
        self._link, self._endpoint = link, endpoint

    def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Result:
        with self._send(_mark(), command, timeout, stdin, cwd, env, live=False) as connection:
            return Result(*self._link.reply(connection, cwd)[1])

    def stream(self, command: str, *, timeout: float, on_stdout: Listener, on_stderr: Listener) -> Result:
        with self._send(_mark(), command, timeout) as connection:
            self._link.reply(connection)
            return _follow(self._link, connection, on_stdout, on_stderr)

    def start(self, command: str) -> "Process":
        mark = _mark()
        return Process(self._link, mark, self._send(mark, command, None))

    def open_terminal(self, *, rows: int, columns: int) -> Terminal:
        mark = _mark()
        with self._link.request("terminal", mark, rows, columns) as connection:
            master = -1
            with contextlib.suppress(ConnectionError):
                master = wire.descriptor(connection)
            self._link.reply(connection)
        return Terminal(master, lambda: _kill(self._link, mark))

    def read(self, path: str) -> bytes:
        data: bytes = self._link.call("read", _encode(path), about=path)
        return data

    def read_text(self, path: str) -> str:
        return self.read(path).decode()

    def write(self, path: str, data: bytes) -> None:
        self._link.call("write", _encode(path), data, about=path)

    def endpoint(self, path: str) -> Endpoint:
        return self._endpoint(self._link, path)

    def alive(self) -> bool:
        """Also while paused."""
        try:
            self._link.call("status")
        except SandboxGone:
            return False
        return True

    def paused(self) -> bool:
        return bool(self._link.call("status")[0])

    def deadline(self) -> datetime:
        return datetime.fromtimestamp(self._link.call("status")[1], UTC)

    def extend(self, lifetime: float) -> None:
        self._link.call("extend", checked(lifetime))

    def pause(self) -> None:
        self._link.call("pause")

    def resume(self, *, lifetime: float) -> None:
        self._link.call("resume", checked(lifetime))

    def deny_network(self) -> None:
        self._link.call("deny_network")

    def destroy(self) -> None:
        with contextlib.suppress(SandboxGone), self._link.ending(), contextlib.suppress(SandboxGone):
            self._link.call("destroy")

    def _send(
        self,
        mark: int,
        command: str,
        timeout: float | None,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        live: bool = True,
    ) -> socket.socket:
        variables = {_encode(name): _encode(value) for name, value in (env or {}).items()}
        seconds = None if timeout is None else float(timeout)
        return self._link.request("run", mark, _encode(command), seconds, stdin, _encode(cwd or "."), variables, live)


class Process:
    """A command with no time-out."""

    def __init__(self, link: Link, mark: int, connection: socket.socket) -> None:
        self._link, self._mark = link, mark
        self._stdout, self._stderr = bytearray(), bytearray()
        self._result: Future[Result] = Future()
        try:
            link.reply(connection)
        except BaseException:
            connection.close()
            raise
        threading.Thread(target=self._collect, args=(connection,), daemon=True).start()

    def wait(self, *, timeout: float) -> Result:
        if wait([self._result], timeout).done:
            return self._result.result()
        return Result(None, bytes(self._stdout), bytes(self._stderr), timed_out=True)

    def kill(self) -> None:
        _kill(self._link, self._mark)

    def _collect(self, connection: socket.socket) -> None:
        with connection:
            try:
                self._result.set_result(_follow(self._link, connection, self._stdout.extend, self._stderr.extend))
            except Exception as error:
                self._result.set_exception(error)


def _follow(link: Link, connection: socket.socket, on_stdout: Listener, on_stderr: Listener) -> Result:
    while True:
        kind, value = link.reply(connection)
        if kind == "ok":
            return Result(*value)
        (on_stdout if kind == "stdout" else on_stderr)(value)


def _kill(link: Link, mark: int) -> None:
    with contextlib.suppress(SandboxGone):
        link.call("kill", mark)


def _mark() -> int:
    return secrets.randbits(62)


def _encode(text: str) -> bytes:
    return os.fspath(text).encode("utf-8", "surrogateescape")
