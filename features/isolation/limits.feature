@sandboxes:1
Feature: Limits
  Each applies where the target declares or shows that limit, and it is small enough to try safely.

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

  @LIMIT-006 @MUST @needs:terminal @witness:terminal-escapes-the-limits
  Scenario: The limit on processes holds in a terminal
    A shell that enters the sandbox's namespaces from outside does not thereby join its control group.
    Given the target declares the limit max_processes
    And a new sandbox
    And its commands go through a terminal
    And a command can take a sixteenth of it
    Then a command cannot take 110% of it

  @LIMIT-007 @MUST @needs:background @witness:background-start-escapes-the-limits
  Scenario: The limit on processes holds for a background start
    A limit that is set round each command may be left out where other code starts it.
    Given the target declares the limit max_processes
    And a new sandbox
    And its commands go through a background start
    And a command can take a sixteenth of it
    Then a command cannot take 110% of it

  @about:files
  Rule: A write that meets a limit says so
    A caller that is told "written" deletes its own copy.

    @LIMIT-004 @MUST @slow @witness:full-disk-is-not-reported @witness:short-write-is-not-noticed
    Scenario: A write to a full disk raises an error
      Only a disk that is the sandbox's own is filled: one of the declared disk_bytes, up to 1 GiB, or a root file system
      of up to 512 MiB that holds under 1 MiB, which no host's does. "@old" leaves room for a part of its new content.
      Given a new sandbox
      And its working directory is on a small disk of its own
      And it has run `head -c 65536 /dev/urandom > @old`
      When these are written in turn while a command has filled that disk:
        | path   | content        |
        | "@new" | 3000 times "a" |
        | "@old" | 1 MiB of noise |
      Then each write raised an error, or commands find exactly that in its file

    @LIMIT-005 @MUST @slow @witness:write-stops-at-the-size-limit
    Scenario: A file past the limit on size is written whole, or refused
      The limit is the declared max_file_bytes, or else what `ulimit -f` says, and is tried if it is at most 64 MiB.
      Given a new sandbox
      When "@large" is written with one byte more than a file may hold
      Then each write raised an error, or commands find exactly that in its file
      And `echo still working` prints "still working"
