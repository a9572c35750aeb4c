@needs:organisations @needs:licences
Feature: Licences
  Tiers rise STANDARD, PROFESSIONAL, ENTERPRISE, and each includes those below.

  @LICENCE-001 @MUST @witness:tiers-do-not-nest
  Scenario Outline: Each tier includes its own features and those below
    A customer who pays for more must not lose what the cheaper tier had.
    Given an organisation with Alice
    When Alice's organisation has the licence <tier>
    Then Alice's organisation is licensed for exactly <features>

    Examples:
      | tier         | features                                                                    |
      | STANDARD     | mcp.personal                                                                |
      | PROFESSIONAL | mcp.personal and sandbox.user_pc                                            |
      | ENTERPRISE   | mcp.personal, sandbox.user_pc, sandbox.dedicated and sandbox.decision_audit |

  @LICENCE-002 @MUST @needs:enrollment @witness:licence-never-enforced @witness:licence-checked-only-at-invitation
  Scenario: A personal sandbox needs PROFESSIONAL, also to redeem a ticket from before
    The server enforces the licence at each step, for that organisation alone.
    Given an organisation with Alice and Bob
    And another organisation with Eve
    And Bob asks for a ticket
    When Alice's organisation has the licence STANDARD
    And Eve has an enrolled machine
    And Alice asks for a ticket
    Then it is refused as "unlicensed"
    When the machine "desktop" redeems Bob's ticket
    Then it is refused as "unlicensed"
    When Alice's organisation has the licence PROFESSIONAL
    And Alice asks for a ticket
    And the machine "desktop" redeems Bob's ticket
    Then Bob's sandbox is bound to the machine "desktop"

  @LICENCE-003 @MUST @needs:enrollment @needs:dedicated @witness:dedicated-on-personal-licence
  Scenario Outline: A dedicated sandbox needs ENTERPRISE
    The two managed modes are licensed apart.
    Given an organisation with the admin Ada
    And Ada creates the team's sandbox
    And Ada asks for a ticket for the team's sandbox
    When Ada's organisation has the licence PROFESSIONAL
    And <act>
    Then it is refused as "unlicensed"
    And the team's sandbox is "pending", with no machine

    Examples:
      | act                                             |
      | Ada creates another dedicated sandbox           |
      | Ada asks for a ticket for the team's sandbox    |
      | the machine "builder" redeems the team's ticket |

  @LICENCE-004 @MUST @needs:enrollment @needs:heartbeats @needs:dedicated @needs:routing
  @witness:licence-checked-only-at-invitation @witness:dedicated-on-personal-licence
  Scenario: Routing follows the licence as it is now
    A machine that was enrolled under a higher tier is not a licence. The direct mode needs none.
    Given an organisation with Alice and the admin Ada
    And Alice has an online machine
    And Ada has brought the team's sandbox online
    And Alice's calls for the team's sandbox go there
    When Alice's organisation has the licence PROFESSIONAL
    Then Alice's calls for the team's sandbox are refused as "unlicensed"
    And Alice's personal calls go to Alice's sandbox
    When Alice's organisation has the licence STANDARD
    Then Alice's personal calls are refused as "unlicensed"
    And Alice's direct calls go to the configured URL

  @LICENCE-007 @MUST @needs:process @witness:licence-in-memory
  Scenario: A restart keeps the licence
    Otherwise a tier that has lapsed comes back, or one that was paid for is lost.
    Given an organisation with Alice
    And Alice's organisation has the licence PROFESSIONAL
    When the platform restarts
    Then Alice's organisation is licensed for exactly mcp.personal and sandbox.user_pc
