@needs:stream
Feature: Streaming

  @EXEC-090 @MUST @witness:streamed-exit-code-lost @witness:last-piece-not-passed-on
  @witness:stream-leaves-stdin-open
  Scenario: A streamed command gives the same result, and its pieces add up to it
    Every way to run a command must tell the same truth.
    Given a sandbox
    And the pieces that are passed on are kept
    When it streams each of these:
      | command                                        | exit code | stdout                  |
      | true                                           |           | nothing                 |
      | exit 1                                         | 1         |                         |
      | exit 2                                         | 2         |                         |
      | printf 'a\\n\\nb'; exit 42                     | 42        | "a{LF}{LF}b"            |
      | exit 255                                       | 255       |                         |
      | cat; echo done                                 |           | "done{LF}"              |
      | kill -KILL $$; exit 137                        | SIGKILL   |                         |
      | printf '\346\212'; sleep 0.2; printf '\245\\n' |           | "报{LF}"                |
      | seq 200000 2>/dev/null \| head -c 1048576      |           | 1 MiB of numbered lines |
    Then each ends as its row says
    And the pieces of each add up to the same output

  @EXEC-091 @MUST @about:streams @witness:pieces-go-to-one-callback
  Scenario: Each stream goes to its own callback
    A caller that parses stdout as it comes must not be handed warnings.
    Given a sandbox
    And the pieces that are passed on are kept
    When it streams each of these:
      | command                                | stdout       | stderr       |
      | echo 1; echo 2 >&2; echo 3; echo 4 >&2 | "1{LF}3{LF}" | "2{LF}4{LF}" |
    Then the pieces of each add up to the same output

  @EXEC-092 @MUST @witness:pieces-held-to-the-end
  Scenario: Output is passed on while the command runs
    A caller that waits for "listening on port 80" before it goes on would wait for ever.
    Given a sandbox
    When it streams a command that runs `echo ready`, and `echo seen` only once that output has arrived
    Then it prints "ready{LF}seen"

  @EXEC-093 @MUST @slow @about:timeout @witness:stream-ignores-time-out @witness:stream-time-out-only-hangs-up
  @witness:stream-time-out-drops-the-output
  Scenario: A streamed command has its time-out too
    An open stream must not keep a hung command alive, and closing the stream does not end the command.
    Given a sandbox
    And a script "@tick" that adds to the file it is given ten times a second
    And its commands go through a stream
    When this runs into a time-out of 1 second, having made "@child":
      """
      echo started; sh @tick @child >/dev/null 2>&1 &
      sleep 15
      """
    Then it is reported as timed out
    And stdout holds "started"
    And "@child" stops growing

  @EXEC-094 @MUST @needs:lose-reply @sandboxes:1 @witness:broken-stream-is-started-again
  Scenario: A streamed command runs once even when its reply is lost
    A client that reconnects by repeating its request starts the command again.
    Given a new sandbox
    And its commands go through a stream
    When the reply to `echo x >> @log; exit 3` is lost on its way back
    Then the call raises an error, or gives exit code 3
    And `cat @log` prints "x"
