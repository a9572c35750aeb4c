"""One command, from its start to its reply. Each has a thread of the agent."""

import contextlib
import fcntl
import os
import select
import socket
import time

from . import limits, processes, wire

_CHUNK = 1 << 16


class Command:
    def __init__(
        self,
        connection: socket.socket,
        mark: int,
        command: bytes,
        timeout: float | None,
        stdin: bytes,
        cwd: bytes,
        env: dict[bytes, bytes],
        live: bool,
    ) -> None:
        self._mark = mark
        self.lose_reply = False
        self._connection, self._live = connection, live
        self._input = memoryview(stdin)
        self._status = 0
        self._truncated = False
        with contextlib.ExitStack() as theirs, contextlib.ExitStack() as ours:
            their_input, self._stdin = wire.pipe(theirs, ours)
            (stdout, their_output), (stderr, their_errors) = wire.pipe(ours, theirs), wire.pipe(ours, theirs)
            self._exited = os.eventfd(0)
            ours.callback(os.close, self._exited)
            self.process = processes.start_command(mark, command, cwd, env, (their_input, their_output, their_errors))
            ours.pop_all()
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._outputs = {stdout: ("stdout", bytearray()), stderr: ("stderr", bytearray())}
        self._open = {self._stdin, stdout, stderr, self._exited}
        self._poll = select.poll()
        for descriptor in self._open:
            os.set_blocking(descriptor, False)
            self._poll.register(descriptor, select.POLLOUT if descriptor == self._stdin else select.POLLIN)

    def exited(self, status: int) -> None:
        self._status = status
        os.eventfd_write(self._exited, 1)

    def abandon(self) -> None:
        processes.kill(self._mark, self.process)
        self._connection.close()
        for descriptor in list(self._open):
            self._close(descriptor)

    def attend(self) -> None:
        with self._connection:
            if self._live:
                self._send("started")
            timed_out = not self._pump(self._deadline)
            if timed_out:
                processes.kill(self._mark, self.process)
                self._pump(None)
            # What the shell wrote is in the pipes by now. Do not wait for a background process to close them.
            for pipe in self._open & self._outputs.keys():
                self._collect(pipe, fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ))
            exit_code = None if timed_out else processes.exit_code(self._status)
            if self.lose_reply:
                self._send("lost")
            else:
                self._send("ok", (exit_code, *(kept for _, kept in self._outputs.values()), timed_out, self._truncated))
        self._discard_the_rest()

    def _pump(self, deadline: float | None) -> bool:
        """Move input and output until the shell exits. False if the deadline came first."""
        while self._exited in self._open:
            left = None if deadline is None else min(max(deadline - time.monotonic(), 0), limits.LIFETIME)
            for descriptor, _ in self._poll.poll(None if left is None else left * 1000):
                if descriptor == self._exited:
                    self._close(descriptor)
                elif descriptor == self._stdin:
                    self._feed()
                else:
                    self._collect(descriptor, _CHUNK)
            if left == 0:
                break
        return self._exited not in self._open

    def _feed(self) -> None:
        try:
            self._input = self._input[os.write(self._stdin, self._input) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._input = memoryview(b"")
        if not self._input:
            self._close(self._stdin)

    def _collect(self, pipe: int, size: int) -> None:
        chunk = self._read(pipe, size)
        name, kept = self._outputs[pipe]
        room = limits.OUTPUT_BYTES - len(kept)
        self._truncated |= len(chunk) > room
        kept += chunk[:room]
        if self._live and chunk and room:
            self._send(name, chunk[:room])

    def _discard_the_rest(self) -> None:
        """A background process would die of SIGPIPE if nobody read what it writes."""
        self._outputs.clear()
        if self._stdin in self._open:
            self._close(self._stdin)
        while self._open:
            for pipe, _ in self._poll.poll():
                self._read(pipe, _CHUNK)

    def _read(self, pipe: int, size: int) -> bytes:
        try:
            chunk = os.read(pipe, size)
        except BlockingIOError:
            return b""
        if not chunk:
            self._close(pipe)
        return chunk

    def _close(self, descriptor: int) -> None:
        self._poll.unregister(descriptor)
        self._open.remove(descriptor)
        os.close(descriptor)

    def _send(self, *message: object) -> None:
        with contextlib.suppress(OSError):  # a caller that has gone does not end its command
            wire.send(self._connection, *message)
