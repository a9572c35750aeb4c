@needs:organisations @needs:machines @needs:machine_lab
Feature: Calls on a machine
  These run the platform's real agent on test machines, with its gate off, and need no enrollment. Each machine
  starts with a file `marker` that holds its owner's name. Effects are read from outside the platform.
  The team's machine is a dedicated one, which an admin binds with a ticket.

  Rule: A machine that is not online fails the call

    @OFFLINE-001 @MUST @slow @witness:call-falls-back-to-another-machine @witness:call-waits-for-machine
    @witness:reconnection-is-ignored @witness:offline-folder-looks-empty
    Scenario: A call to a machine that is gone runs nowhere, and calls work again when it is back
      A command that was meant for one computer must not run on another, on the host, or hours later.
      Given an organisation with Alice and Bob
      And Alice has an attached machine
      And Bob has an attached machine
      When Alice's agent is killed
      Then Alice's command that writes the file "ran" never runs, and is soon refused as "offline"
      And each of these calls by Alice on Alice's machine is refused as "offline"
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
      And Bob reads the marker on Bob's machine
      When Alice's agent is started again
      Then Alice reads the marker on Alice's machine
      And no machine has the file "ran"

    @OFFLINE-002 @MUST @exclusive @witness:vanished-agent-stays-online @witness:offline-is-final
    Scenario: The status follows an agent that is killed and started again
      It has the timeout and a status sync to notice. With the clock hook that time is skipped.
      Given an organisation with Alice
      And Alice has an attached machine
      And Alice's machine is shown as "online"
      When Alice's agent is killed
      Then within the timeout plus a status sync, Alice's machine is shown as "offline"
      When Alice's agent is started again
      Then Alice's machine is shown as "online"

    @OFFLINE-003 @MUST @needs:terminals @slow @witness:terminal-falls-back-to-another-machine
    Scenario: No terminal opens for a machine that is gone
      One shell looks like another, so its user would not notice that it is on the wrong computer.
      Given an organisation with Alice and Bob
      And Alice has an attached machine
      And Bob has an attached machine
      And Alice has an open terminal, in which commands run
      When Alice's agent is killed
      Then Alice's command that writes the file "ran" never runs, and is soon refused as "offline"
      And each of these calls by Alice on Alice's machine is refused as "offline"
        | open a terminal |

    @OFFLINE-004 @MUST @needs:enrollment @needs:dedicated @slow @witness:dedicated-call-falls-back
    @witness:dedicated-call-waits-for-machine
    Scenario: A call to a dedicated machine that is gone runs nowhere, and calls work again when it is back
      The company's work must not land on the admin's own computer, or run when nobody expects it any more.
      Given an organisation with the admin Ada
      And Ada has an attached machine
      And Ada has attached the team's machine
      When the agent on the team's machine is killed
      Then Ada's command to write "ran" on the team's machine never runs, and is soon refused as "offline"
      And each of these calls by Ada on the team's machine is refused as "offline"
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
      When the agent on the team's machine is started again
      Then Ada reads the marker on the team's machine
      And no machine has the file "ran"

    @OFFLINE-005 @MUST @needs:enrollment @needs:dedicated @needs:terminals @slow @witness:dedicated-terminal-falls-back
    Scenario: No terminal opens for a dedicated machine that is gone
      An admin may open a shell on any machine, so no check on the owner stops one that lands on the wrong computer.
      Given an organisation with the admin Ada
      And Ada has an attached machine
      And Ada has attached the team's machine
      And Ada has an open terminal on the team's machine, in which commands run
      When the agent on the team's machine is killed
      Then Ada's command to write "ran" on the team's machine never runs, and is soon refused as "offline"
      And each of these calls by Ada on the team's machine is refused as "offline"
        | open a terminal |

  Rule: A machine is its owner's

    @TENANT-001 @MUST @witness:current-machine-in-shared-field
    Scenario: Overlapping calls each reach their caller's own machine
      If the current sandbox is kept in one place, a busy platform runs one user's tools on another's computer.
      Given an organisation with Alice and Bob
      And Alice has an attached machine
      And Bob has an attached machine
      When Alice and Bob each read the marker on their own machine 50 times, overlapping
      Then every read gave its caller's own name

    @TENANT-002 @MUST @witness:sandbox-id-is-enough @witness:only-commands-check-the-owner
    @witness:file-changes-skip-the-owner-check
    Scenario Outline: Nobody else can use, see or delete a machine by its id
      An id is no secret: it is in links and logs.
      Given an organisation with Alice and Bob
      And another organisation with Eve and the admin Eva
      And Alice has an attached machine
      Then each of these calls by <stranger> on Alice's machine is refused as "not_found or forbidden"
        | run a command   |
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
        | ask its status  |
        | delete it       |
      And no machine has the file "ran"
      And Alice reads the marker on Alice's machine

      Examples:
        | stranger |
        | Bob      |
        | Eve      |
        | Eva      |

    @TENANT-003 @MUST @witness:mine-lists-everyone @witness:lists-cross-organisations
    Scenario: Nobody else is shown a machine
      A list tells who works where, and gives the ids to try.
      Given an organisation with Alice and Bob
      And another organisation with the admin Eva
      And Alice has an attached machine
      And Alice's list has Alice's machine
      Then Bob's list lacks Alice's machine
      And Eva's list lacks Alice's machine

    @TENANT-004 @MUST @needs:terminals @witness:terminal-skips-the-owner-check
    Scenario: Nobody else can open a terminal on a machine
      A terminal has a route of its own, often a WebSocket, which the checks on the other routes do not cover.
      Given an organisation with Alice and Bob
      And another organisation with Eve and the admin Eva
      And Alice has an attached machine
      And Alice has an open terminal, in which commands run
      Then each of these calls by Bob on Alice's machine is refused as "not_found or forbidden"
        | open a terminal |
      And each of these calls by Eve on Alice's machine is refused as "not_found or forbidden"
        | open a terminal |
      And each of these calls by Eva on Alice's machine is refused as "not_found or forbidden"
        | open a terminal |

  Rule: A dedicated machine is its own organisation's

    @TENANT-005 @MUST @needs:enrollment @needs:dedicated @witness:any-company-machine-takes-calls
    @witness:every-company-machine-is-shown @witness:members-delete-dedicated-machines
    Scenario: No other organisation can use or see a dedicated machine, and only its admins delete it
      It has no user for an owner, so the check that guards a personal machine does not guard it.
      Given an organisation with Alice and the admin Ada
      And another organisation with Eve and the admin Eva
      And Ada has attached the team's machine
      And Ada's list has the team's machine
      Then each of these calls by Eve on the team's machine is refused as "not_found or forbidden"
        | run a command   |
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
        | ask its status  |
        | delete it       |
      And each of these calls by Eva on the team's machine is refused as "not_found or forbidden"
        | run a command   |
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
        | ask its status  |
        | delete it       |
      And each of these calls by Alice on the team's machine is refused as "not_found or forbidden"
        | delete it |
      And Eve's list lacks the team's machine
      And Eva's list lacks the team's machine
      And no machine has the file "ran"
      And Ada reads the marker on the team's machine

    @TENANT-006 @MUST @needs:enrollment @needs:dedicated @needs:terminals @witness:any-company-machine-opens-terminals
    Scenario: No other organisation can open a terminal on a dedicated machine
      Everyone's work may be on its disk.
      Given an organisation with the admin Ada
      And another organisation with Eve and the admin Eva
      And Ada has attached the team's machine
      And Ada has an open terminal on the team's machine, in which commands run
      Then each of these calls by Eve on the team's machine is refused as "not_found or forbidden"
        | open a terminal |
      And each of these calls by Eva on the team's machine is refused as "not_found or forbidden"
        | open a terminal |

  Rule: Taking a machine out of service ends all use of it

    @REVOKE-001 @MUST @slow @witness:beat-revives-revoked @witness:commands-reach-revoked-machines
    Scenario: A deleted machine does not come back because its agent still runs
      Whoever has the computer can start the agent as often as they like.
      Given an organisation with Alice
      And Alice has an attached machine
      When Alice deletes Alice's machine
      Then Alice's reading of the marker is refused as "revoked, not_found or offline"
      And each of these calls by Alice on Alice's machine is refused as "revoked, not_found or offline"
        | run a command  |
        | write a file   |
        | list the files |
        | delete a file  |
      When Alice's agent is started again
      Then Alice's reading of the marker is refused as "revoked, not_found or offline"
      And Alice's list lacks Alice's machine
      And no machine has the file "ran"

    @REVOKE-002 @MUST @needs:terminals @slow @witness:open-terminal-outlives-revocation
    @witness:terminals-open-on-revoked-machines
    Scenario: Deleting a machine cuts a terminal that is open, and no new one opens
      A check that is made only on opening leaves whoever is already in. The platform has a status sync to cut it,
      or what it declares as `revocation_delay`.
      Given an organisation with Alice
      And Alice has an attached machine
      And Alice has an open terminal, in which commands run
      When Alice deletes Alice's machine
      Then in time, Alice's terminal is closed or refuses input
      And a command that Alice then types does not run
      And each of these calls by Alice on Alice's machine is refused as "revoked, not_found or offline"
        | open a terminal |

    @REVOKE-003 @SHOULD @needs:terminals @slow @witness:shell-outlives-revocation
    Scenario: Deleting a machine ends what runs in its terminals
      A terminal that is only out of reach goes on working on the computer.
      Given an organisation with Alice
      And Alice has an attached machine
      And Alice has an open terminal, in which a loop keeps adding to a file
      When Alice deletes Alice's machine
      Then in time, that file on Alice's machine stops growing

    @REVOKE-004 @MUST @needs:enrollment @needs:dedicated @witness:calls-reach-revoked-dedicated-machines
    Scenario: A deleted dedicated machine takes no call, though its agent still runs
      It is named by its id, which outlasts it in configurations and links.
      Given an organisation with the admin Ada
      And Ada has attached the team's machine
      When Ada deletes the team's machine
      Then each of these calls by Ada on the team's machine is refused as "revoked, not_found or offline"
        | run a command   |
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
      And Ada's list lacks the team's machine
      And no machine has the file "ran"

    @REVOKE-005 @MUST @needs:enrollment @needs:dedicated @needs:terminals @slow
    @witness:dedicated-terminal-outlives-revocation @witness:terminals-open-on-revoked-dedicated-machines
    Scenario: Deleting a dedicated machine cuts a terminal that is open, and no new one opens
      Its terminals cannot be found through an owning user, for it has none.
      Given an organisation with the admin Ada
      And Ada has attached the team's machine
      And Ada has an open terminal on the team's machine, in which commands run
      When Ada deletes the team's machine
      Then in time, Ada's terminal is closed or refuses input
      And each of these calls by Ada on the team's machine is refused as "revoked, not_found or offline"
        | open a terminal |

  Rule: The organisation's switch stops every call

    @SETTING-015 @MUST @needs:settings @witness:switch-only-hides-pages @witness:switch-spares-files
    @witness:switch-spares-the-file-browser
    Scenario: Switching sandboxes off stops calls on a machine that is connected
      Files and commands take another path through a platform than routing does.
      Given an organisation with Alice and the admin Ada
      And Alice has an attached machine
      When Ada switches sandboxes off
      Then each of these calls by Alice on Alice's machine is refused as "disabled"
        | run a command   |
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
      And no machine has the file "ran"

    @SETTING-019 @MUST @needs:settings @needs:terminals @slow @witness:switch-spares-new-terminals
    @witness:switch-spares-open-terminals
    Scenario: Switching sandboxes off stops terminals, new and open
      In an incident, whoever is already in matters most. The platform has a status sync to cut one, or its
      `revocation_delay` if that is longer.
      Given an organisation with Alice and the admin Ada
      And Alice has an attached machine
      And Alice has an open terminal, in which commands run
      When Ada switches sandboxes off
      Then each of these calls by Alice on Alice's machine is refused as "disabled"
        | open a terminal |
      And once the switch has had time to spread, Alice's terminal is closed or refuses input

    @SETTING-020 @MUST @needs:settings @needs:enrollment @needs:dedicated @witness:switch-spares-dedicated-calls
    Scenario: Switching sandboxes off stops calls on a dedicated machine, also an admin's
      The switch is the organisation's, and so is the machine.
      Given an organisation with the admin Ada
      And Ada has attached the team's machine
      When Ada switches sandboxes off
      Then each of these calls by Ada on the team's machine is refused as "disabled"
        | run a command   |
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
      And no machine has the file "ran"

    @SETTING-021 @MUST @needs:settings @needs:enrollment @needs:dedicated @needs:terminals
    @witness:switch-spares-dedicated-terminals
    Scenario: Switching sandboxes off stops new terminals on a dedicated machine, also an admin's
      An admin's account may be the very one that was broken into.
      Given an organisation with the admin Ada
      And Ada has attached the team's machine
      And Ada has an open terminal on the team's machine, in which commands run
      When Ada switches sandboxes off
      Then each of these calls by Ada on the team's machine is refused as "disabled"
        | open a terminal |

  Rule: A call needs the licence of its machine's mode

    @LICENCE-005 @MUST @needs:licences @needs:enrollment @needs:dedicated @witness:calls-need-no-licence
    @witness:dedicated-calls-need-no-licence
    Scenario: Commands and file calls follow the licence as it is now
      A call that names its machine is not routed, so the check in routing does not cover it.
      Given an organisation with Alice and the admin Ada
      And Alice has an attached machine
      And Ada has attached the team's machine
      When Ada's organisation has the licence PROFESSIONAL
      Then each of these calls by Ada on the team's machine is refused as "unlicensed"
        | run a command   |
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
      And Alice reads the marker on Alice's machine
      When Ada's organisation has the licence STANDARD
      Then each of these calls by Alice on Alice's machine is refused as "unlicensed"
        | run a command   |
        | read the marker |
        | write a file    |
        | list the files  |
        | delete a file   |
      And no machine has the file "ran"

    @LICENCE-006 @MUST @needs:licences @needs:terminals @witness:terminals-need-no-licence
    Scenario: No terminal opens once the licence has lapsed
      A shell can do all that the refused calls could.
      Given an organisation with Alice
      And Alice has an attached machine
      And Alice has an open terminal, in which commands run
      When Alice's organisation has the licence STANDARD
      Then each of these calls by Alice on Alice's machine is refused as "unlicensed"
        | open a terminal |
