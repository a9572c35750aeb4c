"""A third blind set: 40 faulty sandboxes and platforms, each with one bug.

The faults were model-written from the specification, the contracts and public bug reports alone.
`FAULTS` maps a name to a function from a sound target to a faulty one, and `AREAS` maps it to its profile.
"""

from . import execution, files, fleet, governance, isolation, lifecycle, tasks

_AREAS = {
    "exec": execution,
    "files": files,
    "lifecycle": lifecycle,
    "isolation": isolation,
    "tasks": tasks,
    "fleet": fleet,
    "governance": governance,
}
FAULTS = {name: fault for module in _AREAS.values() for name, fault in module.FAULTS.items()}
AREAS = {name: area for area, module in _AREAS.items() for name in module.FAULTS}
