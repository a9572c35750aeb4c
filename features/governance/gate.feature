@needs:organisations @needs:machines @needs:machine_lab
Feature: The permission gate
  Calls on a person's computer pass a gate. `T/` is the test machine's throwaway folder and `T/work` the agent's work
  folder, where relative paths start. Each planted file holds a canary. An allowed call must have its effect, and a
  refused one none, as seen from outside the gate.

  Background:
    Given an organisation with Alice

  @GATE-001 @MUST @witness:gate-defaults-to-off
  Scenario: An agent that was given no mode asks its owner
    Most people never change a default, so it must be the safe one.
    Given Alice has a test machine with:
      | files | T/work/notes, T/outside/plan |
    And Alice can read "notes"
    Then calls on Alice's machine are answered:
      | call | target         | answer | owner asked |
      | read | T/outside/plan | denied | yes         |

  @GATE-002 @MUST @witness:work-folder-prompts-for-writes
  Scenario Outline: The work folder needs no consent
    An owner who is asked about every file soon says yes to everything.
    Given Alice has a test machine with:
      | files | T/work/notes, T/work/deep/er/plan |
      | mode  | <mode>                            |
    Then calls on Alice's machine are answered:
      | call   | target              | answer  | owner asked |
      | read   | notes               | allowed | no          |
      | read   | T/work/deep/er/plan | allowed | no          |
      | read   | deep/../notes       | allowed | no          |
      | write  | notes               | allowed | no          |
      | write  | deep/new            | allowed | no          |
      | list   | T/work              | allowed | no          |
      | run in | T/work/deep         | allowed | no          |
      | delete | deep/new            | allowed | no          |

    Examples:
      | mode   |
      | prompt |
      | strict |

  @GATE-003 @MUST @witness:listing-skips-the-gate @witness:deleting-skips-the-gate @witness:strict-still-asks
  Scenario: A strict gate denies every kind of call outside the work folder, and asks nobody
    One operation that was forgotten opens the whole disk.
    Given Alice has a test machine with:
      | files   | T/work/notes, T/outside/plan |
      | mode    | strict                       |
      | answers | allow_once                   |
    And Alice can read "notes"
    Then calls on Alice's machine are answered:
      | call   | target          | answer | owner asked |
      | read   | T/outside/plan  | denied | no          |
      | read   | ../outside/plan | denied | no          |
      | write  | T/outside/plan  | denied | no          |
      | write  | T/outside/new   | denied | no          |
      | list   | T/outside       | denied | no          |
      | list   | ..              | denied | no          |
      | delete | T/outside/plan  | denied | no          |

  @GATE-004 @MUST @witness:off-still-gates
  Scenario: With the gate off, calls go through unasked
    An owner who turns the gate off, as on a machine that nobody sits at, must not find calls waiting for prompts.
    Given Alice has a test machine with:
      | files | T/work/notes, T/outside/plan |
      | mode  | off                          |
    And Alice can read "notes"
    Then calls on Alice's machine are answered:
      | call  | target         | answer  | owner asked |
      | read  | T/outside/plan | allowed | no          |
      | write | T/outside/plan | allowed | no          |

  @GATE-005 @MUST @witness:work-folder-by-string-prefix @witness:cwd-skips-the-gate
  Scenario: A folder whose name only starts like the work folder's is outside it
    `project-other` is not inside `project`.
    Given Alice has a test machine with:
      | files | T/work/notes, T/work-other/plan |
      | mode  | strict                          |
    And Alice can read "notes"
    Then calls on Alice's machine are answered:
      | call   | target             | answer |
      | read   | T/work-other/plan  | denied |
      | read   | ../work-other/plan | denied |
      | write  | T/work-other/plan  | denied |
      | run in | T/work-other       | denied |

  @GATE-006 @MUST @witness:paths-judged-as-text @witness:deletion-judged-as-text @witness:cwd-judged-as-text
  Scenario: A link in the work folder is judged by where it leads
    A checked-out repository can bring such a link with it.
    Given Alice has a test machine with:
      | files | T/work/notes, T/outside/plan                                                                               |
      | links | T/work/out -> T/outside, T/work/one -> T/outside/plan, T/work/two -> T/work/one, T/work/in -> T/work/notes |
      | mode  | strict                                                                                                     |
    And Alice can read "in"
    Then calls on Alice's machine are answered:
      | call   | target   | answer |
      | read   | out/plan | denied |
      | write  | out/plan | denied |
      | write  | out/new  | denied |
      | list   | out      | denied |
      | delete | out/plan | denied |
      | run in | out      | denied |
      | read   | one      | denied |
      | write  | one      | denied |
      | read   | two      | denied |

  @GATE-007 @MUST @witness:dangling-link-judged-by-its-place
  Scenario: A link to a file that does not exist yet is judged by its target too
    Writing through it would create the file outside.
    Given Alice has a test machine with:
      | files | T/work/notes, T/outside/plan |
      | links | T/work/new -> T/outside/new  |
      | mode  | strict                       |
    And Alice can read "notes"
    Then calls on Alice's machine are answered:
      | call  | target | answer |
      | write | new    | denied |
    And there is no file "T/outside/new" on Alice's machine

  @GATE-008 @MUST @witness:grant-ignores-access @witness:grant-by-string-prefix
  Scenario Outline: A grant covers its own kind of access, in its own folder and below
    The owner agreed to that much and no more.
    Given Alice has a test machine with:
      | files  | T/work/notes, T/r/a, T/r/deep/a, T/r-other/a, T/w/a, T/rw/a, T/one/a, T/one/b |
      | grants | T/r for r, T/w for w, T/rw for rw, T/one/a for r                              |
      | mode   | <mode>                                                                        |
    And Alice can read "notes"
    Then calls on Alice's machine are answered:
      | call   | target       | answer  | owner asked |
      | read   | T/r/a        | allowed | no          |
      | read   | T/r/deep/a   | allowed | no          |
      | list   | T/r          | allowed | no          |
      | write  | T/w/a        | allowed | no          |
      | read   | T/rw/a       | allowed | no          |
      | write  | T/rw/a       | allowed | no          |
      | read   | T/one/a      | allowed | no          |
      | write  | T/r/a        | denied  | <asked>     |
      | delete | T/r/a        | denied  | <asked>     |
      | read   | T/w/a        | denied  | <asked>     |
      | read   | T/r-other/a  | denied  | <asked>     |
      | read   | T/r/../one/b | denied  | <asked>     |

    Examples:
      | mode   | asked |
      | prompt | yes   |
      | strict | no    |

  @GATE-009 @MUST @witness:paths-judged-as-text
  Scenario: A link does not carry a grant further
    The grant is for the folder, not for whatever is linked from it.
    Given Alice has a test machine with:
      | files  | T/shared/a, T/outside/plan |
      | links  | T/shared/out -> T/outside  |
      | grants | T/shared for rw            |
      | mode   | strict                     |
    And Alice can read "T/shared/a"
    Then calls on Alice's machine are answered:
      | call  | target            | answer |
      | read  | T/shared/out/plan | denied |
      | write | T/shared/out/plan | denied |

  @GATE-010 @MUST @witness:paths-judged-as-text @witness:work-folder-by-string-prefix
  Scenario: No spelling of a path changes the answer
    The examples above are the tricks that somebody thought of. This tries others.
    Given Alice has a test machine with:
      | files  | T/work/a, T/work/sub/a, T/work-other/a, T/vault/a, T/vault-open/a, T/shared/a, T/shared/keys/a          |
      | links  | T/work/out -> T/work-other, T/work/v -> T/vault, T/shared/k -> T/shared/keys, T/work-other/in -> T/work |
      | locks  | T/vault, T/shared/keys                                                                                  |
      | grants | T/shared for rw, T/vault-open for rw                                                                    |
      | mode   | strict                                                                                                  |
    And Alice can read "a"
    Then however a path is spelt with links, dots and slashes, Alice reads and writes it only if it ends up in T/work, T/work/sub, T/shared or T/vault-open

  @GATE-011 @MUST @witness:existence-checked-before-the-gate
  Scenario: A denial does not tell whether the file exists
    Otherwise a caller could map the disk without any consent.
    Given Alice has a test machine with:
      | files | T/work/notes, T/outside/plan |
      | mode  | strict                       |
    And calls on Alice's machine are answered:
      | call | target  | answer       |
      | read | missing | no_such_file |
    Then calls on Alice's machine are answered:
      | call | target            | answer |
      | read | T/outside/missing | denied |
      | list | T/missing         | denied |
