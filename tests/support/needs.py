"""Skip for want of a service, except in CI, where every service must be there."""

import functools
import os

import pytest

from sandcert import Unsupported
from sandcert.drivers import reference
from sandcert_reference.agent import confinement


def need(present, reason):
    if present:
        return
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"CI must provide this: {reason}", pytrace=False)
    pytest.skip(reason)


def need_namespaces():
    """What an agent needs in order to run a command."""
    try:
        confinement.namespaces()
    except OSError as obstacle:
        need(False, f"user namespaces: {obstacle}")


def need_sandbox():
    """The reference sandbox: Linux namespaces, or else Docker."""
    need(not _sandbox_obstacle(), _sandbox_obstacle())


@functools.cache
def _sandbox_obstacle():
    provider = reference.provider()
    try:
        provider.create(lifetime=30, network=False).destroy()
    except Unsupported as obstacle:
        return str(obstacle)
    finally:
        getattr(provider, "close", list)()
    return None
