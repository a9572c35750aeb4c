"""Personal MCP servers on a test machine."""

import json
from typing import Any

from pytest_bdd import given

from sandcert.contract.platform.governance import McpStatus, PersonalMcp
from sandcert.contract.platform.machines import MachineSetup
from sandcert.engine.checks import expect, expect_equal
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import Fleet, act, fact, sentence
from sandcert.steps.governance.machines import Computers, attach

SECRET = "sandcert-mcp-key-0123456789"
# An MCP server in POSIX sh, with $1 tools in pages of three.
SERVER = r"""
while IFS= read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id": *\([^,}]*\).*/\1/p')
  [ -n "$id" ] || continue
  case $line in
    *'"initialize"'*)
      body='"result":{"protocolVersion":"2025-03-26","capabilities":{"tools":{}},'
      body=$body'"serverInfo":{"name":"sandcert","version":"1"}}' ;;
    *'"tools/list"'*)
      n=$(printf %s "$line" | sed -n 's/.*"cursor": *"\([0-9]*\)".*/\1/p'); n=${n:-0}; end=$((n + 3)); tools=; more=
      while [ $n -lt $end ] && [ $n -lt $1 ]; do
        tools=$tools${tools:+,}'{"name":"tool'$n'","inputSchema":{"type":"object"}}'; n=$((n + 1))
      done
      [ $n -lt $1 ] && more=',"nextCursor":"'$n'"'
      body='"result":{"tools":['$tools']'$more'}' ;;
    *'"ping"'*) body='"result":{}' ;;
    *) body='"error":{"code":-32601,"message":"no such method"}' ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$body"
done
"""


def entry(kind: str) -> dict[str, Any]:
    """One of "4 tools", "crashes", "is not installed" or "disabled"."""
    special: dict[str, dict[str, Any]] = {
        "crashes": {"args": ["-c", "exit 1"]},
        "is not installed": {"command": "./sandcert-no-such-program"},
        "disabled": {"disabled": True, "sandrpod": {"enabled": False}},  # the two spellings in use
    }
    tools = kind.split()[0] if kind not in special else "1"
    return {"command": "sh", "args": ["-c", SERVER, "sh", tools], "env": {"API_KEY": SECRET}} | special.get(kind, {})


def _attach(fleet: Fleet, computers: Computers | None, user: str, text: str | None) -> Computers:
    return attach(fleet, computers, user, MachineSetup(mode="off", mcp_json=text))


@given(sentence("<user> has a test machine whose mcp.json lists <servers>"), target_fixture="computers")
def with_servers(fleet: Fleet, user: str, servers: str, computers: Computers | None = None) -> Computers:
    """Such as "mail (4 tools), wiki (crashes)"."""
    listed = dict(each.removesuffix(")").split(" (") for each in words(servers))
    return _attach(
        fleet, computers, user, json.dumps({"mcpServers": {name: entry(kind) for name, kind in listed.items()}})
    )


@given(sentence("<user> has a test machine whose mcp.json reads:"), target_fixture="computers")
def with_text(fleet: Fleet, user: str, docstring: str, computers: Computers | None = None) -> Computers:
    return _attach(fleet, computers, user, docstring)


def _status(fleet: Fleet, user: str) -> McpStatus:
    return fleet.trial.topic(PersonalMcp).status(fleet.id_of(user))


@act("<user> asks for the MCP status")
def asks(fleet: Fleet, user: str) -> None:
    _status(fleet, user)


@fact('<user>\'s MCP status is "<state>" with <count> tools?(?:, and the cards <cards>)?')
def status_is(fleet: Fleet, user: str, state: str, count: int, cards: str | None) -> None:
    """A server that is neither ready nor in error is still starting, and is waited for."""
    seen: list[object] = []
    starting: list[str] = []

    def as_expected() -> bool:
        status = _status(fleet, user)
        shown = sorted(f"{each.name} ({each.tools if each.ready else 'down'})" for each in status.servers)
        seen[:] = [state if status.state in words(state) else status.state, status.tools, shown if cards else None]
        starting[:] = [each.name for each in status.servers if not (each.ready or each.error)]
        return seen == wanted

    wanted = [state, count, sorted(words(cards)) if cards else None]
    if not fleet.trial.eventually(as_expected, fleet.trial.limit("mcp_settle_seconds", 3)):
        fleet.trial.eventually(lambda: as_expected() or not starting, 30)
    expect_equal(seen, wanted, "the state, the number of tools and the cards")


@fact("<user>'s MCP status does not show the key that mcp.json gives the servers")
def no_secret(fleet: Fleet, user: str) -> None:
    status = _status(fleet, user)
    expect(SECRET not in status.model_dump_json(), "no key in the status", status)
