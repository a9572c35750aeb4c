"""`sandrpod:URL`: SandrPod's native API, with sandboxes from a Poder or from agents that the driver starts."""

import os

from sandcert.contract.errors import UsageError
from sandcert.drivers.sandrpod.agent import named_agent
from sandcert.drivers.sandrpod.api import Api
from sandcert.drivers.sandrpod.providers import AgentProvider, PoderProvider, SandrPodProvider


def provider(argument: str) -> SandrPodProvider:
    api = Api.open(argument)
    program = named_agent()
    made = AgentProvider(api, program) if program else PoderProvider(api)
    if other_token := os.environ.get("SANDRPOD_OTHER_TOKEN", "").strip():
        if other_token == api.token:
            raise UsageError("SANDRPOD_OTHER_TOKEN is the same as SANDRPOD_TOKEN; give another user's, or unset it")
        made.add_tenant(api.with_token(other_token, "SANDRPOD_OTHER_TOKEN"))
    return made
