@needs:terminal
Feature: Terminals

  Background:
    Given a sandbox
    And a terminal of 31 rows and 97 columns

  @EXEC-100 @MUST @witness:terminal-opens-at-default-size @witness:resize-ignored
  Scenario: A terminal is a real one, of the size asked for
    Editors and pagers draw for the size that they are told.
    When `test -t 0 && test -t 1 && echo "size $(stty size)."` is typed
    Then the terminal shows "size 31 97."
    When it is resized to 50 rows and 132 columns
    And `for n in 1 2 3 4 5; do [ "$(stty size)" = '31 97' ] && sleep 1; done; echo "size $(stty size)."` is typed
    Then the terminal shows "size 50 132."

  @EXEC-101 @MUST @witness:terminal-drops-bursts
  Scenario: A terminal keeps its shell, and shows all output
    What is set in one line holds in the next, and no line or character is lost.
    When `last=5000; word=$(printf '\346\212\245')` is typed
    And `echo; seq $last; echo "[$word]"` is typed
    Then the terminal shows the numbers 1 to 5000, each on its own line
    And the terminal shows "[报]"

  @EXEC-102 @MUST @witness:control-keys-filtered
  Scenario: Ctrl-C ends the program in front, and not the shell
    It is a person's only way out of a program that hangs.
    Given `sh -c ': > @busy; exec sleep 60'` was typed, and has made "@busy"
    When Ctrl-C is pressed
    Then `echo back-$((6 * 7))` typed at the prompt shows "back-42"

  @EXEC-103 @MUST @witness:terminal-never-ends
  Scenario: A terminal ends with its shell, after its last output
    A client that is never told waits for ever.
    When `echo bye-$((6 * 7)); exit` is typed
    Then the terminal shows "bye-42"
    And the terminal ends

  @EXEC-104 @MUST @slow @witness:closed-terminal-runs-on
  Scenario: Closing a terminal ends the program in front
    Otherwise each closed browser tab leaves a shell behind.
    Given a script "@tick" that adds to the file it is given ten times a second
    And `sh @tick @front` was typed, and has made "@front"
    When the terminal is closed
    Then "@front" stops growing

  @EXEC-105 @MUST @witness:typing-goes-to-the-newest-terminal @witness:terminals-share-their-output
  Scenario: Two terminals do not mix
    A person and an agent may each have one open. A service that refuses the second, or ends the first, is not judged.
    Given a second terminal, in which `whose=second; echo $whose-$((6 * 7))` shows "second-42"
    Then `echo ${whose-first}-$((6 * 7))` typed in the first shows "first-42" there, and "second-42" is not there
