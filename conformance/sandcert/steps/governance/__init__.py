"""Steps for governance: test machines, the gate, prompts, terminals, the audit streams and personal MCP."""

USES = ("fleet",)
