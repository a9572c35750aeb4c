@needs:pause @sandboxes:1
Feature: Pausing and resuming

  @PAUSE-001 @MUST @witness:only-the-first-pause-is-saved
  Scenario: Files survive every pause, not only the first
    A later snapshot that is built on a stale one silently takes the sandbox back in time.
    Given a new sandbox
    When "one.txt" is written with "1"
    And "changed.txt" is written with "old"
    And "removed.txt" is written with "old"
    And it is paused and resumed
    And "two.txt" is written with "2"
    And it runs `printf new > changed.txt; rm removed.txt`
    And it is paused and resumed
    And it runs `printf 3 > three.txt`
    And it is paused and resumed
    Then `cat one.txt two.txt three.txt changed.txt` prints "123new"
    And reading "removed.txt" finds no such file

  @PAUSE-002 @MUST @witness:snapshot-keeps-only-contents
  Scenario: A resumed sandbox has its modes, links and hidden files
    A snapshot that copies only contents breaks scripts, virtual environments and Git.
    Given a new sandbox
    And it has run `echo 'echo ran' > tool; chmod 755 tool; ln -s tool link; mkdir empty; echo hidden > .hidden`
    When it is paused and resumed
    Then `[ -x tool ] && [ -L link ] && [ -d empty ] && cat .hidden` prints "hidden"

  @PAUSE-003 @MUST @needs:auto-pause @about:lifetime @slow @witness:auto-pause-loses-the-last-writes
  Scenario: A pause at the end of the lifetime keeps the last writes
    It takes another path than a pause that is asked for, and comes while the sandbox is being written to.
    Given a sandbox that pauses when its 3 seconds are up
    When numbered files are written to it until it has paused
    Then it can be resumed, and has every file whose write was acknowledged

  @PAUSE-004 @MUST @about:lifetime @slow @witness:resume-uses-the-default-lifetime
  Scenario: A resumed sandbox has the lifetime that was asked for
    With a default in its place it ends in the middle of its work, or long after.
    Given a sandbox with a lifetime of 120 seconds
    When it is paused, and resumed with a lifetime of 2 seconds
    Then it ends then, neither early nor late

  @PAUSE-005 @MUST @about:lifecycle @witness:destroy-spares-the-paused
  Scenario: A paused sandbox can be destroyed, for good
    Its snapshot holds the customer's data. Destroying must not concern only what is running.
    Given a new sandbox
    And it has been paused
    When it is destroyed
    Then resuming it raises SandboxGone

  @PAUSE-006 @MUST @needs:server-restart @exclusive @witness:restart-drops-the-paused
  Scenario: A paused sandbox and its files survive a restart of the service
    A service that starts up looks for what is running, and may clear away the rest.
    Given a new sandbox
    And "work.txt" was written with "before the pause"
    And it has been paused
    When the service restarts
    Then it can be resumed
    And reading "work.txt" gives "before the pause"
