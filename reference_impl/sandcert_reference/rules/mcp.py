"""One word for the state of a person's MCP servers."""

from sandcert.contract.platform.governance import McpServer, McpState, McpStatus


def summarise(servers: list[McpServer]) -> McpStatus:
    return McpStatus(state=_state(servers), servers=servers, tools=sum(server.tools for server in servers))


def _state(servers: list[McpServer]) -> McpState:
    if not servers:
        return "unconfigured"
    if all(server.ready for server in servers):
        return "online"
    return "partial" if any(server.ready for server in servers) else "offline"
