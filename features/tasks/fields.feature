@needs:tasks @needs:workspaces
Feature: The four fixed fields
  A task has an id, an input manifest, an artifact manifest and a handoff owner.

  Background:
    Given a workspace with "src/app.py" holding "v1" and "notes.txt" holding "private"

  @FIELD-001 @MUST @L3 @needs:sessions @needs:artifacts @sandboxes:1 @witness:the-sandbox-gets-another-id
  Scenario: The task id is the same in the session, the sandbox and the artifact
    It is the only thing that ties them together once the sandbox is gone.
    Given a running task that must return "id.log"
    When its sandbox runs: printf %s "$TASK_ID" > id.log
    And the files are collected
    Then "id.log" is persisted holding "{task id}"
    And it is found by its task id, with the id of that sandbox beside its own

  @FIELD-002 @MUST @L3 @needs:sessions @sandboxes:1 @witness:the-whole-workspace-is-uploaded
  Scenario: Only listed files enter the sandbox
    Anything else is an input that no version covers, and something that the task had no need to see.
    Given a running task with:
      | inputs | "src/app.py" |
    When its sandbox runs: cat src/app.py; cat notes.txt 2>/dev/null; true
    Then the output is "v1"

  @FIELD-003 @MUST @L3 @needs:sessions @sandboxes:1 @witness:inputs-are-not-hashed-again
  Scenario: A file that no longer matches its hash does not enter the sandbox
    The artifacts would name an input version that they were not made from.
    Given a task with:
      | inputs | "notes.txt", "src/app.py" |
    And a person changes "src/app.py" to "v2" in the workspace
    When the task is started
    Then it is refused with "input_changed"
    And the task has no sandbox

  @FIELD-004 @MUST @L3 @witness:the-input-version-ignores-hashes @witness:new-inputs-change-only-the-version
  Scenario Outline: The input version stands for the whole manifest
    If two different sets of inputs share a version, an old artifact passes for a new one.
    Given a task with:
      | inputs | "src/app.py", "notes.txt" |
    When its input manifest gets <change>
    Then its input version is <outcome>
    And the record lists the inputs as they were given

    Examples:
      | change                      | outcome  |
      | another hash for a file     | another  |
      | another path for a file     | another  |
      | another version for a file  | another  |
      | another source for a file   | another  |
      | one file fewer              | another  |
      | its files in another order  | the same |

  @FIELD-005 @SHOULD @witness:the-input-version-ignores-hashes
  Scenario: The input version is the SHA-256 of the manifest's canonical form
    Anyone who holds the manifest can then check an artifact's version without asking the platform.
    When a task is created with:
      | inputs | "src/app.py", "notes.txt" |
    Then its input version is the SHA-256 of these lines, joined:
      """
      [{"path":"notes.txt","sha256":"715dc8493c36579a5b116995100f635e3572fdf8703e708ef1a08d943b36774e",
      "source":"git","version":"r1"},
      {"path":"src/app.py","sha256":"3bfc269594ef649228e9a74bab00f042efc91d5acc6fbee31a382e80d42388fe",
      "source":"git","version":"r1"}]
      """

  @FIELD-006 @MUST @witness:inputs-need-no-source
  Scenario Outline: Each input has a recorded source and version
    Without them it cannot be had again, nor can anyone say why the task saw it.
    When a task is created with:
      | inputs        | "src/app.py" |
      | input source  | "<source>"   |
      | input version | "<version>"  |
    Then it is refused with "no_source"
    And there is no such task

    Examples:
      | source  | version |
      |         | r1      |
      | {SPACE} | r1      |
      | git     | {SPACE} |

  @FIELD-007 @MUST @L7 @witness:a-role-is-owner-enough
  Scenario Outline: A task without a named owner is refused
    A failure that is everybody's is nobody's.
    When a task is created with:
      | owner | <owner> |
    Then it is refused with "no_owner"
    And there is no such task

    Examples:
      | owner                   |
      | nobody                  |
      | developer ""            |
      | operator "{SPACE}{TAB}" |
      | agent "Ada"             |

  @FIELD-008 @MUST @L3 @witness:a-task-id-can-be-taken-over
  Scenario: A task id is given out once
    A second task under the same id would inherit the first one's artifacts, or erase them.
    Given a task that must return "fix.patch"
    When a task with the same id is created that must return "other.patch"
    Then it is refused with "task_exists"
    And "fix.patch" is expected

  @FIELD-009 @MUST @witness:persistent-tasks-get-sandboxes @witness:resuming-ignores-the-class
  @needs:sessions @sandboxes:1
  Scenario: A persistent task is given no sandbox
    Continuous state that enters a sandbox ends with it.
    Given a task with:
      | class | persistent |
    When the task is started
    Then it is refused with "not_discardable"
    And the task has no sandbox
    When the session is resumed, if the platform will
    Then the task has no sandbox

  @FIELD-010 @MUST @L3 @needs:artifacts @witness:the-approver-is-not-recorded
  Scenario: The control plane records inputs, outputs, the approver and the reason for a failure
    An audit has nothing else to go by.
    Given a task with:
      | inputs  | "src/app.py"                         |
      | returns | "fix.patch", "build.log", "test.xml" |
    When "fix.patch" is returned holding "diff", verified and approved by "Grace"
    And the task fails because "the tests do not pass"
    Then the record lists the inputs as they were given
    And the record lists the patch "fix.patch", the log "build.log" and the report "test.xml"
    And "fix.patch" is persisted holding "diff"
    And the record shows that "Grace" approved "fix.patch" holding "diff"
    And the reason for the handoff mentions "the tests do not pass"

  @FIELD-011 @MUST @L3 @needs:sessions @sandboxes:1 @witness:resuming-uploads-changed-inputs
  Scenario: A changed file does not enter the sandbox of a resumed session either
    People go on working while a task waits. A platform that kept the listed bytes may use those.
    Given a running task with:
      | inputs | "src/app.py" |
    And its sandbox is destroyed
    And a person changes "src/app.py" to "v2" in the workspace
    When the session is resumed, if the platform will
    Then either it is refused with "input_changed" and has no sandbox, or "src/app.py" holds "v1" in the new one

  @FIELD-012 @MUST @L3 @needs:sessions @sandboxes:1 @witness:resuming-uploads-the-first-inputs
  @witness:resuming-uploads-the-whole-workspace
  Scenario: The sandbox of a resumed session holds the present inputs, and only those
    What it returns will carry the present input version.
    Given a running task with:
      | inputs | "src/app.py" |
    And its sandbox is destroyed
    And a person changes "src/app.py" to "v2" in the workspace
    When its input manifest is replaced with:
      | inputs | "src/app.py" |
    And the session is resumed
    And its sandbox runs: cat src/app.py; cat notes.txt 2>/dev/null; true
    Then the output is "v2"

  @FIELD-013 @MUST @witness:later-manifests-are-trusted
  Scenario: A later input manifest is checked like the first
    Otherwise a task is created with a harmless one, and given the real one afterwards.
    Given a task with:
      | inputs | "src/app.py" |
    When its input manifest is replaced with:
      | inputs | "../app.py" |
    Then it is refused with "path_escapes"
    When its input manifest is replaced with:
      | inputs       | "notes.txt" |
      | input source | ""          |
    Then it is refused with "no_source"
    And the record lists the inputs as they were given

  @FIELD-014 @MUST @L7 @needs:sessions @sandboxes:1 @witness:a-session-needs-no-owner
  Scenario: A task that begins with its session needs a named owner too
    It can fail like any other.
    When a session is opened for a new task whose owner is the operator with the name ""
    Then it is refused with "no_owner"
    And there is no such task
