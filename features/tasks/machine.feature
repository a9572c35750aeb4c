@needs:sessions
Feature: Any order of events

  @ORDER-001 @MUST @L2 @L3 @L5 @L7 @sandboxes:2
  @needs:tasks @needs:workspaces @needs:artifacts @needs:sandbox_faults @needs:process
  @witness:events-live-in-the-sandbox @witness:the-senders-hash-is-believed @witness:collecting-stamps-the-newest-version
  @witness:an-approval-outlives-its-bytes @witness:expiry-is-no-failure @witness:one-answer-for-both
  Scenario: The launch items hold after every step, in any order
    Faults hide in orders that nobody thought to write down. A failure is shrunk to a few steps, and the seed repeats it.
    Then in 3 random runs of up to 12 steps, each one of create, run, return, corrupt, approve, merge, new inputs, destroy, expire, resume and restart, after every step:
      | L1 | each session holds every acknowledged command and output, in order                   |
      | L2 | an artifact is persisted exactly if it came back whole, and then it can be fetched   |
      | L3 | each artifact carries its task's id and the input version that it was made from      |
      | L5 | the workspace holds its first files and the approved, merged bytes, and nothing else |
      | L7 | after a failure, the task's owner is told what exists and what must be made again    |
      | L8 | each session exists, and its environment does exactly while its sandbox lives        |

  @ORDER-002 @MUST @L1 @L8 @sandboxes:1 @witness:events-live-in-the-sandbox @witness:one-answer-for-both
  @witness:a-second-resumption-drops-the-first-sandboxs-events
  Scenario: A session holds its launch items after every step, in any order
    A session goes through many sandboxes. This needs no topic but sessions, so that L1 and L8 do not either.
    Then in 2 runs of a session, of up to 4 steps, each one of run, destroy and resume, after every step:
      | L1 | the session holds every acknowledged command and output, in order            |
      | L8 | the session exists, and its environment does exactly while its sandbox lives |
