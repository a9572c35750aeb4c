Feature: The four fixed fields in the evidence

  @EVIDENCE-010 @MUST @L3 @witness:approvals-of-another-task @witness:a-task-is-there-twice
  Scenario: A task has one id, and an id has one task
    The id is all that ties a result to the work that was asked for.
    Given the evidence folder
    Then each task has an id, which both its manifests and its approvals carry
    And no two tasks share a task id or a session id
    And some task lists an artifact

  @EVIDENCE-011 @MUST @witness:an-input-has-no-source
  Scenario: Each input can be had again
    Without its source and version, nobody can rebuild the task after its sandbox is gone.
    Given the evidence folder
    Then each input has a version and a source

  @EVIDENCE-012 @MUST @L3 @witness:the-inputs-were-edited-afterwards @witness:an-artifact-of-another-task
  @witness:an-artifact-of-older-inputs
  Scenario: Each artifact is bound to its task id and input version
    A result of other inputs, or of another task, looks just like the right one. The version is computed anew.
    Given the evidence folder
    Then each task's input version is the digest of its input manifest
    And each artifact carries its task's id and the digest of its input manifest
    And some task lists an artifact

  @EVIDENCE-013 @MUST @witness:an-input-copy-differs
  Scenario: Copies of the inputs are the listed ones
    If the evidence keeps what entered the sandbox, that must be what the manifest says.
    Given the evidence folder
    Then each copy in inputs/ is listed and has its hash, and none is absent

  @EVIDENCE-014 @MUST @witness:a-listed-path-escapes @witness:two-listed-paths-are-one
  Scenario: The manifests' paths are safe to write
    Whoever merges by the manifest writes to these paths.
    Given the evidence folder
    Then no listed path is absolute, has .. or .git in it, or is another's double on some disk

  @EVIDENCE-015 @MUST @L7 @witness:the-owner-is-to-be-decided @witness:the-record-has-no-owner
  @witness:the-owner-was-never-filled-in @witness:the-owner-is-only-a-role
  Scenario: Each task names who takes over
    A blank, "TBD", "${OWNER}", a bare role or the agent itself is nobody.
    Given the evidence folder
    Then each task has a platform, developer or operator as owner, named and not its own agent

  @EVIDENCE-016 @MUST @L7 @witness:a-loss-is-handed-to-nobody @witness:the-handoff-keeps-what-was-lost
  Scenario: Each failure is handed over with the truth about its data
    The person who takes over acts on this list.
    Given the evidence folder
    Then each failure has a handoff with an owner, a reason, what is kept and what to redo
