@about:lifecycle
Feature: Destroying a sandbox

  @shares:destroy @sandboxes:2 @slow
  Rule: Destroying is final, and concerns that sandbox alone
    One experiment serves these requirements. The busy sandbox has files, a running command, background processes,
    daemons and processes that ignore SIGTERM. A target whose destroy takes effect after it has returned declares
    destroy_seconds.

    Background:
      Given a busy sandbox that was destroyed beside a neighbour

    @DESTROY-001 @MUST @witness:destroy-takes-effect-later @witness:dead-sandbox-says-file-not-found
    @witness:writes-after-the-end-are-acknowledged
    Scenario: A destroyed sandbox refuses every call
      A caller must be able to tell a lost sandbox from a missing file or a failed command, and must not be told that
      a write was kept.
      Then each of these raises SandboxGone:
        | running a command                |
        | reading a file that it had       |
        | reading a file that it never had |
        | writing a file                   |

    @DESTROY-002 @MUST @witness:status-is-cached @witness:busy-means-not-alive
    Scenario: The status is true before and after a destroy
      A control plane decides by this whether to send work to a sandbox or to replace it. The status may lag by
      status_seconds, 1 unless declared.
      Then alive() said true while its command was running
      And alive() says false

    @DESTROY-003 @MUST @witness:dead-sandbox-falls-back-to-the-host
    Scenario: A command for a destroyed sandbox does not run on the host
      A fallback to the caller's own machine runs untrusted code with no sandbox at all.
      Then a command sent to it has not written its marker on this machine

    @DESTROY-004 @MUST @witness:a-call-revives-it
    Scenario: No call brings a destroyed sandbox back
      A sandbox that is quietly made again has lost its files, and nobody is going to destroy it.
      Then after a command, a read and a write were sent to it, it is still not alive and runs nothing

    @DESTROY-005 @MUST @witness:destroy-only-forgets
    Scenario: Destroying a sandbox ends all its processes
      Untrusted code that outlives its sandbox keeps its network and its share of the machine. The processes are
      watched in this machine's process table, or by their calls to the canary, for process_end_seconds (5).
      Then seen from outside, none of its processes is left

    @DESTROY-006 @MUST @witness:interrupted-command-reports-success
    Scenario: A command that is cut off by a destroy does not succeed or hang
      Half a build that is reported as done gets shipped. A caller that waits for ever holds up its task.
      Then the caller of the running command gets an answer, and it is not success

    @DESTROY-007 @MUST @witness:second-destroy-raises
    Scenario: Destroying can be repeated
      Clean-up runs in several places and is retried. An error from it hides the error that mattered.
      Then destroying it again raises nothing

    @DESTROY-008 @MUST @witness:destroy-wipes-the-neighbours
    Scenario: Destroying a sandbox leaves its neighbour alone
      One task's clean-up must not end another task or remove its files.
      Then the neighbour is alive, has its file, and is still running its own command

    @DESTROY-009 @SHOULD @witness:destroy-leaves-the-folder
    Scenario: A destroyed sandbox's files leave the disk
      They hold a customer's code and fill the host. This applies where the sandbox's disk is a folder of the machine
      that runs the suite.
      Then its files are gone from this machine's disk

    @DESTROY-010 @MUST @witness:pool-keeps-hidden-files @witness:pool-keeps-temporary-folders
    Scenario: A new sandbox holds nothing from an earlier one
      A pool that wipes only the obvious place hands one customer's files to the next. The sandboxes of this profile
      leave a trace in each of these places where they can write, and search them all first. To get through a pool,
      up to 16 more are made one after another, for as long as 1.5 seconds allow.
      Given a new sandbox that was created straight afterwards
      Then no new sandbox of this run has found what an earlier one left in:
        | the working directory                  |
        | a hidden file in the working directory |
        | a folder in the working directory      |
        | the folder above the working directory |
        | the home folder                        |
        | ~/.cache                               |
        | /tmp                                   |
        | /var/tmp                               |
        | /dev/shm                               |
        | /run                                   |
        | /var/cache                             |
        | /usr/local                             |
        | /opt                                   |
        | /mnt                                   |
        | /                                      |
        | a variable, given or exported          |
      And the new sandbox has none of the old one's processes

    @DESTROY-011 @MUST @witness:ids-are-reused @witness:old-handle-follows-the-newest
    Scenario: A destroyed sandbox's id and handle do not lead to a new one
      Ids stay in logs, queues and retries. If one comes back, a late call lands in somebody else's sandbox.
      Given a new sandbox that was created straight afterwards
      Then no new sandbox of this run has had the id of an earlier one
      And the old handle still runs nothing, and destroying it once more does not harm the new sandbox

  Rule: Destroying does not depend on timing

    @DESTROY-012 @MUST @sandboxes:1 @witness:unused-sandbox-ignores-destroy @witness:second-destroy-raises
    Scenario: A sandbox that was never used can be destroyed, by several callers at once
      A task that is cancelled as it starts is cleaned up by its owner and by a supervisor at the same moment.
      Given a new sandbox
      Then destroying it from 3 threads at once raises nothing
      And it has ended

    @DESTROY-013 @MUST @needs:sweep @sandboxes:2 @witness:sweep-ignores-the-label
    Scenario: A sweep spares another deployment's sandboxes
      Staging and production often share an account. One's sweep for orphans must not end the other's work.
      Given two deployments with a sandbox each, the second one's label starting with the first one's
      When the first deployment sweeps its sandboxes
      Then its own sandbox has ended, and the decoy still runs commands

  @sandboxes:1
  Rule: Destroying is as final whichever call runs the commands
    The sandbox is as busy as that of DESTROY-001. All its commands, before and after the destroy, go through that call.

    @DESTROY-014 @MUST @needs:stream @witness:broken-stream-reports-success @witness:dead-sandbox-streams-on-the-host
    Scenario: Destroying a sandbox ends what runs through a stream
      A stream that breaks off has no exit code, and a default of 0 makes half a build look done.
      When a sandbox is destroyed while it is busy through a stream
      Then the caller of the running command gets an answer, and it is not success
      And a command sent to it has not written its marker on this machine
      And after a command, a read and a write were sent to it, it is still not alive and runs nothing
      And seen from outside, none of its processes is left

    @DESTROY-015 @MUST @needs:background @witness:background-processes-outlive-the-sandbox
    Scenario: Destroying a sandbox ends what runs through a background start
      A process manager may keep its processes where a destroy does not look.
      When a sandbox is destroyed while it is busy through a background start
      Then the caller of the running command gets an answer, and it is not success
      And a command sent to it has not written its marker on this machine
      And after a command, a read and a write were sent to it, it is still not alive and runs nothing
      And seen from outside, none of its processes is left

    @DESTROY-016 @MUST @needs:terminal @witness:terminal-outlives-the-sandbox
    Scenario: Destroying a sandbox ends what runs through a terminal
      A shell that stays open lets its user work on in a sandbox that counts as gone.
      When a sandbox is destroyed while it is busy through a terminal
      Then the caller of the running command gets an answer, and it is not success
      And a command sent to it has not written its marker on this machine
      And after a command, a read and a write were sent to it, it is still not alive and runs nothing
      And seen from outside, none of its processes is left
