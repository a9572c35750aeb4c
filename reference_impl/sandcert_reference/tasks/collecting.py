"""Fetching expected files from a sandbox: one command to look at them all, then a read for each."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from sandcert.contract.errors import Refused
from sandcert.contract.platform.artifacts import Delivery
from sandcert_reference.rules import returns
from sandcert_reference.rules.returns import Entry, EntryType
from sandcert_reference.rules.task_state import TaskState
from sandcert_reference.site import Service
from sandcert_reference.tasks.environments import Environments
from sandcert_reference.tasks.switches import Switches

# A link may also be a folder on the way. Whatever else is not a plain file counts as a device.
_LOOK = """\
look() {
  part=$2
  while [ "$part" != . ]; do
    if [ -L "$part" ]; then echo "$1 link 0"; return; fi
    part=${part%/*}
  done
  if [ -f "$2" ]; then echo "$1" file $(wc -c <"$2") $(sha256sum <"$2"); elif [ -e "$2" ]; then echo "$1 device 0"; fi
}
"""
_LINE = re.compile(r"^(\d{1,9}) (file|link|device)(?: (\d{1,18}))?(?: ([0-9a-f]{64}))?", re.MULTILINE)


@dataclass(frozen=True)
class Sighting:
    """What the sandbox claims of an expected path."""

    entry: Entry
    sha256: str | None


class Collector(Service):
    def look(self, task: TaskState, paths: Sequence[str]) -> list[Sighting]:
        calls = "".join(f"look {index} {shlex.quote(f'./{path}')}\n" for index, path in enumerate(paths))
        said = self.site.get(Environments).run(task, _LOOK + calls).stdout.decode(errors="replace")
        return [
            Sighting(Entry(paths[int(index)], cast(EntryType, kind), int(size or 0)), sha256 or None)
            for index, kind, size, sha256 in _LINE.findall(said)
            if int(index) < len(paths)
        ]

    def fetch(self, task: TaskState, sighting: Sighting) -> Delivery:
        entry = sighting.entry
        returns.check_entries(task, [entry])
        if not sighting.sha256:
            raise Refused("cut_off", "the sandbox could not read the file, or has no sha256sum")
        return Delivery(
            path=entry.path,
            data=self.read(task, entry.path),
            task_id=task.id,
            input_version=task.live.input_version if task.live else "",
            sha256=sighting.sha256,
            size=entry.size,
        )

    def read(self, task: TaskState, path: str) -> bytes:
        with self.site.get(Environments).using(task) as sandbox:
            try:
                data = sandbox.read(path)
            except OSError as error:
                raise Refused("cut_off", f"reading it failed: {type(error).__name__}") from None
        match self.site.get(Switches).get(task.id, "damage"):
            case "cut":
                return data[: len(data) // 2]
            case "flip" if data:
                return bytes([data[0] ^ 1]) + data[1:]
        return data
