"""Files flow one way: sandbox, staging, verification, approval, workspace."""

from typing import Literal, Protocol

from sandcert.contract.manifests import Sha256
from sandcert.contract.platform import Record, topic
from sandcert.contract.platform.tasks import Files, Task


class Delivery(Record):
    """A file as it arrives, with what its sender claims of it."""

    path: str
    data: bytes
    task_id: str
    input_version: str
    sha256: Sha256
    size: int


@topic("artifacts")
class Artifacts(Protocol):
    """An operation on a path that the task does not expect is refused with `not_listed`.

    A file that cannot be staged, fails its verification or is found damaged before its merge gives the task a handoff
    with the cause `return_failed`, unless a good copy is persisted.
    """

    def collect(self, task_id: str) -> Task:
        """Fetch the expected files that the sandbox holds, and stage them. Refuses `environment_gone`.

        A file that cannot be staged is `failed` or `rejected`, with a cause of `deliver`, `link` or `device`.
        """

    def deliver(self, task_id: str, delivery: Delivery) -> Task:
        """Stage a file that is sent in. The task needs no sandbox for this, but must not have lost one.

        Refuses `cut_off` (fewer bytes than claimed), `corrupted` (any other difference) and `store_failed`, which leave
        the artifact `failed`; `other_task`, `stale_input`, `too_large` and `holds_secret`, which leave it `rejected`;
        `environment_gone` and `already_merged`. A refusal never costs a copy that is already persisted.
        """

    def verify(self, task_id: str, path: str) -> Task:
        """Check the staged bytes, and each member of an archive.

        Refuses `not_persisted`, `corrupted`, `bad_archive`, `link`, `device`, `too_large`, `holds_secret` and
        bad paths.
        """

    def approve(self, task_id: str, path: str, sha256: str, approver: str) -> Task:
        """Consent to these bytes. Refuses `not_verified`, `hash_mismatch`, `no_approver` and `self_approval`."""

    def merge(self, task_id: str, paths: tuple[str, ...]) -> Task:
        """Put all of these in the workspace, or none. Merging again changes nothing.

        Refuses `not_verified`, `not_approved`, `corrupted`, `name_collision`, and `conflict` for a workspace file
        that changed since the task's input version. Of an archive, it is the members that are merged and checked.
        Names must collide neither with those in the workspace nor with each other.
        """

    def fetch(self, task_id: str, path: str) -> Files:
        """The one persisted file. Refuses `not_persisted` and `corrupted`."""


@topic("storage_faults", hook=True)
class StorageFaults(Protocol):
    """Operator hooks on the files of one task."""

    def fill_store(self, task_id: str, full: bool) -> None:
        """While it is full, the store keeps no more of this task's files."""

    def damage_transfers(self, task_id: str, how: Literal["cut", "flip"]) -> None:
        """From now on each file read from the task's sandbox arrives cut short, or with one bit changed."""

    def tamper(self, task_id: str, path: str, data: bytes) -> None:
        """Replace a staged file's bytes in the store, and change no record."""

    def crash_next_merge(self, task_id: str) -> None:
        """The next merge dies after its first file and raises `Unavailable`. Recovery comes before the next call."""
