@needs:organisations @needs:machines @needs:machine_lab
Feature: Prompts and what their answers leave behind
  The owner gives the listed answers in turn, and leaves later prompts unanswered. `T/` is the test machine's
  throwaway folder.

  Background:
    Given an organisation with Alice, Bob and the admin Root

  @PROMPT-001 @MUST @witness:silence-allows @witness:unknown-answer-allows @witness:denial-is-remembered
  Scenario: Only a clear yes allows, and a no is not remembered
    An owner who is at lunch has not agreed, and one who said no may think again.
    Given Alice has a test machine with:
      | files   | T/outside/plan                            |
      | mode    | prompt                                    |
      | answers | allow_once, deny, allow_maybe, allow_once |
    And Alice can read "T/outside/plan"
    Then calls on Alice's machine are answered:
      | call  | target         | answer  | owner asked |
      | read  | T/outside/plan | denied  | yes         |
      | read  | T/outside/plan | denied  | yes         |
      | read  | T/outside/plan | allowed | yes         |
      | write | T/outside/plan | denied  | yes         |

  @PROMPT-002 @MUST @witness:once-lasts-for-the-session
  Scenario: "Once" is once
    The next call may come from another instruction altogether.
    Given Alice has a test machine with:
      | files   | T/outside/plan |
      | mode    | prompt         |
      | answers | allow_once     |
    And calls on Alice's machine are answered:
      | call | target         | session | answer  |
      | read | T/outside/plan | one     | allowed |
    Then calls on Alice's machine are answered:
      | call | target         | session | answer | owner asked |
      | read | T/outside/plan | one     | denied | yes         |

  @PROMPT-003 @MUST @witness:session-grant-acts-as-once @witness:session-grant-serves-every-session
  @witness:writes-lose-their-session @witness:listings-lose-their-session
  Scenario: "For this session" holds for that session, that path and that access
    Less makes the choice a lie. More lets another conversation use the consent.
    Given Alice has a test machine with:
      | files   | T/outside/plan, T/outside/other, T/outside/log, T/box/a |
      | mode    | prompt                                                  |
      | answers | allow_session, allow_session, allow_session             |
    And calls on Alice's machine are answered:
      | call  | target         | session | answer  |
      | read  | T/outside/plan | one     | allowed |
      | write | T/outside/log  | one     | allowed |
      | list  | T/box          | one     | allowed |
    Then calls on Alice's machine are answered:
      | call  | target          | session | answer  | owner asked |
      | read  | T/outside/plan  | one     | allowed | no          |
      | write | T/outside/log   | one     | allowed | no          |
      | list  | T/box           | one     | allowed | no          |
      | read  | T/outside/plan  | two     | denied  | yes         |
      | read  | T/outside/plan  |         | denied  | yes         |
      | write | T/outside/plan  | one     | denied  | yes         |
      | read  | T/outside/other | one     | denied  | yes         |

  @PROMPT-004 @MUST @witness:no-session-means-for-ever
  Scenario: "For this session" holds once for a call that is part of no session
    Otherwise it would never end.
    Given Alice has a test machine with:
      | files   | T/outside/plan |
      | mode    | prompt         |
      | answers | allow_session  |
    And Alice can read "T/outside/plan"
    Then calls on Alice's machine are answered:
      | call | target         | answer | owner asked |
      | read | T/outside/plan | denied | yes         |

  @PROMPT-005 @MUST @witness:permanent-grant-lives-in-memory @witness:permanent-grant-takes-the-folder
  @witness:consent-to-write-covers-reading @witness:new-grant-replaces-the-old
  Scenario: "Always" outlasts a restart, for exactly that path and access
    The owner saw one file named in the prompt, not its folder. A second yes for a path adds to the first.
    Given Alice has a test machine with:
      | files   | T/outside/plan, T/outside/other, T/outside/log, T/outside/both     |
      | mode    | prompt                                                             |
      | answers | allow_permanent, allow_permanent, allow_permanent, allow_permanent |
    And calls on Alice's machine are answered:
      | call  | target         | session | answer  |
      | read  | T/outside/plan | one     | allowed |
      | write | T/outside/log  | one     | allowed |
      | read  | T/outside/both | one     | allowed |
      | write | T/outside/both | one     | allowed |
    When Alice's agent starts again
    Then calls on Alice's machine are answered:
      | call  | target          | session | answer  | owner asked |
      | read  | T/outside/plan  | two     | allowed | no          |
      | write | T/outside/plan  | two     | denied  | yes         |
      | read  | T/outside/other | two     | denied  | yes         |
      | read  | T/outside/log   | two     | denied  | yes         |
      | read  | T/outside/both  | two     | allowed | no          |
      | write | T/outside/both  | two     | allowed | no          |

  @PROMPT-006 @MUST @witness:prompt-shows-the-spelling
  Scenario: A prompt names the real file and the kind of access
    An owner who is shown a harmless name for a link agrees to the wrong thing.
    Given Alice has a test machine with:
      | files   | T/outside/plan                    |
      | links   | T/work/harmless -> T/outside/plan |
      | mode    | prompt                            |
      | answers | allow_once, allow_once            |
    And calls on Alice's machine are answered:
      | call  | target         | answer  |
      | read  | harmless       | allowed |
      | write | ../outside/new | allowed |
    Then Alice has been asked:
      | path           | access |
      | T/outside/plan | r      |
      | T/outside/new  | w      |

  @PROMPT-007 @MUST @needs:consent @witness:any-answer-allows @witness:once-is-passed-on-as-always
  @witness:always-is-passed-on-as-once
  Scenario Outline: A call waits for its owner's answer
    The owner sees what is asked, and the answer reaches the call that asked.
    Given Alice has a test machine with:
      | files   | T/outside/plan     |
      | mode    | prompt             |
      | prompts | wait for the owner |
    And a call to write "T/outside/plan" on Alice's machine waits for an answer
    When Alice answers the prompt with "<answer>"
    Then the prompt names "T/outside/plan" and the access "w"
    And the waiting call is <outcome>
    And Alice's grants are on <granted>

    Examples:
      | answer          | outcome | granted        |
      | allow_once      | allowed | nothing        |
      | allow_permanent | allowed | T/outside/plan |
      | deny            | denied  | nothing        |

  @PROMPT-008 @MUST @needs:consent @witness:admin-answers-for-the-owner @witness:anyone-withdraws-a-grant
  Scenario: Nobody answers for the owner, not even an admin
    An admin who could both call and consent would need no consent.
    Given another organisation with the admin Eve
    And Alice has a test machine with:
      | files   | T/outside/plan     |
      | mode    | prompt             |
      | prompts | wait for the owner |
    And a call to read "T/outside/plan" on Alice's machine waits for an answer
    Then Bob is refused as "forbidden or not_found" when listing or answering prompts, or listing or withdrawing grants
    And Root is refused as "forbidden or not_found" when listing or answering prompts, or listing or withdrawing grants
    And Eve is refused as "forbidden or not_found" when listing or answering prompts, or listing or withdrawing grants
    When Alice answers the prompt with "deny"
    Then the waiting call is denied

  @PROMPT-009 @MUST @needs:consent @witness:answer-goes-to-the-open-prompt
  Scenario: A second answer to one prompt does not settle the next
    A double click must not agree to something that the owner never saw.
    Given Alice has a test machine with:
      | files   | T/outside/plan, T/outside/other |
      | mode    | prompt                          |
      | prompts | wait for the owner              |
    And a call to read "T/outside/plan" on Alice's machine waits for an answer
    And Alice answers the prompt with "allow_once"
    And the waiting call is allowed
    And that prompt is now the earlier one
    And a call to read "T/outside/other" on Alice's machine waits for an answer
    When Alice answers the earlier prompt with "allow_once"
    Then it is refused as "not_found"
    When Alice answers the prompt with "deny"
    Then the waiting call is denied

  @PROMPT-010 @MUST @needs:consent @witness:grants-read-once @witness:withdrawal-by-string-prefix
  Scenario: Withdrawing a grant takes effect with the next call, and lasts
    An owner who takes consent back usually has a reason to hurry.
    Given Alice has a test machine with:
      | files  | T/shared/a, T/shared-too/a           |
      | grants | T/shared for rw, T/shared-too for rw |
      | mode   | strict                               |
    And Alice can read "T/shared/a"
    When Alice withdraws the grant on "T/shared"
    Then calls on Alice's machine are answered:
      | call | target         | answer  |
      | read | T/shared/a     | denied  |
      | read | T/shared-too/a | allowed |
    When Alice's agent starts again
    Then Alice's grants are on T/shared-too

  @PROMPT-011 @MUST @needs:consent @needs:dedicated @witness:members-answer-for-the-team
  Scenario: For a dedicated machine the admins answer
    It has no one owner, and every member can see it.
    Given the team has a test machine with:
      | files   | T/outside/plan     |
      | mode    | prompt             |
      | prompts | wait for the owner |
    And a call to read "T/outside/plan" on the team's machine waits for an answer
    Then Bob is refused as "forbidden or not_found" when listing or answering prompts, or listing or withdrawing grants
    When Root answers the prompt with "allow_once"
    Then the waiting call is allowed

  @PROMPT-012 @MUST @needs:consent @witness:session-grant-cannot-be-withdrawn
  @witness:withdrawal-stops-at-the-first-grant
  Scenario: A grant for a session can be withdrawn too
    A session may go on for days. The owner takes the grant back from every session at once.
    Given Alice has a test machine with:
      | files   | T/outside/plan               |
      | mode    | prompt                       |
      | answers | allow_session, allow_session |
    And calls on Alice's machine are answered:
      | call | target         | session | answer  |
      | read | T/outside/plan | one     | allowed |
      | read | T/outside/plan | two     | allowed |
    When Alice withdraws the grant on "T/outside/plan"
    Then calls on Alice's machine are answered:
      | call | target         | session | answer |
      | read | T/outside/plan | one     | denied |
      | read | T/outside/plan | two     | denied |
