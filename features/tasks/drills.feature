@needs:tasks @needs:workspaces @needs:artifacts
Feature: Drills
  After each failure the platform says who takes over, why, which data still exists and which must be made again.

  Background:
    Given a workspace with "app.py" holding "v1"

  @DRILL-001 @MUST @L7 @needs:sessions @sandboxes:1 @witness:destruction-is-no-failure @witness:lost-files-stay-lost
  Scenario: The sandbox is destroyed mid-task, and the owner takes over
    The drill ends when the missing file has been made again.
    Given a running task with:
      | inputs  | "app.py"                 |
      | returns | "fix.patch", "build.log" |
      | owner   | developer "Ada"          |
    And "fix.patch" is returned holding "diff"
    And there is nothing to hand over
    When its sandbox is destroyed
    Then the developer "Ada" takes over, because of sandbox_destroyed
    And "fix.patch" still exists, and "build.log" must be made again
    When the session is resumed
    Then "build.log" is expected
    And there is nothing to hand over
    When its sandbox runs: cat app.py > build.log
    And the files are collected
    Then "build.log" is persisted holding "v1"
    And the task can be completed

  @DRILL-002 @MUST @L7 @L2 @needs:sessions @sandboxes:1 @slow @witness:expiry-is-no-failure
  Scenario: The sandbox expires mid-task
    Nobody is there when it happens.
    Given a task with a sandbox that lives 2 s, which has returned "fix.patch" and still owes "build.log"
    When that time has passed
    Then the operator "night rota" takes over, because of sandbox_expired or sandbox_lost
    And "fix.patch" still exists, and "build.log" must be made again
    And "build.log" is lost

  @DRILL-003 @MUST @needs:sessions @needs:sandbox_faults @sandboxes:1 @witness:every-end-is-an-expiry
  Scenario Outline: The sandbox ends behind the platform's back
    A longer lifetime cures one of these and not the other.
    Given a running task
    When its sandbox <ends> behind the platform's back
    Then the operator "night rota" takes over, because of <cause>

    Examples:
      | ends    | cause           |
      | crashes | sandbox_lost    |
      | expires | sandbox_expired |

  @DRILL-004 @MUST @L7 @witness:every-failure-goes-to-the-platform @witness:everything-must-be-redone
  Scenario Outline: The task fails
    The owner is the one that the task named, not a default queue.
    Given a task with:
      | returns | "fix.patch", "build.log" |
      | owner   | <role> "<name>"          |
    And "build.log" is returned holding "3 tests failed"
    When the task fails because "the tests do not pass"
    Then the <role> "<name>" takes over, because of task_failed
    And the reason for the handoff mentions "the tests do not pass"
    And "build.log" still exists, and "fix.patch" must be made again

    Examples:
      | role      | name         |
      | platform  | runtime team |
      | developer | 李娜         |
      | operator  | night rota   |

  @DRILL-005 @MUST @L7 @witness:a-failed-return-tells-nobody
  Scenario Outline: The file return fails
    The sender may be gone, so a refusal to the sender tells nobody.
    Given a task that must return "fix.patch" and "build.log"
    And "build.log" is returned holding "log"
    When "fix.patch" is sent holding "diff", but <flaw>
    Then it is refused with "<cause>"
    And the operator "night rota" takes over, because of return_failed
    And the reason for the handoff mentions "fix.patch"
    And "build.log" still exists, and "fix.patch" must be made again

    Examples:
      | flaw                                  | cause      |
      | its last byte is lost                 | cut_off    |
      | it is labelled with another task's id | other_task |

  @DRILL-006 @MUST @L6 @needs:mac @needs:stand_in_mac @witness:a-failed-build-tells-nobody
  Scenario: The Mac build fails
    The patch is still good, and the log is what its owner needs first.
    Given a task for a developer-id signature whose approved patch waits for the Mac
    When the Mac's build fails with the log "error: no such module"
    Then the build log on record is "error: no such module"
    And the operator "night rota" takes over, because of mac_build_failed
    And "fix.patch" still exists, and nothing must be made again

  @DRILL-007 @MUST @L7 @needs:sessions @sandboxes:1 @witness:clean-up-hides-the-cause
  Scenario: Cleaning up after a failure does not hide its cause
    The sandbox of a failed task is destroyed as a matter of course.
    Given a running task that must return "fix.patch"
    And the task fails because "the tests do not pass"
    When its sandbox is destroyed
    Then the operator "night rota" takes over, because of task_failed
    And nothing still exists, and "fix.patch" must be made again

  @DRILL-008 @MUST @L7 @needs:process @witness:handoffs-live-in-memory
  Scenario: A handoff survives a crash of the platform
    Failures come together.
    Given a task that must return "fix.patch"
    And the task fails because "the tests do not pass"
    When the platform crashes and restarts
    Then the operator "night rota" takes over, because of task_failed

  @DRILL-009 @SHOULD @needs:sessions @sandboxes:1 @witness:every-end-is-a-failure
  Scenario: The end of a finished task's sandbox calls nobody
    An owner who is called for nothing stops answering.
    Given a running task
    And the task is completed
    When its sandbox is destroyed
    Then there is nothing to hand over

  @DRILL-010 @SHOULD @needs:sessions @needs:sandbox_faults @needs:clock @sandboxes:1
  @witness:the-last-instant-counts-as-early
  Scenario: An expiry that is noticed at once is an expiry too
    A timer that is set for the end of the lifetime finds the sandbox gone at that very instant.
    Given a running task
    And the platform's time is under control
    When its sandbox expires behind the platform's back
    Then the operator "night rota" takes over, because of sandbox_expired

  @DRILL-011 @MUST @L7 @needs:sessions @sandboxes:1 @witness:a-file-that-is-not-collected-tells-nobody
  Scenario: A file cannot be collected
    Collecting succeeds as a whole, so not even its caller gets a refusal.
    Given a running task with:
      | returns    | "fix.patch", "build.log" |
      | size limit | 10                       |
    And its sandbox runs: printf 12345678901 > fix.patch; printf log > build.log
    When the files are collected
    Then the operator "night rota" takes over, because of return_failed
    And "build.log" still exists, and "fix.patch" must be made again

  @DRILL-012 @MUST @L7 @witness:a-failed-verification-tells-nobody
  Scenario: A file arrives whole, and fails its verification
    Its sender was told that it had arrived.
    Given a task that must return "out.tar"
    When "out.tar" is returned with the members file ".git/config"
    Then it is refused with "git_internals"
    And the operator "night rota" takes over, because of return_failed
    And nothing still exists, and "out.tar" must be made again

  @DRILL-013 @MUST @needs:sessions @needs:storage_faults @sandboxes:1 @witness:a-broken-transfer-tells-nobody
  Scenario: A file is damaged while it is collected
    The only good copy will end with the sandbox.
    Given a running task that must return "fix.patch"
    And its sandbox runs: printf diff > fix.patch
    And files from its sandbox arrive cut short
    When the files are collected
    Then the operator "night rota" takes over, because of return_failed
    And nothing still exists, and "fix.patch" must be made again

  @DRILL-014 @MUST @needs:storage_faults @witness:a-full-store-tells-nobody
  Scenario: The store is full
    No sender can put that right.
    Given a task that must return "fix.patch"
    And the store is full
    When "fix.patch" is returned holding "diff"
    Then it is refused with "store_failed"
    And the operator "night rota" takes over, because of return_failed
    And nothing still exists, and "fix.patch" must be made again

  @DRILL-015 @MUST @needs:storage_faults @witness:damage-in-the-store-tells-nobody
  Scenario: A staged file is found damaged
    Until then everybody took it for safe.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "good"
    And the stored bytes of "fix.patch" are changed to "evil"
    When "fix.patch" is verified by the platform
    Then it is refused with "corrupted"
    And the operator "night rota" takes over, because of return_failed
    And nothing still exists, and "fix.patch" must be made again
