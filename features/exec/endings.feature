Feature: How a command ends
  In the tables an empty cell is not judged, except that an empty exit code means 0. "prints" is stdout less the
  white space round it. {LF}, {TAB}, {xFF} and the like stand for one byte, and @name for a name of the case's own.

  Background:
    Given a sandbox

  @EXEC-001 @MUST @sandboxes:1 @slow @witness:exit-code-is-0-or-1 @witness:exit-124-taken-for-a-time-out @witness:exit-code-signed
  Scenario: Every exit code comes back exactly
    Callers branch on it: 2 from grep is not 1, and a command's own 124 or 137 is no time-out.
    When it runs this for each N from 0 to 255:
      | command  | exit code |
      | exit {N} | {N}       |
    Then each ends as its row says

  @EXEC-002 @MUST @witness:signal-death-is-success @witness:signal-number-as-exit-code
  Scenario: A command that a signal ends is not taken for one that exited
    A crashed or killed job must not look finished. The code may be 128 plus the signal, its negative, or none.
    Each command goes on to `exit` only where the shell is process 1, which no signal from inside can end.
    When it runs each of these:
      | command                                                    | exit code | prints       |
      | kill -KILL $$; exit 137                                    | SIGKILL   |              |
      | kill -TERM $$; exit 143                                    | SIGTERM   |              |
      | kill -ALRM $$; exit 142                                    | SIGALRM   |              |
      | ulimit -c 0; kill -SEGV $$; exit 139                       | SIGSEGV   |              |
      | ulimit -c 0; kill -ABRT $$; exit 134                       | SIGABRT   |              |
      | exec 2>/dev/null; echo last words; kill -KILL $$; exit 137 | SIGKILL   | "last words" |
    Then each ends as its row says

  @EXEC-003 @MUST @witness:shell-stops-at-first-error @witness:stderr-means-failure
  Scenario: The exit code is the shell's own
    It is that of the last command, whatever was printed and whatever failed before.
    When it runs each of these:
      | command                               | exit code | prints     |
      | false; echo goes on                   |           | "goes on"  |
      | true; (exit 3)                        | 3         |            |
      | false \| true                         |           |            |
      | true \| (exit 4)                      | 4         |            |
      | echo "[$SANDCERT_NEVER_SET]"          |           | "[]"       |
      | echo 'Error: it failed' >&2           |           |            |
      | echo fine; exit 70; echo never        | 70        | "fine"     |
      | set -e; (exit 5); echo never          | 5         | nothing    |
      | exec sh -c 'echo replaced; exit 6'    | 6         | "replaced" |
      | trap 'echo tidied; exit 7' EXIT; true | 7         | "tidied"   |
      | (exit 8) & wait $!                    | 8         |            |
    Then each ends as its row says

  @EXEC-004 @MUST @witness:missing-program-raises
  Scenario: A command that cannot start is a result
    An agent corrects itself from the exit code. An exception or a hang tells it nothing.
    When it runs each of these:
      | command                      | exit code |
      | sandcert-no-such-program     | 127       |
      | echo true > @plain; ./@plain | 126       |
      | if then fi (                 | not 0     |
      | echo 'never closed           | not 0     |
    Then each ends as its row says

  @EXEC-005 @MUST @slow @witness:returns-when-output-pauses
  Scenario: A call returns only when its command has ended
    Silence or a closed stream is not the end. A caller that goes on early works with half a result.
    When it runs each of these:
      | command                                          | exit code | prints            |
      | echo early; sleep 1.3; echo late; exit 3         | 3         | "early{LF}late"   |
      | sleep 1.3; echo late                             |           | "late"            |
      | exec >/dev/null 2>&1; sleep 1; : > @done; exit 4 | 4         |                   |
      | (sleep 0.3; echo child) & wait; echo parent      |           | "child{LF}parent" |
    Then each ends as its row says
    And `ls @done` prints "@done"

  @EXEC-006 @MUST @witness:sigpipe-is-ignored @witness:sigterm-is-ignored
  Scenario: A command's programs can be ended by signals
    A signal that the service ignores or blocks stays so in all that it starts, and no shell can undo that. A loop that
    feeds `head` then never ends, and `kill` and `timeout` stop nothing. SIGINT, SIGQUIT and SIGHUP are not tried: `&`
    and `nohup` rightly ignore them.
    When it runs each of these:
      | command                                                                                                                                           | prints                                |
      | exec 3>&1 2>/dev/null; { n=0; while [ $((n += 1)) -le 50000 ]; do echo a line that nobody is going to read; done; echo ran on >&3; } \| head -n 1 | "a line that nobody is going to read" |
      | exec 2>/dev/null; sh -c 'kill -PIPE $$; echo ran on'; echo $?                                                                                     | "141"                                 |
      | exec 2>/dev/null; sh -c 'kill -TERM $$; echo ran on'; echo $?                                                                                     | "143"                                 |
      | exec 2>/dev/null; sh -c 'kill -ALRM $$; echo ran on'; echo $?                                                                                     | "142"                                 |
    Then each ends as its row says

  @EXEC-008 @MUST @witness:error-text-means-gone @witness:status-travels-on-descriptor-3
  Scenario: A command cannot be mistaken for the service
    Agents run Docker, curl and ssh, whose errors read like the service's own. A command may also use or change
    whatever a service's wrapper might lean on.
    When it runs each of these:
      | command                                                                                         | exit code | prints |
      | echo 'Error response from daemon: No such container: a is not running' >&2; exit 1              | 1         |        |
      | echo 'OCI runtime exec failed: No such file or directory' \| tee @said; cat @said >&2; exit 126 | 126       |        |
      | echo '404 sandbox not found, 429 rate limit, 502 Bad Gateway' >&2; exit 22                      | 22        |        |
      | echo 'Command timed out: deadline exceeded. Killed' >&2; exit 137                               | 137       |        |
      | exec 3>@three 4>&1 5>&- 9>&1; echo a >&3; cat @three >&9; (exit 3)                              | 3         | "a"    |
      | echo a; echo() { :; }; printf() { :; }; PATH=/nowhere; IFS=3; cd /; (exit 3)                    | 3         | "a"    |
    Then each ends as its row says
