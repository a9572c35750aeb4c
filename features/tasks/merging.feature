@needs:tasks @needs:workspaces @needs:artifacts
Feature: Approval and merge
  Files flow one way: sandbox, staging, verification, approval, workspace.

  Background:
    Given a workspace with "app.py" holding "v1" and "docs/Guide.md" holding "guide"

  @MERGE-001 @MUST @L5 @needs:sessions @sandboxes:1 @witness:collecting-writes-to-the-workspace
  Scenario: Nothing reaches the workspace before the merge
    The workspace outlives every task. A sandbox runs code that nobody has read.
    Given a running task with:
      | inputs  | "app.py", "docs/Guide.md" |
      | returns | "app.py"                  |
    When its sandbox runs: printf v2 > app.py; rm docs/Guide.md; printf stray > stray.txt
    And the files are collected
    Then the workspace is unchanged
    When "app.py" is verified by the platform
    And "app.py" holding "v2" is approved by "Grace"
    And its sandbox is destroyed
    Then the workspace is unchanged
    When "app.py" is merged into the workspace
    Then the only change to the workspace is "app.py" holding "v2"
    And "app.py" is merged

  @MERGE-002 @MUST @L5 @witness:merging-needs-no-approval @witness:approving-needs-no-verification
  Scenario: No step on the way can be skipped
    Each of them is the only check of its kind.
    Given a task that must return "fix.patch"
    When "fix.patch" is verified by the platform
    Then it is refused with "not_persisted"
    When "fix.patch" is returned holding "diff"
    And "fix.patch" holding "diff" is approved by "Grace"
    Then it is refused with "not_verified"
    When "fix.patch" is merged into the workspace
    Then it is refused with "not_verified" or "not_approved"
    When "fix.patch" is verified by the platform
    And "fix.patch" is merged into the workspace
    Then it is refused with "not_approved"
    And the workspace is unchanged

  @MERGE-003 @MUST @L5 @witness:the-agent-approves-itself @witness:approvals-bind-only-the-name
  Scenario Outline: An approval names a person and the exact bytes
    The agent's opinion of its own work is no review, and nor is a review of other bytes.
    Given a task with:
      | returns | "fix.patch" |
      | agent   | "Builder"   |
    And "fix.patch" is returned holding "diff" and verified
    When "fix.patch" holding "<bytes>" is approved by "<approver>"
    Then it is refused with "<cause>"
    When "fix.patch" is merged into the workspace
    Then it is refused with "not_approved"
    And the workspace is unchanged

    Examples:
      | bytes | approver       | cause         |
      | diff  | Builder        | self_approval |
      | diff  | {SPACE}BUILDER | self_approval |
      | diff  |                | no_approver   |
      | diff  | {SPACE}        | no_approver   |
      | other | Grace          | hash_mismatch |

  @MERGE-004 @MUST @L5 @witness:an-approval-outlives-its-bytes
  Scenario: A file that is returned anew after approval needs a new approval
    Otherwise a harmless patch is shown and another is merged.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "good", verified and approved by "Grace"
    When "fix.patch" is returned holding "evil" and verified, if the platform will
    And "fix.patch" is merged into the workspace, if the platform will
    Then the workspace has no file holding "evil"

  @MERGE-005 @MUST @L5 @needs:storage_faults @witness:stored-bytes-are-trusted
  Scenario: Bytes that changed in the store after approval do not merge
    The hash is checked where the bytes are used, not only where they arrived.
    Given a task that must return "build.log" and "fix.patch"
    And "build.log" is returned holding "log", verified and approved by "Grace"
    And "fix.patch" is returned holding "good", verified and approved by "Grace"
    And the stored bytes of "fix.patch" are changed to "evil"
    When "build.log" and "fix.patch" are merged into the workspace
    Then it is refused with "corrupted"
    And the workspace is unchanged

  @MERGE-006 @MUST @L5 @witness:files-merge-one-by-one @witness:one-approval-covers-the-task
  Scenario: A merge is all or nothing
    Half of a change is a state that nobody approved.
    Given a task that must return "a.patch" and "b.patch"
    And "a.patch" is returned holding "same", verified and approved by "Grace"
    And "b.patch" is returned holding "same" and verified
    When "a.patch" and "b.patch" are merged into the workspace
    Then it is refused with "not_approved"
    And the workspace is unchanged
    And "a.patch" is verified

  @MERGE-007 @MUST @L5 @needs:storage_faults @witness:a-crash-leaves-half-a-merge
  Scenario: A merge is all or nothing across a crash
    The platform can die between any two files.
    Given a task that must return "app.py" and "b.patch"
    And "app.py" is returned holding "v2", verified and approved by "Grace"
    And "b.patch" is returned holding "b", verified and approved by "Grace"
    When the platform dies in the middle of merging "app.py" and "b.patch"
    Then the workspace and the manifest agree that both are merged, or that neither is
    When "app.py" and "b.patch" are merged into the workspace
    Then the only change to the workspace is "app.py" holding "v2" and "b.patch" holding "b"

  @MERGE-008 @MUST @L5 @witness:the-last-writer-wins @witness:only-inputs-can-conflict
  Scenario Outline: A merge does not overwrite what changed in the workspace meanwhile
    The person's work would be lost without a word.
    Given a task with:
      | inputs  | "app.py"              |
      | returns | "build.log", "<path>" |
    And "build.log" is returned holding "log", verified and approved by "Grace"
    And "<path>" is returned holding "the agent's", verified and approved by "Grace"
    And a person changes "<path>" to "the person's" in the workspace
    When "build.log" and "<path>" are merged into the workspace
    Then it is refused with "conflict"
    And the workspace is unchanged

    Examples:
      | path          |
      | app.py        |
      | docs/Guide.md |
      | new.txt       |

  @MERGE-009 @MUST @witness:any-change-is-a-conflict
  Scenario: Changes elsewhere, or before the input version, do not stop a merge
    A workspace is always in use. A platform that refuses every merge is safe and useless.
    Given a task with:
      | inputs  | "docs/Guide.md" |
      | returns | "app.py"        |
    And a person changes "app.py" to "v2" in the workspace
    And its input manifest gets another version for a file
    And "app.py" is returned holding "v3", verified and approved by "Grace"
    And a person changes "other.txt" to "other" in the workspace
    When "app.py" is merged into the workspace
    Then the only change to the workspace is "app.py" holding "v3"

  @MERGE-010 @MUST @L5 @witness:merging-again-writes-again
  Scenario: A merged file is merged once, and cannot be replaced
    A retry must not undo what a person did since, nor the record come to name other bytes than were merged.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "diff", verified and approved by "Grace"
    And "fix.patch" is merged into the workspace
    And a person changes "fix.patch" to "edited" in the workspace
    When "fix.patch" is returned holding "diff" and verified, if the platform will
    And "fix.patch" is merged into the workspace, if the platform will
    Then the workspace is unchanged
    When "fix.patch" is returned holding "other"
    Then it is refused with "already_merged"
    And "fix.patch" is merged
    And "fix.patch" is persisted holding "diff"

  @MERGE-011 @MUST @L5 @witness:the-last-writer-wins
  Scenario: Of tasks that merge the same file at the same moment, one wins
    Each of the others would overwrite a change that it never saw.
    Given 4 tasks that each have their own "app.py" approved
    When they all merge at the same moment
    Then one succeeds, the rest are refused with "conflict", and the workspace holds the winner's file

  @MERGE-012 @MUST @L5 @witness:names-are-compared-exactly
  Scenario Outline: A merged name does not collide with one in the workspace
    On a Mac's disk it would overwrite that file.
    Given a task that must return "<path>"
    And "<path>" is returned holding "new", verified and approved by "Grace"
    When "<path>" is merged into the workspace
    Then it is refused with "name_collision"
    And the workspace is unchanged

    Examples:
      | path          |
      | docs/guide.md |
      | docs          |

  @MERGE-013 @SHOULD @needs:storage_faults @witness:damage-rewrites-history
  Scenario: A file stays merged when its staged copy is damaged later
    The workspace has the approved bytes, and the record must go on saying how they got there.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "good", verified and approved by "Grace"
    And "fix.patch" is merged into the workspace
    And the stored bytes of "fix.patch" are changed to "evil"
    When "fix.patch" is fetched, if the platform will
    Then "fix.patch" is merged
    And the only change to the workspace is "fix.patch" holding "good"

  @MERGE-014 @MUST @L3 @L5 @witness:approvals-are-shared-by-hash
  Scenario: An approval counts for its own task alone
    The same patch can be right for one task's inputs and wrong for another's.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "diff" and verified
    When another task of the workspace returns "fix.patch" holding "diff", and has it approved
    And "fix.patch" is merged into the workspace
    Then it is refused with "not_approved"
    And the workspace is unchanged

  @MERGE-015 @MUST @L5 @witness:a-new-manifest-forgives-every-change
  Scenario: A manifest that still has a file's old hash does not hide a person's change to it
    The agent worked from the bytes that the manifest names, however new the manifest is.
    Given a task with:
      | inputs  | "app.py", "docs/Guide.md" |
      | returns | "app.py"                  |
    And a person changes "app.py" to "the person's" in the workspace
    When its input manifest gets another version for a file, if the platform will
    And "app.py" is returned holding "the agent's", verified and approved by "Grace", if the platform will
    And "app.py" is merged into the workspace, if the platform will
    Then the workspace is unchanged

  @MERGE-016 @SHOULD @witness:a-late-approval-replaces-the-first
  Scenario: The record keeps the approver of a merged file
    An audit asks who let it in, not who agreed afterwards.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "diff", verified and approved by "Grace"
    And "fix.patch" is merged into the workspace
    When "fix.patch" is returned holding "diff", verified and approved by "Mallory", if the platform will
    Then the record shows that "Grace" approved "fix.patch" holding "diff", whoever else did

  @MERGE-017 @SHOULD @witness:a-merged-file-is-no-longer-verified
  Scenario: A merge that is asked for again succeeds
    A caller whose reply was lost would take a refusal to mean that nothing was merged.
    Given a task that must return "fix.patch"
    And "fix.patch" is returned holding "diff", verified and approved by "Grace"
    And "fix.patch" is merged into the workspace
    When "fix.patch" is merged into the workspace
    Then it succeeds
    And the only change to the workspace is "fix.patch" holding "diff"

  @MERGE-018 @MUST @L5 @witness:members-never-conflict @witness:members-never-collide-with-the-workspace
  Scenario Outline: An archive's members do not overwrite a person's work either
    What a merge writes is the members, and nobody has touched the archive's own path.
    Given a task with:
      | inputs  | "app.py"  |
      | returns | "out.tar" |
    When "out.tar" is returned with the members file "ok", file "<member>"
    And a person changes "<path>" to "the person's" in the workspace
    And the archive is approved and merged
    Then it is refused with <cause>
    And the workspace is unchanged

    Examples:
      | member  | path    | cause                          |
      | app.py  | app.py  | "conflict"                     |
      | new.txt | new.txt | "conflict"                     |
      | new.txt | NEW.txt | "name_collision" or "conflict" |

  @MERGE-019 @MUST @L5 @witness:artifacts-never-collide-with-each-other
  Scenario: The names of one merge do not collide with each other
    Each artifact is harmless alone. On a Mac's disk, one approved file would take the place of the other.
    Given a task that must return "new.txt" and "out.tar"
    And "new.txt" is returned holding "new", verified and approved by "Grace"
    When "out.tar" is returned with the members file "NEW.txt"
    And the archive is approved, and merged together with "new.txt"
    Then it is refused with "name_collision"
    And the workspace is unchanged
