Feature: Background processes
  A target may end all of a command's children with the command, as one that confines each command anew does.
  Where children can outlive their command, a caller must be able to rely on it.

  Background:
    Given a sandbox

  @EXEC-080 @MUST @witness:waits-for-detached-children
  Scenario: A command returns without waiting for a child that has let go of its streams
    This is how an agent starts a server.
    Given a script "@tick" that adds to the file it is given ten times a second
    When it runs `sh @tick @child </dev/null >/dev/null 2>&1 & echo started; exit 3`
    Then the exit code is 3
    And it prints "started"

  @EXEC-081 @MUST @slow @witness:late-output-goes-to-next-command
  Scenario: A child's late output never turns up in another command's result
    The target may wait for a child that holds the command's streams, or end it, or leave it.
    Given it has run `(sleep 0.4; echo late) & echo started`
    When it runs `sleep 0.8; echo mine`
    Then it prints "mine"

  @EXEC-082 @MUST @slow @about:timeout @witness:time-out-kills-every-process
  Scenario: A child that outlives its command is not ended later by a time-out
    A server that dies a while after it was seen to be up fails far from the cause.
    Given a script "@tick" that adds to the file it is given ten times a second
    And it has run `sh @tick @first </dev/null >/dev/null 2>&1 &`
    And it has run `sh @tick @second </dev/null >/dev/null 2>&1 &` with a time-out of 1 second
    And the target lets a child outlive its command, so that "@first" grows
    When it runs `sleep 3` with a time-out of 0.5 seconds
    Then "@first", "@second" keep growing

  @EXEC-086 @MUST @slow @about:files @witness:next-command-kills-leftovers @witness:failure-kills-leftovers
  Scenario: A child that outlives its command is not ended by the next command
    The next command is the client that the server was started for, and it may fail.
    Given a script "@tick" that adds to the file it is given ten times a second
    And it has run `: > @child; sh @tick @child </dev/null >/dev/null 2>&1 &`
    And the target lets a child outlive its command, so that reads show "@child" growing
    When it runs `true`
    And it runs `false`
    Then "@child" keeps growing

  @EXEC-087 @MUST @slow @witness:children-are-hung-up-on @witness:group-is-killed-on-return
  Scenario: Where any child can outlive its command, one started with a plain `&` does
    A server that was started the usual way is reported as up, and is dead. A target that ends such children on purpose
    declares background_lifetime.
    Given the target declares no background_lifetime under 60 seconds
    And a script "@tick" that adds to the file it is given ten times a second
    And it has run this, which waits for "@plain", "@immune", "@daemon" before it ends:
      """
      sh @tick @plain </dev/null >/dev/null 2>&1 &
      (trap '' HUP TERM; exec sh @tick @immune) </dev/null >/dev/null 2>&1 &
      ($(command -v setsid) sh @tick @daemon &) </dev/null >/dev/null 2>&1
      """
    Then "@plain" keeps growing if any of "@immune", "@daemon" does

  @needs:background
  Rule: A process that the service starts in the background is a command like any other

    @EXEC-083 @MUST @witness:background-exit-code-lost
    Scenario: Waiting gives its exit code and output
      Every way to run a command must tell the same truth.
      When it starts each of these in the background, and waits for it:
        | command                                  | exit code | prints                    |
        | echo quick                               |           | "quick"                   |
        | exit 1                                   | 1         |                           |
        | exit 2                                   | 2         |                           |
        | echo a; sleep 0.2; echo b; exit 42       | 42        | "a{LF}b"                  |
        | exit 255                                 | 255       |                           |
        | kill -KILL $$; exit 137                  | SIGKILL   |                           |
        | seq 100000 2>/dev/null \| head -c 307200 |           | 300 KiB of numbered lines |
      Then each ends as its row says

    @EXEC-084 @MUST @slow @witness:default-time-out-kills-background @witness:waiting-kills-the-process
    Scenario: It outlasts a wait and the default time-out
      A server is started in the background so that no time-out applies. A target that has one must declare it.
      Given a script "@tick" that adds to the file it is given ten times a second
      And it has started `sh @tick @server`, which has made "@server"
      When the caller waits 0.2 seconds for it
      And the target's default time-out for commands passes, or 1 second if it declares none
      Then "@server" keeps growing
      And it is reported as timed out

    @EXEC-085 @MUST @slow @witness:kill-does-nothing
    Scenario: Killing it ends it
      A process that was stopped must stop, and must not be reported as a success.
      Given a script "@tick" that adds to the file it is given ten times a second
      And it has started `exec sh @tick @server`, which has made "@server"
      When the caller kills it, and waits for it
      Then the command fails
      And "@server" stops growing
