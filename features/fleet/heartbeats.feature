@needs:organisations @needs:enrollment @needs:heartbeats
Feature: Heartbeats
  A sandbox is pending, online, offline or revoked. A beat interval is 30 seconds, the timeout 90 seconds and a
  status sync 30 seconds, or what the platform declares as `heartbeat_interval`, `heartbeat_timeout` and `status_sync`.

  Rule: Status follows the heartbeats

    @BEAT-001 @MUST @witness:first-beat-leaves-pending @witness:beat-interval-misstated
    Scenario: The agent's first contact brings a sandbox online
      Until then no work can go to it. An agent that is told to beat too seldom will drop out between beats.
      Given an organisation with Alice
      And Alice has an enrolled machine
      When Alice's machine beats
      Then the machine is told to beat again after a beat interval
      And Alice's sandbox is "online"

    @BEAT-002 @MUST @needs:clock @witness:timeout-after-two-beats @witness:beat-refreshes-nothing
    Scenario: A machine stays online until the timeout, counted from its last beat
      Two lost beats are a bad network, not a machine that is gone.
      Given an organisation with Alice
      And time stands still
      And Alice has an online machine
      When the timeout less 1 second passes
      Then Alice's sandbox is "online"
      When Alice's machine beats
      Then Alice's sandbox shows a last heartbeat of just now
      When the timeout less 1 second passes
      Then Alice's sandbox is "online"

    @BEAT-003 @MUST @needs:clock @witness:vanished-agent-stays-online @witness:beat-counts-for-everyone
    Scenario: A machine that vanishes goes offline, whatever the others do
      A laptop that is shut says no goodbye.
      Given an organisation with Alice and Bob
      And time stands still
      And Alice has an online machine
      And Bob has an online machine
      When the timeout less 1 second passes
      And Bob's machine beats
      And a status sync plus 2 seconds passes
      And Bob's machine beats
      Then Alice's sandbox is "offline"
      And Bob's sandbox is "online"

    @BEAT-004 @MUST @needs:clock @witness:offline-is-final
    Scenario: A heartbeat brings an offline machine back, every time
      Nobody enrols a laptop again each morning.
      Given an organisation with Alice
      And time stands still
      And Alice has an online machine
      And the timeout plus a status sync passes
      And Alice's sandbox is "offline"
      When Alice's machine beats
      Then Alice's sandbox is "online"
      When the timeout plus a status sync passes
      Then Alice's sandbox is "offline"
      When Alice's machine beats
      Then Alice's sandbox is "online"

    @BEAT-005 @MUST @needs:clock @witness:sweep-takes-every-status @witness:vanished-agent-stays-online
    Scenario: Silence changes only a sandbox that was online
      A pending sandbox has no agent to miss, and a revoked one that turned offline could come back.
      Given an organisation with Alice, Bob and Carol
      And time stands still
      And Alice asks for a ticket
      And Bob has an online machine
      And Bob revokes Bob's sandbox
      And Carol has an enrolled machine
      When the timeout plus a status sync passes
      Then Alice's sandbox is "pending"
      And Bob's sandbox is "revoked"
      And Carol's sandbox is "offline or pending"

    @BEAT-006 @MUST @needs:clock @witness:heartbeat-in-local-time
    Scenario Outline: The server's time zone changes no timeout
      A heartbeat stamped in local time is hours old, or hours ahead, the moment that it arrives.
      Given an organisation with Alice
      And the server's time zone is UTC<zone>
      And time stands still
      And Alice has an online machine
      When the timeout less 1 second passes
      Then Alice's sandbox is "online"
      When a status sync plus 2 seconds passes
      Then Alice's sandbox is "offline"

      Examples:
        | zone |
        | +8   |
        | -8   |

    @BEAT-007 @MUST @needs:clock @needs:process @witness:restart-marks-all-online @witness:credentials-in-memory
    @witness:timeouts-in-memory
    Scenario: A restart keeps every status and credential
      The platform must neither take silent machines for alive nor lock its whole fleet out.
      Given an organisation with Alice, Bob and Carol
      And time stands still
      And Alice has an online machine
      And Bob has an online machine
      And Bob revokes Bob's sandbox
      And the timeout plus a status sync passes
      And Carol has an online machine
      When the platform restarts
      Then Alice's sandbox is "offline"
      When Alice's machine beats
      Then Alice's sandbox is "online"
      When Bob's machine beats
      Then it is refused as "revoked or bad_credential"
      When the timeout plus a status sync passes
      Then Carol's sandbox is "offline"

  Rule: Only a live credential counts

    @BEAT-008 @MUST @needs:clock @witness:beat-revives-revoked @witness:admins-revocation-keeps-credential
    Scenario Outline: A revoked machine that keeps running stays revoked
      A stolen laptop does not stop its agent because it was revoked.
      Given an organisation with Alice and the admin Ada
      And time stands still
      And Alice has an online machine
      And <silence> passes
      And Alice's sandbox is "<status>"
      When <revoker> revokes Alice's sandbox
      And Alice's machine beats
      Then it is refused as "revoked or bad_credential"
      When a status sync plus a status sync passes
      And Alice's machine beats
      Then it is refused as "revoked or bad_credential"
      And Alice's sandbox is "revoked"

      Examples:
        | silence                        | status  | revoker |
        | 1 second                       | online  | Alice   |
        | the timeout plus a status sync | offline | Alice   |
        | 1 second                       | online  | Ada     |

    @BEAT-009 @MUST @witness:credential-follows-user
    Scenario: An old machine's credential is no good for the user's new sandbox
      The credential belongs to one sandbox, not to its owner.
      Given an organisation with Alice
      And Alice has an online machine
      And Alice revokes Alice's sandbox
      And Alice asks for a ticket
      When Alice's machine beats
      Then it is refused as "revoked or bad_credential"
      And Alice's sandbox is "pending", with no machine

    @BEAT-010 @MUST @witness:beat-overwrites-revocation
    Scenario: A heartbeat that races with a revocation does not undo it
      A beat that was checked before the revocation must not be written after it.
      Given an organisation with Alice
      And Alice has an online machine
      When in each of 6 rounds, a new member's sandbox is revoked while its machine sends 4 beats
      Then in every round the sandbox is revoked

    @BEAT-011 @MUST @witness:ticket-works-as-credential
    Scenario Outline: Nothing else passes for a credential
      Whoever can beat for a machine can have work sent to it.
      Given an organisation with Alice
      And Alice has an online machine
      When a beat is sent with <token>
      Then it is refused as "bad_credential or invalid"

      Examples:
        | token                                                    |
        | Alice's ticket                                           |
        | the id of Alice's sandbox                                |
        | Alice's credential with a character changed near the end |
        | Alice's credential with its last 8 characters cut off    |
        | Alice's credential with nothing left of it               |

    @BEAT-012 @MUST @witness:replay-ends-credential
    Scenario: A refused replay of its ticket does not lock the rightful machine out
      Otherwise anyone who finds a spent ticket can take that computer off the air.
      Given an organisation with Alice
      And Alice has an online machine
      When the machine "intruder" redeems Alice's ticket
      Then it is refused as "ticket_used or ticket_invalid"
      When Alice's machine beats
      Then Alice's sandbox is "online"

    @BEAT-013 @MUST @needs:clock @witness:offline-frees-slot
    Scenario: A sandbox that is offline is still bound
      Switching a laptop off must not open its slot, or its spent ticket, to another machine.
      Given an organisation with Alice
      And time stands still
      And Alice has an online machine
      And the timeout plus a status sync passes
      And Alice's sandbox is "offline"
      When the machine "intruder" redeems Alice's ticket
      Then it is refused as "ticket_used, ticket_invalid or ticket_expired"
      When Alice asks for a ticket
      Then it is refused as "slot_taken"
      And Alice's sandbox is bound to the machine "laptop"
