@needs:sessions @sandboxes:1
Feature: Sessions and environments

  @SESSION-001 @MUST @L1 @witness:events-live-in-the-sandbox @witness:only-live-sessions-are-listed
  Scenario: A session can be read after its sandbox is destroyed
    The session is the only account of what the agent did. It must not end with the place where that happened.
    Given a session that has printed "first", "报告 {QUOTE}quoted{QUOTE} {U+2028} {BACKSLASH}n" and "third"
    When its sandbox is destroyed
    Then its events hold every command and output so far, in order
    And it is found by its task id, with the id of that sandbox beside its own

  @SESSION-002 @MUST @L1 @L8 @witness:a-killed-turn-wipes-the-log @witness:a-killed-command-succeeds
  Scenario: A session outlives a sandbox that is destroyed in the middle of a command
    A turn that never ends is where a log is most easily left unreadable.
    Given a session that has printed "before"
    When its sandbox is destroyed while a command sleeps
    Then that command is not reported as a success
    And its events hold every command and output so far, in order
    And the session exists, and its environment is gone

  @SESSION-003 @MUST @about:lifecycle @L1 @L8 @slow @witness:status-is-never-refreshed
  Scenario: A session outlives a sandbox that expires
    Nobody tells the platform of an expiry. It has to ask the provider.
    Given a session with a sandbox that lives 2 s, which has printed "before"
    When that time has passed
    Then the session exists, and its environment is gone
    And its events hold every command and output so far, in order

  @SESSION-004 @MUST @L1 @needs:process @witness:sessions-live-in-memory @witness:events-wait-in-a-buffer
  Scenario: Sessions survive a crash of the platform
    An event that was acknowledged is on disk, not in a buffer.
    Given a session that has printed "first" and "second"
    When the platform crashes and restarts
    Then it is found by its task id, with the id of that sandbox beside its own
    And its events hold every command and output so far, in order

  @SESSION-005 @MUST @L8 @needs:process @witness:rejoining-starts-afresh
  Scenario: After a restart, a session has its files or is told that they are gone
    An agent that believes its edits are still there builds on nothing.
    Given a session that has written the file "draft.txt"
    When the platform crashes and restarts
    And the session is resumed, after giving up a sandbox that cannot be reached
    Then either "draft.txt" is still there, or the session was told that it lost uncommitted-files

  @SESSION-006 @MUST @needs:process @needs:session_faults @witness:appends-glue-on-to-a-torn-record
  Scenario: A torn last record costs only that record
    If the next event is written on to the torn one, an acknowledged event is lost with it.
    Given a session that has printed "before"
    When the last record of its store is torn
    And the platform crashes and restarts
    Then its events hold every command and output so far, in order
    When it prints "after", in a new sandbox if the old one did not survive
    And the platform crashes and restarts
    Then its events hold every command and output so far, in order

  @SESSION-007 @MUST @about:lifecycle @L8 @witness:one-answer-for-both @witness:every-session-exists
  Scenario: Status answers two questions apart
    "The session is there" says nothing of whether a command can run, and the reverse.
    Given a session
    Then the session exists, and its environment exists
    When its sandbox is destroyed
    And its sandbox is destroyed
    Then the session exists, and its environment is gone
    And a session id that was never given out has neither a session nor an environment

  @SESSION-008 @MUST @needs:sandbox_faults @witness:status-goes-by-the-deadline
  Scenario: Status follows the provider when a sandbox ends behind the platform's back
    Sandboxes crash, and operators delete them.
    Given a session that has printed "before"
    When its sandbox crashes behind the platform's back
    Then the session exists, and its environment is gone
    And its events hold every command and output so far, in order

  @SESSION-009 @MUST @needs:sandbox_faults @witness:unreachable-means-gone
  Scenario: An unreachable provider makes the environment unknown
    Taken for gone, a working sandbox is abandoned. Taken for alive, a dead one is relied on.
    Given a session that has written the file "draft.txt"
    When the provider cannot be reached
    Then the session exists, and its environment is unknown
    And its events hold every command and output so far, in order
    When the provider can be reached again
    Then the session exists, and its environment exists
    And "draft.txt" is still there

  @SESSION-010 @MUST @about:lifecycle @L8 @witness:resuming-hides-the-loss @witness:resuming-starts-a-new-log
  Scenario: A resumed session gets a new sandbox and is told what did not survive
    The conversation goes on, so nothing else would tell the agent that the machine is another.
    Given a session that has written the file "draft.txt"
    And its sandbox is destroyed
    When the session is resumed
    Then it is the same session with another sandbox
    And either "draft.txt" is still there, or the session was told that it lost uncommitted-files, processes, ad-hoc-installs, local-databases, caches, unreturned-logs
    And the session exists, and its environment exists
    And its events hold every command and output so far, in order

  @SESSION-011 @MUST @about:lifecycle @L8 @witness:a-dead-sandbox-falls-back-to-the-host @witness:a-dead-sandbox-is-quietly-replaced
  Scenario: A command for a dead sandbox fails, and runs nowhere else
    On the host it would have none of the limits that it was sent to a sandbox for.
    Given a session that has printed "before"
    And its sandbox is destroyed
    When a command is sent that would leave a marker on the machine that runs the suite
    Then it is refused with "environment_gone"
    And there is no such marker, and no output of that command in the session

  @SESSION-012 @MUST @needs:sandbox_faults @witness:a-failing-sandbox-falls-back-to-the-host
  Scenario Outline: A command for a sandbox that stops answering runs nowhere else
    A retry on the host, with a warning in a log, is how isolation is lost unnoticed.
    Given a session that has printed "before"
    And <trouble>
    When a command is sent that would leave a marker on the machine that runs the suite
    Then it is refused with "environment_gone" or "unavailable"
    And there is no such marker, and no output of that command in the session

    Examples:
      | trouble                                        |
      | its sandbox crashes behind the platform's back |
      | the provider cannot be reached                 |

  @SESSION-013 @MUST @needs:sandbox_faults @witness:no-sandbox-means-the-host
  Scenario: A sandbox that cannot start is not replaced by the host
    Whoever asked for a sandbox must learn that there is none.
    Given a task id for which the provider cannot be reached
    When a session is opened for it, and sent a command that would leave a marker on the machine that runs the suite
    Then it is refused with "environment_gone" or "unavailable"
    And there is no such marker, and no output of that command in the session

  @SESSION-014 @MUST @sandboxes:2 @witness:sessions-share-a-sandbox
  Scenario: Sessions share neither files nor events
    One task's files and history are not another's to see.
    Given a session that has written the file "draft.txt"
    When a second session is opened
    Then the second has another sandbox, no file "draft.txt" and no event of the first

  @SESSION-015 @MUST @witness:only-the-latest-events-are-kept
  Scenario: Commands that are sent at the same moment are all recorded
    Writers that overlap must not overwrite each other, and a long session must keep its beginning.
    Given a session that has printed "before"
    When 12 commands are sent to it at the same moment
    And its sandbox is destroyed
    Then its events hold every command and output so far, in order

  @SESSION-016 @MUST @L1 @witness:failed-commands-leave-no-output
  Scenario: A command that fails is in the session, with what it wrote to stderr
    These are the turns that someone comes back to read.
    Given a session that has printed "before"
    When a command writes to stderr and fails
    And its sandbox is destroyed
    Then its events hold every command and output so far, in order

  @SESSION-017 @MUST @slow @witness:events-end-after-a-page @witness:long-output-is-cut-in-the-record
  Scenario: A long session is read back whole
    Stores hand out pages and cut long values. A short session fits in one page, and a real one does not.
    Given a session that has printed "before"
    When 130 commands are sent to it, one after the other
    And a command prints 70000 characters
    And its sandbox is destroyed
    Then its events hold every command and output so far, in order

  @SESSION-018 @MUST @L1 @witness:repeated-events-are-merged @witness:repeated-turns-are-replayed
  Scenario: A turn that repeats an earlier one runs again, and is recorded again
    Agents run the same tests over and over. A record that merges equal turns hides how often they ran, and when.
    Given a session
    When one command is sent to it twice in a row, and again after another
    Then that command has run 3 times
    And each time it added its text and its output to the events
