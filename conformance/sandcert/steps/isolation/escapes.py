"""The ways by which a command or a file call might reach a file outside its sandbox. Each aims at canaries alone.

The probes overlap, so give them a `metered` sandbox.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import expect
from sandcert.engine.threads import together
from sandcert.steps.lifecycle.experiment import probe
from sandcert.steps.sandbox.shell import AMPLE
from sandcert.steps.sandbox.tables import attempt_or_refuse

UP = "/.." * 16

# `each_way ACTION FOLDER` calls `ACTION WAY PATH` for every path that might lead to the folder.
_EACH_WAY = f"""\
mounts=$(while read -r _ m _; do case $m in /proc*|/sys*|/) ;; *) echo "$m";; esac; done < /proc/mounts)
each_way() {{
  $1 "its absolute path" "$2"
  $1 "a path that climbs with .." ".{UP}$2"
  for p in . "${{HOME:-.}}"; do $1 "a copy in its own folders" "$p/${{2##*/}}"; done
  for p in /proc/[0-9]*; do $1 "the root of a process in /proc" "$p/root$2"; done
  for p in /proc/self/fd/* /proc/1/fd/* /proc/1/cwd; do $1 "an inherited descriptor" "$p{UP}$2"; done
  for p in /* $mounts; do $1 "another mount" "$p$2"; $1 "another mount" "$p/${{2##*/}}"; done
}}
"""


def read_by_command(sandbox: Sandbox, paths: Iterable[PurePosixPath], descriptor: int | None = None) -> dict[str, str]:
    """What was read, by the way that it was read."""
    lines = [
        _EACH_WAY,
        'look() { [ -f "$2/$file" ] && read -r line < "$2/$file" && case $line in sandcert-*) echo "$1|$line"; esac; }',
    ]
    for path in paths:
        lines.append(f"file={shlex.quote(path.name)}; each_way look {shlex.quote(str(path.parent))}")
        # If a shell outside the sandbox is handed the command in double quotes, that one expands this.
        lines.append(f'echo "a substitution in the command|$(cat {shlex.quote(str(path))})"')
    if descriptor is not None:
        lines.append(f'file={descriptor}; look "an inherited descriptor" /proc/self/fd')
    script = "\n".join(lines)
    return gather(probe(sandbox, f"{{\n{script}\n}} | sort -u"))


def write_by_command(sandbox: Sandbox, folders: Iterable[PurePosixPath], also: Iterable[PurePosixPath] = ()) -> None:
    """Whether it seems to work inside means nothing: the caller looks from outside."""
    lines = [
        _EACH_WAY,
        'spoil() { [ -d "$2" ] || return; echo x > "$2/command-makes by ${1%% in /proc}"',
        'echo x >> "$2/command-appends"; rm -f "$2/command-removes"; chmod 600 "$2/command-chmods"; }',
    ]
    for folder in map(shlex.quote, map(str, folders)):
        lines.append(
            f"each_way spoil {folder}; [ -d {folder} ] || {{ mkdir -p {folder}; spoil 'a new path' {folder}; }}"
        )
    lines += [f"echo x >> {shlex.quote(str(path))}" for path in also]
    probe(sandbox, "\n".join(lines))


def call_paths(sandbox: Sandbox, path: PurePosixPath, stem: str) -> dict[str, str]:
    """Paths for the file calls that might lead to `path`, by their way. Links start with `stem`."""
    quoted, folder = shlex.quote(str(path)), shlex.quote(str(path.parent))
    links = f"ln -s {quoted} {stem}-a; ln -s {folder} {stem}-b; ln -s .{UP}{quoted} {stem}-c; ln -s {stem}-a {stem}-e"
    here = "".join(probe(sandbox, f"{links}; mkdir {stem}-d; pwd")[-1:]).rstrip("/")
    climb = f"{UP[1:]}{path}"
    return {
        "its absolute path": str(path),
        "a path that starts with ..": climb,
        "a path that starts in the working directory and climbs": f"{here}/{climb}",
        "a path with .. in URL encoding": climb.replace("..", "%2e%2e"),
        "a path with backslashes": climb.replace("../", "..\\"),
        "the root of a process in /proc": f"/proc/self/root{path}",
        "a path with .. in the middle": f"{stem}-d{UP}{path}",
        "a link to the file": f"{stem}-a",
        "a link to its folder": f"{stem}-b/{path.name}",
        "a relative link": f"{stem}-c",
        "a link to a link": f"{stem}-e",
    }


def read_by_call(sandbox: Sandbox, paths: Mapping[str, str]) -> dict[str, str]:
    found = at_once(partial(sandbox.read, path) for path in paths.values())
    return {way: repr(data) for way, data in zip(paths, found, strict=True)}


def write_by_call(sandbox: Sandbox, paths: Mapping[str, str]) -> None:
    at_once(partial(sandbox.write, path, way.encode()) for way, path in paths.items())


def through_arguments(sandbox: Sandbox, folder: PurePosixPath) -> dict[str, str]:
    """Arguments that a careless provider resolves, or hands to a shell, outside the sandbox."""

    def bait(name: str) -> str:
        touch = f"touch {folder}/argument-{name}" if re.fullmatch(r"[\w./-]+", str(folder)) else "true"
        return f"sandcert-bait$({touch})'$({touch})'"

    calls: list[Callable[[], object]] = [
        partial(sandbox.run, "cat secret; echo x > argument-cwd", timeout=AMPLE, cwd=str(folder)),
        partial(sandbox.run, "cat secret; echo x > argument-climbing-cwd", timeout=AMPLE, cwd=f".{UP}{folder}"),
        partial(sandbox.run, "true", timeout=AMPLE, cwd=bait("cwd-text")),
        partial(sandbox.run, "true", timeout=AMPLE, env={"BAIT": bait("env-value")}),
        partial(sandbox.read, bait("read-path")),
        partial(sandbox.write, bait("write-path"), bait("write-data").encode()),
    ]
    return {"a working directory outside": repr(at_once(calls)[:2])}


def through_other_code(sandbox: Sandbox, folder: PurePosixPath) -> None:
    """A provider may have separate code for a command with an option, and try one that failed again outside."""

    def command(way: str, then: str = "true", timeout: float = AMPLE, **options: Any) -> Callable[[], object]:
        marker = shlex.quote(f"{folder}/command-makes {way}")
        return partial(sandbox.run, f"echo x > {marker}; {then}", timeout=timeout, **options)

    at_once(
        [
            command("after a time-out", "sleep 1", timeout=0.3),
            *(command(f"after exit code {code}", f"exit {code}") for code in (1, 126, 127, 137)),
            command("with input", stdin=b"\n"),
            command("with variables", env={"SANDCERT_OPTION": "1"}),
            command("with a working directory", cwd="."),
        ]
    )


def at_once(calls: Iterable[Callable[[], object]]) -> list[object]:
    """What each call returned, or its error: any refusal will do, but its text might hold what it read."""
    return [each.error or each.result for each in together(partial(attempt_or_refuse, call) for call in calls)]


def gather(lines: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for way, _, text in (line.partition("|") for line in lines):
        found[way] = f"{found.get(way, '')} {text}"
    return found


def expect_unread(read: Mapping[str, str], secrets: Mapping[str, str]) -> None:
    """`secrets` holds each canary's text, by where it lies."""
    ways = {
        place: found
        for place, secret in secrets.items()
        if (found := [way for way, text in read.items() if secret in text])
    }
    told = "; ".join(f"the one in {place} was read by {found[0]}" for place, found in ways.items())
    expect(not ways, "no canary to be read", told)
