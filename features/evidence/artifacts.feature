Feature: Returned files in the evidence

  @EVIDENCE-020 @MUST @L2 @witness:a-persisted-file-is-absent
  Scenario: What is marked persisted is there
    A sandbox's word that it made a file is not the file.
    Given the evidence folder
    Then each artifact that is staged, verified or merged is a file in artifacts/
    And some task lists an artifact

  @EVIDENCE-021 @MUST @L2 @witness:one-byte-of-an-artifact-differs @witness:a-persisted-file-has-no-hash
  Scenario: Each hash is that of the bytes
    A return that was cut off or altered still has the right name.
    Given the evidence folder
    Then each persisted artifact has the size and the SHA-256 that its manifest gives
    And some task lists an artifact

  @EVIDENCE-022 @MUST @L2 @witness:half-a-lost-file-is-kept @witness:a-task-is-done-without-its-files
  Scenario: What was not returned is not passed off as returned
    Whoever finds the file, or reads "done", will not look up its status.
    Given the evidence folder
    Then no artifact that is expected, failed, rejected or lost is in artifacts/
    And each task that is done has all its artifacts persisted
    And some task lists an artifact

  @EVIDENCE-023 @SHOULD @witness:a-lost-file-is-still-expected
  Scenario: A loss is recorded as one
    Nobody makes a file again while it is said to be on its way.
    Given the evidence folder
    Then nothing is expected of a sandbox that is gone, and each failed return has a cause

  @EVIDENCE-024 @MUST @witness:a-verified-archive-escapes @witness:a-verified-archive-holds-a-link
  Scenario: A verified archive is safe to unpack
    Its names and links were chosen in the sandbox.
    Given the evidence folder
    Then each verified archive is a whole tar of plain files with safe paths
