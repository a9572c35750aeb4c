"""What operator hooks have set for a task. Nothing else sets these, so outside testing there are none."""

from pathlib import Path
from typing import Literal

from sandcert.contract.manifests import digest
from sandcert_reference.disk import read_if_there
from sandcert_reference.site import Service

Switch = Literal["cut-off", "store-full", "damage", "crash-merge", "mac-node", "mac-root"]


class Switches(Service):
    """Kept as files, so that every replica sees them and a restart does not clear them."""

    def get(self, task_id: str, switch: Switch) -> str | None:
        value = read_if_there(self._path(task_id, switch))
        return value.decode() if value else None

    def set(self, task_id: str, switch: Switch, value: str | None) -> None:
        if value:
            self._path(task_id, switch).parent.mkdir(exist_ok=True)
            self._path(task_id, switch).write_text(value, encoding="utf-8")
        else:
            self._path(task_id, switch).unlink(missing_ok=True)

    def _path(self, task_id: str, switch: Switch) -> Path:
        return self.site.folder / "switches" / f"{digest(task_id.encode())}.{switch}"
