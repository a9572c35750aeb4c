"""Process 1 of a sandbox. When it exits, the kernel ends every other process there and frees the disk."""

# ruff: noqa: PTH123

import _thread
import contextlib
import errno
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from typing import Any, NoReturn

from . import files, limits, processes, wire
from .command import Command

_NEED_IT_RUNNING = {"run", "terminal", "read", "write"}


class Agent:
    def __init__(
        self, listener: socket.socket, warden: socket.socket, key: bytes, lifetime: float, auto_pause: bool
    ) -> None:
        self._listener, self._warden, self._key, self._auto_pause = listener, warden, key, auto_pause
        self._lifetime, self._deadline = lifetime, 0.0
        self._paused = False
        self._lose_reply = False
        self._commands: dict[int, Command] = {}
        self._operations: dict[str, Callable[..., Any]] = {
            "read": files.read,
            "write": files.write,
            "kill": processes.kill,
            "status": lambda: (self._paused, time.time() + self._deadline - time.monotonic()),
            "extend": self._extend,
            "pause": self._pause,
            "resume": self._resume,
            "deny_network": self._deny_network,
            "lose_next_reply": self._lose_next_reply,
            "destroy": self._destroy,
        }

    def serve(self) -> NoReturn:
        _thread.stack_size(256 * 1024)
        signalled, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # The deadline is a signal, since a caller that is suspended halfway through a call holds this thread up.
        # It wakes the loop too, which does the pausing: that must not happen in the middle of a call.
        signal.signal(signal.SIGALRM, lambda *_: None if self._auto_pause else self._end_if_due())
        self._extend(self._lifetime)
        poll = select.poll()
        poll.register(signalled, select.POLLIN)
        poll.register(self._listener, select.POLLIN)
        callers: dict[int, socket.socket] = {}
        while True:
            for descriptor, _ in poll.poll():
                self._end_if_due()
                if descriptor == signalled:
                    os.read(signalled, 4096)
                    self._reap()
                elif descriptor in callers:
                    poll.unregister(descriptor)
                    with contextlib.suppress(OSError, EOFError), callers.pop(descriptor) as connection:
                        self._answer(connection)
                else:  # a caller is served only once it speaks, so that a silent one holds up nothing
                    with contextlib.suppress(OSError):
                        connection = self._listener.accept()[0]
                        callers[connection.fileno()] = connection
                        poll.register(connection, select.POLLIN)
            self._end_if_due()

    def _end_if_due(self) -> None:
        if time.monotonic() < self._deadline:
            return
        if self._auto_pause and not self._paused:
            self._pause()
        else:
            processes.signal_all(signal.SIGKILL)  # the kernel would do so only after callers had seen the socket go
            os._exit(0)

    def _answer(self, connection: socket.socket) -> None:
        if connection.recv(wire.KEY_BYTES) != self._key:
            return
        try:
            self._act(connection, *wire.receive(connection))
        except OSError as error:
            wire.send(connection, "failed", error.errno, error.strerror)
        except (MemoryError, RuntimeError):  # RuntimeError: no room for a thread
            wire.send(connection, "failed", errno.EAGAIN, "the sandbox is out of memory or processes")
        except (ValueError, TypeError, OverflowError) as error:
            wire.send(connection, "invalid", str(error))

    def _act(self, connection: socket.socket, operation: str, *arguments: Any) -> None:
        if operation in _NEED_IT_RUNNING:
            if self._paused:
                return wire.send(connection, "paused")
            processes.go_home()
        if operation == "run":
            return self._run(connection, *arguments)
        if operation == "terminal":
            with open(processes.start_terminal(*arguments), "rb", buffering=0) as master:
                return wire.send(connection, "ok", None, descriptors=[master.fileno()])
        return wire.send(connection, "ok", self._operations[operation](*arguments))

    def _run(self, connection: socket.socket, *arguments: Any) -> None:
        command = Command(connection.dup(), *arguments)
        command.lose_reply, self._lose_reply = self._lose_reply, False
        try:
            _thread.start_new_thread(command.attend, ())
        except RuntimeError:
            command.abandon()
            raise
        self._commands[command.process] = command

    def _reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if command := self._commands.pop(ended[0], None):
                    command.exited(ended[1])

    def _extend(self, lifetime: float) -> None:
        if not self._paused:
            self._deadline = time.monotonic() + lifetime
            signal.setitimer(signal.ITIMER_REAL, lifetime)

    def _pause(self) -> None:
        processes.signal_all(signal.SIGSTOP)
        self._extend(limits.LIFETIME)
        self._paused = True

    def _resume(self, lifetime: float) -> None:
        if self._paused:
            processes.signal_all(signal.SIGCONT)
        self._paused = False
        self._extend(lifetime)

    def _deny_network(self) -> None:
        wire.send(self._warden, "deny_network")
        wire.receive(self._warden)

    def _lose_next_reply(self) -> None:
        self._lose_reply = True

    def _destroy(self) -> None:
        self._deadline, self._auto_pause = 0, False
