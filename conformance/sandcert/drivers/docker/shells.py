"""Shells that stay in a container for the driver's own file calls, which would otherwise be half of a run's execs."""

import os
import re
import secrets

from docker import APIClient

from sandcert.contract.sandbox import Result
from sandcert.drivers.docker.attachment import Attachment
from sandcert.drivers.shell import MOST_OUTPUT

MOST_INPUT = 1 << 20
"""For more, an exec of its own is faster: BusyBox's `head` copies byte by byte."""
# A line without the mark is input that a script left unread. If `head` fails, the shell ends without an answer.
_SERVE = """
while read -r mark size script && [ "$mark" = "$1" ] && cd "$2"; do
    { [ "$size" = 0 ] || head -c "$size" || kill $$; } | (eval "$(printf %b "$script")")
    printf '%s%03d' "$mark" $?
done
"""
_UNSAFE = re.compile(rb"[^ -\[\]-~]")


class KeptShells:
    def __init__(self, api: APIClient, container: str, folder: str) -> None:
        self._api, self._container, self._folder = api, container, folder
        self._mark = secrets.token_hex(16)
        self._idle: list[Attachment] = []

    def ask(self, script: str, stdin: bytes, expected: tuple[int, ...]) -> Result | None:
        """None unless the script came to an expected exit code. A command may have killed the shell, for one."""
        line = _UNSAFE.sub(lambda found: b"\\0%03o" % found[0][0], os.fsencode(script))
        mark, reply = self._mark.encode(), bytearray()
        shell = self._take()
        for stderr, piece in shell.exchange(b"%s %d %s\n%s" % (mark, len(stdin), line, stdin), then_end=False):
            if not stderr:
                reply += piece
            if reply.endswith(mark, 0, -3) and (exit_code := int(reply[-3:])) in expected:
                self._idle.append(shell)
                return Result(exit_code, bytes(reply[: -len(mark) - 3]), b"")
            if reply.endswith(mark, 0, -3) or len(reply) > MOST_OUTPUT:
                break
        shell.close()
        return None

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for shell in idle:
            shell.close()

    def _take(self) -> Attachment:
        try:
            return self._idle.pop()
        except IndexError:
            serve = ["sh", "-c", _SERVE, "sandcert-files", self._mark, self._folder]
            return Attachment(self._api, self._api.exec_create(self._container, serve, stdin=True)["Id"])
