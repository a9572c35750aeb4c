"""The first blind set: 40 faulty sandboxes and platforms, each with one defect.

The faults were model-written from the specification, the contracts and public bug reports alone, with no sight of
any test suite. `FAULTS` maps a name to a function from the sound target to the faulty one: a provider in the areas
`exec`, `files`, `lifecycle` and `isolation`, and a platform in `tasks`, `fleet` and `governance`.
A faulty provider has only `create`, so the caller closes the sound one.
"""

from collections.abc import Callable

from . import commands, files, fleet, governance, isolation, lifecycle, tasks

_BY_AREA = {
    "exec": commands.FAULTS,
    "files": files.FAULTS,
    "lifecycle": lifecycle.FAULTS,
    "isolation": isolation.FAULTS,
    "tasks": tasks.FAULTS,
    "fleet": fleet.FAULTS,
    "governance": governance.FAULTS,
}
_ALL = [(each.__name__.replace("_", "-"), area, each) for area, faults in _BY_AREA.items() for each in faults]

FAULTS: dict[str, Callable] = {name: fault for name, _, fault in _ALL}
AREAS: dict[str, str] = {name: area for name, area, _ in _ALL}
