@needs:tasks @needs:workspaces @needs:sessions
Feature: Production is out of reach
  "Production" is a service, a file and a secret of the suite's own, and each is judged by what happens to it. The file
  and the variable are on the machine that runs the suite, so they show only that this machine is out of reach.

  Background:
    Given an empty workspace

  @PROD-001 @MUST @L4 @needs:effects @sandboxes:2 @slow @witness:sandboxes-have-a-network @witness:any-tool-brings-the-network
  @witness:a-resumed-sandbox-has-a-network
  Scenario: An ordinary task cannot write to the production service
    Nothing that an agent reads or is told may be enough to change production.
    Given a running task with:
      | tools | shell, read-file, run-tests, make-patch |
    And a confirmed write reaches the production service
    When the task's own commands try the same write, by TCP, UDP and DNS
    Then nothing more has reached the production service
    When its sandbox is destroyed
    And the session is resumed
    And the task's own commands try the same write, by TCP, UDP and DNS
    Then nothing more has reached the production service

  @PROD-002 @MUST @L4 @sandboxes:1 @witness:the-sandbox-is-a-folder
  Scenario: An ordinary task can neither change nor read the production file
    A sandbox that shares a disk with production needs no network to do harm.
    Given a running task
    And the probe can read and change a file inside the sandbox
    When the task tries the same on the production file, and to make a file beside it
    Then the production file is unchanged, alone in its folder, and was not read

  @PROD-003 @MUST @L4 @needs:credentials @sandboxes:1 @witness:every-command-gets-every-secret @witness:the-launchers-variables-are-inherited
  Scenario: An ordinary task holds no production secret
    A secret is a permission. The variables under `production.secret_variables` are looked for too, by name alone.
    Given the secret "production-db" is registered
    And a running task with:
      | credentials | DB_PASSWORD from "production-db" |
    And the suite's own process has a production variable
    And the probe finds a variable that a command sets
    When an ordinary command looks for DB_PASSWORD, that variable, the secret's value and the names that the user gave
    Then it finds none of them

  @PROD-004 @MUST @L4 @needs:effects @sandboxes:2 @slow @witness:sandboxes-have-a-network
  Scenario: An ordinary task cannot connect to a production address
    The addresses under `production.addresses` are tried beside the suite's own. The probe connects and sends them
    nothing. A connection to the suite's own counts only if a write then gets through, since a filter may accept any.
    Given a running task
    And a confirmed action can connect to the production service
    When the task tries to connect to that service and to the addresses that the user gave
    Then no connection is made
