"""Topics, steps and faults register themselves on import, so that adding one is adding a file."""

import importlib
import pkgutil
from types import ModuleType


def import_tree(name: str) -> list[ModuleType]:
    """Import a module or package, and everything below it."""
    root = importlib.import_module(name)
    below = pkgutil.iter_modules(getattr(root, "__path__", []), f"{name}.")
    return [root, *(module for found in below for module in import_tree(found.name))]
