"""`py:module:factory`: the user's own driver."""

import importlib
import sys
from pathlib import Path
from typing import Any

from sandcert.contract.errors import Unavailable, Unsupported, UsageError
from sandcert.contract.sandbox import Provider
from sandcert.drivers import Context


def find_factory(argument: str) -> Any:
    """The callable that `module:factory` names, on PYTHONPATH or in the current folder."""
    module_name, _, factory_name = argument.partition(":")
    if not module_name or not factory_name:
        raise UsageError(f"{argument!r} must name a module and a factory in it, as module:factory")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = importlib.import_module(module_name.removesuffix(".py"))
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot import {module_name}: {type(error).__name__}: {error}") from None
    factory = getattr(module, factory_name, None)
    if not callable(factory):
        raise UsageError(f"{module_name} has no function or class named {factory_name}")
    return factory


def _make(argument: str) -> Any:
    factory = find_factory(argument)
    try:
        made = factory()
    except (Unavailable, Unsupported, UsageError):
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"{argument}() raised {type(error).__name__}: {error}") from None
    if made is None:
        raise UsageError(f"{argument}() returned nothing")
    return made


def provider(argument: str) -> Provider:
    made: Provider = _make(argument)
    if not callable(getattr(made, "create", None)):
        raise UsageError(f"{argument}() returned a {type(made).__name__}, which has no create() and is no provider")
    return made


def platform(argument: str, context: Context) -> object:
    return _make(argument)
