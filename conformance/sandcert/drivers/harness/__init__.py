"""`--platform harness`: the real DeepSeek Harness, with a scripted model, working in the run's sandbox."""

import importlib.metadata
from pathlib import Path

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import UsageError
from sandcert.contract.sandbox import Provider
from sandcert.drivers import Context

_PACKAGES = ("deepseek-harness-sdk", "deepseek-harness-runtime-bin")
_NOTES = (
    "Whether a session exists is the answer of Harness, which is killed and started anew whenever its sandbox is "
    "destroyed. Events are read from its log on disk.",
    "Harness knows nothing of sandboxes. The driver supplies the tool that reaches the sandbox, the sandbox's id and "
    "state, a new sandbox on resuming, the list of losses, exit codes and the refusal `environment_gone`.",
    "Harness runs its `sdk-minimal` profile with the session checkpoints of its `sdk` profile.",
    "The model is scripted, and Harness's own shell and file tools are turned off. Its E2B plugins are not tested.",
)


class HarnessPlatform:
    def __init__(self, home: Path, provider: Provider) -> None:
        try:
            versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
        except importlib.metadata.PackageNotFoundError:
            raise UsageError("--platform harness needs DeepSeek Harness: pip install 'sandcert[harness]'") from None
        from sandcert.drivers.harness.sessions import Sessions

        home.mkdir()
        self.declaration = Declaration(versions=versions, supplies=frozenset({"lifecycle"}), notes=_NOTES)
        self.sessions = Sessions(home, provider)
        self.process = self

    def restart(self) -> None:
        self.sessions.kill_all()

    def close(self) -> None:
        self.sessions.close()


def platform(argument: str, context: Context) -> HarnessPlatform:
    if argument:
        raise UsageError("the platform target `harness` takes no argument")
    return HarnessPlatform(context.folder / "harness", context.provider())
