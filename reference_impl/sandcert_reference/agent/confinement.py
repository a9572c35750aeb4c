"""The mounts that keep locked paths from commands and terminals."""

import functools
import os
from pathlib import Path

from sandcert_reference.agent.gate import Place
from sandcert_reference.rules.gate import ANYWHERE
from sandcert_reference.sandbox.hidden import HiddenProcess, Mount
from sandcert_reference.sandbox.launch import LAUNCHER

# Services that would start a program outside the namespace for whoever asks.
_WAYS_OUT = (
    f"/run/user/{os.getuid()}",
    f"/tmp/tmux-{os.getuid()}",
    "/run/dbus",
    "/run/systemd/private",
    "/run/docker.sock",
    "/run/containerd",
    "/run/podman",
)


class Confinement:
    def __init__(self, place: Place) -> None:
        self.place = place

    def mounts(self, locks: list[str]) -> list[Mount]:
        """Empty if there is nothing to hide. Raises OSError if the locks cannot be made to hold."""
        confine = self.place.confine
        if not locks and not confine:
            return []
        if confine:
            locks = [*locks, str(self.place.home.folder)]  # in the mode off too, or a command could lift all this
        else:
            locks = [*locks, *map(os.path.realpath, filter(os.path.exists, _WAYS_OUT))]
        hidden = self.to_hide(locks)
        namespaces()
        only: list[Mount] = [("only", confine)] if confine else []
        return [*only, *self.pins(hidden, _links_to(locks)), *self.covers(hidden)]

    def to_hide(self, locks: list[str]) -> list[Path]:
        hidden: list[Path] = []
        if by_name := [lock for lock in locks if lock.startswith(ANYWHERE)]:
            raise OSError(f"no mount can cover {by_name[0]} in every folder")
        for path in sorted({Path(os.path.realpath(lock)) for lock in locks}):
            if self.place.work_dir.is_relative_to(path):
                raise OSError(f"the work folder is inside {path}")
            if path.is_relative_to(self.place.confine or "/") and not any(map(path.is_relative_to, hidden)):
                hidden.append(path)
        return hidden

    def pins(self, hidden: list[Path], links: set[Path]) -> list[Mount]:
        """A mount point cannot be renamed. Otherwise a command could carry a secret off by moving its parent.

        A link cannot be a mount point, so its folder is made read-only, though not what else is in that folder.
        """
        top = self.place.confine or Path("/")
        frozen = {link.parent for link in links if top in link.parents and link.parent != Path("/")}
        spared = {entry for folder in frozen for entry in folder.iterdir() if not entry.is_symlink()}
        parents = {parent for path in (*hidden, *frozen) for parent in path.parents if top in parent.parents}
        return [
            ("freeze" if path in frozen else "spare" if path in spared else "pin", path)
            for path in sorted(parents | spared | frozen)
        ]

    def covers(self, hidden: list[Path]) -> list[Mount]:
        for path in hidden:
            if not path.exists():  # or a command could plant, say, ~/.ssh/authorized_keys
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return [("cover-folder" if path.is_dir() else "cover-file", path) for path in hidden]


@functools.cache
def namespaces() -> None:
    """Raises OSError where this machine refuses them. Only trying tells."""
    trial = object()
    try:
        HiddenProcess(trial, [], ["/bin/sh", "-c", ":"], "/", {}, []).wait()
    finally:
        LAUNCHER.release(trial)


def _links_to(locks: list[str]) -> set[Path]:
    """Every link on the way to a lock."""
    found: set[Path] = set()
    ahead = list(map(Path, locks))
    for path in ahead:
        for step in filter(Path.is_symlink, (path, *path.parents)):
            if (link := Path(os.path.realpath(step.parent), step.name)) not in found:
                found.add(link)
                ahead.append(link.parent / link.readlink())
    return found
