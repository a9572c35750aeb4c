@needs:organisations @needs:machines @needs:machine_lab @needs:personal_mcp
Feature: Personal MCP servers
  They come from the mcp.json on the user's own computer. The servers here are small shell scripts that speak MCP on
  their standard streams and list their tools in pages of three.

  Background:
    Given an organisation with Alice, Bob and the admin Root

  @MCP-001 @MUST @slow @witness:one-ready-server-is-online @witness:disabled-servers-count
  Scenario Outline: The state sums up the servers, and each has a card with its number of tools
    It is how a user finds out why an AI agent lacks a tool.
    Given Alice has a test machine whose mcp.json lists <servers>
    Then Alice's MCP status is "<state>" with <tools> tools, and the cards <cards>

    Examples:
      | servers                                 | state   | tools | cards                    |
      | mail (2 tools), wiki (3 tools)          | online  | 5     | mail (2), wiki (3)       |
      | mail (0 tools), wiki (disabled)         | online  | 0     | mail (0)                 |
      | mail (2 tools), wiki (crashes)          | partial | 2     | mail (2), wiki (down)    |
      | mail (is not installed), wiki (crashes) | offline | 0     | mail (down), wiki (down) |

  @MCP-002 @MUST @slow @witness:first-page-of-tools-only
  Scenario: Tools are counted over all pages
    Large servers list theirs a page at a time.
    Given Alice has a test machine whose mcp.json lists mail (7 tools)
    Then Alice's MCP status is "online" with 7 tools

  @MCP-003 @MUST @witness:no-servers-is-online @witness:all-disabled-is-online
  Scenario: Without servers the state is unconfigured
    "All of none are ready" is not online.
    Given Alice has a test machine whose mcp.json reads:
      """
      {"mcpServers": {}}
      """
    And Bob has a test machine
    And Root has a test machine whose mcp.json lists wiki (disabled)
    Then Alice's MCP status is "unconfigured" with 0 tools
    And Bob's MCP status is "unconfigured" with 0 tools
    And Root's MCP status is "unconfigured or offline" with 0 tools

  @MCP-004 @SHOULD @witness:broken-mcp-json-is-unconfigured
  Scenario: A broken mcp.json is not taken for an empty one
    Its owner must learn that there is something to mend.
    Given Alice has a test machine whose mcp.json reads:
      """
      {"mcpServers": {
      """
    Then Alice's MCP status is "offline" with 0 tools

  @MCP-005 @MUST @slow @witness:mcp-status-outlives-the-agent
  Scenario: The servers of a machine that has gone are offline, until it is back
    A remembered answer would promise tools that no call can reach.
    Given Alice has a test machine whose mcp.json lists mail (2 tools)
    And Alice's MCP status is "online" with 2 tools
    When Alice's agent is killed
    Then Alice's MCP status is "offline" with 0 tools
    When Alice's agent starts again
    Then Alice's MCP status is "online" with 2 tools

  @MCP-006 @MUST @slow @witness:mcp-status-shared-by-colleagues @witness:mcp-status-of-any-visible-machine
  Scenario: Each user is shown their own servers
    They are personal, and hold their owner's sign-ins. An admin without a computer has none.
    Given Alice has a test machine whose mcp.json lists mail (2 tools)
    And Bob has a test machine whose mcp.json lists wiki (1 tool)
    And Alice's MCP status is "online" with 2 tools
    Then Bob's MCP status is "online" with 1 tool, and the cards wiki (1)
    And Root's MCP status is "unconfigured or offline" with 0 tools, and the cards nothing

  @MCP-007 @MUST @slow @witness:mcp-error-quotes-the-entry
  Scenario: The status does not show the servers' keys
    mcp.json holds them in the clear, and they must stay on the computer.
    Given Alice has a test machine whose mcp.json lists mail (1 tool), wiki (crashes)
    And Alice's MCP status is "partial" with 1 tool
    Then Alice's MCP status does not show the key that mcp.json gives the servers

  @MCP-008 @MUST @needs:licences @witness:mcp-needs-professional
  Scenario: The lowest licence includes personal MCP
    `mcp.personal` is STANDARD.
    Given Alice's organisation has the licence STANDARD
    When Alice asks for the MCP status
    Then it succeeds

  @MCP-009 @MUST @needs:settings @witness:switch-spares-mcp
  Scenario: The organisation's switch stops it
    Asking starts programs on the user's computer.
    Given Alice has a test machine
    And Alice asks for the MCP status
    And Root switches sandboxes off
    When Alice asks for the MCP status
    Then it is refused as "disabled"
