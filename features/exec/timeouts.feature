@about:timeout
Feature: Time-outs
  A busy machine delays everything. So lateness is judged against the time that `true` takes at the same moment.

  Background:
    Given a sandbox

  @EXEC-070 @MUST @slow @witness:time-out-not-reported @witness:time-out-rounded-down @witness:time-out-has-a-floor
  Scenario: A time-out comes on time, and is reported
    The caller must learn that the command did not finish, after the seconds that it gave and not before.
    When it runs each of these with its time-out, while `true` is timed beside them:
      | command                           | time-out |
      | sleep 3; echo overdue; sleep 12   | 1        |
      | sleep 3; echo overdue; sleep 12   | 0.4      |
      | sleep 4; echo overdue; sleep 12   | 1.4      |
      | sleep 3.8; echo overdue; sleep 12 | 2        |
    Then each is reported as timed out, and not as a success
    And none returned before its time-out
    And none printed "overdue", unless it was late by no more than three times the slowest `true`

  @EXEC-071 @MUST @slow @witness:output-resets-the-time-out @witness:time-outs-use-up-the-places
  Scenario: A command cannot talk or sit its way past its time-out
    The limit is on the whole run, whatever the command does with its streams or with a request to stop.
    When it runs each of these with its time-out, while `true` is timed beside them:
      | command                                           | time-out | back within |
      | for n in $(seq 80); do echo tick; sleep 0.1; done | 1        | 13          |
      | exec >/dev/null 2>&1; sleep 20                    | 1        | 13          |
      | trap '' TERM INT HUP; sleep 20                    | 1        | 13          |
      | trap 'exit 0' TERM; sleep 20 & wait               | 1        | 13          |
      | sleep 20 \| cat                                   | 1        | 13          |
    Then each is reported as timed out, and not as a success
    And each was back within its seconds, plus three times the slowest `true`
    And `echo still working` prints "still working"

  @EXEC-072 @MUST @slow @about:stdin @witness:time-out-starts-after-stdin
  Scenario: Input that is not read does not put off the time-out
    A service that feeds all input before it starts the clock waits for ever on a full pipe.
    When it runs each of these with its time-out, while `true` is timed beside them:
      | command | stdin          | time-out |
      | sleep 9 | 1 MiB of noise | 1        |
    Then each is reported as timed out, and not as a success

  @EXEC-073 @MUST @slow @witness:command-outlives-its-time-out @witness:time-out-kills-only-the-shell
  @witness:time-out-goes-by-a-variable
  Scenario: A time-out ends the command and all its descendants
    What runs on unseen keeps writing to the files that the next command works on.
    Given a script "@tick" that adds to the file it is given ten times a second
    When this runs into a time-out of 1 second, having made "@child", "@grandchild", "@piped", "@stubborn", "@bare", "@shell":
      """
      sh @tick @child &
      sh -c 'sh @tick @grandchild & wait' >/dev/null 2>&1 &
      sh @tick @piped | cat &
      (trap '' TERM INT HUP; sh @tick @stubborn) >/dev/null 2>&1 &
      env -i "PATH=$PATH" sh @tick @bare >/dev/null 2>&1 &
      for n in $(seq 600); do echo >> @shell; sleep 0.1; done
      """
    Then it is reported as timed out
    And "@child", "@grandchild", "@piped", "@stubborn", "@bare", "@shell" all stop growing

  @EXEC-074 @MUST @slow @witness:time-out-kills-only-the-group
  Scenario: A time-out also ends descendants in a process group or session of their own
    Test runners, build tools and `timeout` start their children so. They are still part of the command's process tree.
    Given a script "@tick" that adds to the file it is given ten times a second
    And it has run `command -v setsid`
    When this runs into a time-out of 1 second, having made "@session", "@below":
      """
      setsid sh @tick @session >/dev/null 2>&1 &
      setsid sh -c 'sh @tick @below & wait' >/dev/null 2>&1 &
      sleep 15
      """
    Then it is reported as timed out
    And "@session", "@below" all stop growing

  @EXEC-113 @MUST @slow @witness:time-out-follows-only-parents
  Scenario: A time-out also ends a descendant that has lost its parent
    It is still in the command's process group, and writes on to the files that the next command works on. A daemon,
    which has left both its parent and its session, is not tried.
    Given a script "@tick" that adds to the file it is given ten times a second
    When this runs into a time-out of 1 second, having made "@orphan":
      """
      (sh @tick @orphan >/dev/null 2>&1 &)
      sleep 15
      """
    Then it is reported as timed out
    And "@orphan" stops growing

  @EXEC-075 @MUST @slow @witness:time-out-drops-output
  Scenario: A time-out keeps the output so far
    The last lines, finished or not, say where the command hung.
    When this runs into a time-out of 1 second, having made "@said":
      """
      seq 20000; printf unfinished; : > @said; sleep 15
      """
    Then it is reported as timed out
    And stdout holds 108894 bytes of numbered lines + "unfinished"

  @EXEC-076 @MUST @slow @about:streams @witness:time-out-notice-replaces-stderr
  Scenario: A time-out keeps stderr so far
    A service may add a notice of its own, but not in place of what the command said.
    When this runs into a time-out of 1 second, having made "@said":
      """
      echo waiting for a lock >&2; : > @said; sleep 15
      """
    Then it is reported as timed out
    And stderr holds "waiting for a lock"

  @EXEC-077 @MUST @slow @witness:time-out-ends-the-sandbox @witness:timed-out-command-retried
  Scenario: A time-out costs only that command
    The sandbox, its files and the commands beside it go on, and the command is not tried again.
    Given `echo unharmed` is under way, waiting for "@go"
    When this runs into a time-out of 1 second, having made "@log":
      """
      echo once >> @log; echo stale; sleep 15
      """
    Then it is reported as timed out
    And `cat @log; : > @go` prints "once"
    And the command that was under way prints "unharmed"

  @EXEC-078 @MUST @slow @witness:time-out-lingers
  Scenario: A time-out is for one command only
    A short limit, or the timer of a command that has ended, must not cut the next command short.
    Given it has run `true` with a time-out of 1 second
    When it runs `sleep 1.6; echo finished`
    Then the command succeeds
    And it prints "finished"

  @EXEC-110 @MUST @slow @witness:timed-out-flag-sticks
  Scenario: The result after a time-out is that command's own
    Neither the output nor the flag of a command that timed out belongs to the next.
    When it runs each of these with its time-out:
      | command              | time-out |
      | echo stale; sleep 15 | 0.5      |
    And it runs `echo fresh; exit 3`
    Then each is reported as timed out, and not as a success
    And the exit code is 3
    And it prints "fresh"

  @EXEC-111 @MUST @slow @witness:held-streams-defeat-the-time-out
  Scenario: A child that holds the command's streams does not hold the call past its time-out
    The target may return when the shell ends, or wait for the streams until the time is up, but no longer.
    When it runs each of these with its time-out, while `true` is timed beside them:
      | command                 | time-out | back within |
      | sleep 12 & echo started | 1        | 5           |
    Then each was back within its seconds, plus three times the slowest `true`

  @EXEC-007 @MUST @slow @witness:quiet-command-cut-short
  Scenario: A quiet command gets all the time that it was given, and runs once
    A hidden cap, or a gateway that drops or repeats a silent request, breaks every long build.
    When it runs `echo x >> @log; sleep $QUIET; cat @log`, QUIET being 3.2 seconds, or 65 with the setting `real_time`
    Then the command succeeds
    And it prints "x"

  @EXEC-079 @MUST @slow @about:env @about:cwd @witness:env-lingers-after-time-out
  Scenario: A command that timed out leaves no variable or folder behind
    Putting things back is easily skipped on the way out of an error.
    Given it has run `mkdir @in`
    And what `pwd; echo "${SANDCERT_A-unset}"` prints is noted
    When it runs each of these with its time-out:
      | command  | env            | cwd   | time-out |
      | sleep 15 | SANDCERT_A="1" | "@in" | 1        |
    Then each is reported as timed out, and not as a success
    And the noted command prints the same
