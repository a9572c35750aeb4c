"""`--platform sandrpod:URL`: the topics that SandrPod has, on direct agents that the driver starts."""

import contextlib

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import UsageError
from sandcert.drivers import Context
from sandcert.drivers.sandrpod.agent import named_agent
from sandcert.drivers.sandrpod.api import Api
from sandcert.drivers.sandrpod_platform.audit import Decisions, Receiver
from sandcert.drivers.sandrpod_platform.lab import Lab
from sandcert.drivers.sandrpod_platform.machines import Machines, Terminals
from sandcert.drivers.sandrpod_platform.mcp import PersonalMcp
from sandcert.drivers.sandrpod_platform.people import People

_NOTES = (
    "SandrPod has no organisations. Each user is a token name, which the driver issues and withdraws.",
    "An organisation's admin gets a user key like anyone else, since SandrPod's admin keys reach every sandbox.",
    "SandrPod's agent uploads decisions but has no receiver. The driver's keeps one of each event id.",
    "SandrPod reports each MCP server's state; the driver sums them up.",
)


class SandrPodPlatform:
    def __init__(self, api: Api, program: str, context: Context) -> None:
        self.declaration = Declaration(versions={"SandrPod server": api.version}, notes=_NOTES)
        self._api = api
        self.organisations = people = People(api, lambda user: self.machine_lab.remove_all(user))
        self._receiver = Receiver()
        self.machine_lab: Lab = Lab(program, people, self._receiver, context.folder)
        self.machines = Machines(people)
        self.terminals = Terminals(people)
        self.decisions = Decisions(people, self._receiver)
        self.personal_mcp = PersonalMcp(people)

    def close(self) -> None:
        with contextlib.closing(self._api), contextlib.closing(self._receiver):
            self.organisations.remove_all()  # each user's machines go with them


def platform(argument: str, context: Context) -> SandrPodPlatform:
    program = named_agent()
    if program is None:
        raise UsageError("the sandrpod platform runs SandrPod's agent on this machine; name it in SANDRPOD_AGENT")
    api = Api.open(argument)
    People.check_admin(api)
    return SandrPodPlatform(api, program, context)
