"""Faults in running commands."""

import re
import time
import uuid
from dataclasses import replace
from shlex import quote

from .wrappers import Box, fault

PIPE_BYTES = 64 << 10
FRAME_BYTES = 32 << 10
TIMEOUT_STATUS = 124


def each_stream(result, change):
    return replace(result, stdout=change(result.stdout), stderr=change(result.stderr))


@fault("exec")
class LongLineEndsOutput(Box):
    """The line scanner gives up at a line of over 64 KiB, and the rest of that stream is silently lost."""

    def _run(self, command, **options):
        def scan(data):
            start = 0
            for line in data.split(b"\n"):
                if len(line) > PIPE_BYTES:
                    return data[:start]
                start += len(line) + 1
            return data

        return each_stream(self.inner.run(command, **options), scan)


@fault("exec")
class TimeoutDropsUnfinishedLine(Box):
    """Output is buffered by line, and the buffer is not flushed after a time-out."""

    def _run(self, command, **options):
        result = self.inner.run(command, **options)
        return each_stream(result, lambda data: data[: data.rfind(b"\n") + 1]) if result.timed_out else result


@fault("exec")
class ExitCodeTakenForTimeout(Box):
    """Status 124, which timeout(1) uses, is reported as a time-out even when it is the command's own."""

    def _run(self, command, **options):
        result = self.inner.run(command, **options)
        return replace(result, exit_code=None, timed_out=True) if result.exit_code == TIMEOUT_STATUS else result


@fault("exec")
class UnreadStdinBreaksCall(Box):
    """When a command leaves more input unread than a pipe holds, the broken pipe is raised in place of its result."""

    def _run(self, command, **options):
        if len(options["stdin"]) <= PIPE_BYTES:
            return self.inner.run(command, **options)
        note = f"/tmp/.stdin-{uuid.uuid4().hex}"
        result = self.inner.run(f"(eval {quote(command)}); status=$?; wc -c >{note}; exit $status", **options)
        if int(self._chore(f"cat {note}; rm -f {note}").stdout or 0) > PIPE_BYTES:
            raise BrokenPipeError("write to the command's standard input: broken pipe")
        return result


@fault("exec")
class EmptyVariablesDropped(Box):
    """The request's encoder omits empty values, so a variable set to the empty string is not set."""

    def _run(self, command, *, env, **options):
        return self.inner.run(command, env=env and {name: value for name, value in env.items() if value}, **options)


@fault("exec")
class CwdPrefixNotGrouped(Box):
    """The folder is set by prefixing `cd DIR &&`, which binds only the first part of a compound command."""

    def _run(self, command, *, cwd, **options):
        return self.inner.run(f"cd {quote(cwd)} && {command}" if cwd else command, **options)


@fault("exec")
class TimeoutNeverEscalates(Box):
    """A time-out sends SIGTERM and never SIGKILL, so a command that ignores it runs on and holds the call."""

    def _run(self, command, *, timeout, **options):
        began = time.monotonic()
        wrapped = f"exec /usr/bin/timeout {timeout:f} /bin/sh -c {quote(command)}"
        if len(wrapped.encode(errors="replace")) > PIPE_BYTES:  # Too long to be one argument.
            return self.inner.run(command, timeout=timeout, **options)
        result = self.inner.run(wrapped, timeout=timeout + 60, **options)
        if result.exit_code == TIMEOUT_STATUS and time.monotonic() - began >= timeout:
            return replace(result, exit_code=None, timed_out=True)
        return result


@fault("exec")
class SigpipeInheritedIgnored(Box):
    """Commands inherit the daemon's ignored SIGPIPE, so a writer to a closed pipe is not ended by it."""

    def _run(self, command, **options):
        return self.inner.run(f"trap '' PIPE; {command}", **options)


@fault("exec")
class CharactersSplitAcrossFrames(Box):
    """Each 32 KiB frame of text is decoded alone, which ruins a character that lies across a border."""

    def _run(self, command, **options):
        def relay(data):
            try:
                data.decode()
            except UnicodeDecodeError:
                return data
            frames = (data[at : at + FRAME_BYTES] for at in range(0, len(data), FRAME_BYTES))
            return "".join(frame.decode(errors="replace") for frame in frames).encode()

        return each_stream(self.inner.run(command, **options), relay)


@fault("exec")
class ColourCodesStripped(Box):
    """Output passes through the log cleaner, which removes terminal escape sequences."""

    def _run(self, command, **options):
        result = self.inner.run(command, **options)
        return each_stream(result, lambda data: re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]", b"", data))
