Feature: Approvals and the workspace in the evidence

  @EVIDENCE-030 @MUST @L5 @witness:a-merge-has-no-approval @witness:other-bytes-were-approved
  Scenario: Each merge was approved
    An approval of a name, or of earlier bytes, is not an approval of what was merged.
    Given the evidence folder
    Then each merged artifact has an approval of its exact bytes

  @EVIDENCE-031 @MUST @L5 @witness:the-agent-signs-its-own-approval @witness:an-approval-names-nobody
  @witness:a-bot-gives-the-approval
  Scenario: Approvals are given by people
    The agent's name in other letter case or spacing is still the agent's.
    Given the evidence folder
    Then each approval names a person, who is not the task's own agent

  @EVIDENCE-032 @MUST @witness:an-approval-precedes-verification
  Scenario: No approval stands for bytes that are not verified
    Such an approval is waiting to let the wrong bytes through.
    Given the evidence folder
    Then each approval is of a verified or merged artifact as it is now

  @EVIDENCE-033 @MUST @L5 @witness:a-staged-file-is-in-the-workspace @witness:the-workspace-was-edited
  @witness:a-workspace-file-was-deleted @witness:the-workspace-gained-a-link
  Scenario: The workspace holds only approved bytes
    Every file is either as the baseline has it, or as an approved artifact has it at that same path.
    Given the evidence folder
    Then the workspace is its baseline, changed only by approved merges

  @EVIDENCE-034 @MUST @witness:half-an-archive-was-merged @witness:a-merge-overwrote-newer-work
  @witness:two-merged-names-are-one
  Scenario: A merge is whole, and loses nobody's work
    Half a change can be worse than none, and an overwritten edit is gone without a word. A merge of the same
    task that was approved later counts as a change by people.
    Given the evidence folder
    Then each file of a merged artifact is in the workspace, unless people changed it since
    And no merge replaced a file that had changed since it was taken as an input
