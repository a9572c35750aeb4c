"""One SandrPod sandbox behind the sandbox contract."""

import contextlib
import posixpath
from collections.abc import Callable, Iterator, Mapping
from typing import Protocol

from sandcert.contract.errors import RateLimited, SandboxGone, Unavailable
from sandcert.contract.sandbox import Result
from sandcert.drivers.sandrpod import events
from sandcert.drivers.sandrpod.api import Api, ApiError, path_of, patiently
from sandcert.drivers.sandrpod.process import Managed


class Keeper(Protocol):
    """Ends a sandbox, now or when its time is up."""

    def end(self, name: str) -> None: ...

    def end_after(self, name: str, seconds: float) -> None: ...

    def keep(self, name: str) -> None: ...


class SandrPodSandbox:
    def __init__(self, api: Api, name: str, keeper: Keeper) -> None:
        self.id = name
        self._api, self._keeper = api, keeper

    def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Result:
        if stdin or cwd or env:
            return Managed(self._api, self.id, self._calling, command, stdin, cwd, env).finish(timeout)
        with self._calling():
            return self._api.execute(self.id, command, timeout)

    def stream(
        self, command: str, *, timeout: float, on_stdout: Callable[[bytes], None], on_stderr: Callable[[bytes], None]
    ) -> Result:
        with self._calling():
            return events.stream(self._api, self.id, command, timeout, {"stdout": on_stdout, "stderr": on_stderr})

    def start(self, command: str) -> Managed:
        return Managed(self._api, self.id, self._calling, command)

    def read(self, path: str) -> bytes:
        with self._calling():
            return self._api.download(self.id, path)

    def write(self, path: str, data: bytes) -> None:
        with self._calling():
            if parent := posixpath.dirname(path):
                self._api.toolbox("POST", self.id, "files/folder", params={"path": parent})
            patiently(lambda: self._api.upload(self.id, path, data))

    def alive(self) -> bool:
        return self._api.state(self.id) in ("RUNNING", "STOPPED")  # stopped is SandrPod's word for paused

    def destroy(self) -> None:
        self._keeper.end(self.id)

    @contextlib.contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except RateLimited:
            raise
        except (ApiError, Unavailable) as error:
            if isinstance(error, ApiError) and error.status == 404 and error.text.startswith("File not found"):
                raise FileNotFoundError(error.text) from None
            # A call that the sandbox's end cuts off fails as a broken tunnel does.
            if patiently(lambda: self._api.record(self.id)) is None:
                raise SandboxGone(str(error)) from None
            if isinstance(error, ApiError) and error.status in (502, 503, 504):
                raise Unavailable(str(error)) from None
            raise


class PodSandbox(SandrPodSandbox):
    """A container, which unlike a direct agent really stops."""

    def pause(self) -> None:
        with self._calling():
            self._api.call("POST", path_of(self.id, "/stop"))
        self._keeper.keep(self.id)

    def resume(self, *, lifetime: float) -> None:
        with self._calling():
            self._api.call("POST", path_of(self.id, "/start"))
        self._keeper.end_after(self.id, lifetime)
