"""Tasks: placement, sessions, returning files, permissions and the Mac."""

from sandcert_reference.site import Service
from sandcert_reference.tasks.artifacts import Artifacts
from sandcert_reference.tasks.credentials import Credentials
from sandcert_reference.tasks.effects import Effects
from sandcert_reference.tasks.evidence import export_evidence
from sandcert_reference.tasks.hooks import SandboxFaults, SessionFaults, StorageFaults
from sandcert_reference.tasks.mac import Macs
from sandcert_reference.tasks.placement import Placement
from sandcert_reference.tasks.sessions import Sessions
from sandcert_reference.tasks.stand_in_mac import StandInMac
from sandcert_reference.tasks.tasks import Tasks
from sandcert_reference.tasks.tools import Tools
from sandcert_reference.tasks.workspaces import Workspaces

__all__ = ["NOTES", "TOPICS", "export_evidence"]

TOPICS: dict[str, type[Service]] = {
    "placement": Placement,
    "workspaces": Workspaces,
    "tasks": Tasks,
    "sessions": Sessions,
    "artifacts": Artifacts,
    "tools": Tools,
    "credentials": Credentials,
    "effects": Effects,
    "mac": Macs,
    "sandbox_faults": SandboxFaults,
    "session_faults": SessionFaults,
    "storage_faults": StorageFaults,
    "stand_in_mac": StandInMac,
}
NOTES: tuple[str, ...] = (
    "Apple work goes to a stand-in Mac node and is signed by a test authority: no real Mac takes part.",
)
