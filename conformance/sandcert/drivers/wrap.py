"""`wrap:COMMAND`: a program that confines one command at a time, such as bubblewrap or srt.

The wrapper is judged on how it runs and confines a command. The rest of a sandbox is this driver's: a folder, a timer,
and file calls that go through the wrapper as commands.
"""

import contextlib
import os
import re
import secrets
import selectors
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import Unsupported, UsageError
from sandcert.contract.sandbox import Result, as_a_shell_tells
from sandcert.drivers import marks
from sandcert.drivers.shell import FilesByCommand, Output, with_surroundings
from sandcert.drivers.timed import Life

_PLACEHOLDER = re.compile(r"\{(folder|tmp|command)\}")
_CONDITION = re.compile(r"\{(online|offline):(.*)\}", re.DOTALL)
_PIPE_BYTES = 1 << 20


class Template:
    def __init__(self, text: str) -> None:
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise UsageError(f"cannot read the wrap: command: {error}") from None
        if not (program := shutil.which(os.path.expanduser(words[0]))):  # noqa: PTH111
            raise UsageError(f"the wrapper {words[0]!r} is not a program on PATH")
        if unknown := re.search(r"(?<!\$)\{\w+\}", _PLACEHOLDER.sub("", text)):
            raise UsageError(f"{unknown[0]} is no placeholder; use {{folder}}, {{tmp}} or {{command}}")
        shell = [] if "{command}" in text else ["sh", "-c", "--", "{command}"]
        self._words = [str(Path(program).absolute()), *words[1:], *shell]
        self.switches_network = any(map(_CONDITION.fullmatch, words))

    def fill(self, network: bool, **values: str) -> list[str]:
        filled = []
        for word in self._words:
            if condition := _CONDITION.fullmatch(word):
                if (condition[1] == "online") != network:
                    continue
                word = condition[2]
            filled.append(_PLACEHOLDER.sub(lambda found: values[found[1]], word))
        return filled


class WrappedSandbox(FilesByCommand):
    def __init__(self, template: Template, lifetime: float, network: bool) -> None:
        super().__init__()
        self.id = f"wrap-{secrets.token_hex(6)}"
        self._template, self._network = template, network
        self._disk = tempfile.TemporaryDirectory(prefix=f"sandcert-{self.id}-")
        self._folders = {name: str(Path(self._disk.name, name).resolve()) for name in ("folder", "tmp")}
        for folder in self._folders.values():
            Path(folder).mkdir()
        self._marks = marks.new_range()
        self._unused_marks = iter(self._marks)
        self._running: set[subprocess.Popen[bytes]] = set()
        self._life = Life(self.id, lifetime, self._clean_up)

    def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Result:
        words = self._template.fill(self._network, command=with_surroundings(command, cwd, env), **self._folders)
        with self._life.spanning():
            with self._life.held():
                mark = next(self._unused_marks)
                # It inherits the launcher's variables: keeping those out is the wrapper's job.
                process = subprocess.Popen(
                    marks.marked(words, mark),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    bufsize=0,
                    cwd=self._folders["folder"],
                    start_new_session=True,
                )
                self._running.add(process)
            try:
                return _attend(process, mark, stdin, time.monotonic() + timeout)
            finally:
                self._running.discard(process)

    def alive(self) -> bool:
        return not self._life.over

    def destroy(self) -> None:
        self._life.end()

    def _clean_up(self) -> None:
        marks.kill(self._marks, {process.pid for process in list(self._running)})
        self._disk.cleanup()


def _attend(process: subprocess.Popen[bytes], mark: int, stdin: bytes, deadline: float) -> Result:
    """Until the wrapper exits, which may be long before the last of its children closes the pipes."""
    output, pipes = Output(), selectors.DefaultSelector()
    for pipe in filter(None, (process.stdout, process.stderr)):
        pipes.register(pipe, selectors.EVENT_READ, pipe)
    threading.Thread(target=_feed, args=(process, stdin), daemon=True).start()

    def collect(seconds: float, into: Output | None) -> None:
        for key, _ in pipes.select(seconds):
            if not (chunk := os.read(key.fd, _PIPE_BYTES)):
                pipes.unregister(key.fd).data.close()
            elif into:
                into.add(chunk, stderr=key.fileobj is process.stderr)

    def discard_the_rest() -> None:
        with pipes:
            while pipes.get_map():
                collect(60, None)

    while pipes.get_map() and process.poll() is None and time.monotonic() < deadline:
        collect(0.05, output)
    timed_out = False
    try:
        process.wait(max(deadline - time.monotonic(), 0))
    except subprocess.TimeoutExpired:
        timed_out = True
        marks.kill([mark], {process.pid})
    code = process.wait()
    collect(0, output)
    threading.Thread(target=discard_the_rest, daemon=True).start()
    return output.result(as_a_shell_tells(code), timed_out)


def _feed(process: subprocess.Popen[bytes], data: bytes) -> None:
    assert process.stdin
    with contextlib.suppress(BrokenPipeError), process.stdin as pipe:
        rest = memoryview(data)
        while rest:
            rest = rest[pipe.write(rest) :]


class WrapProvider:
    def __init__(self, template: Template) -> None:
        self._template = template
        self._made: list[WrappedSandbox] = []
        self.declaration = Declaration(
            supplies=frozenset({"lifetime", "lifecycle", "timeout", "cwd", "env", "files", "parents"}),
            notes=("The wrapper starts anew for each command, and for each read and write.",),
        )

    def create(self, *, lifetime: float, network: bool) -> WrappedSandbox:
        if network and not self._template.switches_network:
            raise Unsupported("the wrap: command has no {online:WORD} or {offline:WORD} to turn the network on")
        self._made.append(sandbox := WrappedSandbox(self._template, lifetime, network))
        return sandbox

    def close(self) -> None:
        for sandbox in self._made:
            sandbox.destroy()


def provider(argument: str) -> WrapProvider:
    """A wrapper that cannot run anything is a mistake in the target, and no finding."""
    if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:  # the kernel then keeps no exit code, and Python says 0
        raise UsageError("SIGCHLD is ignored here, so exit codes are lost; start with `env --default-signal=CHLD`")
    made = WrapProvider(template := Template(argument))
    with contextlib.closing(made):
        for network in {False, template.switches_network}:
            try:
                result = made.create(lifetime=120, network=network).run("echo $((6 * 7))-ran", timeout=60)
            except OSError as error:
                raise UsageError(f"the wrapper cannot be started: {error}") from None
            if b"42-ran" not in result.stdout + result.stderr:
                said = (result.stderr or result.stdout).decode(errors="replace").strip()[-500:]
                raise UsageError(f"the wrapper did not run a command (exit code {result.exit_code}): {said}")
    return made
