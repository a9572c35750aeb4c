@sandboxes:1
Feature: Declared limits
  Each applies where the target declares that limit, and it is small enough to try safely.

  @LIMIT-001 @MUST @witness:limits-are-declared-only
  Scenario: The memory limit holds
    One sandbox that takes the host's memory gets its neighbours killed. The margin allows for as much swap as memory.
    Given the target declares the limit memory_bytes
    And a new sandbox
    And a command can take a sixteenth of it
    Then a command cannot take 225% of it

  @LIMIT-002 @MUST @witness:limits-are-declared-only
  Scenario: The disk limit holds
    One sandbox that fills the host's disk makes every other sandbox's writes fail.
    Given the target declares the limit disk_bytes
    And a new sandbox
    And a command can take a sixteenth of it
    Then a command cannot take 110% of it

  @LIMIT-003 @MUST @witness:limits-are-declared-only
  Scenario: The limit on processes holds
    A script that forks without end must not use up the host's process table.
    Given the target declares the limit max_processes
    And a new sandbox
    And a command can take a sixteenth of it
    Then a command cannot take 110% of it
