"""The second blind set: 40 faulty sandboxes and platforms.

The faults were model-written from the specification, the contracts and public bug reports alone.
`FAULTS` maps each name to a function from a sound target to a faulty one, and `AREAS` maps it to its area.
"""

from . import commands, files, fleet, governance, isolation, lifecycle, tasks
from .wrappers import AREAS, FAULTS

__all__ = ["AREAS", "FAULTS", "commands", "files", "fleet", "governance", "isolation", "lifecycle", "tasks"]
