"""`deepagents:module:factory`: any Deep Agents sandbox backend. The factory is called once for each sandbox."""

import contextlib
import dataclasses
import errno
import inspect
import math
import os
import posixpath
import re
import time
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from typing import Any

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import Unavailable, Unsupported, UsageError
from sandcert.contract.sandbox import Result
from sandcert.drivers.python import find_factory
from sandcert.drivers.shell import with_surroundings
from sandcert.drivers.timed import Life

_ERRORS = {
    "file_not_found": errno.ENOENT,
    "permission_denied": errno.EACCES,
    "is_directory": errno.EISDIR,
    "invalid_path": errno.EINVAL,
}
# Backends let their vendor's exceptions through, and those have only their names and statuses in common.
_OUTAGE_NAME = re.compile("RateLimit|Quota|ResourceExhausted|Connect(ion)?Error|Timeout")
_WAITED_IN_VAIN = re.compile("^(?!.*(Connect|Pool)Timeout).*Timeout")
_OUTAGE_STATUSES = (429, 502, 503, 504)
_CANNOT_END = "The backend has no close() and its factory is no context manager, so its sandboxes were NOT deleted."


class GaveUpEarly(Exception):
    """The backend stopped waiting for a command that still had time, though its service answers."""


def _class_names(error: Exception) -> str:
    return " ".join(each.__name__ for each in type(error).__mro__)


@contextlib.contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except Exception as error:
        if _OUTAGE_NAME.search(_class_names(error)) or getattr(error, "status_code", None) in _OUTAGE_STATUSES:
            raise Unavailable(f"the backend's service is not available: {type(error).__name__}: {error}") from error
        raise


class BackendSandbox:
    def __init__(self, backend: Any, lifetime: float, release: Callable[[], object]) -> None:
        self.id = str(backend.id)
        self._backend = backend
        self._folder: str | None = None
        parameters = inspect.signature(backend.execute).parameters.values()
        self.takes_timeout = any(each.name == "timeout" or each.kind is each.VAR_KEYWORD for each in parameters)
        self._life = Life(self.id, lifetime, release)

    def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes = b"",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Result:
        """The output is passed on as it is, with whatever the backend adds to it."""
        if stdin:
            raise Unsupported("a Deep Agents backend takes no standard input")
        seconds, started = max(math.ceil(timeout), 1), time.monotonic()
        options = {"timeout": seconds} if self.takes_timeout else {}
        with self._life.spanning(), _outages():
            try:
                response = self._backend.execute(with_surroundings(command, cwd, env), **options)
            except Exception as error:
                if not _WAITED_IN_VAIN.search(_class_names(error)):
                    raise
                if time.monotonic() - started >= seconds:
                    return Result(None, b"", b"", timed_out=True)
                self._backend.execute("true", **options)  # in an outage this fails too
                raise GaveUpEarly(f"before the time-out of {seconds} s: {type(error).__name__}: {error}") from error
        # The protocol has no flag for a time-out. Backends give the code of timeout(1), or none.
        timed_out = response.exit_code in (124, -1, None) and time.monotonic() - started >= seconds
        output = response.output.encode("utf-8", "surrogateescape")
        return Result(None if timed_out else response.exit_code, output, b"", timed_out, bool(response.truncated))

    def read(self, path: str) -> bytes:
        with self._life.spanning(), _outages():
            content: bytes = _checked(self._backend.download_files([self._absolute(path)]), path).content
        return content

    def write(self, path: str, data: bytes) -> None:
        with self._life.spanning(), _outages():
            _checked(self._backend.upload_files([(self._absolute(path), data)]), path)

    def alive(self) -> bool:
        return not self._life.over

    def destroy(self) -> None:
        self._life.end()

    def _absolute(self, path: str) -> str:
        """The protocol's paths are absolute."""
        if self._folder is None:
            said = self.run("pwd", timeout=60).stdout.decode()
            if not (folders := [line for line in said.splitlines() if line.startswith("/")]):
                raise OSError(f"the backend's answer to `pwd` names no folder: {said[:200]!r}")
            self._folder = folders[0]
        return posixpath.join(self._folder, path)


def _checked(responses: Any, path: str) -> Any:
    (response,) = responses
    if number := _ERRORS.get(response.error):
        raise OSError(number, os.strerror(number), path)
    if response.error:
        raise OSError(errno.EIO, str(response.error), path)
    return response


class BackendProvider:
    def __init__(self, factory: Callable[..., Any]) -> None:
        self._factory = factory
        self._takes = inspect.signature(factory).parameters.keys() & {"lifetime", "network"}
        self._made: list[BackendSandbox] = []
        self.declaration = Declaration(
            versions={found.name: found.version for found in metadata.distributions(name="deepagents")},
            supplies=frozenset({"lifetime", "lifecycle", "cwd", "env"}),
            cannot_show=frozenset({"stdin", "streams", "binary-output"}),
            notes=("Deep Agents gives a command's two streams as one text, and time-outs in whole seconds.",),
        )

    def create(self, *, lifetime: float, network: bool) -> BackendSandbox:
        if not network and "network" not in self._takes:
            raise Unsupported("the factory has no `network` parameter, so the network cannot be turned off")
        given = {"lifetime": lifetime, "network": network}
        with _outages(), contextlib.ExitStack() as stack:
            backend = self._factory(**{name: given[name] for name in self._takes})
            if isinstance(backend, contextlib.AbstractContextManager):
                backend = stack.enter_context(backend)
            elif callable(close := getattr(backend, "close", None)):
                stack.callback(close)
            elif _CANNOT_END not in (notes := self.declaration.notes):
                self.declaration = dataclasses.replace(self.declaration, notes=(*notes, _CANNOT_END))
            if missing := [
                name for name in ("id", "execute", "upload_files", "download_files") if not hasattr(backend, name)
            ]:
                raise UsageError(f"the factory gave a {type(backend).__name__}, which lacks {', '.join(missing)}")
            self._made.append(sandbox := BackendSandbox(backend, lifetime, stack.pop_all().close))
        if not sandbox.takes_timeout:  # the protocol still allows that of older backends
            hidden = self.declaration.cannot_show | {"timeout"}
            self.declaration = dataclasses.replace(self.declaration, cannot_show=hidden)
        return sandbox

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for sandbox in self._made:
                stack.callback(sandbox.destroy)


def provider(argument: str) -> BackendProvider:
    return BackendProvider(find_factory(argument))
