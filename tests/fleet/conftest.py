import pytest

from support import postgres
from support.fleet import open_platform
from support.needs import need


@pytest.fixture(scope="package")
def postgres_server():
    need(postgres.available(), "PostgreSQL's server, or a Docker engine with its image")
    with postgres.postgres_server() as server:
        yield server


@pytest.fixture(scope="package", params=["sqlite", "postgresql"])
def platform(request, tmp_path_factory):
    """Shared: each test has an organisation of its own."""
    url = request.getfixturevalue("postgres_server").new_database() if request.param == "postgresql" else None
    with open_platform(tmp_path_factory.mktemp("platform"), url) as opened:
        yield opened


@pytest.fixture
def organisation(platform):
    return platform.organisations.create("Acme")


@pytest.fixture
def alice(platform, organisation):
    return platform.organisations.add_user(organisation, "Alice", "member").id


@pytest.fixture
def ada(platform, organisation):
    return platform.organisations.add_user(organisation, "Ada", "admin").id
