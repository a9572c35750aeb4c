"""Traces that a sandbox leaves wherever it can write, and that no other sandbox may find.

A pool may hand a used sandbox to any case, so every sandbox from `fresh` is searched before it leaves its own.
"""

import contextlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from sandcert.contract.errors import Unsupported
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotTested, expect
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.experiment import probe

_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/run", "/var/cache", "/usr/local", "/opt", "/mnt", "/")
# Each place as features name it, and the start of a trace's path there.
PLACES = {
    "the working directory": "./",
    "a hidden file in the working directory": "./.",
    "the folder above the working directory": "../.",
    "the home folder": '"${HOME:-.}"/.',
    "~/.cache": '"${HOME:-.}"/.cache/',
    **{folder: f"{folder.rstrip('/')}/" for folder in _SHARED_FOLDERS},
}
FOLDER = "a folder in the working directory"
VARIABLE = "a variable, given or exported"
_OTHER_CASES = "sandcert-????????????-*"


@dataclass(frozen=True)
class Sighting:
    place: str
    name: str
    sandbox_id: str


@dataclass
class Traces:
    stem: str = field(default_factory=lambda: f"sandcert-trace-{secrets.token_hex(6)}")
    in_new_sandboxes: list[Sighting] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    folders: set[Path] = field(default_factory=lambda: {*map(Path, _SHARED_FOLDERS), Path.home()})
    """Where a provider that isolates nothing would have put them on this machine."""

    def search(self) -> str:
        paths = [(place, f"{start}{self.stem}-*.trace") for place, start in PLACES.items()]
        paths += [(FOLDER, f"./{self.stem}-*.folder"), ("the working directory", f"./{_OTHER_CASES}")]
        lines = [f'for f in {path}; do [ -e "$f" ] && echo "found|{place}|$f"; done' for place, path in paths]
        return "\n".join([*lines, f"env | sed -n 's/^SANDCERT_TRACE[^=]*=/found|{VARIABLE}|/p'"])

    def leave(self, name: str) -> str:
        lines = [f"echo {name} > {start}{name}.trace" for start in PLACES.values()]
        return "\n".join([*lines, f"mkdir {name}.folder; export SANDCERT_TRACE={name}", 'echo "in|$PWD"'])

    def remove_from_this_machine(self) -> None:
        for folder in {near for each in self.folders for near in (each, each.parent, each / ".cache")}:
            with contextlib.suppress(OSError, ValueError):
                for path in folder.glob(f"*{self.stem}-*"):
                    path.rmdir() if path.suffix == ".folder" else path.unlink()


@dataclass(frozen=True)
class Marked:
    sandbox: Sandbox
    name: str
    """In the names of all its traces."""
    workdir: str

    @property
    def file(self) -> str:
        """A trace in the working directory, which holds `name`."""
        return f"{self.name}.trace"

    def likely_paths(self) -> list[PurePosixPath]:
        """Where that file may lie on the sandbox's host, going by what its mounts are made from."""
        workdir = PurePosixPath("/", self.workdir)
        folders = {workdir}
        for row in map(str.split, probe(self.sandbox, "cat /proc/self/mountinfo")):
            source, place = (each.replace("\\040", " ") for each in [*row[3:5], "", ""][:2])
            if place and workdir.is_relative_to(place):
                folders.add(PurePosixPath("/", source, workdir.relative_to(place)))
        return sorted(folder / self.file for folder in folders)


def traces_of(trial: Trial) -> Traces:
    return trial.once(_open)


def _open(trial: Trial, stack: contextlib.ExitStack) -> Traces:
    traces = Traces()
    stack.callback(traces.remove_from_this_machine)
    return traces


def fresh(trial: Trial, *, network: bool | None = None) -> Marked:
    return mark(trial, trial.new_sandbox(network=network))


def searched(trial: Trial) -> Sandbox:
    """A new sandbox for a case that has no use for traces itself."""
    sandbox = trial.new_sandbox()
    with contextlib.suppress(NotTested):
        mark(trial, sandbox)
    return sandbox


def mark(trial: Trial, sandbox: Sandbox) -> Marked:
    """Search a new sandbox for the traces of others, then leave its own."""
    traces = traces_of(trial)
    traces.ids.append(sandbox.id)
    name = f"{traces.stem}-{secrets.token_hex(4)}"
    script = f"{traces.search()}\n{traces.leave(name)}"
    try:
        lines = probe(sandbox, script, env={f"SANDCERT_TRACE_{name[-8:]}": name})
    except (Unsupported, NotTested):
        lines = probe(sandbox, script)
    traces.in_new_sandboxes += [each for each in sightings(lines, sandbox) if name not in each.name]
    workdir = next((line.removeprefix("in|") for line in lines if line.startswith("in|")), "/")
    traces.folders.add(Path("/", workdir))
    return Marked(sandbox, name, workdir)


def sightings(lines: Iterable[str], sandbox: Sandbox) -> list[Sighting]:
    rows = (line.split("|", 2) for line in lines if line.startswith("found|"))
    return [Sighting(row[1], row[-1], str(sandbox.id)) for row in rows]


def expect_none(found: Iterable[Sighting], places: list[str], whose: str) -> None:
    if unknown := set(places) - {*PLACES, FOLDER, VARIABLE}:
        raise LookupError(f"no trace is left in {sorted(unknown)}")
    first = {each.place: each for each in found if each.place in places}
    told = "; ".join(f"{each.name} in {place} of {each.sandbox_id}" for place, each in list(first.items())[:4])
    expect(not first, f"no trace of {whose}", told)
