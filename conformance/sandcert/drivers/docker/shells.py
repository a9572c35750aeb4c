"""Shells that stay in a container for the driver's own file calls, which would otherwise be half of a run's execs."""

import os
import re
import secrets
from collections.abc import Callable

from docker import APIClient

from sandcert.contract.sandbox import Result
from sandcert.drivers.docker.attachment import Attachment
from sandcert.drivers.shell import MOST_OUTPUT

MOST_INPUT = 1 << 20
"""For more, an exec of its own is faster: BusyBox's `head` copies byte by byte."""
PATIENCE = 5.0
"""Seconds of silence after which a shell counts as stuck. If it was only slow, the call costs two more execs."""
# A line without the mark is input that a script left unread. If `head` fails, the shell ends without an answer.
_SERVE = """
while read -r mark size script && [ "$mark" = "$1" ] && cd "$2"; do
    [ -z "$script" ] || { [ "$size" = 0 ] || head -c "$size" || kill $$; } | (eval "$(printf %b "$script")")
    printf '%s%03d' "$mark" $?
done
"""
_UNSAFE = re.compile(rb"[^ -\[\]-~]")


class _Shell:
    def __init__(self, api: APIClient, container: str, folder: str) -> None:
        self.mark = secrets.token_hex(16)
        serve = ["sh", "-c", _SERVE, "sandcert-files", self.mark, folder]
        execution = api.exec_create(container, serve, stdin=True, environment={"SANDCERT_COMMAND": self.mark})
        self._attachment = Attachment(api, execution["Id"])
        self.close = self._attachment.close

    def run(self, script: str, stdin: bytes) -> Result | None:
        """None if the shell has ended or says too much. Raises TimeoutError."""
        line = _UNSAFE.sub(lambda found: b"\\0%03o" % found[0][0], os.fsencode(script))
        mark, reply = self.mark.encode(), bytearray()
        request = b"%s %d %s\n%s" % (mark, len(stdin), line, stdin)
        for stderr, piece in self._attachment.exchange(request, then_end=False, patience=PATIENCE):
            if not stderr:
                reply += piece
            if reply.endswith(mark, 0, -3):
                return Result(int(reply[-3:]), bytes(reply[: -len(mark) - 3]), b"")
            if len(reply) > MOST_OUTPUT:
                break
        return None


class KeptShells:
    """`kill` ends the processes that have inherited a mark."""

    def __init__(self, api: APIClient, container: str, folder: str, kill: Callable[[str], None]) -> None:
        self._api, self._container, self._folder, self._kill = api, container, folder, kill
        self._idle: list[_Shell] = []

    def ask(self, script: str, stdin: bytes, expected: tuple[int, ...]) -> Result | None:
        """None unless the script came to an expected exit code. A command may have killed or stopped the shell."""
        shell = self._take()
        try:
            # Nothing first: a shell in a paused container cannot be killed, and would run the script on waking.
            result = shell.run("", b"") and shell.run(script, stdin)
        except TimeoutError:
            result = None
            self.close()  # the others are likely stuck too
            self._kill(shell.mark)  # or it could finish a write after a later one
        if result and result.exit_code in expected:
            self._idle.append(shell)
            return result
        shell.close()
        return None

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for shell in idle:
            shell.close()

    def _take(self) -> _Shell:
        try:
            return self._idle.pop()
        except IndexError:
            return _Shell(self._api, self._container, self._folder)
