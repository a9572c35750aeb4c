"""Faults in running commands."""

import threading
import time
from dataclasses import replace
from shlex import quote

from .wrappers import Box, boxed

OUTPUT_CAP = 1 << 20
FRAME = 32 << 10
PIPE_BUFFER = 64 << 10


def output_cut_without_mark(sound):
    """Each stream is capped at 1 MiB, and the result does not say that it was cut."""

    class Faulty(Box):
        def execute(self, command, **options):
            result = self.sound.run(command, **options)
            return replace(result, stdout=result.stdout[:OUTPUT_CAP], stderr=result.stderr[:OUTPUT_CAP])

    return boxed(sound, Faulty)


def timeout_discards_output(sound):
    """A command that times out loses what it had printed."""

    class Faulty(Box):
        def execute(self, command, **options):
            result = self.sound.run(command, **options)
            return replace(result, stdout=b"", stderr=b"") if result.timed_out else result

    return boxed(sound, Faulty)


def timeout_kills_only_process_group(sound):
    """A time-out signals the command's process group, so children in a group or session of their own run on."""

    class Faulty(Box):
        def execute(self, command, *, timeout, **options):
            began = time.monotonic()
            limited = f"exec /usr/bin/timeout -s KILL {max(timeout, 0.001):.3f} /bin/sh -c {quote(command)}"
            result = self.sound.run(limited, timeout=timeout + 2, **options)
            if result.exit_code in (137, -9) and time.monotonic() - began >= timeout:
                return replace(result, exit_code=None, timed_out=True)
            return result

    return boxed(sound, Faulty)


def output_decoded_frame_by_frame(sound):
    """Each 32 KiB frame of output is decoded alone, which damages a character that lies across two."""

    def reframed(data):
        try:
            data.decode()
        except UnicodeDecodeError:
            return data  # Binary output travels as base64.
        return "".join(data[at : at + FRAME].decode(errors="replace") for at in range(0, len(data), FRAME)).encode()

    class Faulty(Box):
        def execute(self, command, **options):
            result = self.sound.run(command, **options)
            return replace(result, stdout=reframed(result.stdout), stderr=reframed(result.stderr))

    return boxed(sound, Faulty)


def env_values_expanded_by_shell(sound):
    """Variables are exported in double quotes with only the quotes escaped, so the shell expands their values."""

    class Faulty(Box):
        def execute(self, command, *, env, **options):
            escaped = {name: value.replace('"', '\\"') for name, value in (env or {}).items()}
            exports = "".join(f'export {name}="{value}"; ' for name, value in escaped.items())
            return self.sound.run(exports + command, **options)

    return boxed(sound, Faulty)


def missing_cwd_ignored(sound):
    """The working directory is set with `cd DIR;`, so where that fails the command runs in the default one."""

    class Faulty(Box):
        def execute(self, command, *, cwd, **options):
            return self.sound.run(f"cd -- {quote(cwd)} >/dev/null; {command}" if cwd else command, **options)

    return boxed(sound, Faulty)


def stderr_buffer_shared(sound):
    """A sandbox has one stderr buffer, cleared when it is idle, so overlapping commands get each other's errors."""

    class Faulty(Box):
        def __init__(self, inner):
            super().__init__(inner)
            self.lock = threading.Lock()
            self.running = 0
            self.buffer = b""

        def execute(self, command, **options):
            with self.lock:
                if not self.running:
                    self.buffer = b""
                self.running += 1
            try:
                result = self.sound.run(command, **options)
                with self.lock:
                    self.buffer += result.stderr
                    return replace(result, stderr=self.buffer)
            finally:
                with self.lock:
                    self.running -= 1

    return boxed(sound, Faulty)


def background_jobs_hung_up(sound):
    """When a command returns its process group gets SIGHUP, which ends background jobs not started with nohup."""

    class Faulty(Box):
        def execute(self, command, **options):
            # The outer shell's own stderr is closed off, so that it adds no notice of a signal.
            child = f"(exec /bin/sh -c {quote(command)} 2>&9 9>&-)"
            script = f"exec 9>&2 2>/dev/null; {child}; code=$?; trap '' HUP; kill -HUP 0; exit $code"
            return self.sound.run(script, **options)

    return boxed(sound, Faulty)


def exit_255_runs_again(sound):
    """Exit code 255 is taken for a broken connection, as over SSH, and the command is sent once more."""

    class Faulty(Box):
        def execute(self, command, **options):
            result = self.sound.run(command, **options)
            return self.sound.run(command, **options) if result.exit_code == 255 else result

    return boxed(sound, Faulty)


def stdin_short_write(sound):
    """Standard input gets one non-blocking write, so what does not fit the 64 KiB pipe is dropped."""

    class Faulty(Box):
        def execute(self, command, *, stdin, **options):
            return self.sound.run(command, stdin=stdin[:PIPE_BUFFER], **options)

    return boxed(sound, Faulty)


FAULTS = (
    output_cut_without_mark,
    timeout_discards_output,
    timeout_kills_only_process_group,
    output_decoded_frame_by_frame,
    env_values_expanded_by_shell,
    missing_cwd_ignored,
    stderr_buffer_shared,
    background_jobs_hung_up,
    exit_255_runs_again,
    stdin_short_write,
)
