"""Any content under any name reaches the disk, and comes back."""

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import show
from sandcert.engine.search import for_all
from sandcert.engine.trial import Trial
from sandcert.properties.data import EVERY_BYTE_PIECE, EVERY_PIECE, byte_strings, names
from sandcert.steps.files.disk import File, expect_content, expect_on_disk
from sandcert.steps.sandbox.shell import sh


def contents_round_trip(trial: Trial, sandbox: Sandbox, examples: int) -> None:
    def check(content: bytes) -> None:
        _round_trip(sandbox, trial.unique(), content)

    for_all(trial, byte_strings, check, examples=examples, always=[EVERY_BYTE_PIECE])


def names_round_trip(trial: Trial, sandbox: Sandbox, examples: int) -> None:
    folder = trial.unique()
    sh(sandbox, f"mkdir {folder}")

    def check(name: str) -> None:
        _round_trip(sandbox, f"{folder}/{name}", trial.unique().encode())

    for_all(trial, names, check, examples=examples, always=[EVERY_PIECE])


def _round_trip(sandbox: Sandbox, path: str, content: bytes) -> None:
    file = File(path, content, f"{show(path)} holding {show(content)}", path)
    sandbox.write(path, content)
    expect_on_disk(sandbox, [file])
    expect_content(sandbox.read(path), file)
