@needs:organisations @needs:enrollment @needs:platform_audit
Feature: The platform's audit log
  It holds what the platform and its users do: enrol, revoke, route, open a terminal.

  Background:
    Given an organisation with Alice, Bob and the admin Root
    And Alice has an enrolled machine
    And Bob has an enrolled machine

  @AUDIT-001 @MUST @witness:audit-ignores-a-filter @witness:audit-page-skips-an-event @witness:audit-names-the-owner
  @witness:pending-revocation-not-audited
  Scenario: Each act is there once, with who did it, and can be found by filters
    "Who revoked my machine?" must have an answer.
    When Root revokes Alice's sandbox
    And Bob revokes Bob's sandbox
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter                   | actor, action and machine, newest first                               |
      |                          | Bob revoke Bob, Root revoke Alice, Bob enroll Bob, Alice enroll Alice |
      | action revoke            | Bob revoke Bob, Root revoke Alice                                     |
      | actor Root               | Root revoke Alice                                                     |
      | machine Alice            | Root revoke Alice, Alice enroll Alice                                 |
      | action enroll, actor Bob | Bob enroll Bob                                                        |
      | outcome refused          | nothing                                                               |
    When Root asks for a ticket
    And Root revokes Root's sandbox
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter                      | actor, action and machine, newest first |
      | action revoke, machine Root | Root revoke Root                        |

  @AUDIT-002 @MUST @witness:audit-records-refusals-as-done @witness:refused-enrollment-recorded-as-done
  Scenario: An act that was refused is not on record as done
    The log would accuse somebody of what never happened.
    Given Bob has tried in vain to revoke Alice's machine
    When the machine "intruder" redeems Alice's ticket
    Then it is refused as "ticket_used, ticket_invalid or slot_taken"
    When Bob revokes Bob's sandbox
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter        | actor, action and machine, newest first |
      | action revoke | Bob revoke Bob                          |
      | machine Alice | Alice enroll Alice                      |

  @AUDIT-003 @MUST @needs:routing @needs:heartbeats @witness:routes-not-audited @witness:refused-route-recorded-as-done
  Scenario: Routing a call is on record
    It shows whose computer an AI agent was sent to. A call that went nowhere is not on record as done.
    Given Alice's machine beats
    And Root's personal calls are refused as "no_sandbox"
    And Alice's personal calls go to Alice's sandbox
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter       | actor, action and machine, newest first |
      | action route | Alice route Alice                       |

  @AUDIT-004 @MUST @witness:audit-ignores-a-filter
  Scenario: A period includes its start and not its end
    Exports of one day after another must neither overlap nor leave a gap.
    Given Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter | actor, action and machine, newest first |
      |        | Bob enroll Bob, Alice enroll Alice      |
    Then for the time of each event, Root's filter `since` takes that instant in and `until` leaves it out

  @AUDIT-005 @MUST @witness:members-read-the-audit-log @witness:members-read-a-machines-audit-log
  Scenario: Only admins read it
    It shows what colleagues do.
    Given Root searches the platform's audit log
    When Alice searches the platform's audit log
    Then it is refused as "forbidden or not_found"
    When Alice searches the platform's audit log for Bob's machine
    Then it is refused as "forbidden or not_found"

  @AUDIT-006 @MUST @witness:audit-crosses-organisations
  Scenario: Another organisation's admin finds none of it, whatever the filter
    An id is no secret.
    Given Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter      | actor, action and machine, newest first |
      | actor Alice | Alice enroll Alice                      |
    And another organisation with the admin Eve
    Then Eve's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter        | actor, action and machine, newest first |
      |               | nothing                                 |
      | machine Alice | nothing                                 |
      | actor Alice   | nothing                                 |

  @AUDIT-007 @MUST @needs:licences @witness:audit-needs-enterprise
  Scenario: It needs no ENTERPRISE licence
    Only the stream of decisions does.
    Given Root's organisation has the licence PROFESSIONAL
    When Root searches the platform's audit log
    Then it succeeds

  @AUDIT-008 @SHOULD @needs:routing @needs:heartbeats @witness:audit-merges-repeats
  Scenario: An act that repeats the last is on record again
    Two calls to somebody's computer are not one. A platform may record only when a route is made or changed.
    Given Alice's machine beats
    And Alice's personal calls go to Alice's sandbox
    When Alice's personal calls go to Alice's sandbox
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter       | actor, action and machine, newest first |
      | action route | Alice route Alice, Alice route Alice    |

  @AUDIT-009 @MUST @needs:dedicated @needs:routing @needs:heartbeats @witness:dedicated-machines-not-audited
  Scenario: A physical dedicated machine is on record like any other
    Its type is called `agent_direct`, but only the mode of that name goes without an audit.
    Given Root has brought the team's sandbox online
    And Alice's calls for the team's sandbox go there
    When Root revokes the team's sandbox
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter                    | actor, action and machine, newest first    |
      | actor Alice, action route | Alice route the team                       |
      | actor Root                | Root revoke the team, Root enroll the team |

  @AUDIT-010 @MUST @needs:dedicated @needs:machines @needs:machine_lab @needs:terminals
  @witness:dedicated-terminal-not-audited
  Scenario: Opening a terminal on a dedicated machine is on record
    Several people can open one there, and the log must say who did.
    Given the team has a test machine with:
      | mode    | prompt     |
      | answers | allow_once |
    And calls on the team's machine are answered:
      | by   | call     | target | answer  |
      | Root | terminal |        | allowed |
    Then Root finds in the platform's audit log that Root opened a terminal on the team's machine

  @AUDIT-011 @MUST @needs:messages @needs:identity @needs:heartbeats @witness:messages-routed-unaudited
  Scenario: Routing a message is on record
    That is how most calls reach a computer.
    Given Alice's machine beats
    And Root links Alice to "Alice" on wecom
    And Alice writes on wecom in English
    And Alice's message is routed to Alice's sandbox
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter       | actor, action and machine, newest first |
      | action route | Alice route Alice                       |

  @AUDIT-012 @MUST @needs:machines @witness:deletion-audited-without-its-actor
  Scenario: Deleting a machine is on record as a revocation, with who did it
    It is a second way to the same end.
    When Root takes Alice's machine out of service by deleting it
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter        | actor, action and machine, newest first |
      | action revoke | Root revoke Alice                       |

  @AUDIT-013 @MUST @needs:process @witness:audit-log-lost-at-restart
  Scenario: The log outlasts a restart, and goes on where it stopped
    It is read long after the act, and every update restarts the platform.
    Given Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter | actor, action and machine, newest first |
      |        | Bob enroll Bob, Alice enroll Alice      |
    When the platform restarts
    And Root revokes Alice's sandbox
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter | actor, action and machine, newest first               |
      |        | Root revoke Alice, Bob enroll Bob, Alice enroll Alice |

  @AUDIT-014 @MUST @needs:dedicated @witness:docker-sandboxes-not-audited
  Scenario: Revoking a Docker sandbox is on record
    The organisation's work ran there, whatever kind of machine it was.
    Given Root creates the team's sandbox of the kind "docker" with the image "tools:2"
    When Root revokes the team's sandbox
    Then Root's searches of the platform's audit log, in pages of two, find these acts that succeeded:
      | filter        | actor, action and machine, newest first |
      | action revoke | Root revoke the team                    |
