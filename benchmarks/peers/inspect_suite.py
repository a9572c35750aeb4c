"""inspect_ai's self_check on a sandcert provider. The adapter only translates."""

import asyncio
import shlex

import pytest
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentLimits,
    SandboxUserUnsupportedError,
)
from inspect_ai.util._sandbox.self_check import *  # noqa: F403
from peers_target import DEFAULT_TIMEOUT, one_sandbox, shell_code

NOT_EXECUTABLE = 126


class Environment(SandboxEnvironment):
    def __init__(self, sandbox):
        super().__init__()
        self._sandbox = sandbox

    async def exec(self, cmd, input=None, cwd=None, env=None, user=None, timeout=None, **_):
        _no_user(user)
        arguments = {"timeout": timeout or DEFAULT_TIMEOUT, "stdin": _bytes(input or b""), "cwd": cwd, "env": env}
        result = await asyncio.to_thread(self._sandbox.run, shlex.join(cmd), **arguments)
        if result.timed_out:
            raise TimeoutError(cmd)
        if result.truncated:
            raise OutputLimitExceededError("the target's limit", None)
        stdout, stderr = (each.decode(errors="replace") for each in (result.stdout, result.stderr))
        if result.exit_code == NOT_EXECUTABLE and "permission denied" in stderr.lower():
            raise PermissionError(stderr)
        return ExecResult(result.exit_code == 0, shell_code(result), stdout, stderr)

    async def write_file(self, file, contents, *, user=None):
        _no_user(user)
        await asyncio.to_thread(self._sandbox.write, file, _bytes(contents))

    async def read_file(self, file, text=True, *, user=None):
        _no_user(user)
        data = await asyncio.to_thread(self._sandbox.read, file)
        if len(data) > SandboxEnvironmentLimits.MAX_READ_FILE_SIZE:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None)
        return data.decode() if text else data

    @classmethod
    async def sample_cleanup(cls, task_name, config, environments, interrupted):
        """The fixture destroys the sandbox."""


def _no_user(user):
    if user is not None:
        raise SandboxUserUnsupportedError("the contract has no users")


def _bytes(data):
    return data.encode() if isinstance(data, str) else data


@pytest.fixture(scope="module")
def sandbox_env():
    with one_sandbox() as sandbox:
        yield Environment(sandbox)
