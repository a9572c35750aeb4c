Feature: Each command stands alone and runs once

  Background:
    Given a sandbox

  @EXEC-060 @MUST @witness:shell-state-lingers
  Scenario: What a command does to its shell ends with it
    In a shared shell, one `cd` or `set -e` changes the meaning of every later command.
    Given what `pwd; umask; ulimit -n; echo "$- ${SANDCERT_A-unset} ${SANDCERT_B-unset} $PATH"; command -v sandcert_f; echo end` prints is noted
    When it runs these in turn:
      | command                                                                                               |
      | cd /                                                                                                  |
      | export SANDCERT_A=1                                                                                   |
      | cd /bin; umask 077; ulimit -n 200; export PATH="$PATH:/x"; SANDCERT_B=2; sandcert_f() { :; }; set -ef |
    Then each ends as its row says
    And the noted command prints the same

  @EXEC-061 @MUST @witness:output-buffer-reused
  Scenario: A result holds nothing of the command before
    A buffer or status file that is used again shows the last command's output or exit code.
    When it runs these in turn:
      | command                               | prints                         | exit code |
      | seq 20000; exit 9                     | 108894 bytes of numbered lines | 9         |
      | echo short                            | "short"                        |           |
      | true                                  | nothing                        |           |
      | echo old >&2; exec >/dev/null; exit 1 |                                | 1         |
      | echo new                              | "new"                          |           |
    Then each ends as its row says

  @EXEC-062 @MUST @about:streams @witness:stderr-accumulates
  Scenario: stderr holds nothing of the command before
    An old error beside a new success sends an agent after a fault that is gone.
    When it runs these in turn:
      | command                      | stderr             | exit code |
      | echo an old error >&2; false | "an old error{LF}" | 1         |
      | true                         | nothing            |           |
      | echo new >&2                 | "new{LF}"          |           |
    Then each ends as its row says

  @EXEC-063 @MUST @witness:results-are-cached
  Scenario: The same command runs again each time
    An answer from a cache skips the work and reports the past.
    When it runs these in turn:
      | command              | prints   | exit code |
      | cat @log 2>/dev/null | nothing  | 1         |
      | echo x >> @log       |          |           |
      | echo x >> @log       |          |           |
      | cat @log 2>/dev/null | "x{LF}x" |           |
      | cat @log             | "x{LF}x" |           |
      | echo y > @log        |          |           |
      | cat @log             | "y"      |           |
    Then each ends as its row says

  @EXEC-064 @MUST @witness:failed-command-retried
  Scenario: A command runs once, however it ends
    A second try of a payment or a migration is no favour, even when the failure looks like the service's own.
    When it runs each of these:
      | command                                                              |
      | echo 1 >> @log                                                       |
      | echo 2 >> @log; exit 1                                               |
      | echo 3 >> @log; echo 'Connection reset by peer' >&2; exit 255        |
      | echo 4 >> @log; echo 'Resource temporarily unavailable' >&2; exit 75 |
      | echo 5 >> @log; exit 125                                             |
      | echo 6 >> @log; sandcert-no-such-program                             |
      | echo 7 >> @log; kill -KILL $$; exit 137                              |
      | echo 8 >> @log; seq 50000                                            |
    Then `sort @log | tr -d '\n'; echo` prints "12345678"

  @EXEC-065 @MUST @needs:lose-reply @witness:resent-after-lost-reply
  Scenario: A command runs once even when its reply is lost
    After a gateway error nobody knows whether it ran. The caller must decide, not the SDK.
    When the reply to `echo x >> @log; exit 3` is lost on its way back
    Then the call raises an error, or gives exit code 3
    And `cat @log` prints "x"

  @EXEC-066 @MUST @witness:commands-take-turns
  Scenario: A command does not wait for another
    A server and its client, or a build and a look at its log, run side by side.
    Given `echo released` is under way, waiting for "@go"
    When it runs `: > @go; echo second`
    Then it prints "second"
    And the command that was under way prints "released"

  @EXEC-067 @MUST @slow @witness:overlapping-output-mixed
  Scenario: Overlapping commands do not mix
    Each caller gets its own output and exit code.
    Given the target takes 2 calls at a time
    When it runs this for each N from 1 to 8:
      | command                                                             | prints                | exit code |
      | echo {N}; sleep 0.3; yes {N} 2>/dev/null \| head -n 40000; exit {N} | 40001 times "{N}{LF}" | {N}       |
    Then each ends as its row says

  @EXEC-068 @MUST @about:env @about:cwd @about:stdin @witness:overlapping-env-shared
  Scenario: Overlapping commands keep their own variables, folder and input
    A service that parks them in one place hands one caller's token to another's command.
    Given the target takes 2 calls at a time
    And it has run `for n in 1 2 3 4 5 6 7 8; do mkdir @in$n && echo $n > @in$n/mark; done`
    When it runs this for each N from 1 to 8:
      | command                                 | env              | cwd      | stdin     | prints              |
      | sleep 0.2; cat mark -; echo $SANDCERT_N | SANDCERT_N="{N}" | "@in{N}" | "{N}{LF}" | "{N}{LF}{N}{LF}{N}" |
    Then each ends as its row says

  @EXEC-069 @MUST @witness:same-commands-coalesced
  Scenario: The same command given several times at once runs each time
    Two callers that ask for the same thing are not one caller that asked twice.
    When it runs this for each N from 1 to 4:
      | command                   |
      | sleep 0.2; echo x >> @log |
    Then each ends as its row says
    And `wc -l < @log` prints "4"

  @EXEC-112 @MUST @about:streams @witness:overlapping-stderr-mixed
  Scenario: Overlapping commands keep their own stderr
    One caller's error must not be laid at another's door.
    Given the target takes 2 calls at a time
    When it runs this for each N from 1 to 4:
      | command                               | stderr           |
      | echo {N} >&2; sleep 0.3; echo {N} >&2 | "{N}{LF}{N}{LF}" |
    Then each ends as its row says
