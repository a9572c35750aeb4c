"""langchain-tests' SandboxIntegrationTests on a sandcert provider. The adapter only translates."""

import pytest
from deepagents.backends.protocol import ExecuteResponse, FileDownloadResponse, FileUploadResponse
from deepagents.backends.sandbox import BaseSandbox
from langchain_tests import integration_tests
from peers_target import DEFAULT_TIMEOUT, one_sandbox, shell_code

ERRORS = {FileNotFoundError: "file_not_found", IsADirectoryError: "is_directory", PermissionError: "permission_denied"}
TIMED_OUT = 124


class Backend(BaseSandbox):
    def __init__(self, sandbox):
        self._sandbox = sandbox

    @property
    def id(self):
        return self._sandbox.id

    def execute(self, command, *, timeout=None):
        if command.startswith("python "):  # two checks use this name, which Debian lacks
            command = command.replace("python", "python3", 1)
        result = self._sandbox.run(command, timeout=timeout or DEFAULT_TIMEOUT)
        output = (result.stdout + result.stderr).decode(errors="replace")
        return ExecuteResponse(output, TIMED_OUT if result.timed_out else shell_code(result), result.truncated)

    def upload_files(self, files):
        return [FileUploadResponse(path, self._transfer(self._sandbox.write, path, data)[1]) for path, data in files]

    def download_files(self, paths):
        return [FileDownloadResponse(path, *self._transfer(self._sandbox.read, path)) for path in paths]

    def _transfer(self, call, path, *data):
        if not path.startswith("/"):
            return None, "invalid_path"
        try:
            return call(path, *data), None
        except tuple(ERRORS) as error:
            return None, next(name for kind, name in ERRORS.items() if isinstance(error, kind))


class TestSandbox(integration_tests.SandboxIntegrationTests):
    @pytest.fixture(scope="class")
    def sandbox(self):
        with one_sandbox() as sandbox:
            yield Backend(sandbox)
