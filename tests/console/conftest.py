import contextlib
from types import SimpleNamespace

import pytest

from sandcert.contract.platform.machines import MachineSetup
from support.console import signed_in
from support.needs import need_namespaces
from support.server import serving


@pytest.fixture(scope="session", autouse=True)
def namespaces():
    need_namespaces()


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="session")
def server(data_folder):
    with serving("--data", data_folder) as running:
        yield running


@pytest.fixture(scope="session")
def platform(server):
    return server.platform()


@pytest.fixture
def new_company(server, platform):
    """An organisation with an admin and an employee, each signed in."""
    with contextlib.ExitStack() as stack:

        def person(organisation, name, role):
            user = platform.organisations.add_user(organisation, name, role)

            def attach(ticket=None, **setup):
                machine = platform.machine_lab.attach(user.id, MachineSetup(**setup), ticket)
                stack.callback(platform.machine_lab.remove, machine.sandbox_id)
                return machine.sandbox_id

            web = stack.enter_context(contextlib.closing(signed_in(server, user.id)))
            return SimpleNamespace(id=user.id, web=web, attach=attach)

        def make(admin="The admin", employee="The employee"):
            made = platform.organisations.create("Acme")
            return SimpleNamespace(
                id=made, admin=person(made, admin, "admin"), employee=person(made, employee, "member")
            )

        yield make


@pytest.fixture
def acme(new_company):
    return new_company()
