@needs:organisations @needs:enrollment @needs:decisions @needs:decision_uploads
Feature: Storing and searching decisions
  The suite uploads batches itself, with a machine's credential. A second counts from one fixed instant. Searches are
  read in pages of two unless a step says otherwise.

  Background:
    Given an organisation with Alice, Bob and the admin Root
    And Alice has an enrolled machine
    And Bob has an enrolled machine

  @TRAIL-001 @MUST @witness:batch-with-a-repeat-is-dropped @witness:late-decisions-taken-for-repeats
  @witness:only-the-last-batch-is-remembered
  Scenario: A batch that overlaps an earlier one adds only what is new
    After a lost acknowledgement the agent sends old and new together. An early time does not make an event a repeat,
    since a computer's clock can be set back.
    Given Alice's machine uploads the decisions a and b
    When Alice's machine uploads the decisions b, c, c and d
    And Alice's machine uploads:
      | id | second |
      | a  | 0      |
      | e  | -60    |
    Then Root's searches of the decisions find:
      | filter | in any order  |
      |        | a, b, c, d, e |

  @TRAIL-002 @MUST @witness:repeats-checked-before-storing
  Scenario: Copies of one batch that arrive together are stored once
    A retry can overtake the upload that it repeats, on another replica.
    When Alice's machine uploads one batch of 30 decisions, 8 times at once
    Then Root finds each of the 30 decisions once, newest first, in pages of 100

  @TRAIL-003 @MUST @needs:process @witness:repeats-remembered-in-memory
  Scenario: Acknowledged decisions, and the knowledge that they were stored, survive a restart
    The agent has deleted its copy, or is about to send it again.
    Given Alice's machine uploads the decisions a and b
    When the platform restarts
    And Alice's machine uploads the decisions b and c
    Then Root's searches of the decisions find:
      | filter | in any order |
      |        | a, b, c      |

  @TRAIL-004 @MUST @witness:ids-shared-by-all-machines
  Scenario: One machine's ids do not suppress another's
    Otherwise a machine could erase a colleague's trail in advance.
    Given Alice's machine uploads the decision a
    When Bob's machine uploads the decision a
    Then Root's searches of the decisions find:
      | filter        | in any order |
      | machine Alice | a            |
      | machine Bob   | a            |

  @TRAIL-005 @MUST @witness:uploader-names-the-machine
  Scenario: A machine cannot write another's trail
    The credential says whose decisions they are, not the batch.
    Given Bob's machine uploads the decision a
    When Alice's machine uploads "forged" in the name of Bob's machine
    And a stranger uploads "forged" in the name of Bob's machine, with a made-up credential
    Then it is refused as "bad_credential"
    And Root's searches of the decisions find:
      | filter      | in any order |
      | machine Bob | a            |

  @TRAIL-006 @MUST @witness:revoked-machine-still-uploads
  Scenario: A revoked machine uploads no more, and its trail stays
    Its credential may be in a thief's hands.
    Given Alice's machine uploads the decision a
    And Root revokes Alice's sandbox
    When Alice's machine uploads the decision b
    Then it is refused as "revoked or bad_credential"
    And Root's searches of the decisions find:
      | filter        | in any order |
      |               | a            |
      | machine Alice | a            |

  @TRAIL-007 @MUST @witness:until-is-inclusive @witness:filter-applied-after-paging @witness:filter-drops-the-zone
  Scenario: Each filter narrows the search, alone and with others
    An empty answer is taken to mean that nothing happened.
    Given Alice's machine uploads:
      | id | second | source | verdict |
      | e  | 50     | path   | allow   |
      | a  | 10     | path   | deny    |
      | c  | 30     | exec   | warn    |
      | f  | 60     | pty    | allow   |
    And Bob's machine uploads:
      | id | second | source | verdict |
      | b  | 20     | exec   | deny    |
      | d  | 40     | path   | allow   |
    Then Root's searches of the decisions find:
      | filter                                   | newest first     |
      |                                          | f, e, d, c, b, a |
      | verdict deny                             | b, a             |
      | verdict warn                             | c                |
      | source path                              | e, d, a          |
      | source pty                               | f                |
      | machine Bob                              | d, b             |
      | source path, verdict allow               | e, d             |
      | machine Alice, source exec, verdict deny | nothing          |
      | since 30                                 | f, e, d, c       |
      | since 30.5                               | f, e, d          |
      | until 30                                 | b, a             |
      | since 20 in UTC+8, until 50 in UTC-8     | d, c, b          |

  @TRAIL-008 @MUST @witness:cursor-is-only-a-time
  Scenario Outline: Pages hold each decision once, also where many share one instant
    A page's edge must not swallow the rest of its second.
    Given Alice's machine uploads <count> decisions, seven in each second
    Then Root finds each of the <count> decisions once, newest first, in pages of <size>

    Examples:
      | count | size |
      | 20    | 5    |
      | 200   | 99   |

  @TRAIL-009 @MUST @witness:cursor-is-an-offset
  Scenario: Pages stay right while decisions keep arriving
    On a live fleet they always do.
    Given Alice's machine uploads 20 decisions, seven in each second
    Then Root finds each of the 20 decisions once in pages of 6, while Bob's machine adds newer ones

  @TRAIL-010 @MUST @witness:members-read-decisions @witness:members-read-a-machines-decisions
  Scenario: Only admins read decisions
    They show the names of colleagues' private files.
    Given Alice's machine uploads the decision a
    And Root searches the decisions
    When Bob searches the decisions
    Then it is refused as "forbidden or not_found"
    When Bob searches the decisions with the filter "machine Alice"
    Then it is refused as "forbidden or not_found"

  @TRAIL-011 @MUST @witness:machine-filter-crosses-organisations
  Scenario: Another organisation's admin finds none of them, even by the machine's id
    An id is no secret.
    Given another organisation with the admin Eve
    And Alice's machine uploads the decision a
    And Root's searches of the decisions find:
      | filter        | in any order |
      | machine Alice | a            |
    Then Eve finds no decision, with or without the filter "machine Alice"

  @TRAIL-012 @MUST @needs:licences @witness:decisions-need-no-licence
  Scenario: Reading decisions needs the ENTERPRISE licence, and a lapse deletes none
    The licence is checked by the server, at each call.
    Given Alice's machine uploads the decision a
    And Root searches the decisions
    And Root's organisation has the licence PROFESSIONAL
    When Root searches the decisions
    Then it is refused as "unlicensed"
    When Root's organisation has the licence ENTERPRISE
    Then Root's searches of the decisions find:
      | filter | in any order |
      |        | a            |

  @TRAIL-013 @MUST @witness:decisions-stamped-on-arrival
  Scenario: A decision is kept as it was sent
    It may arrive days late, and file names hold any character.
    When Alice's machine uploads:
      | id | second | source | verdict | path                  | access | session | reason | matched_command |
      | a  | 1.25   | exec   | deny    | /项目/it's "100%" <b> | w      | one     | why    | scp             |
    Then Root finds that decision with every field as it was sent:
      | id | second | source | verdict | path                  | access | session | reason | matched_command |
      | a  | 1.25   | exec   | deny    | /项目/it's "100%" <b> | w      | one     | why    | scp             |
