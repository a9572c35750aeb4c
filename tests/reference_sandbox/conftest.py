import contextlib

import pytest

from sandcert import Unsupported
from sandcert_reference.sandbox import NamespaceProvider
from support.needs import need


@pytest.fixture(autouse=True, scope="module")
def _namespaces():
    try:
        with contextlib.closing(NamespaceProvider()) as provider:
            provider.create(lifetime=30, network=False)
    except Unsupported as obstacle:
        need(False, str(obstacle))


@pytest.fixture
def provider():
    with contextlib.closing(NamespaceProvider()) as provider:
        yield provider


@pytest.fixture
def sandbox(provider):
    return provider.create(lifetime=120, network=False)
