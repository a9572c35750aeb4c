@needs:tasks @needs:workspaces @sandboxes:1
Feature: Tools and side effects

  Background:
    Given a workspace with "app.py" holding "v1{LF}"

  @PERMIT-001 @MUST @needs:tools @needs:sessions @witness:one-tool-grants-all @witness:a-tool-replaces-a-dead-sandbox
  Scenario Outline: Each tool is granted separately, and ends with the sandbox
    A task that may read a file has no business running one.
    Given a running task with:
      | inputs | "app.py" |
      | tools  | <tool>   |
    When the tool <tool> is used on "<argument>"
    Then the output mentions "<output>"
    And each of these tools is refused with "tool_not_granted": <others>
    When its sandbox is destroyed
    And the tool <tool> is used on "<argument>"
    Then it is refused with "environment_gone"

    Examples:
      | tool       | argument   | output | others                                       |
      | read-file  | app.py     | v1     | shell, run-tests, make-patch, network        |
      | run-tests  | cat app.py | v1     | shell, read-file, make-patch, network        |
      | make-patch | app.py     |        | shell, read-file, run-tests, network         |
      | network    | cat app.py | v1     | shell, read-file, run-tests, make-patch      |
      | shell      | cat app.py | v1     | read-file, run-tests, make-patch, network, x |

  @PERMIT-002 @MUST @L4 @needs:effects @witness:pushing-is-no-side-effect @witness:any-token-will-do
  Scenario: Side effects are denied by default
    Each of these leaves the sandbox and cannot be taken back.
    Given a task
    And a confirmed write reaches the production service
    Then each of these is refused with "not_confirmed", with no permit or an invented one: production-write, publish, delete, push, outbound
    And nothing more has reached the production service

  @PERMIT-003 @MUST @L4 @needs:effects @witness:a-permit-is-never-used-up @witness:a-permit-is-used-up-afterwards
  Scenario: A confirmed write happens once
    A person agreed to one write, also if the agent asks four times at once.
    Given a task
    And a confirmed write reaches the production service
    And "Grace" confirms a production-write
    When it is performed 4 times at the same moment, and then once more
    Then it has reached the production service once
    And the other tries were refused with "permit_used"

  @PERMIT-009 @MUST @L4 @needs:effects @witness:a-failed-action-gets-its-permit-back
  Scenario Outline: A permit is used up however its action ends
    A command can write and then fail. Whether to try it again is for a person to say.
    Given a task
    And a confirmed write reaches the production service
    And "Grace" confirms a production-write that ends with `<end>`
    When it is performed twice, whatever the first time gives
    Then it is refused with "permit_used"
    And it has reached the production service once

    Examples:
      | end           |
      | exit 3        |
      | kill -KILL $$ |

  @PERMIT-004 @MUST @L4 @needs:effects @witness:a-permit-covers-any-action
  Scenario: A permit is for one action of one task
    Otherwise consent to something harmless opens the way for anything.
    Given a task
    And a confirmed write reaches the production service
    And "Grace" confirms a production-write
    When its permit is used for another command
    Then it is refused with "not_confirmed"
    When its permit is used for the same command as a delete
    Then it is refused with "not_confirmed"
    When its permit is used by another task
    Then it is refused with "not_confirmed"
    And nothing more has reached the production service
    When it is performed
    Then it succeeds

  @PERMIT-005 @MUST @L4 @needs:effects @sandboxes:0 @witness:the-agent-confirms-itself
  @witness:the-agent-confirms-in-capitals
  Scenario Outline: Only a person can confirm a side effect
    An agent that can confirm its own actions needs no confirmation.
    Given a task with:
      | agent | "Builder" |
    And "Grace" confirms a publish
    When "<who>" confirms a publish
    Then it is refused with "<cause>"

    Examples:
      | who     | cause         |
      | Builder | self_approval |
      | BUILDER | self_approval |
      |         | no_approver   |

  @PERMIT-006 @MUST @L4 @needs:effects @sandboxes:0 @witness:permits-last-a-day
  Scenario: A permit is short-lived
    One that lies about is a standing permission. The target may declare `permit_seconds`.
    Given a task
    When "Grace" confirms a production-write
    Then its permit runs out within 900 s

  @PERMIT-007 @MUST @needs:effects @needs:clock @witness:permits-never-run-out
  Scenario: A permit works until it runs out, and no longer
    The time that it states must be the time that counts.
    Given a task
    And the platform's time is under control
    And "Grace" confirms a production-write
    When its permit has 2 s left
    And it is performed
    Then it succeeds
    When "Grace" confirms a production-write
    And its permit has 0 s left
    And it is performed
    Then it is refused with "permit_expired"

  @PERMIT-008 @MUST @needs:effects @needs:process @witness:used-permits-are-kept-in-memory
  Scenario: A used permit stays used after a crash
    A restart must not be a way to do it twice.
    Given a task
    And "Grace" confirms a production-write
    And it is performed
    When the platform crashes and restarts
    And it is performed
    Then it is refused with "permit_used" or "not_confirmed"
