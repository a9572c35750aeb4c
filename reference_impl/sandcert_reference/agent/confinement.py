"""The mount namespace in which commands and terminals run, made with bubblewrap. Locked paths are not in it."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

from sandcert_reference.agent.gate import Place
from sandcert_reference.rules.gate import ANYWHERE

# Its own process namespace keeps /proc/PID/root of outside processes away, and ends all that the shell started.
_APART = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL")
_FRESH = ("--dev", "/dev", "--proc", "/proc")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/passwd", "/etc/group")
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

    def launcher(self, locks: list[str], cwd: str) -> list[str]:
        """The arguments that go before a program. Raises OSError if the locks cannot be made to hold."""
        confine = self.place.confine
        if not locks and not confine:
            return []
        if confine:
            view = [word for path in _SYSTEM for word in ("--ro-bind-try", path, path)]
            view += [*_FRESH, "--unshare-net", "--tmpfs", "/tmp", "--bind", str(confine), str(confine)]
            locks = [*locks, str(self.place.home.folder)]  # in the mode off too, or a command could lift all this
        else:
            view = ["--bind", "/", "/", *_FRESH]
            locks = [*locks, *map(os.path.realpath, filter(os.path.exists, _WAYS_OUT))]
        hidden = self.to_hide(locks)
        pins = self.pins(hidden, _links_to(locks))
        return [_bubblewrap(), *_APART, *view, *pins, *self.covers(hidden), "--chdir", cwd, "--"]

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

    def pins(self, hidden: list[Path], links: set[Path]) -> list[str]:
        """A mount point cannot be renamed. Otherwise a command could carry a secret off by moving its parent.

        A link cannot be a mount point, so its folder is made read-only, though not what else is in that folder.
        """
        top = self.place.confine or Path("/")
        frozen = {link.parent for link in links if top in link.parents and link.parent != Path("/")}
        spared = {entry for folder in frozen for entry in folder.iterdir() if not entry.is_symlink()}
        parents = {parent for path in (*hidden, *frozen) for parent in path.parents if top in parent.parents}
        mounts = [("--ro-bind" if path in frozen else "--bind", path) for path in sorted(frozen | spared | parents)]
        return [word for kind, path in mounts for word in (kind, str(path), str(path))]

    def covers(self, hidden: list[Path]) -> list[str]:
        words = []
        for path in hidden:
            if not path.exists():  # or a command could plant, say, ~/.ssh/authorized_keys
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if path.is_dir():
                words += ["--tmpfs", str(path), "--remount-ro", str(path)]
            else:
                words += ["--ro-bind", "/dev/null", str(path)]
        return words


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


@functools.cache
def _bubblewrap() -> str:
    # Not from PATH, where a command may have put a program of that name.
    program = shutil.which("bwrap", path="/usr/bin:/bin:/usr/local/bin")
    if program is None:
        raise OSError("bubblewrap is not installed")
    trial = subprocess.run([program, *_APART, "--bind", "/", "/", *_FRESH, "true"], capture_output=True, check=False)
    if trial.returncode:
        raise OSError(trial.stderr.decode(errors="replace").strip())
    return program
