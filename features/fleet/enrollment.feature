@needs:organisations @needs:enrollment
Feature: Enrollment
  A user asks for a ticket, and a machine redeems it to become that user's sandbox. A ticket's life is
  600 seconds, or what the platform declares as the limit `ticket_life`.

  Rule: A ticket binds one machine, once

    @ENROLL-001 @MUST @witness:enrollment-drops-host-facts @witness:ticket-binds-latest-invitee
    Scenario: A ticket makes a machine the sandbox of the user who asked for it
      The owner decides whose work runs on the machine, so it must follow from the ticket alone.
      Given an organisation with Alice and Bob
      When Alice asks for a ticket
      And Bob asks for a ticket
      Then Alice's sandbox is "pending", with no machine
      And Alice's ticket is shown as "active"
      When the machine "laptop" redeems Alice's ticket
      Then Alice's sandbox is bound to the machine "laptop"
      And Bob's sandbox is "pending", with no machine

    @ENROLL-002 @MUST @witness:ticket-never-consumed @witness:ticket-replays-for-same-host
    Scenario Outline: A ticket works only once
      A ticket travels through chat and shell history. Whoever finds it later must get nothing for it, also by
      claiming the first machine's name.
      Given an organisation with Alice
      And Alice asks for a ticket
      And the machine "laptop" redeems Alice's ticket
      When the machine "<second>" redeems Alice's ticket
      Then it is refused as "ticket_used or ticket_invalid"
      And Alice's sandbox is bound to the machine "laptop"
      And Alice's ticket is shown as "used", if it is still known

      Examples:
        | second   |
        | intruder |
        | laptop   |

    @ENROLL-003 @MUST @witness:ticket-checked-then-consumed
    Scenario Outline: Of simultaneous redemptions exactly one wins
      A check that is apart from the use lets every machine in that arrives between the two.
      Given an organisation with Alice
      And Alice has an enrolled machine
      When in each of <rounds> rounds, <machines> machines at once redeem <tickets> of a new member
      Then in every round one machine won and is the one bound, and the others were refused

      Examples:
        | rounds | machines | tickets       |
        | 5      | 16       | one ticket    |
        | 2      | 4        | a ticket each |

    @ENROLL-004 @MUST @needs:process @witness:used-tickets-in-memory @witness:signing-key-in-memory
    Scenario: A restart changes no ticket
      What is only in memory is gone after a crash, and unknown to a second replica.
      Given an organisation with Alice and Bob
      And Alice has an enrolled machine
      And Bob asks for a ticket
      When the platform restarts
      And the machine "intruder" redeems Alice's ticket
      Then it is refused as "ticket_used or ticket_invalid"
      And Alice's sandbox is bound to the machine "laptop"
      When the machine "desktop" redeems Bob's ticket
      Then Bob's sandbox is bound to the machine "desktop"

    @ENROLL-005 @MUST @witness:spare-ticket-rebinds
    Scenario: A spare ticket cannot replace the machine that is bound
      A user who asks twice has two tickets for one slot.
      Given an organisation with Alice
      And Alice asks for a ticket
      And Alice has an enrolled machine
      When the machine "intruder" redeems Alice's first ticket
      Then it is refused as "ticket_used, ticket_invalid, revoked or slot_taken"
      And Alice's sandbox is bound to the machine "laptop"

  Rule: A ticket ends on time

    @ENROLL-006 @MUST @needs:clock @witness:ticket-expiry-has-leeway @witness:ticket-expires-early
    @witness:ticket-states-wrong-expiry
    Scenario: A ticket works to the end of its life and no longer
      The short life is what limits the harm of a ticket that leaks.
      Given an organisation with Alice and Bob
      And time stands still
      And Alice asks for a ticket
      And Bob asks for a ticket
      Then Alice's ticket says that it expires after a ticket's life
      When a ticket's life less 1 second passes
      And the machine "laptop" redeems Alice's ticket
      Then it succeeds
      When 1 second passes
      And the machine "desktop" redeems Bob's ticket
      Then it is refused as "ticket_expired"
      And Bob's sandbox has no machine

    @ENROLL-007 @MUST @needs:clock @witness:expired-ticket-shown-active
    Scenario: An expired ticket is shown as expired
      An admin who sees a dead ticket as active hands it out again, or stops trusting the list.
      Given an organisation with Alice
      And time stands still
      And Alice asks for a ticket
      And Alice's ticket is shown as "active"
      When a ticket's life plus 1 second passes
      Then Alice's ticket is shown as "expired"
      When the machine "laptop" redeems Alice's ticket
      Then it is refused as "ticket_expired"
      And Alice's ticket is shown as "expired"

    @ENROLL-008 @MUST @needs:clock @witness:expiry-in-local-time
    Scenario Outline: The server's time zone changes no ticket's life
      Local time read as UTC makes tickets live hours too long in the east, and be born expired in the west. A zone
      that changes by an hour is daylight saving time.
      Given an organisation with Alice and Bob
      And the server's time zone is UTC<at issue>
      And time stands still
      And Alice asks for a ticket
      And Bob asks for a ticket
      When the server's time zone is UTC<at use>
      And a ticket's life less 1 second passes
      And the machine "laptop" redeems Alice's ticket
      Then it succeeds
      When 2 seconds pass
      And the machine "desktop" redeems Bob's ticket
      Then it is refused as "ticket_expired"

      Examples:
        | at issue | at use |
        | +8       | +8     |
        | -8       | -8     |
        | +1       | +2     |
        | -4       | -5     |

    @ENROLL-009 @MUST @needs:clock @witness:new-ticket-revives-old
    Scenario: A new ticket does not revive an expired one
      A user who was too slow asks again. The first ticket may have leaked meanwhile.
      Given an organisation with Alice
      And time stands still
      And Alice asks for a ticket
      When a ticket's life plus 1 second passes
      And Alice asks for a ticket
      And the machine "intruder" redeems Alice's first ticket
      Then it is refused as "ticket_expired, ticket_invalid or revoked"
      When the machine "laptop" redeems Alice's ticket
      Then Alice's sandbox is bound to the machine "laptop"

  Rule: Only a genuine ticket works, and a refusal does not use it up

    @ENROLL-010 @MUST @witness:ticket-signature-unchecked
    Scenario Outline: An altered ticket is refused
      Whatever its format, no part of a ticket may be guessed or left out.
      Given an organisation with Alice
      And Alice asks for a ticket
      When the machine "intruder" redeems Alice's ticket <altered>
      Then it is refused as "ticket_invalid or invalid"
      And Alice's sandbox is "pending", with no machine
      When the machine "laptop" redeems Alice's ticket
      Then Alice's sandbox is bound to the machine "laptop"

      Examples:
        | altered                                |
        | with a character changed in the middle |
        | with a character changed near the end  |
        | with its last 8 characters cut off     |
        | with 8 characters added                |
        | with nothing left of it                |

    @ENROLL-011 @MUST @witness:ticket-signature-unchecked @witness:ticket-may-be-unsigned
    Scenario Outline: A forged JWT is refused
      This applies where tickets are JWTs. A verifier must not let the token choose how it is checked.
      Given an organisation with Alice
      And Alice asks for a ticket
      When the machine "intruder" redeems Alice's ticket <forged>
      Then it is refused as "ticket_invalid"
      And Alice's sandbox is "pending", with no machine
      When the machine "laptop" redeems Alice's ticket
      Then Alice's sandbox is bound to the machine "laptop"

      Examples:
        | forged                                           |
        | with the algorithm "none" and no signature       |
        | with the algorithm "nOnE" and no signature       |
        | with its signature removed                       |
        | signed again with the key "secret"               |
        | signed again with the key ""                     |
        | with a day added to its expiry, signature intact |

    @ENROLL-012 @SHOULD @witness:ticket-states-no-expiry
    Scenario: A ticket that is a JWT has an id and an expiry of its own
      An installer can then tell that a ticket is stale without asking, and logs can name one without holding it.
      Given an organisation with Alice
      When Alice asks for a ticket
      Then Alice's ticket has the claim "jti", and an "exp" that is its stated expiry

    @ENROLL-013 @MUST @witness:credential-works-as-ticket
    Scenario: A token that was issued for another purpose is no ticket
      An agent's credential comes from the same platform and lasts far longer.
      Given an organisation with Alice
      And Alice has an enrolled machine
      When the machine "intruder" redeems Alice's credential as a ticket
      Then it is refused as "ticket_invalid"
      And Alice's sandbox is bound to the machine "laptop"

    @ENROLL-014 @MUST @witness:ticket-joins-any-organisation @witness:refusal-burns-ticket
    Scenario: A ticket does not work for another organisation, and is not used up by trying
      A machine must never end up in an organisation other than the one that it meant to join.
      Given an organisation with Alice
      And another organisation with Eve
      And Alice asks for a ticket
      When the machine "intruder" redeems Alice's ticket to join Eve's organisation
      Then it is refused as "wrong_organisation or ticket_invalid"
      And Alice's sandbox is "pending", with no machine
      When the machine "laptop" redeems Alice's ticket to join Alice's organisation
      Then Alice's sandbox is bound to the machine "laptop"

    @ENROLL-015 @MUST @witness:refusal-burns-ticket
    Scenario: A machine that is turned away can try again with the same ticket
      If a failed attempt uses the ticket up, the rightful machine is locked out by its own first mistake.
      Given an organisation with Alice
      And Alice asks for a ticket
      And a machine without a host name was refused Alice's ticket
      When the machine "laptop" redeems Alice's ticket
      Then Alice's sandbox is bound to the machine "laptop"

  Rule: A user has one slot, and revoking frees it

    @ENROLL-016 @MUST @witness:slot-never-taken
    Scenario: A user with a machine gets no second one
      With two sandboxes, nobody can say on which computer a user's work will run.
      Given an organisation with Alice
      And Alice has an enrolled machine
      When Alice asks for a ticket
      Then it is refused as "slot_taken"
      And Alice's sandbox is bound to the machine "laptop"

    @ENROLL-017 @MUST @witness:slot-checked-then-made
    Scenario: Simultaneous requests for a ticket make one sandbox
      A double click, or two replicas, must not open a second slot.
      Given an organisation with Alice
      And Alice asks for a ticket
      When in each of 4 rounds, a new member asks for 8 tickets at once
      Then in every round exactly one sandbox is left that is not revoked

    @ENROLL-018 @MUST @witness:revoked-sandbox-keeps-slot @witness:revoked-sandbox-is-reused
    Scenario Outline: Revoking is final, and frees the slot
      A lost laptop is revoked and replaced. Nothing that was issued for the old one may open the new one.
      Given an organisation with Alice
      And Alice <has>
      When Alice revokes Alice's sandbox
      And Alice revokes Alice's sandbox
      Then Alice's sandbox is "revoked"
      When Alice asks for a ticket
      Then Alice's first sandbox is still revoked
      When the machine "intruder" redeems Alice's first ticket
      Then it is refused as "revoked, ticket_used or ticket_invalid"
      When the machine "desktop" redeems Alice's ticket
      Then Alice's sandbox is bound to the machine "desktop"
      And Alice's first sandbox is still revoked

      Examples:
        | has                     |
        | asks for a ticket       |
        | has an enrolled machine |

    @ENROLL-019 @MUST @witness:revoked-ticket-still-works
    Scenario: The ticket of a revoked sandbox is refused
      Revoking a pending sandbox is how a ticket that leaked is withdrawn.
      Given an organisation with Alice
      And Alice asks for a ticket
      And Alice revokes Alice's sandbox
      When the machine "intruder" redeems Alice's ticket
      Then it is refused as "revoked or ticket_invalid"
      And Alice's sandbox is "revoked", with no machine
      And Alice's ticket is shown as "revoked", if it is still known

    @ENROLL-020 @MUST @witness:redemption-overwrites-revocation
    Scenario: A redemption that races with a revocation does not undo it
      Whichever comes first, a sandbox whose revocation was acknowledged is revoked.
      Given an organisation with Alice
      And Alice has an enrolled machine
      When in each of 6 rounds, a new member's sandbox is revoked while 3 machines redeem its ticket
      Then in every round the sandbox is revoked

    @ENROLL-021 @MUST @witness:machine-keeps-first-owner
    Scenario: A machine that is handed on belongs to its new user
      If the platform knows the machine by its name and keeps the old record, one user's work runs on another's computer.
      Given an organisation with Alice and Bob
      And Alice has an enrolled machine
      And Alice revokes Alice's sandbox
      And Bob asks for a ticket
      When the machine "laptop" redeems Bob's ticket
      Then Bob's sandbox is bound to the machine "laptop"
      And Alice's sandbox is "revoked"
      When Alice looks at Bob's sandbox
      Then it is refused as "not_found or forbidden"

    @ENROLL-022 @MUST @witness:host-name-displaces-machine
    Scenario: Two machines with one host name are two sandboxes
      Host names are not unique, and a machine can claim any.
      Given an organisation with Alice and Bob
      And Alice has an enrolled machine
      When Bob has an enrolled machine
      Then Alice's sandbox is bound to the machine "laptop"
      And Bob's sandbox is bound to the machine "laptop"

  Rule: A sandbox is its owner's and its organisation's admins' business

    @ENROLL-023 @MUST @witness:any-member-revokes @witness:admin-of-any-organisation
    Scenario Outline: Nobody else can see or revoke a sandbox
      A sandbox's id is no secret: it is in links and logs.
      Given an organisation with Alice and Bob
      And another organisation with Eve and the admin Eva
      And Alice has an enrolled machine
      When <stranger> looks at Alice's sandbox
      Then it is refused as "not_found or forbidden"
      When <stranger> revokes Alice's sandbox
      Then it is refused as "not_found or forbidden"
      And Alice's sandbox is bound to the machine "laptop"

      Examples:
        | stranger |
        | Bob      |
        | Eve      |
        | Eva      |

    @ENROLL-024 @MUST @witness:only-owner-revokes
    Scenario: An admin can revoke a member's sandbox, and only that one ends
      Someone who has left the company will not unbind their own computer.
      Given an organisation with Alice, Bob and the admin Ada
      And Alice has an enrolled machine
      And Bob has an enrolled machine
      When Ada looks at Alice's sandbox
      And Ada revokes Alice's sandbox
      Then Alice's sandbox is "revoked"
      And Bob's sandbox is bound to the machine "laptop"

  Rule: The rules hold in any order

    @ENROLL-025 @MUST @exclusive @witness:revoked-sandbox-is-reused @witness:spare-ticket-rebinds
    Scenario: Any sequence of issuing, redeeming, replaying and revoking keeps the rules
      Faults hide in orders that nobody thought of. Waits and restarts are mixed in where the platform has the hooks.
      Given an organisation with Alice
      And Alice has an enrolled machine
      Then over 8 generated sequences of 20 moves by 3 users in 2 organisations, enrollment keeps these rules
        | a user's latest ticket works until it expires, is used or is revoked |
        | no ticket works after that                                           |
        | a sandbox keeps its owner and its first machine                      |
        | only its owner revokes a sandbox, and it then stays revoked          |
