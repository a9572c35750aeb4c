Feature: The folder of evidence
  One task's folder, or a folder of many. It is read once, and never changed.

  @EVIDENCE-001 @MUST @witness:evidence-was-never-written @witness:a-manifest-is-cut-short
  @witness:a-manifest-says-two-things @witness:the-input-manifest-is-missing
  Scenario: The folder holds tasks, and their records can be read
    An empty folder, or a manifest that can be read in two ways, must never let a merge through.
    Given the evidence folder
    Then it holds at least one task
    And each task has task.json and both manifests, and all its records are well formed

  @EVIDENCE-002 @MUST @witness:an-artifact-is-a-link @witness:a-report-is-a-bomb
  Scenario: The evidence is plain files
    A link stands for bytes that are somewhere else, and what cannot be read cannot be vouched for.
    Given the evidence folder
    Then every file is a plain file that can be read, and unpacked, within the limits

  @EVIDENCE-003 @MUST @L2 @witness:an-unlisted-file-came-back @witness:a-task-lost-its-records
  @witness:a-task-left-only-a-gitkeep
  Scenario: Nothing is present that no manifest lists
    A file that came back unlisted has no hash, no task and no review.
    Given the evidence folder
    Then each file of a task is a record, a log, a listed artifact or in the workspace
    And no file or empty folder lies outside the tasks' folders
    And some task lists an artifact

  @EVIDENCE-004 @MUST @witness:the-log-holds-a-credential @witness:a-credential-is-in-base64
  @witness:an-archive-holds-a-token
  Scenario: No credential is in any file
    Evidence is uploaded, shared and kept. The search takes the values of the tasks' own variables and of the
    configured ones, also escaped or encoded, and looks inside compressed files.
    Given the evidence folder
    Then no file or file name holds a credential's value, or a token of a well-known shape

  @EVIDENCE-005 @MUST @witness:a-reference-holds-a-password @witness:a-source-holds-a-password
  Scenario: A task's records name its credentials without their values
    A value that is written in place of its name is a leak that no search knows to look for.
    Given the evidence folder
    Then each credential is a variable's name with a reference that holds no password
    And no input's source holds a password
