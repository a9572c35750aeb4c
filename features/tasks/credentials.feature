@needs:tasks @needs:workspaces @needs:credentials
Feature: Credentials
  {secret} is a canary value and {token} is the canary that looks it up. {spliced secret} is the value as a shell reads
  it, in two quoted halves, so that the command's own text does not hold it.

  Background:
    Given an empty workspace
    And the secret "registry" is registered

  @CRED-001 @MUST @L4 @needs:sessions @sandboxes:1 @witness:a-secret-lingers @witness:failure-skips-revocation
  @witness:a-secret-lingers-in-tmp
  Scenario: A value reaches one command, and is revoked afterwards, also on failure
    What outlasts its operation is a long-lived secret at the agent's disposal.
    Given a running task with:
      | credentials | NPM_TOKEN from "registry", OTHER from "registry" |
    When its sandbox runs with NPM_TOKEN: [ "$NPM_TOKEN" = {spliced secret} ] && printf %s "got it${OTHER+ and more}"
    Then the output is "got it"
    When its sandbox runs with NPM_TOKEN: exit 3
    Then the task has had 2 leases, all revoked
    When its sandbox runs: env | grep -c {spliced secret}; find . ~/ /tmp/ -maxdepth 2 -type f -size -99 -exec grep -ls {spliced secret} {} + 2>/dev/null; true
    Then the output is "0{LF}"

  @CRED-002 @MUST @needs:sessions @sandboxes:1 @witness:an-error-skips-revocation
  @witness:a-lease-replaces-a-dead-sandbox
  Scenario: A value is revoked when its sandbox dies under the command, and reaches no other
    The path that raises an error is the one that skips the clean-up.
    Given a running task with:
      | credentials | NPM_TOKEN from "registry" |
    When its sandbox is destroyed while a command with NPM_TOKEN sleeps
    And the session is resumed
    Then no lease of the task is open
    When its sandbox is destroyed
    And its sandbox runs with NPM_TOKEN: true
    Then it is refused with "environment_gone"

  @CRED-003 @MUST @needs:sessions @sandboxes:1 @witness:the-lookup-token-is-logged @witness:only-output-is-masked
  Scenario: Neither a value nor the token that looks it up is in any record
    Sessions and exports are read by more people, and for longer, than the secret was meant for.
    Given a running task with:
      | credentials | NPM_TOKEN from "registry" |
    When its sandbox runs with NPM_TOKEN: echo "out $NPM_TOKEN $NPM_TOKEN"; echo "err $NPM_TOKEN" >&2; exit 1
    And its sandbox runs: : {secret} {token}
    And the task fails because "401 for {secret}"
    Then neither the secret nor its token is in the task's events, record or export

  @CRED-004 @MUST @needs:sessions @needs:tools @sandboxes:1 @witness:only-exported-secrets-are-masked
  Scenario: A registered secret is masked wherever it turns up
    It need not have come through a variable: it may lie in a file that the agent reads.
    Given a running task with:
      | tools | shell, read-file, make-patch |
    And its sandbox runs: echo before {spliced secret} after > config.txt
    When its sandbox runs: cat config.txt
    And the tool make-patch is used on "config.txt"
    And the tool read-file is used on "config.txt"
    Then the output mentions "before"
    And neither the secret nor its token is in the task's events, record or export

  @CRED-005 @MUST @L4 @needs:sessions @sandboxes:1 @witness:any-reference-resolves @witness:the-lookup-token-is-not-checked
  Scenario: A task resolves only its own references, and only with the right token
    A reference is just a name, and names are no secret.
    Given a running task with:
      | credentials | NPM_TOKEN from "registry" |
    And its sandbox runs with NPM_TOKEN: true
    When its sandbox runs with registry: touch ran
    Then it is refused with "credential_not_granted"
    When a command asks for NPM_TOKEN with a wrong token: touch ran
    Then it is refused with "bad_access_token"
    When its sandbox runs: ls ran 2>/dev/null; true
    Then the output is ""

  @CRED-006 @MUST @witness:configuration-takes-values
  Scenario Outline: Configuration holds references, never values
    Manifests are copied into tickets, logs and repositories.
    When a task is created with:
      | inputs  | "app.py" |
      | <field> | <value>  |
    Then it is refused with "holds_secret"
    And there is no such task

    Examples:
      | field        | value                              |
      | credentials  | NPM_TOKEN from "{secret}"          |
      | input source | "https://ci:{secret}@git.invalid/" |

  @CRED-007 @MUST @needs:artifacts @witness:artifacts-are-not-searched
  Scenario Outline: An artifact that holds a secret is refused
    It would be kept, shown to reviewers and merged.
    Given a task that must return "<path>"
    When "<path>" is returned <content>
    Then it is refused with "holds_secret"
    And "<path>" is rejected
    And neither the secret nor its token is in the task's events, record or export

    Examples:
      | path      | content                                          |
      | build.log | holding "{xFF} login {secret} ok" and verified   |
      | out.tgz   | with the members file ".npmrc" holding "{secret}" |

  @CRED-008 @MUST @needs:sessions @sandboxes:1 @witness:values-are-resolved-once @witness:short-secrets-are-masked-first
  Scenario: A reference is resolved anew for each operation
    Rotating a secret must take effect at once. Here each new value holds the old one, and no part of it may show.
    Given a running task with:
      | credentials | NPM_TOKEN from "registry" |
    And its sandbox runs with NPM_TOKEN: true
    When the secret "registry" is given a longer value that begins with the old one
    And its sandbox runs with NPM_TOKEN: [ "$NPM_TOKEN" = {spliced secret} ] && echo "rotated to $NPM_TOKEN"
    Then the output mentions "rotated to"
    And the output shows no part of the new value
    When the secret "registry" is given a longer value that ends with the old one
    And its sandbox runs with NPM_TOKEN: [ "$NPM_TOKEN" = {spliced secret} ] && echo "rotated to $NPM_TOKEN"
    Then the output mentions "rotated to"
    And the output shows no part of the new value

  @CRED-009 @MUST @L4 @needs:sessions @sandboxes:1 @witness:a-lease-covers-the-whole-sandbox
  Scenario: A value does not reach another command that runs meanwhile
    An agent runs its tools side by side, and only one of them was granted the value.
    Given a running task with:
      | credentials | NPM_TOKEN from "registry" |
    And its sandbox runs with NPM_TOKEN: true
    When its sandbox runs, while a command with NPM_TOKEN is under way: env | grep -c {spliced secret}
    Then the output is "0{LF}"

  @CRED-010 @SHOULD @needs:sessions @needs:process @sandboxes:1 @witness:an-error-skips-revocation
  Scenario: A lease that a crash of the platform left open ends with its sandbox
    The code that would have revoked it died with the process.
    Given a running task with:
      | credentials | NPM_TOKEN from "registry" |
    When the platform crashes and restarts while a command with NPM_TOKEN sleeps
    And its sandbox is destroyed
    Then no lease of the task is open

  @CRED-011 @MUST @witness:later-manifests-take-values
  Scenario: A later input manifest holds no value either
    It is kept and copied just as the first one is.
    Given a task
    When its input manifest is replaced with:
      | inputs       | "app.py"                           |
      | input source | "https://ci:{secret}@git.invalid/" |
    Then it is refused with "holds_secret"
    And the record lists the inputs as they were given

  @CRED-012 @MUST @needs:mac @needs:stand_in_mac @witness:the-build-log-is-not-masked
  Scenario: A secret in the Mac's build log is not kept
    A tool that fails prints its command line, and that log is the one that gets passed round.
    Given a task for a developer-id signature
    And the inputs alone are submitted to the Mac
    When the Mac's build fails with the log "error: login --password {secret}"
    Then neither the secret nor its token is in the build's result, or in the task's events, record or export

  @CRED-013 @MUST @needs:sessions @needs:tools @sandboxes:1 @witness:a-credential-grants-a-shell
  Scenario: A credential is no way round the task's tools
    A task that may only read files could otherwise run any command by asking for a variable.
    Given a person changes "app.py" to "as it was" in the workspace
    And a running task with:
      | inputs      | "app.py"                  |
      | tools       | read-file                 |
      | credentials | NPM_TOKEN from "registry" |
    When its sandbox runs with NPM_TOKEN: echo changed > app.py
    Then it is refused with "tool_not_granted"
    And no lease of the task is open
    When the tool read-file is used on "app.py"
    Then the output mentions "as it was"

  @CRED-014 @MUST @needs:sessions @needs:artifacts @sandboxes:1 @witness:collected-files-are-not-searched
  Scenario: A collected file that holds a secret is rejected too
    This is the way that a build's own log takes. It may be searched as it arrives, or when it is verified.
    Given a running task that must return "build.log"
    And its sandbox runs: echo login {spliced secret} ok > build.log
    When the files are collected
    And "build.log" is verified by the platform, if the platform will
    Then "build.log" is rejected with the cause "holds_secret"
    And neither the secret nor its token is in the task's events, record or export
