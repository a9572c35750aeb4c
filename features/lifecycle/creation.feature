Feature: Creating sandboxes

  @LIFE-001 @MUST @about:lifecycle @about:readiness @sandboxes:3 @witness:ids-come-from-the-clock
  @witness:creates-share-one-sandbox @witness:results-are-cached-across-sandboxes
  Scenario: Sandboxes that are created at the same moment are separate and ready
    Agents start in bursts. Two callers that get one id, or one disk, work on each other's files.
    When 3 sandboxes are created at the same moment
    Then each is alive at once, with an id of its own
    And after each has written its number to "number.txt", each reads its own number there
    And each prints its own number for `cat number.txt`

  @LIFE-002 @MUST @about:lifecycle @about:timeout @slow @witness:failed-command-marks-it-dead
  Scenario: A command that goes wrong does not end its sandbox
    Agents run failing commands all day. A sandbox that then counts as dead takes their work with it.
    Given a sandbox
    And it is alive
    When it runs each of these, however they end:
      | exit 1          |
      | no-such-command |
      | kill -9 $$      |
    And it runs `sleep 30` with a time-out of 1 second
    Then it is still alive
    And `echo working` prints "working"

  @LIFE-003 @MUST @about:lifecycle @about:files @sandboxes:2 @slow @witness:reads-are-cached-by-name
  Scenario: Several sandboxes keep their own files and status through any sequence of calls
    Faults in bookkeeping show only in some order of calls. A model says what each sandbox must hold, and all are
    compared with it after every move. Moves are also made on sandboxes that have ended, which must refuse them.
    Reconnecting and pausing are left out where the target does not claim them.
    Then in any order of these moves over several sandboxes, each has only its own files and tells its true status:
      | write a file                |
      | append to a file by command |
      | remove a file by command    |
      | destroy                     |
      | destroy, and create another |
      | reconnect                   |
      | pause and resume            |

  @LIFE-004 @MUST @needs:setup @needs:list @exclusive @sandboxes:2 @witness:failed-setup-leaks-the-sandbox
  Scenario: A create that fails leaves no sandbox behind
    The caller has no handle on such a sandbox, so it runs, and is paid for, until somebody notices.
    Given a sandbox created with the set-up `echo ready > setup.txt`
    And `cat setup.txt` prints "ready"
    And the provider lists it
    Then creating one with the set-up `exit 3` raises, and the listing gains nothing

  @LIFE-005 @MUST @slow @about:timeout @sandboxes:1 @witness:silence-is-taken-for-idleness
  @witness:silent-request-is-sent-again
  Scenario: A sandbox whose only work is a quiet command is not idle
    No call arrives and nothing is printed during a build. HTTP clients often give up, or try again, after five or ten
    seconds. Gateways do so after 30 or 60.
    Given a new sandbox
    When it runs `echo x >> @log; sleep $QUIET; cat @log`, QUIET being 10.3 seconds, or 65 with the setting `real_time`
    Then the command succeeds
    And it prints "x"
