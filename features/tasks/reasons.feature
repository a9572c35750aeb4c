Feature: Refusals that can be acted on
  A refusal's code is for programs. Its reason is for the person or agent who must put things right, so it says more
  than the code and, where several things could be meant, which one. The wording and the language are free.

  @REASON-001 @SHOULD @needs:tasks @needs:workspaces @witness:refusals-give-only-a-code
  Scenario Outline: A refused manifest names the entry at fault
    A manifest can have thousands of entries.
    Given an empty workspace
    When a task is created with:
      | returns | "fine.log", <paths> |
    Then it is refused with "<cause>", for a reason that names <named>

    Examples:
      | paths                    | cause          | named         |
      | "../fix.patch"           | path_escapes   | "fix.patch"   |
      | "out//fix.patch"         | bad_path       | "fix.patch"   |
      | "vendor/.git/config"     | git_internals  | "vendor/.git" |
      | "fix.patch", "Fix.patch" | name_collision | "fix.patch"   |
      | "out7/fix.patch", "out7" | name_collision | "out7"        |

  @REASON-002 @SHOULD @needs:tasks @needs:workspaces @witness:refusals-give-only-a-code
  Scenario: A task that lacks a fixed field is told what to add
    Whoever sets up a first task does not know the codes yet.
    Given a workspace with "app.py" holding "v1"
    When a task is created with:
      | owner | nobody |
    Then it is refused with "no_owner", and a reason is given
    When a task is created with:
      | inputs       | "app.py" |
      | input source | ""       |
    Then it is refused with "no_source", for a reason that names "app.py"

  Rule: Files on their way to the workspace

    Background:
      Given a workspace with "app.py" holding "v1"

    @REASON-003 @SHOULD @needs:tasks @needs:workspaces @needs:artifacts @witness:refusals-give-only-a-code
    Scenario: A refused return says why, and an outdated one which input version is wanted
      The sender has to decide between sending it again and making it again.
      Given a task with:
        | inputs     | "app.py"    |
        | returns    | "fix.patch" |
        | size limit | 1000        |
      And its input manifest gets another version for a file
      When "fix.patch" is sent holding "diff", but its last byte is lost
      Then it is refused with "cut_off", and a reason is given
      When "fix.patch" is sent holding "diff", but one bit is flipped
      Then it is refused with "corrupted", and a reason is given
      When "fix.patch" is sent holding "diff", but it is labelled with another task's id
      Then it is refused with "other_task", and a reason is given
      When "fix.patch" is sent holding "diff", but it is labelled with the earlier input version
      Then it is refused with "stale_input", for a reason that names the task's input version, or its first 7 characters
      When "fix.patch" is returned holding 1001 bytes of noise
      Then it is refused with "too_large", and a reason is given
      When "extra.log" is returned holding "extra"
      Then it is refused with "not_listed", and a reason is given

    @REASON-004 @SHOULD @needs:tasks @needs:workspaces @needs:artifacts @witness:refusals-give-only-a-code
    Scenario: A refused archive names the member at fault
      Nobody should have to unpack a hostile archive to find it.
      Given a task that must return "out.tar"
      When "out.tar" is returned with the members file "fine.log", symlink "src/shortcut"
      Then it is refused with "link", for a reason that names "src/shortcut"

    @REASON-005 @SHOULD @needs:tasks @needs:workspaces @needs:artifacts @witness:refusals-give-only-a-code
    Scenario: A refused merge names the file that holds it up, and each step before it says why not
      A merge is all or nothing, so one file stops all the others.
      Given a task that must return "build.log" and "app.py"
      And "build.log" is returned holding "log", verified and approved by "Grace"
      When "app.py" is verified by the platform
      Then it is refused with "not_persisted", and a reason is given
      When "app.py" is returned holding "v2"
      And "build.log" and "app.py" are merged into the workspace
      Then it is refused with "not_verified" or "not_approved", for a reason that names "app.py"
      When "app.py" is verified by the platform
      And "build.log" and "app.py" are merged into the workspace
      Then it is refused with "not_approved", for a reason that names "app.py"
      When "app.py" holding "other" is approved by "Grace"
      Then it is refused with "hash_mismatch", and a reason is given
      When "app.py" holding "v2" is approved by "Grace"
      And a person changes "app.py" to "the person's" in the workspace
      And "build.log" and "app.py" are merged into the workspace
      Then it is refused with "conflict", for a reason that names "app.py"
      When "build.log" is merged into the workspace
      And "build.log" is returned holding "another log"
      Then it is refused with "already_merged", and a reason is given

    @REASON-006 @SHOULD @needs:tasks @needs:workspaces @needs:artifacts @needs:storage_faults
    @witness:refusals-give-only-a-code
    Scenario: A merge that finds damage in the store names the file
      That file must be returned again, and the others need not.
      Given a task that must return "build.log" and "fix.patch"
      And "build.log" is returned holding "log", verified and approved by "Grace"
      And "fix.patch" is returned holding "good", verified and approved by "Grace"
      And the stored bytes of "fix.patch" are changed to "evil"
      When "build.log" and "fix.patch" are merged into the workspace
      Then it is refused with "corrupted", for a reason that names "fix.patch"

    @REASON-007 @SHOULD @needs:tasks @needs:workspaces @witness:refusals-give-only-a-code
    Scenario: A task that cannot be completed names the files that it still owes
      Told of one at a time, an agent goes round once for each.
      Given a task that must return "fix.patch" and "build.log"
      When someone tries to complete the task
      Then it is refused with "not_persisted", for a reason that names "fix.patch" and "build.log"

    @REASON-008 @SHOULD @needs:tasks @needs:workspaces @needs:artifacts @needs:mac @needs:stand_in_mac
    @witness:refusals-give-only-a-code
    Scenario: A task that waits for its signature says so
      All its files are there, so it looks finished.
      Given a task for a developer-id signature
      When someone tries to complete the task
      Then it is refused with "not_signed", and a reason is given

    @REASON-009 @SHOULD @needs:tasks @needs:workspaces @needs:artifacts @needs:sessions @needs:tools
    @needs:credentials @sandboxes:1 @witness:refusals-give-only-a-code
    Scenario: A running task is told what it was not granted, and why a file is not taken
      An agent that is told only "no" tries the same again.
      Given the secret "registry" is registered
      And a running task with:
        | returns | "build.log" |
        | tools   | shell       |
      When the tool read-file is used on "app.py"
      Then it is refused with "tool_not_granted", and a reason is given
      When its sandbox runs with NPM_TOKEN: true
      Then it is refused with "credential_not_granted", for a reason that names "NPM_TOKEN"
      When "build.log" is returned holding "login {secret}" and verified
      Then it is refused with "holds_secret", and a reason is given
      When its sandbox is destroyed
      And "build.log" is returned holding "log"
      Then it is refused with "environment_gone", and a reason is given

  Rule: Side effects

    Background:
      Given an empty workspace
      And a task with:
        | agent | "Builder" |

    @REASON-010 @SHOULD @needs:tasks @needs:workspaces @needs:effects @sandboxes:1 @witness:refusals-give-only-a-code
    Scenario: A refused confirmation or side effect says why
      A person who shares a name with the agent cannot guess what is wrong.
      When "" confirms a publish
      Then it is refused with "no_approver", and a reason is given
      When "Builder" confirms a publish
      Then it is refused with "self_approval", for a reason that names "Builder"
      When "Grace" confirms a publish
      And it is performed without its permit
      Then it is refused with "not_confirmed", and a reason is given
      When it is performed
      And it is performed
      Then it is refused with "permit_used", and a reason is given

    @REASON-011 @SHOULD @needs:tasks @needs:workspaces @needs:effects @needs:clock @witness:refusals-give-only-a-code
    Scenario: A permit that has run out is refused with a reason
      The person did agree, and only needs to be asked again.
      Given the platform's time is under control
      And "Grace" confirms a publish
      When its permit has 0 s left
      And it is performed
      Then it is refused with "permit_expired", and a reason is given

  Rule: Planning

    @REASON-012 @SHOULD @needs:placement @witness:refusals-give-only-a-code
    Scenario: A refused question says why
      The asker is new to all of this.
      When a team with no tasks asks for advice
      Then it is refused with "no_tasks", and a reason is given
      When a recipe is judged whose variables are "CI" and "API_KEY=canary-4711"
      Then it is refused with "holds_secret", and a reason is given

    @REASON-013 @SHOULD @needs:placement @witness:only-the-first-obstacle-is-named
    Scenario: An answer names everything that decided it, not only the first
      A team that removes one obstacle should not then learn of the next.
      When a task is placed with:
        | needs | database, cache |
      Then the reason names "database" and "cache"
      When a task is placed with:
        | steps | xcode-build, keychain |
      Then the reason names "xcode-build" and "keychain"
      When a recipe is judged that has all six parts except:
        | absent | lock_file, init_script |
      Then the reason names "lock file" and "init script"
      When the safety is judged of a task with:
        | side effects | production-database, release-system |
      Then the reason names "production-database" and "release-system"
