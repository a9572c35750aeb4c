@needs:organisations @needs:machines @needs:machine_lab @needs:decisions
Feature: Every decision of the gate reaches the audit stream, once
  `T/` is the test machine's throwaway folder. An empty cell matches anything.

  Background:
    Given an organisation with Alice and the admin Root
    And Alice has a test machine with:
      | files   | T/work/notes, T/outside/plan, T/vault/key, T/shared/a |
      | links   | T/work/link -> T/outside/plan                         |
      | locks   | T/vault                                               |
      | grants  | T/shared for r                                        |
      | mode    | prompt                                                |
      | answers | allow_once, deny                                      |

  @DECISION-001 @MUST @witness:denials-not-recorded @witness:denial-recorded-as-allow @witness:silence-not-recorded
  @witness:listings-not-recorded @witness:deletions-not-recorded @witness:strict-denials-not-recorded
  Scenario: Each denial leaves one event that says so
    Denials are what an investigation looks for first: by a lock, by the owner, by the owner's silence, and by the
    strict mode.
    Given calls on Alice's machine are answered:
      | call   | target         | answer  |
      | read   | link           | allowed |
      | read   | T/vault/key    | denied  |
      | write  | T/outside/plan | denied  |
      | read   | T/outside/plan | denied  |
      | list   | T/vault        | denied  |
      | delete | T/vault/key    | denied  |
    And Root has a test machine with:
      | files | T/outside/plan |
      | mode  | strict         |
    And calls on Root's machine are answered:
      | call | target         | answer |
      | read | T/outside/plan | denied |
    Then Root finds exactly these decisions of Alice's machine:
      | source | verdict | path           | access |
      | path   | allow   | T/outside/plan | r      |
      | path   | deny    | T/vault/key    | r      |
      | path   | deny    | T/outside/plan | w      |
      | path   | deny    | T/outside/plan | r      |
      | path   | deny    | T/vault        |        |
      | path   | deny    | T/vault/key    |        |
    And Root finds exactly these decisions of Root's machine:
      | source | verdict | path           |
      | path   | deny    | T/outside/plan |

  @DECISION-002 @MUST @witness:allows-not-recorded @witness:repeats-collapsed @witness:granted-calls-not-recorded
  Scenario: Each allowed call leaves one event, also when it repeats the last
    What was read matters as much as what was refused, in the work folder and under a grant.
    Given Alice can read "T/shared/a"
    When Alice reads "notes" 24 times, up to eight at once
    Then Root finds 25 decisions of Alice's machine, no two with the same id

  @DECISION-003 @MUST @witness:lone-event-dropped
  Scenario: A lone event in a quiet time is delivered
    It may be the only trace.
    Given Alice can read "notes"
    Then Root finds exactly these decisions of Alice's machine:
      | source | verdict | path         |
      | path   | allow   | T/work/notes |

  @DECISION-004 @MUST @witness:commands-not-recorded
  Scenario: Commands are recorded, with the program that was denied or warned of
    A warning is of use only if somebody can find it.
    Given calls on Alice's machine are answered:
      | call | target      | answer  |
      | run  | scp a b     | denied  |
      | run  | curl a      | allowed |
      | run  | wget a      | allowed |
      | run  | osascript a | allowed |
    Then Root finds among others these decisions of Alice's machine:
      | source | verdict | matched command |
      | exec   | deny    | scp             |
      | exec   | warn    | curl            |
      | exec   | warn    | wget            |
      | exec   | warn    | osascript       |

  @DECISION-005 @MUST @witness:commands-not-recorded
  Scenario: An ordinary command leaves one allow and no warning
    Warnings that come with every command are not read.
    Given calls on Alice's machine are answered:
      | call | target      | answer  |
      | run  | echo curled | allowed |
    Then Root finds exactly these decisions of Alice's machine:
      | source | verdict |
      | exec   | allow   |

  @DECISION-006 @SHOULD @witness:command-text-recorded
  Scenario: A command's text stays out of the stream
    Commands carry passwords, and every admin reads the stream.
    Given calls on Alice's machine are answered:
      | call | target            | answer  |
      | run  | login hunter2     | allowed |
      | run  | curl -u a:hunter2 | allowed |
      | run  | scp hunter2 b     | denied  |
    Then Root finds the word "hunter2" in no decision of Alice's machine

  @DECISION-007 @MUST @witness:decisions-name-the-wrong-actor @witness:decisions-in-local-time
  @witness:calls-made-in-the-owners-name
  Scenario: An event says on which machine, for whom and when
    An event that blames the wrong person is worse than none.
    Given calls on Alice's machine are answered:
      | call | target      | answer  |
      | read | notes       | allowed |
      | read | T/vault/key | denied  |
    Then Root finds that each decision of Alice's machine names that machine, no actor but Alice, and its time
    And calls on Alice's machine are answered:
      | by   | call | target        | answer                           |
      | Root | read | T/vault/other | denied or forbidden or not_found |
    And Alice can read "notes"
    And of 3 or more decisions of Alice's machine, Root finds none about "T/vault/other" by anyone but Root

  @DECISION-008 @MUST @witness:batch-dropped-before-its-acknowledgement @witness:retry-gets-new-ids
  Scenario Outline: An upload that fails is repeated, and nothing is doubled
    The agent cannot tell a lost batch from a lost acknowledgement.
    Given Alice's agent <trouble>
    And Alice reads "notes" 3 times, up to eight at once
    And Alice's agent tries to upload its decisions
    And Alice reads "notes" 2 times, up to eight at once
    And Alice's agent tries to upload its decisions
    When Alice's agent is out of trouble
    Then Root finds 5 decisions of Alice's machine, no two with the same id

    Examples:
      | trouble                                    |
      | cannot reach the receiver of its decisions |
      | loses the acknowledgements of its uploads  |

  @DECISION-009 @MUST @witness:spool-in-memory @witness:retry-gets-new-ids
  Scenario Outline: Decisions that were not acknowledged survive the agent's death
    Laptops are shut in the middle of things.
    Given Alice's agent <trouble>
    And Alice reads "notes" 3 times, up to eight at once
    And Alice's agent tries to upload its decisions
    And Alice reads "notes" 2 times, up to eight at once
    And Alice's agent is killed
    And Alice's agent is out of trouble
    When Alice's agent starts again
    And Alice reads "notes" 2 times, up to eight at once
    Then Root finds 7 decisions of Alice's machine, no two with the same id

    Examples:
      | trouble                                    |
      | cannot reach the receiver of its decisions |
      | loses the acknowledgements of its uploads  |

  @DECISION-010 @MUST @witness:ids-restart-with-the-agent
  Scenario: Decisions after a restart are not taken for repeats of earlier ones
    Ids that count from one again would be dropped as duplicates.
    Given Alice reads "notes" 2 times, up to eight at once
    And Root finds 2 decisions of Alice's machine, no two with the same id
    When Alice's agent starts again
    And Alice reads "notes" 2 times, up to eight at once
    Then Root finds 4 decisions of Alice's machine, no two with the same id

  @DECISION-011 @MUST @witness:full-disk-goes-unnoticed @witness:full-disk-lets-commands-run
  Scenario Outline: A call that cannot be recorded is refused, or recorded later
    Filling the disk must not be a way to act unseen.
    Given Alice can read "notes"
    And Alice's agent cannot write its log of decisions
    Then Alice's call to <call> is either denied, or found by Root once the log can be written again

    Examples:
      | call               |
      | write "T/work/new" |
      | run "echo hello"   |

  @DECISION-012 @MUST @needs:terminals @witness:terminals-not-recorded
  Scenario: Allowing and denying a terminal are decisions too
    A terminal is the widest consent there is.
    Given calls on Alice's machine are answered:
      | call     | target | answer  |
      | terminal |        | allowed |
      | terminal |        | denied  |
    Then Root finds exactly these decisions of Alice's machine:
      | source | verdict |
      | pty    | allow   |
      | pty    | deny    |

  @DECISION-013 @MUST @needs:platform_audit @needs:enrollment @witness:decisions-in-the-platform-log @witness:revocation-among-decisions
  Scenario: Neither stream holds the other's events, and both outlast the machine
    Decisions are far more numerous, and would bury what admins did. They also need a licence of their own.
    Given calls on Alice's machine are answered:
      | call | target      | answer  |
      | read | notes       | allowed |
      | read | T/vault/key | denied  |
    And Root finds 2 decisions of Alice's machine, no two with the same id
    When Root revokes Alice's sandbox
    Then Root finds in the platform's audit log no event that mentions "vault", and none with the action path, exec, pty, allow or deny
    And Root finds exactly these decisions of Alice's machine:
      | source | verdict | path         |
      | path   | allow   | T/work/notes |
      | path   | deny    | T/vault/key  |

  @DECISION-014 @MUST @needs:platform_audit @needs:terminals @witness:terminal-not-audited
  @witness:refused-terminal-recorded-as-done
  Scenario: Opening a terminal is an act of the platform's as well
    It must be on record also where decisions are not licensed. One that the platform refused is not on record as
    opened.
    Given Root has a test machine
    And calls on Root's machine are answered:
      | by    | call     | target | answer                 |
      | Alice | terminal |        | forbidden or not_found |
    When Alice opens a terminal
    Then Root finds in the platform's audit log that Alice opened a terminal on Alice's machine

  @DECISION-015 @MUST @slow @witness:backlog-cut-to-one-batch
  Scenario: A backlog is delivered whole
    After an outage it fills more than one batch.
    Given Alice's agent cannot reach the receiver of its decisions
    And Alice reads "notes" 201 times, up to eight at once
    When Alice's agent is out of trouble
    Then Root finds 201 decisions of Alice's machine, no two with the same id

  @DECISION-016 @MUST @needs:enrollment @needs:dedicated @witness:dedicated-decisions-dropped
  Scenario: A dedicated machine's decisions arrive like any other's
    It belongs to no user, and everyone's work may run there.
    Given the team has a test machine with:
      | files | T/work/notes, T/vault/key |
      | locks | T/vault                   |
      | mode  | prompt                    |
    And calls on the team's machine are answered:
      | call | target      | answer  |
      | read | notes       | allowed |
      | read | T/vault/key | denied  |
    Then Root finds exactly these decisions of the team's machine:
      | source | verdict | path         |
      | path   | allow   | T/work/notes |
      | path   | deny    | T/vault/key  |
