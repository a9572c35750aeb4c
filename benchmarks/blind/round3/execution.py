"""Faults in running commands."""

import contextlib
import shlex
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

from sandcert import SandboxGone

from .wrappers import Sandbox, each_sandbox


def _each_stream(result, change):
    return replace(result, stdout=change(result.stdout), stderr=change(result.stderr))


class RingBuffer(Sandbox):
    """Each stream is kept in a 4 MiB ring buffer. Longer output loses its beginning and is not marked as cut."""

    def _run(self, command, **options):
        return _each_stream(super()._run(command, **options), lambda data: data[-(4 << 20) :])


class LineScanner(Sandbox):
    """Output is read by a line scanner whose error nobody checks, so a stream ends at its first line over 64 KiB."""

    def _run(self, command, **options):
        return _each_stream(super()._run(command, **options), self._scan)

    @staticmethod
    def _scan(data):
        start = 0
        while len(data) - start > 65536:
            end = data.rfind(b"\n", start, start + 65536)
            if end < 0:
                return data[:start]
            start = end + 1
        return data


class ChunkDecoder(Sandbox):
    """Text output is decoded 8 KiB at a time, so a character that straddles two chunks becomes U+FFFD."""

    def _run(self, command, **options):
        return _each_stream(super()._run(command, **options), self._decode)

    @staticmethod
    def _decode(data):
        try:
            data.decode()
        except UnicodeDecodeError:
            return data
        return "".join(data[at : at + 8192].decode(errors="replace") for at in range(0, len(data), 8192)).encode()


class CdPrefix(Sandbox):
    """The working directory is set by putting `cd DIR &&` before the command, with no brackets.

    What follows a first `&`, or a `;` when the folder is missing, runs in the default folder.
    """

    def _run(self, command, *, cwd, **options):
        if cwd and command.strip():
            command = f"cd -- {shlex.quote(cwd)} && {command}"
        return super()._run(command, **options)


class DoubleQuotedEnv(Sandbox):
    """Variables are exported in double quotes with only quotes and backslashes escaped, so `$` in a value expands."""

    def _run(self, command, *, env, **options):
        escaped = {name: value.replace("\\", "\\\\").replace('"', '\\"') for name, value in (env or {}).items()}
        exports = "".join(f'export {name}="{value}"; ' for name, value in escaped.items())
        return super()._run(exports + command, **options)


class LingeringEnv(Sandbox):
    """A command's variables are merged into the sandbox's defaults in place, so later commands get them too."""

    def __init__(self, inner, provider):
        super().__init__(inner, provider)
        self._defaults = {}

    def _run(self, command, *, env, **options):
        merged = {**self._defaults, **(env or {})}
        result = super()._run(command, env=merged, **options)
        self._defaults.update(env or {})
        return result


class GroupKill(Sandbox):
    """A time-out kills the command's process group only. A child in a group or session of its own runs on."""

    _KILL = """
        for path in $(grep -lzx JOB_ID={job} /proc/[0-9]*/environ 2>/dev/null | sort -t/ -k3n); do
            set -- $(sed 's/.*) //' "${{path%environ}}stat")
            [ -n "$3" ] && kill -KILL "-$3" && break
        done
    """

    def _run(self, command, *, timeout, env, **options):
        job = uuid.uuid4().hex
        fired = threading.Event()

        def kill():
            fired.set()
            with contextlib.suppress(SandboxGone):
                self._shell(self._KILL.format(job=job))

        timer = threading.Timer(timeout, kill)
        timer.daemon = True
        timer.start()
        try:
            result = super()._run(command, timeout=timeout + 3, env={**(env or {}), "JOB_ID": job}, **options)
        finally:
            timer.cancel()
        return replace(result, exit_code=None, timed_out=True) if fired.is_set() else result


class SignalIsSuccess(Sandbox):
    """A status that stands for a signal reaches the client with no exit code, and the client defaults that to 0."""

    def _run(self, command, **options):
        result = super()._run(command, **options)
        signalled = result.exit_code is not None and 128 < result.exit_code <= 128 + signal.SIGSYS
        return replace(result, exit_code=0) if signalled else result


class ShortStdinWrite(Sandbox):
    """Standard input is sent in one non-blocking write whose count is ignored, so only a pipe's 64 KiB arrive."""

    def _run(self, command, *, stdin, **options):
        return super()._run(command, stdin=stdin[:65536], **options)


class RetriedWhenSlow(Sandbox):
    """The HTTP client gives up on a reply after 30 s and sends the request again, so a slow command runs twice."""

    def _run(self, command, **options):
        if options["timeout"] <= 30:
            return super()._run(command, **options)
        pool = ThreadPoolExecutor(1)
        first = pool.submit(super()._run, command, **options)
        pool.shutdown(wait=False)
        return first.result() if wait([first], timeout=30).done else super()._run(command, **options)


FAULTS = {
    "ring-buffer-drops-head": each_sandbox(RingBuffer),
    "long-line-ends-output": each_sandbox(LineScanner),
    "chunks-decoded-apart": each_sandbox(ChunkDecoder),
    "cwd-binds-first-command-only": each_sandbox(CdPrefix),
    "env-values-expanded": each_sandbox(DoubleQuotedEnv),
    "env-lingers": each_sandbox(LingeringEnv),
    "timeout-kills-group-only": each_sandbox(GroupKill),
    "signal-reads-as-success": each_sandbox(SignalIsSuccess),
    "stdin-short-write": each_sandbox(ShortStdinWrite),
    "slow-command-retried": each_sandbox(RetriedWhenSlow),
}
