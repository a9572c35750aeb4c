"""A command in SandrPod's process manager, which takes input, a working directory and variables."""

import base64
import contextlib
import dataclasses
import json
import signal
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from typing import Any

from sandcert.contract.errors import Unavailable
from sandcert.contract.sandbox import Result
from sandcert.drivers.sandrpod.api import Api, ApiError, path_of, patiently
from sandcert.drivers.shell import Output
from sandcert.engine.threads import in_background

_LAST_OUTPUT_PATIENCE = 2.0


class Managed:
    def __init__(
        self,
        api: Api,
        name: str,
        calling: Callable[[], contextlib.AbstractContextManager[None]],
        command: str,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._api, self._name, self._calling = api, name, calling
        self._output = Output()
        started = self._post("start", cmd="/bin/bash", args=["-c", command], cwd=cwd or "", envs=dict(env or {}))
        self._pid = json.loads(started)["pid"]
        self._feeding = in_background(lambda: self._feed(stdin))
        self._ending = in_background(lambda: patiently(self._follow))

    def wait(self, *, timeout: float) -> Result:
        ended = bool(wait([self._ending], timeout).done)
        if not ended and self._feeding.done():
            self._feeding.result()
        return self._output.result(self._ending.result() if ended else None, timed_out=not ended)

    def kill(self) -> None:
        self._tell("signal", signal=int(signal.SIGKILL))

    def finish(self, timeout: float) -> Result:
        if not (result := self.wait(timeout=timeout)).timed_out:
            return result
        self.kill()
        result = self.wait(timeout=_LAST_OUTPUT_PATIENCE)  # the server holds output back until the stream ends
        return dataclasses.replace(result, exit_code=None, timed_out=True)

    def _feed(self, stdin: bytes) -> None:
        if stdin:
            self._tell("input", data=base64.b64encode(stdin).decode())
        self._tell("stdin-close")

    def _follow(self) -> int:
        path = path_of(self._name, "/toolbox/procmgr/stream")
        with self._calling(), self._api.streaming("GET", path, params={"pid": self._pid}) as response:
            for event in map(json.loads, response.iter_lines()):
                if event["type"] == "end":
                    return int(event["exit_code"])
                if event["type"] in ("stdout", "stderr"):
                    self._output.add(base64.b64decode(event["data"]), stderr=event["type"] == "stderr")
            raise Unavailable("SandrPod ended the command's output without an exit code")

    def _tell(self, route: str, **body: Any) -> None:
        try:
            patiently(lambda: self._post(route, pid=self._pid, **body))
        except ApiError as error:
            if error.status != 404:  # the process has just ended, and its stream says how
                raise

    def _post(self, route: str, **body: Any) -> bytes:
        with self._calling():
            return self._api.toolbox("POST", self._name, f"procmgr/{route}", json=body).content
