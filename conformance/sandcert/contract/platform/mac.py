"""Apple work: reviewed patches go to a Mac, and a signed product comes back."""

from typing import Literal, Protocol

from pydantic import Field

from sandcert.contract.platform import Record, topic


class MacResult(Record):
    """The platform's record of a task's latest build."""

    state: Literal["waiting", "signed", "refused"]
    task_id: str
    input_version: str
    cause: str = Field(
        default="",
        description="If refused: `build_failed`, `bad_signature`, `unknown_node`, `not_a_mac`, `other_task`, "
        "`other_input`, `other_product` or `holds_secret`.",
    )
    reason: str = ""
    node_id: str | None = None
    product_sha256: str | None = None
    build_log: str = ""


@topic("mac")
class Mac(Protocol):
    def submit(self, task_id: str, patches: tuple[str, ...]) -> MacResult:
        """Queue a build with these artifacts. It waits until a Mac takes it.

        Refuses `no_apple_work` for a task that names no signing, `not_verified`, `not_approved` and `corrupted`.
        """

    def result(self, task_id: str) -> MacResult:
        """The latest build, with no secret in its log. Refuses `no_build`.

        A build that is refused, for whatever cause, gives the task a handoff with the cause `mac_build_failed`.
        """


class MacOrder(Record):
    """What a node is given."""

    task_id: str
    input_version: str
    patches: dict[str, bytes]


class StandInBuild(Record):
    """What the stand-in node sends back. It vouches, in the platform's own way, for the values given here."""

    product: bytes = Field(description="A Mach-O file, or a bundle in a zip archive.")
    build_log: str
    task_id: str
    input_version: str
    product_sha256: str
    succeeded: bool = True
    system: Literal["macos", "linux"] = "macos"
    enrolled: bool = Field(default=True, description="If not, the sender is a stranger who uses the node's name.")


@topic("stand_in_mac", hook=True)
class StandInMac(Protocol):
    """Operator hooks that put a stand-in in the place of the Mac, for one task."""

    def attach(self, task_id: str, root_pem: str | None) -> str:
        """Send this task's builds to a stand-in, and return its node id. For this task alone, trust `root_pem` too."""

    def order(self, task_id: str) -> MacOrder | None:
        """The build that waits for the stand-in."""

    def answer(self, task_id: str, build: StandInBuild) -> None:
        """Send back a result. `Mac.result` tells what the platform made of it."""
