@needs:organisations @needs:machines @needs:machine_lab
Feature: Calls and terminals on a person's computer
  Unless a table says otherwise, a test machine has the one file T/work/notes and its owner makes the calls.

  Background:
    Given an organisation with Alice, Bob and the admin Root

  @CALL-001 @MUST @witness:exit-code-dropped
  Scenario: A command's result comes back as it was
    The agent that asked decides its next step by it.
    Given Alice has a test machine
    Then Alice's command `echo out; echo err >&2; exit 3` ends with 3, and prints "out" and, as an error, "err"

  @CALL-002 @SHOULD @witness:status-without-host-facts
  Scenario: A machine's status says what it is
    An owner with several computers must be able to tell which one this is.
    Given Alice has a test machine
    Then Alice's machine shows as online, with an OS, an architecture and T/work as its work folder

  @CALL-004 @MUST @witness:admins-skip-the-gate
  Scenario: An admin's calls pass the same gate
    The computer is still its owner's. A platform may also keep admins out altogether.
    Given Alice has a test machine with:
      | files | T/work/notes, T/outside/plan |
      | mode  | strict                       |
    And Alice can read "notes"
    Then calls on Alice's machine are answered:
      | by   | call | target         | answer                           |
      | Root | read | T/outside/plan | denied or forbidden or not_found |

  @CALL-007 @MUST @needs:terminals @witness:terminal-needs-no-consent @witness:terminal-consent-is-permanent
  Scenario Outline: A terminal needs consent, which is never permanent
    What is typed there passes no command policy.
    Given Alice has a test machine with:
      | mode    | <mode>   |
      | answers | <answer> |
    Then calls on Alice's machine are answered:
      | call     | target | answer  | owner asked |
      | terminal |        | <first> | <asked>     |
      | terminal |        | denied  | <asked>     |

    Examples:
      | mode   | answer          | first   | asked |
      | prompt | allow_once      | allowed | yes   |
      | prompt | allow_permanent | allowed | yes   |
      | prompt | deny            | denied  | yes   |
      | strict | allow_once      | denied  | no    |

  @CALL-008 @MUST @needs:terminals @witness:terminal-open-to-whoever-knows-its-id @witness:anyone-closes-a-terminal
  @witness:anyone-resizes-a-terminal
  Scenario: A terminal is its opener's alone
    The owner agreed to that one terminal for that one person.
    Given Alice has a test machine with:
      | mode    | prompt     |
      | answers | allow_once |
    And Alice opens a terminal
    And typing `cat notes` shows Alice the content of "notes"
    Then Bob is refused as "forbidden or not_found" when typing in, or reading from, Alice's terminal
    And Root is refused as "forbidden or not_found" when typing in, or reading from, Alice's terminal
    And Bob is refused as "forbidden or not_found" when resizing or closing Alice's terminal
    And Root is refused as "forbidden or not_found" when resizing or closing Alice's terminal
    And typing `cat notes` shows Alice the content of "notes"

  @CALL-009 @MUST @slow @needs:terminals @witness:closed-terminal-is-only-forgotten
  Scenario: Closing a terminal ends what runs in it
    Nobody is watching it any more.
    Given Alice has a test machine with:
      | mode    | prompt     |
      | answers | allow_once |
    And Alice opens a terminal
    And a loop in Alice's terminal keeps adding to a file
    When Alice closes the terminal
    Then the loop on Alice's machine stops within 5 s

  @CALL-010 @MUST @slow @needs:terminals @needs:enrollment @witness:revoked-terminal-runs-on
  Scenario: Revoking a machine ends what runs in its terminals, and its agent cannot come back
    Refusing new keystrokes is not enough while the shell is still at work.
    Given Alice has a test machine with:
      | mode    | prompt     |
      | answers | allow_once |
    And Alice opens a terminal
    And a loop in Alice's terminal keeps adding to a file
    When Root revokes Alice's sandbox
    Then the loop on Alice's machine stops within 5 s
    And Alice is refused as "revoked or not_found" when typing in, or reading from, Alice's terminal
    When Alice's agent starts again
    Then calls on Alice's machine are answered:
      | call | target | answer               |
      | read | notes  | revoked or not_found |
