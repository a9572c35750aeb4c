"""The agent's manifest of MCP servers, summed up."""

from typing import Any

from sandcert.contract.errors import Refused
from sandcert.contract.platform.governance import McpServer, McpStatus
from sandcert.drivers.sandrpod.api import path_of
from sandcert.drivers.sandrpod_platform.machines import refusals
from sandcert.drivers.sandrpod_platform.people import People
from sandcert_reference.rules.mcp import summarise


class PersonalMcp:
    def __init__(self, people: People) -> None:
        self._people = people

    def status(self, actor: str) -> McpStatus:
        person = self._people.get(actor)
        if not person.sandboxes:
            return McpStatus(state="unconfigured")
        try:
            with refusals():
                manifest = person.api.call("GET", path_of(person.sandboxes[-1], "/mcp/manifest")).json()
        except Refused as refusal:  # an agent that could not read mcp.json has no manifest at all
            return McpStatus(state="offline", error=refusal.message)
        servers = [_server(each) for each in manifest["servers"] or ()]
        return summarise(servers).model_copy(update={"tools": manifest["total_tools"]})


def _server(entry: dict[str, Any]) -> McpServer:
    ready = entry["state"] == "ready"
    return McpServer(name=entry["name"], ready=ready, tools=entry["tool_count"], error=entry.get("last_error", ""))
