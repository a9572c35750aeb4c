"""Governance: the permission gate, the audit streams and personal MCP."""

from sandcert_reference.governance.decisions import Decisions, DecisionUploads
from sandcert_reference.governance.lab import MachineLab
from sandcert_reference.governance.machines import Consent, Machines, PersonalMcp, Terminals
from sandcert_reference.site import Service

TOPICS: dict[str, type[Service]] = {
    "machines": Machines,
    "terminals": Terminals,
    "consent": Consent,
    "decisions": Decisions,
    "decision_uploads": DecisionUploads,
    "personal_mcp": PersonalMcp,
    "machine_lab": MachineLab,
}
NOTES = ("Test machines run the agent's code on threads, and imitate a disk that ignores letter case.",)
