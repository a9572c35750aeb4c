"""One E2B sandbox behind the sandbox contract."""

import contextlib
import math
import posixpath
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from urllib.parse import urlencode

import e2b
from e2b import exceptions as sdk
from e2b.envd.versions import ENVD_ENVD_CLOSE
from e2b.sandbox_sync.commands.command import Commands

from sandcert.contract.capabilities import Endpoint
from sandcert.contract.errors import RateLimited, SandboxGone, Unavailable, Unsupported
from sandcert.contract.sandbox import Result
from sandcert.drivers.e2b.errors import control_plane, is_deadline, outages, status_of
from sandcert.drivers.e2b.process import Background, Command, Terminal

_TOKEN_HEADER = "X-Access-Token"
_KILLED = -1
_CONFLICT = 409


class E2BSandbox:
    def __init__(self, handle: e2b.Sandbox, folder: str = "") -> None:
        """Relative paths are joined to `folder`."""
        self.id = handle.sandbox_id
        self._sdk, self._folder = handle, folder

    def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Result:
        if stdin and self._sdk._envd_version < ENVD_ENVD_CLOSE:
            raise Unsupported(f"envd {self._sdk._envd_version} cannot close a command's standard input")
        running = Command(self._envd)
        return self._finish(running, command, timeout, stdin, cwd, env)

    def stream(
        self, command: str, *, timeout: float, on_stdout: Callable[[bytes], None], on_stderr: Callable[[bytes], None]
    ) -> Result:
        return self._finish(Command(self._envd, on_stdout, on_stderr), command, timeout)

    def start(self, command: str) -> Background:
        with self._envd():
            return Background(self._sdk.commands.run(command, background=True), self._envd)

    def open_terminal(self, *, rows: int, columns: int) -> Terminal:
        with self._envd():
            return Terminal(self._sdk.pty, e2b.PtySize(rows=rows, cols=columns), self._envd)

    def read(self, path: str) -> bytes:
        with self._envd():
            return bytes(self._sdk.files.read(self._path(path), format="bytes"))

    def read_text(self, path: str) -> str:
        with self._envd():
            return self._sdk.files.read(self._path(path))

    def write(self, path: str, data: bytes) -> None:
        with self._envd():
            self._sdk.files.write(self._path(path), data)

    def endpoint(self, path: str) -> Endpoint:
        headers = dict(self._sdk.connection_config.sandbox_headers)
        credential = {_TOKEN_HEADER: headers.pop(_TOKEN_HEADER)} if _TOKEN_HEADER in headers else {}
        return Endpoint(f"{self._sdk.envd_api_url}/files?{urlencode({'path': self._path(path)})}", headers, credential)

    def alive(self) -> bool:
        """The control plane's word. The SDK's `is_running` would take a paused sandbox for a destroyed one."""
        return self._info() is not None

    def deadline(self) -> datetime:
        if info := self._info():
            return info.end_at
        raise SandboxGone(f"the service has no sandbox {self.id}")

    def destroy(self) -> None:
        with control_plane():
            self._sdk.kill()

    def extend(self, lifetime: float) -> None:
        with self._changing("changing a lifetime"):
            self._sdk.set_timeout(math.ceil(lifetime))

    def pause(self) -> None:
        with self._changing("pausing"):
            paused = self._sdk.pause()
        if not paused:  # the SDK's answer to any conflict, and not only to a sandbox that is paused already
            if not (info := self._info()):
                raise SandboxGone(f"the service has no sandbox {self.id}")
            if info.state != e2b.SandboxState.PAUSED:
                raise sdk.SandboxException(f"the service refused to pause the sandbox, which is {info.state}")

    def resume(self, *, lifetime: float) -> None:
        with self._changing("resuming"):
            self._sdk.connect(timeout=math.ceil(lifetime))

    def deny_network(self) -> None:
        with self._changing("changing the network"):
            self._sdk.update_network({"allow_internet_access": False})

    def _finish(
        self,
        running: Command,
        command: str,
        timeout: float,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Result:
        began, commands = time.monotonic(), self._commands_with_deadline(timeout)
        try:
            with self._envd():
                handle = commands.run(
                    command,
                    background=True,
                    envs=dict(env or {}),
                    cwd=cwd and self._path(cwd),
                    stdin=bool(stdin),
                    timeout=0,
                    retain_output=False,
                )
        except sdk.TimeoutException as error:
            if not is_deadline(error):
                raise
            if time.monotonic() - began < timeout:  # the SDK reads a gateway's 504 as the command's deadline
                raise Unavailable(f"the command did not start: {error}") from error
            return running.so_far()
        result = running.follow(handle, stdin)
        # envd's deadline and the end of the process that it kills race each other to the client.
        killed_late = result.exit_code == _KILLED and time.monotonic() - began >= timeout
        return running.so_far() if killed_late else result

    def _commands_with_deadline(self, timeout: float) -> Commands:
        """Sends the time-out as the SDK does, but leaves it to the service.

        The SDK's own clock would cover for a service that has none, and drop output that was still on its way.
        """
        config = self._sdk.connection_config
        headers = {**config.sandbox_headers, "Connect-Timeout-Ms": str(max(math.ceil(timeout * 1000), 1))}
        with_deadline = e2b.ConnectionConfig(**config.get_api_params(), extra_sandbox_headers=headers)
        return Commands(self._sdk.envd_api_url, with_deadline, self._sdk._envd_version, self._sdk._envd_api)

    def _path(self, path: str) -> str:
        return posixpath.join(self._folder, path)

    def _info(self) -> e2b.SandboxInfo | None:
        with control_plane(), contextlib.suppress(sdk.SandboxNotFoundException):
            return self._sdk.get_info()
        return None

    @contextlib.contextmanager
    def _changing(self, what: str) -> Iterator[None]:
        try:
            with control_plane():
                yield
        except sdk.SandboxNotFoundException as error:  # the SDK says this of a missing route too
            if self._info():
                raise Unsupported(f"the service knows the sandbox, but answers 404 to {what}") from error
            raise SandboxGone(str(error)) from error
        except sdk.SandboxException as error:
            if status_of(error) == _CONFLICT and not self._info():  # it is being destroyed
                raise SandboxGone(str(error)) from error
            raise

    def _info_after_call(self) -> e2b.SandboxInfo | None:
        try:
            return self._info()
        except RateLimited as error:  # the call may have been carried out, so the suite must not send it again
            raise Unavailable(str(error)) from error

    @contextlib.contextmanager
    def _envd(self) -> Iterator[None]:
        try:
            with outages():
                yield
        except sdk.FileNotFoundException as error:
            raise FileNotFoundError(str(error)) from error
        except sdk.SandboxNotRunningException as error:
            if (info := self._info_after_call()) and info.state == e2b.SandboxState.PAUSED:
                raise
            raise SandboxGone(str(error)) from error
        except sdk.SandboxUnreachableException as error:  # a 502 in other words: only the control plane knows
            raise (Unavailable if self._info_after_call() else SandboxGone)(str(error)) from error
