"""One process of the real Harness: with no tool on the host, no upload and none of the user's environment."""

import contextlib
import json
import shlex
import tempfile
from pathlib import Path

import psutil
from deepseek_harness import DeepSeekHarness  # type: ignore[import-untyped]
from deepseek_harness.errors import HarnessError  # type: ignore[import-untyped]
from deepseek_harness_runtime import resolve_bundled_launch_args  # type: ignore[import-untyped]

from sandcert.contract.errors import Unavailable
from sandcert.drivers.harness.stage import SERVER, Stage

_PATIENCE = 120.0
_UPLOADS = ("session-log-deepseek", "plugin-package-inventory-deepseek")
_HOST_TOOLS = ("persistent-bash", "persistent-pwsh", "tool-fs", "tool-working-directory")
# The `sdk` profile has this row and `sdk-minimal` has not. Without it, a turn is answered before any of it is on disk.
_CHECKPOINTS = {"id": "session-checkpoint-policy", "name": "@deepseek-ai/dsh-session-checkpoint-policy"}


class Runtime:
    """Processes with the same `home` share their sessions."""

    def __init__(self, home: Path, stage: Stage) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=home, prefix="process-"))
        self.harness = DeepSeekHarness(
            dsh_bin=str(self._launcher(home, stage)),
            dsh_home=str(home),
            cwd=str(home),
            profile="sdk-minimal",
            patches=(str(self._patch(stage)),),
            initialize_timeout_seconds=_PATIENCE,
            request_timeout_seconds=_PATIENCE,
        )
        try:
            self.harness.start()
        except (HarnessError, OSError) as error:  # this machine's trouble, which says nothing of its sessions
            raise Unavailable(f"Harness did not start: {error}") from None
        self.process = psutil.Process(int((self._folder / "pid").read_text()))

    def is_running(self) -> bool:
        with contextlib.suppress(psutil.NoSuchProcess):
            return self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE
        return False

    def kill(self) -> None:
        """As a crash would: it gets no chance to write what it still holds."""
        with contextlib.suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.harness.close()

    def _launcher(self, home: Path, stage: Stage) -> Path:
        """The SDK hands Harness the caller's whole environment, so a script stands between them."""
        variables = {
            "HOME": home,
            "TMPDIR": home,
            "DSH_HOME": home,
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": stage.url,
            "DEEPSEEK_API_KEY": "scripted",
        }
        exports = "".join(f"export {name}={shlex.quote(str(value))}\n" for name, value in variables.items())
        inner, launcher = self._folder / "environment.sh", self._folder / "launch"
        inner.write_text(f'{exports}exec {shlex.join(resolve_bundled_launch_args())} "$@"\n')
        pid = shlex.quote(str(self._folder / "pid"))
        launcher.write_text(f'#!/bin/sh\necho $$ >{pid}\nexec env -i /bin/sh {shlex.quote(str(inner))} "$@"\n')
        launcher.chmod(0o700)
        return launcher

    def _patch(self, stage: Stage) -> Path:
        tool = {
            "serverName": SERVER,
            "transport": "streamable-http",
            "url": f"{stage.url}/mcp",
            "toolCallTimeoutMs": 3_600_000,  # the sandbox ends a command, not Harness
            "failOnStartupError": True,
        }
        rows = [
            *({"id": row, "disabled": True} for row in (*_UPLOADS, *_HOST_TOOLS)),
            {"id": "sessions", "config": {"root": str(self._folder.parent / "sessions"), "compression": "zstd"}},
            {"insert": [_CHECKPOINTS, {"id": SERVER, "name": "@deepseek-ai/dsh-mcp-client", "config": tool}]},
        ]
        path = self._folder / "patch.json"
        path.write_text(json.dumps(rows))
        return path
