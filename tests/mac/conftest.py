import pytest

from sandcert.fixtures import mac


@pytest.fixture(scope="session")
def authority():
    return mac.Authority()


@pytest.fixture(scope="session")
def signing(authority):
    return mac.Signing(authority.identity(mac.TEAM))


@pytest.fixture(scope="session")
def policy(authority):
    return authority.policy(mac.TEAM)
