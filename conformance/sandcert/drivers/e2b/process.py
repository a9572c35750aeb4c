"""Commands and terminals that are under way."""

import contextlib
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from typing import Any

import e2b
from e2b import exceptions as sdk
from e2b.sandbox_sync.commands.pty import Pty

from sandcert.contract.errors import RateLimited, SandboxGone, Unavailable
from sandcert.contract.sandbox import Result
from sandcert.drivers.e2b.errors import is_deadline
from sandcert.drivers.shell import Output
from sandcert.engine.threads import in_background

Translation = Callable[[], contextlib.AbstractContextManager[None]]
Handle = e2b.CommandHandle[Any]
_INPUT_PIECE = 2**20


class Command:
    """Collects a command's output, which the SDK would drop at a time-out."""

    def __init__(
        self,
        envd: Translation,
        on_stdout: Callable[[bytes], None] = lambda data: None,
        on_stderr: Callable[[bytes], None] = lambda data: None,
    ) -> None:
        self._envd, self._on_stdout, self._on_stderr = envd, on_stdout, on_stderr
        self._output = Output()
        self._outage: Unavailable | None = None

    def follow(self, handle: Handle, stdin: bytes = b"") -> Result:
        if stdin:
            in_background(lambda: self._feed(handle, stdin))
        try:
            with self._envd():
                exit_code = handle.wait(on_stdout=self._take_stdout, on_stderr=self._take_stderr).exit_code
        except e2b.CommandExitException as ended:
            exit_code = ended.exit_code
        except RateLimited as error:  # the command has started, so the suite must not send it again
            raise Unavailable(str(error)) from error
        except sdk.TimeoutException as error:
            if not is_deadline(error):
                raise
            exit_code = None
        if self._outage:
            raise Unavailable(f"the command's input was not delivered: {self._outage}")
        return self._output.result(exit_code, timed_out=exit_code is None)

    def so_far(self) -> Result:
        return self._output.result(None, timed_out=True)

    def _take_stdout(self, text: str) -> None:
        self._output.add(data := text.encode(), stderr=False)
        self._on_stdout(data)

    def _take_stderr(self, text: str) -> None:
        self._output.add(data := text.encode(), stderr=True)
        self._on_stderr(data)

    def _feed(self, handle: Handle, stdin: bytes) -> None:
        """A command may end without reading its input, so a refusal is no error; lost input shows in the result."""
        with self._noting_outage():
            for start in range(0, len(stdin), _INPUT_PIECE):
                handle.send_stdin(stdin[start : start + _INPUT_PIECE])
        with self._noting_outage():
            handle.close_stdin()

    @contextlib.contextmanager
    def _noting_outage(self) -> Iterator[None]:
        try:
            with contextlib.suppress(sdk.SandboxException), self._envd():
                yield
        except Unavailable as outage:
            self._outage = outage


class Background:
    def __init__(self, handle: Handle, envd: Translation) -> None:
        self._handle, self._envd = handle, envd
        self._command = Command(envd)
        self._ending = in_background(lambda: self._command.follow(handle))

    def wait(self, *, timeout: float) -> Result:
        return self._ending.result() if wait([self._ending], timeout).done else self._command.so_far()

    def kill(self) -> None:
        with self._envd():
            self._handle.kill()


class Terminal:
    def __init__(self, pty: Pty, size: e2b.PtySize, envd: Translation) -> None:
        self._pty, self._envd = pty, envd
        handle = pty.create(size, timeout=0)
        self._pid = handle.pid
        self._arrived: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        in_background(lambda: handle.wait(on_pty=self._arrived.put)).add_done_callback(
            lambda ended: self._arrived.put(None)
        )

    def send(self, data: bytes) -> None:
        with self._envd():
            self._pty.send_stdin(self._pid, data)

    def receive(self, *, timeout: float) -> bytes:
        try:
            data = self._arrived.get(timeout=timeout)
        except queue.Empty:
            return b""
        if data is None:
            self._arrived.put(None)
            raise EOFError("the terminal has ended")
        return data

    def resize(self, *, rows: int, columns: int) -> None:
        with self._envd():
            self._pty.resize(self._pid, e2b.PtySize(rows=rows, cols=columns))

    def close(self) -> None:
        with contextlib.suppress(SandboxGone), self._envd():
            self._pty.kill(self._pid)
