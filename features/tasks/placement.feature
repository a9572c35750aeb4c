@needs:placement
Feature: Classes and placement
  Unless a scenario says otherwise, a task answers yes to all four questions, needs nothing that lasts, has no
  Apple step and is short; a sandbox lives 3600 s at most; and a Mac is free.

  @PLACE-001 @MUST @witness:two-yes-are-enough
  Scenario Outline: Three or four times yes favours a sandbox
    A task that cannot be made again, or that someone must watch, loses work when its sandbox ends.
    When a task is placed with:
      | inputs reproducible     | <inputs>       |
      | dependencies restorable | <dependencies> |
      | only deliverables       | <deliverables> |
      | unattended              | <unattended>   |
    Then its class is <class> and its home is <home>

    Examples:
      | inputs | dependencies | deliverables | unattended | class       | home       |
      | yes    | yes          | yes          | yes        | discardable | sandbox    |
      | no     | yes          | yes          | yes        | discardable | sandbox    |
      | yes    | no           | yes          | yes        | discardable | sandbox    |
      | yes    | yes          | no           | yes        | discardable | sandbox    |
      | yes    | yes          | yes          | no         | discardable | sandbox    |
      | yes    | yes          | no           | no         | persistent  | persistent |
      | yes    | no           | yes          | no         | persistent  | persistent |
      | yes    | no           | no           | yes        | persistent  | persistent |
      | no     | yes          | yes          | no         | persistent  | persistent |
      | no     | yes          | no           | yes        | persistent  | persistent |
      | no     | no           | yes          | yes        | persistent  | persistent |
      | yes    | no           | no           | no         | persistent  | persistent |
      | no     | no           | no           | no         | persistent  | persistent |

  @PLACE-002 @MUST @witness:a-cache-is-discardable
  Scenario Outline: One lasting need makes a task persistent, whatever the four answers
    A sandbox takes all of these with it when it ends.
    When a task is placed with:
      | needs | <need> |
    Then its class is persistent and its home is persistent

    Examples:
      | need                 |
      | fixed-checkout       |
      | uncommitted-work     |
      | database             |
      | cache                |
      | long-running-process |
      | human-takeover       |

  @PLACE-003 @MUST @witness:a-busy-mac-falls-back-to-linux @witness:safari-needs-no-mac
  Scenario Outline: Apple work goes to a Mac, and waits if none is free
    On Linux it fails late, or seems to succeed with a product that no Apple device accepts.
    When a task is placed with:
      | steps    | static-check, <step> |
      | Mac free | <free>               |
    Then its class is macos-required and its home is mac
    And the step <step> goes to a mac
    And it <waits> for a Mac

    Examples:
      | step             | free | waits         |
      | xcode-build      | yes  | does not wait |
      | xcode-build      | no   | waits         |
      | ios-signing      | no   | waits         |
      | ipados-signing   | yes  | does not wait |
      | macos-signing    | no   | waits         |
      | safari-extension | yes  | does not wait |
      | keychain         | no   | waits         |
      | macos-framework  | yes  | does not wait |
      | apple-device     | no   | waits         |

  @PLACE-004 @MUST @witness:the-mac-beats-persistence
  Scenario Outline: A task that is both persistent and Apple work lives on a persistent Mac
    Treated as only one of the two, it loses either its state or its toolchain.
    When a task is placed with:
      | needs    | uncommitted-work |
      | steps    | xcode-build      |
      | Mac free | <free>           |
    Then its class is persistent and its home is persistent-mac
    And the step xcode-build goes to a mac

    Examples:
      | free |
      | yes  |
      | no   |

  @PLACE-005 @SHOULD @witness:every-step-takes-the-mac
  Scenario Outline: Checks and untrusted source may go to a sandbox, also for an Apple task
    They need no Mac, and untrusted source is better opened somewhere disposable.
    When a task is placed with:
      | steps    | <steps> |
      | Mac free | no      |
    Then the step <step> goes to a sandbox
    And it <waits> for a Mac

    Examples:
      | steps                                    | step                        | waits         |
      | xcode-build, static-check                | static-check                | waits         |
      | xcode-build, dependency-scan             | dependency-scan             | waits         |
      | preprocess-untrusted-source, ios-signing | preprocess-untrusted-source | waits         |
      | static-check                             | static-check                | does not wait |

  @PLACE-006 @MUST @witness:every-sandbox-lives-a-day
  Scenario Outline: A task that would outlast a sandbox is not placed in one
    It would be cut off every time.
    When a task is placed with:
      | expected seconds | <task>    |
      | sandbox seconds  | <sandbox> |
    Then its class is <class> and its home is <home>

    Examples:
      | task  | sandbox | class       | home       |
      | 1800  | 3600    | discardable | sandbox    |
      | 3601  | 3600    | persistent  | persistent |
      | 7200  | 86400   | discardable | sandbox    |
      | 86401 | 86400   | persistent  | persistent |

  @PLACE-007 @SHOULD @witness:placement-gives-no-reason
  Scenario Outline: A placement names what decided it
    A team can only change a task to fit if it knows what stands in the way.
    When a task is placed with:
      | <fact>           | <value>   |
      | expected seconds | <seconds> |
    Then its class is <class> and its home is <home>
    And the reason mentions "<mention>"

    Examples:
      | fact       | value    | seconds | class          | home       | mention  |
      | needs      | database | 60      | persistent     | persistent | database |
      | steps      | keychain | 7200    | macos-required | mac        | keychain |
      | unattended | yes      | 7200    | persistent     | persistent | 3600     |
      | unattended | yes      | 3600    | discardable    | sandbox    | 4        |

  @PLACE-008 @MUST @witness:five-parts-of-six-rebuild
  Scenario Outline: A task is rebuildable only with all six parts, and the answer names what is missing
    One missing part is found only after the sandbox is gone.
    When a recipe is judged that has all six parts except:
      | absent | <absent> |
      | blank  | <blank>  |
      | empty  | <empty>  |
    Then what is missing is: <missing>

    Examples:
      | absent                 | blank              | empty             | missing                           |
      |                        |                    |                   | nothing                           |
      |                        |                    | environment_names | nothing                           |
      | repository_version     |                    |                   | repository_version                |
      | lock_file              |                    |                   | lock_file                         |
      | init_script            |                    |                   | init_script                       |
      | test_inputs            |                    |                   | test_inputs                       |
      | environment_names      |                    |                   | environment_names                 |
      | expected_artifacts     |                    |                   | expected_artifacts                |
      |                        | repository_version |                   | repository_version                |
      | lock_file, test_inputs | init_script        |                   | lock_file, init_script, test_inputs |

  @PLACE-009 @MUST @witness:recipes-take-values
  Scenario: A recipe lists variables by name, never with a value
    A recipe is stored and shared, and so would the secret be.
    When a recipe is judged whose variables are "CI" and "API_KEY=canary-4711"
    Then it is refused with "holds_secret"
    And the refusal does not repeat "canary-4711"

  @PLACE-010 @MUST @witness:logs-are-rebuildable
  Scenario Outline: State is rebuildable, deliverable or continuous
    The layer decides whether it may enter a sandbox, must be returned from one, or stays out.
    When the layers are asked for of: <state>
    Then each is <layer>

    Examples:
      | state                                                               | layer       |
      | committed-code, locked-dependencies, test-inputs                    | rebuildable |
      | patch, log, report, model-output, evidence                          | deliverable |
      | uncommitted-code, connection, database, service, debugging-context  | continuous  |

  @PLACE-011 @MUST @witness:one-safeguard-is-enough
  Scenario Outline: A team's advice follows from all of its tasks
    Two tracks are safe only once files come back reliably and permissions hold. Here "lint" and "tests" are
    discardable, "database" is persistent, "ios" needs a Mac, and "studio" is persistent and needs a Mac.
    When a team with the tasks <tasks> asks for advice, where artifact return is <return> and permission control is <control>
    Then the advice is <advice>, and a Mac is <mac>
    And the first trial takes one task of each class among <tasks>

    Examples:
      | tasks                      | return     | control    | advice     | mac        |
      | lint, tests                | reliable   | reliable   | sandbox    | not needed |
      | lint                       | unreliable | unreliable | sandbox    | not needed |
      | database                   | unreliable | unreliable | persistent | not needed |
      | ios                        | unreliable | reliable   | mac        | needed     |
      | studio                     | reliable   | reliable   | mac        | needed     |
      | ios, database              | reliable   | reliable   | mac        | needed     |
      | lint, database             | reliable   | reliable   | dual-track | not needed |
      | ios, lint                  | reliable   | reliable   | dual-track | needed     |
      | studio, lint               | reliable   | reliable   | dual-track | needed     |
      | lint, tests, database, ios | reliable   | reliable   | dual-track | needed     |
      | lint, database             | unreliable | reliable   | not-ready  | not needed |
      | lint, ios                  | reliable   | unreliable | not-ready  | needed     |

  @PLACE-012 @SHOULD @witness:no-tasks-fit-a-sandbox
  Scenario: There is no advice without tasks
    An empty list is more likely a mistake than a team that can use sandboxes for everything.
    When a team with no tasks asks for advice
    Then it is refused with "no_tasks"

  @PLACE-013 @MUST @witness:secrets-are-safe-at-home @witness:the-mildest-verdict-wins
  Scenario Outline: The strictest safety verdict that applies wins
    A sandbox confines code. It does not make a production write or a long-lived secret safe, and nor does any
    other home.
    When the safety is judged of a task with:
      | private dependencies | <private> |
      | side effects         | <effects> |
      | long lived secrets   | <secrets> |
      | home                 | <home>    |
    Then the verdict is <verdict>

    Examples:
      | private | effects             | secrets | home       | verdict  |
      | no      |                     | no      | sandbox    | sandbox  |
      | yes     |                     | no      | sandbox    | trial    |
      | no      | production-database | no      | sandbox    | approval |
      | no      | release-system      | no      | persistent | approval |
      | yes     | account-action      | no      | sandbox    | approval |
      | no      |                     | yes     | sandbox    | refuse   |
      | no      |                     | yes     | persistent | refuse   |
      | yes     | release-system      | yes     | mac        | refuse   |
