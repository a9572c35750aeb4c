"""The caller's side of a program that runs with some of the machine's files hidden."""

import contextlib
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from sandcert_reference.sandbox.launch import LAUNCHER
from sandcert_reference.sandbox.runtime import wire

Mount = tuple[Literal["only", "pin", "freeze", "spare", "cover-folder", "cover-file"], Path]
"""One step of hiding, and its path. `only` comes first if at all, and also takes the network away."""


class HiddenProcess:
    """It ends with this process. Raises OSError if it cannot start; `user` must `LAUNCHER.release` either way."""

    def __init__(
        self,
        user: object,
        mounts: Sequence[Mount],
        program: Sequence[str],
        cwd: str,
        environment: Mapping[str, str],
        streams: Sequence[int],
    ) -> None:
        if sys.platform != "linux":
            raise OSError("this is not Linux")
        plan = [(action, os.fsencode(path)) for action, path in mounts]
        variables = {os.fsencode(name): os.fsencode(value) for name, value in environment.items()}
        order = (plan, list(map(os.fsencode, program)), os.fsencode(cwd), variables)
        self._keeper = LAUNCHER.launch(user, wire.HIDDEN, streams, *order)
        self._lock = threading.Lock()
        self._exit_code: int | None = None

    def wait(self, timeout: float | None = None) -> int | None:
        """The exit code, once all that the program started has ended too. For one thread only."""
        if self._exit_code is None:
            poll = select.poll()
            poll.register(self._keeper, select.POLLIN)
            if poll.poll(None if timeout is None else max(timeout, 0) * 1000):
                self._exit_code = 128 + signal.SIGKILL  # if the keeper itself was killed
                with self._lock, self._keeper, contextlib.suppress(EOFError, ConnectionError):
                    _, self._exit_code = wire.receive(self._keeper)
        return self._exit_code

    def kill(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._keeper.shutdown(socket.SHUT_WR)
