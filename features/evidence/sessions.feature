Feature: Sessions in the evidence
  A log is sandcert's own JSON lines, or DeepSeek Harness's as it wrote them.

  @EVIDENCE-040 @MUST @witness:a-logged-event-was-removed @witness:a-harness-log-has-a-flipped-bit
  @witness:the-log-is-another-tasks @witness:the-harness-log-is-another-sessions
  Scenario: Each task has its own session log, undamaged
    The log is the only account of what the agent did. A torn last record is not damage.
    Given the evidence folder
    Then each task has a session log with events, none of them missing, moved or damaged
    And each log carries its own task's id or session id, and no other task's

  @EVIDENCE-041 @MUST @L1 @witness:the-log-went-with-the-sandbox
  Scenario: The log is still there after the sandbox has gone
    Only a task whose sandbox has ended can show this.
    Given the evidence folder
    Then each task whose sandbox is gone still has its own undamaged session log

  @EVIDENCE-042 @SHOULD @witness:a-harness-log-has-a-torn-tail
  Scenario: No log ends in the middle
    Harness resumes such a log without a word, although its last turn may be gone.
    Given the evidence folder
    Then no log has a torn tail, or stops in the middle of a turn

  @EVIDENCE-043 @MUST @L8 @witness:one-id-for-session-and-sandbox @witness:the-record-omits-the-environment
  @witness:a-lost-sandbox-is-said-to-exist
  Scenario: The record tells the session from the environment
    That there is a log says nothing of whether a command can run.
    Given the evidence folder
    Then each task says whether its sandbox exists, under another id than its session's
