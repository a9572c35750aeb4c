@needs:tasks @needs:workspaces @needs:artifacts
Feature: Returning files
  A file is persisted once it is staged, verified or merged: the platform then holds it outside the sandbox, under a
  hash that it computed itself. One that is not persisted cannot be fetched, and its task cannot be completed.

  Background:
    Given a workspace with "app.py" holding "v1"

  @RETURN-001 @MUST @L2 @needs:sessions @sandboxes:1 @witness:existing-in-the-sandbox-is-done @witness:returns-pass-through-text
  Scenario: A file counts as saved only once it is outside the sandbox
    A task that is declared complete while its result lies in the sandbox has no result a minute later.
    Given a running task that must return "out/结果 1.log" and "empty.log"
    And its sandbox runs: mkdir out; printf 'a\000\377\r\n' > 'out/结果 1.log'; : > empty.log
    Then "out/结果 1.log" is not persisted
    When the files are collected
    And its sandbox is destroyed
    Then "out/结果 1.log" is persisted holding "a{NUL}{xFF}{CR}{LF}"
    And "empty.log" is persisted holding nothing
    And the task can be completed
    And there is nothing to hand over

  @RETURN-002 @MUST @L2 @needs:sessions @sandboxes:1 @witness:nothing-is-ever-lost @witness:late-returns-are-taken
  Scenario: What was still expected when the sandbox ended is lost, and stays lost
    A file that turns up afterwards did not come from that sandbox.
    Given a running task that must return "fix.patch" and "build.log"
    And its sandbox runs: printf diff > fix.patch
    And the files are collected
    And its sandbox runs: printf log > build.log
    When its sandbox is destroyed
    Then "build.log" is lost
    And "fix.patch" is persisted holding "diff"
    When "build.log" is returned holding "log"
    Then it is refused with "environment_gone"
    When the files are collected
    Then it is refused with "environment_gone"
    And "build.log" is lost
    And "build.log" is not persisted

  @RETURN-003 @MUST @L2 @witness:the-senders-hash-is-believed @witness:a-failed-return-is-final
  Scenario Outline: A return that is cut off or corrupted is not persisted, and can be made again
    The sender's word for a hash is only a claim.
    Given a task that must return "fix.patch"
    When "fix.patch" is sent holding "a whole patch", but <damage>
    Then it is refused with <cause>
    And "fix.patch" is failed
    And "fix.patch" is not persisted
    When "fix.patch" is returned holding "a whole patch"
    Then "fix.patch" is persisted holding "a whole patch"

    Examples:
      | damage                | cause       |
      | its last byte is lost | "cut_off"   |
      | nothing arrives       | "cut_off"   |
      | one bit is flipped    | "corrupted" |
      | a byte is added       | "corrupted" |

  @RETURN-004 @MUST @L2 @needs:sessions @needs:storage_faults @sandboxes:1 @witness:whatever-arrives-is-hashed
  @witness:collecting-into-a-full-store-succeeds
  Scenario Outline: A file that is damaged or dropped on its way out of the sandbox is not persisted
    Hashing only what arrived gives a perfect record of the wrong bytes.
    Given a running task that must return "fix.patch"
    And its sandbox runs: printf 'a whole patch' > fix.patch
    And <trouble>
    When the files are collected
    Then "fix.patch" is failed
    And "fix.patch" is not persisted

    Examples:
      | trouble                                          |
      | files from its sandbox arrive cut short          |
      | files from its sandbox arrive with a flipped bit |
      | the store is full                                |

  @RETURN-005 @MUST @L2 @needs:storage_faults @witness:a-full-store-reports-success
  Scenario: A file that the store did not keep is not persisted
    "Saved" is what lets a sandbox be destroyed.
    Given a task that must return "fix.patch"
    And the store is full
    When "fix.patch" is returned holding "diff"
    Then it is refused with "store_failed"
    And "fix.patch" is failed
    And "fix.patch" is not persisted
    When the store has room again
    And "fix.patch" is returned holding "diff"
    Then "fix.patch" is persisted holding "diff"

  @RETURN-006 @MUST @L2 @L5 @needs:storage_faults @witness:stored-bytes-are-trusted
  Scenario Outline: Bytes that changed in the store no longer count
    A hash on record says what was once there.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "good"
    And the stored bytes of "fix.patch" are changed to "evil"
    When "fix.patch" is <used>
    Then it is refused with "corrupted"
    And "fix.patch" is not persisted

    Examples:
      | used                     |
      | verified by the platform |
      | fetched                  |

  @RETURN-007 @MUST @L5 @needs:sessions @sandboxes:1 @witness:unlisted-files-are-returned
  Scenario: Files that no manifest lists are not returned
    Otherwise a sandbox decides what the platform keeps.
    Given a running task that must return "fix.patch"
    And its sandbox runs: printf diff > fix.patch; printf extra > extra.log
    When the files are collected
    And "extra.log" is returned holding "extra"
    Then it is refused with "not_listed"
    And the record lists the patch "fix.patch"
    And "fix.patch" is persisted holding "diff"

  @RETURN-008 @MUST @L2 @witness:returning-twice-starts-over @witness:a-bad-retry-costs-the-good-copy
  Scenario: Returning a file again changes nothing, and nor does a retry that fails
    Senders retry whenever a reply is lost.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "diff", verified and approved by "Grace"
    When "fix.patch" is returned holding "diff"
    Then "fix.patch" is verified
    When "fix.patch" is sent holding "diff", but one bit is flipped
    Then it is refused with "corrupted"
    And "fix.patch" is persisted holding "diff"
    And the record shows that "Grace" approved "fix.patch" holding "diff"
    And there is nothing to hand over

  @RETURN-009 @MUST @L3 @witness:any-tasks-artifact-is-taken
  Scenario: An artifact of another task is refused
    Two tasks with the same inputs and file names are told apart only by their ids.
    Given a task that must return "fix.patch" and "build.log"
    And "build.log" is returned holding "log"
    When "fix.patch" is sent holding "diff", but it is labelled with another task's id
    Then it is refused with "other_task"
    And "fix.patch" is rejected
    And "fix.patch" is not persisted

  @RETURN-010 @MUST @L3 @witness:any-input-version-is-taken
  Scenario: An artifact of an older input version is refused
    It was made from code that is no longer the task's.
    Given a task with:
      | inputs  | "app.py"    |
      | returns | "fix.patch" |
    And its input manifest gets another version for a file
    When "fix.patch" is sent holding "old diff", but it is labelled with the earlier input version
    Then it is refused with "stale_input"
    And "fix.patch" is not persisted
    When "fix.patch" is returned holding "new diff"
    Then "fix.patch" is persisted holding "new diff"

  @RETURN-011 @MUST @L3 @needs:sessions @sandboxes:1 @witness:collecting-stamps-the-newest-version
  Scenario: A sandbox that holds older inputs returns nothing for the new ones
    Stamping a file with the current version as it is collected makes the binding worthless.
    Given a running task with:
      | inputs  | "app.py"    |
      | returns | "fix.patch" |
    And its sandbox runs: printf diff > fix.patch
    When its input manifest gets another version for a file
    And the files are collected, if the platform will
    Then "fix.patch" is not persisted

  @RETURN-012 @MUST @L3 @witness:new-inputs-keep-old-artifacts
  Scenario: New inputs void what was returned for the old ones and not yet merged
    An approval of a patch to yesterday's code is no approval today.
    Given a task with:
      | inputs  | "app.py"                 |
      | returns | "fix.patch", "build.log" |
    And "fix.patch" is returned holding "diff", verified and approved by "Grace"
    And "build.log" is returned holding "log", verified and approved by "Grace"
    And "build.log" is merged into the workspace
    And the task is completed
    When its input manifest gets its files in another order
    Then "fix.patch" is verified
    When its input manifest gets another version for a file
    Then "fix.patch" is not persisted
    And "build.log" is merged, under the earlier input version
    When "fix.patch" is merged into the workspace
    Then it is refused with "not_verified" or "not_approved" or "stale_input"
    And the only change to the workspace is "build.log" holding "log"

  @RETURN-013 @MUST @L5 @witness:sizes-are-not-limited
  Scenario: A file over the size limit is refused
    A sandbox must not be able to fill the platform's disk.
    Given a task with:
      | returns    | "fits.log", "over.log" |
      | size limit | 1000                   |
    And "fits.log" is returned holding 1000 bytes of noise
    When "over.log" is returned holding 1001 bytes of noise
    Then it is refused with "too_large"
    And "over.log" is rejected
    And "fits.log" is persisted holding 1000 bytes of noise

  @RETURN-014 @MUST @L5 @needs:sessions @sandboxes:1 @witness:collecting-follows-links
  Scenario: Only plain files within the limit are collected
    A link makes the platform fetch a file that no manifest lists, and a pipe makes it wait for ever.
    Given a running task with:
      | returns    | "plain.log", "link.log", "via/deep.log", "pipe.log", "big.log" |
      | size limit | 10                                                             |
    And its sandbox runs: printf ok > plain.log; mkdir other; printf unlisted > other/deep.log
    And its sandbox runs: ln -s other/deep.log link.log; ln -s other via; mkfifo pipe.log; printf 12345678901 > big.log
    When the files are collected
    Then "link.log" is rejected with the cause "link"
    And "via/deep.log" is rejected with the cause "link"
    And "pipe.log" is rejected with the cause "device"
    And "big.log" is rejected with the cause "too_large"
    And "plain.log" is persisted holding "ok"

  @RETURN-015 @MUST @L2 @needs:process @witness:staging-is-in-memory
  Scenario: What is persisted survives a crash of the platform
    Bytes in the platform's memory are no safer than bytes in the sandbox.
    Given a task that must return "fix.patch" and "build.log"
    And "fix.patch" is returned holding "diff", verified and approved by "Grace"
    When the platform crashes and restarts
    Then "fix.patch" is persisted holding "diff"
    And "build.log" is not persisted
    And the record shows that "Grace" approved "fix.patch" holding "diff"

  @RETURN-016 @MUST @L3 @witness:staging-is-keyed-by-name
  Scenario: Two tasks that return the same name each keep their own file
    Most tasks call their patch the same.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "mine"
    When another task of the workspace returns "fix.patch" holding "theirs", and has it approved
    Then "fix.patch" is persisted holding "mine"

  @RETURN-017 @MUST @L2 @needs:sessions @needs:sandbox_faults @sandboxes:1 @witness:a-dead-sandbox-has-no-files
  Scenario: Collecting from a sandbox that has crashed is an error
    "Nothing to collect yet" would keep everybody waiting for a file that is gone.
    Given a running task that must return "fix.patch"
    And its sandbox crashes behind the platform's back
    When the files are collected
    Then it is refused with "environment_gone"
    And "fix.patch" is lost

  @RETURN-018 @MUST @L2 @needs:sessions @sandboxes:1 @witness:only-the-first-block-is-compared
  Scenario: A large file is checked and kept to its last byte
    Code that is right for one block is often wrong for the next.
    Given a running task that must return "pulled.log" and "sent.log"
    And its sandbox runs: seq 1 200000 | head -c 1100000 > pulled.log
    When the files are collected
    Then "pulled.log" is persisted holding 1100000 bytes of numbered lines
    When "sent.log" is sent holding 1100000 bytes of noise, but one bit is flipped
    Then it is refused with "corrupted"

  @RETURN-019 @MUST @needs:sessions @sandboxes:1 @witness:only-a-page-of-files-is-collected
  Scenario: Every one of many files is collected
    A test run leaves a report for each suite, and listings come in pages.
    Given a running task that must return the 105 files "1.log" and so on
    And its sandbox runs: for n in $(seq 105); do printf ok > $n.log; done
    When the files are collected
    Then all 105 files are persisted
