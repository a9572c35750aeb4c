"""`sandrpod:URL`: SandrPod's native API, with sandboxes from a Poder or from agents that the driver starts."""

from sandcert.contract.errors import UsageError
from sandcert.drivers.clients import token_in
from sandcert.drivers.sandrpod.agent import named_agent
from sandcert.drivers.sandrpod.api import Api
from sandcert.drivers.sandrpod.providers import AgentProvider, PoderProvider, SandrPodProvider


def provider(argument: str) -> SandrPodProvider:
    api = Api.open(argument)
    program = named_agent()
    made = AgentProvider(api, program) if program else PoderProvider(api)
    if other_token := token_in("SANDRPOD_OTHER_TOKEN"):
        if other_token == api.token:
            raise UsageError("SANDRPOD_OTHER_TOKEN is the same as SANDRPOD_TOKEN; give another user's, or unset it")
        if (other := api.with_token(other_token, "SANDRPOD_OTHER_TOKEN")).is_admin():
            raise UsageError("SANDRPOD_OTHER_TOKEN is an admin's, who may see every sandbox; give a user's")
        made.add_tenant(other)
    return made
