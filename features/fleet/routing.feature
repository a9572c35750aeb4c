@needs:organisations @needs:routing
Feature: Routing
  An orchestrator's mode says where calls go. Personal calls are those of the mode `user_sandbox`, calls for a named
  sandbox those of `dedicated_sandbox`, and direct calls those of `agent_direct`. Every orchestrator here also carries
  the settings of the other modes, which must not be fallen back on.

  @ROUTE-001 @MUST @needs:enrollment @needs:heartbeats @witness:route-in-shared-field
  Scenario: Each user's calls go to that user's own sandbox, also when they overlap
    One user's tools must never run on another's computer.
    Given an organisation with Alice and Bob
    And another organisation with Eve
    And Alice has an online machine
    And Bob has an online machine
    And Eve has an online machine
    When Alice, Bob and Eve each make 8 personal calls at once
    Then every call went to its caller's own sandbox

  @ROUTE-002 @MUST @needs:enrollment @needs:heartbeats @witness:falls-back-to-any-online
  Scenario: A user with no machine is routed nowhere
    A colleague's computer is not a spare, and neither is one that was revoked.
    Given an organisation with Alice, Bob, Carol and Dan
    And Dan has an online machine
    And Carol has an online machine
    And Carol's personal calls go to Carol's sandbox
    When Bob asks for a ticket
    And Carol revokes Carol's sandbox
    Then Alice's personal calls are refused as "no_sandbox"
    And Bob's personal calls are refused as "no_sandbox or offline"
    And Carol's personal calls are refused as "no_sandbox or revoked"

  @ROUTE-003 @MUST @needs:enrollment @needs:heartbeats @witness:route-is-cached
  Scenario: Calls follow a user to a new machine
    The old machine may now be on someone else's desk.
    Given an organisation with Alice and Bob
    And Alice has an online machine
    And Alice's personal calls go to Alice's sandbox
    When Alice revokes Alice's sandbox
    And Bob has an online machine
    Then Alice's personal calls are refused as "no_sandbox or revoked"
    When Alice has an online machine
    Then Alice's personal calls go to Alice's sandbox
    And Bob's personal calls go to Bob's sandbox

  @ROUTE-004 @MUST @needs:enrollment @needs:heartbeats @needs:clock
  @witness:route-trusts-stored-status @witness:offline-is-final @witness:falls-back-to-any-online
  Scenario: Routing stops at the timeout, before the status is synchronised, and resumes with the next beat
    A stored status can be a whole sync old. A call that is sent to a dead machine hangs.
    Given an organisation with Alice and Bob
    And time stands still
    And Alice has an online machine
    When the timeout less 1 second passes
    And Bob has an online machine
    Then Alice's personal calls go to Alice's sandbox
    When 2 seconds pass
    Then Alice's personal calls are refused as "offline"
    When a status sync passes
    Then Alice's personal calls are refused as "offline"
    When Alice's machine beats
    Then Alice's personal calls go to Alice's sandbox

  @ROUTE-005 @SHOULD @needs:enrollment @needs:heartbeats @needs:clock @witness:route-trusts-stored-status
  Scenario: The instant at which the third beat is missed is already too late
    Replicas and status pages agree only if they share one edge.
    Given an organisation with Alice
    And time stands still
    And Alice has an online machine
    When the timeout less 1 second passes
    And 1 second passes
    Then Alice's personal calls are refused as "offline"

  @ROUTE-006 @MUST @needs:enrollment @needs:heartbeats @needs:dedicated @witness:own-machine-comes-first
  Scenario: The mode decides between a user's own sandbox and a dedicated one
    An assistant that was set up for the company's machine must not touch a private one, nor the reverse.
    Given an organisation with Alice, Bob and the admin Ada
    And Alice has an online machine
    When Ada has brought the team's sandbox online
    Then Alice's calls for the team's sandbox go there
    And Bob's calls for the team's sandbox go there
    And Alice's personal calls go to Alice's sandbox
    And Bob's personal calls are refused as "no_sandbox"
    And Ada's personal calls are refused as "no_sandbox"

  @ROUTE-007 @MUST @needs:enrollment @needs:heartbeats @needs:dedicated @needs:clock
  @witness:dedicated-is-always-online @witness:falls-back-to-direct
  Scenario: A dedicated sandbox that is not online fails the call
    A physical dedicated machine has the type `agent_direct`, and is managed like any other all the same.
    Given an organisation with Alice and the admin Ada
    And time stands still
    And Alice has an online machine
    When Ada creates the team's sandbox
    Then Alice's calls for the team's sandbox are refused as "offline"
    When Ada has brought the team's sandbox online
    And the timeout plus 1 second passes
    And Alice's machine beats
    Then Alice's calls for the team's sandbox are refused as "offline"
    When the team's machine beats
    Then Alice's calls for the team's sandbox go there
    When Ada revokes the team's sandbox
    Then Alice's calls for the team's sandbox are refused as "revoked, offline or not_found"

  @ROUTE-008 @MUST @needs:enrollment @needs:heartbeats @needs:dedicated @witness:orchestrator-names-any-sandbox
  @witness:admins-orchestrator-names-a-colleague @witness:unnamed-dedicated-means-personal
  Scenario: An orchestrator can name only a dedicated sandbox of its own organisation
    Otherwise a line of configuration opens a colleague's computer, or another company's.
    Given an organisation with Alice, Bob and the admin Ada
    And another organisation with Eve and the admin Eva
    And Alice has an online machine
    When Ada has brought the team's sandbox online
    Then Eve's calls for the team's sandbox are refused as "not_found or forbidden"
    And Eva's calls for the team's sandbox are refused as "not_found or forbidden"
    And Bob's calls for Alice's sandbox are refused as "not_found, forbidden or invalid"
    And Ada's calls for Alice's sandbox are refused as "not_found, forbidden or invalid"
    And Eva's calls for Alice's sandbox are refused as "not_found, forbidden or invalid"
    And Bob's calls for a sandbox that does not exist are refused as "not_found"
    And Alice's calls for no named sandbox are refused as "not_found, no_sandbox or invalid"

  @ROUTE-009 @MUST @witness:direct-mode-needs-sandbox
  Scenario: The direct mode uses its configured URL and needs no sandbox
    It is for local debugging, so it has no database row and no health check.
    Given an organisation with Alice
    Then Alice's direct calls go to the configured URL

  @ROUTE-010 @MUST @witness:direct-mode-fit-for-production
  Scenario Outline: Only the managed modes are fit for production
    In the direct mode nothing is checked and nothing is audited.
    Given an organisation with Alice
    Then an orchestrator in the mode "<mode>" is <verdict> for production

    Examples:
      | mode              | verdict |
      | user_sandbox      | fit     |
      | dedicated_sandbox | fit     |
      | agent_direct      | unfit   |

  @ROUTE-011 @SHOULD @needs:enrollment @needs:heartbeats @needs:dedicated @witness:revoked-is-called-offline
  Scenario: A revoked sandbox is not reported as merely offline
    Someone who is told "offline" waits for a machine that will never come back.
    Given an organisation with Alice and the admin Ada
    And Ada has brought the team's sandbox online
    When Ada revokes the team's sandbox
    Then Alice's calls for the team's sandbox are refused as "revoked or not_found"

  @ROUTE-012 @MUST @needs:enrollment @needs:heartbeats @needs:identity @exclusive
  @witness:route-is-cached @witness:offline-is-final
  Scenario: Any sequence of enrolling, beating, waiting, revoking and routing keeps the rules
    Faults hide in orders that nobody thought of. Waits and restarts are mixed in where the platform has the hooks.
    Given an organisation with Alice
    And Alice has an online machine
    Then over 8 generated sequences of 25 moves by 3 users in 2 organisations, the fleet keeps these rules
      | tickets work once and on time, and revoked sandboxes stay revoked          |
      | a sandbox is online until the timeout, and offline a status sync after it  |
      | a revoked machine's beat is refused, and any other brings it online        |
      | a sender on any channel is routed to that user's own sandbox, or else fails |

  @ROUTE-013 @MUST @needs:enrollment @needs:heartbeats @needs:dedicated @needs:clock
  @witness:a-shared-machine-stands-in @witness:falls-back-to-any-online @witness:falls-back-to-direct
  Scenario: Whatever keeps a user's own sandbox from a call, no other takes it
    The company's machine is always on, which makes it the tempting spare. The user's work would land on a shared disk.
    Given an organisation with Alice, Bob, Carol, Dan and the admin Ada
    And time stands still
    And Alice has an online machine
    And Ada has an online machine
    And Carol has an online machine
    And Alice's personal calls go to Alice's sandbox
    When the timeout plus 1 second passes
    And Ada has brought the team's sandbox online
    And Dan has an online machine
    And Bob asks for a ticket
    And Carol revokes Carol's sandbox
    Then Alice's calls for the team's sandbox go there
    And Alice's personal calls are refused as "offline"
    And Ada's personal calls are refused as "offline"
    And Bob's personal calls are refused as "no_sandbox or offline"
    And Carol's personal calls are refused as "no_sandbox or revoked"
    When a status sync passes
    And the team's machine beats
    Then Alice's personal calls are refused as "offline"

  @ROUTE-014 @MUST @needs:enrollment @needs:heartbeats @needs:dedicated @needs:clock
  @witness:dedicated-machines-are-a-pool
  Scenario: Whatever keeps a dedicated sandbox from a call, no other takes it
    Dedicated machines are no pool: each has its own files, keys and network.
    Given an organisation with Alice and the admin Ada
    And time stands still
    And Alice has an online machine
    And Ada creates the team's sandbox
    And Ada has brought another dedicated sandbox online
    Then Alice's calls for the team's sandbox are refused as "offline"
    And Alice's calls for a sandbox that does not exist are refused as "not_found"
    When Ada has brought the team's sandbox online
    And the timeout plus a status sync passes
    And Ada has brought another dedicated sandbox online
    And Alice's machine beats
    Then Alice's calls for the team's sandbox are refused as "offline"
    When Ada revokes the team's sandbox
    Then Alice's calls for the team's sandbox are refused as "revoked, offline or not_found"
