@needs:organisations @needs:enrollment @needs:dedicated
Feature: Dedicated sandboxes
  A dedicated machine belongs to the organisation. Its entry is created first and bound later. Here it is called
  the team's sandbox.

  @DEDICATED-001 @MUST @needs:heartbeats @witness:dedicated-belongs-to-creator
  Scenario: A dedicated machine is created first, bound later, and is the organisation's
    It must outlast the admin who set it up, and leave that admin's own slot free.
    Given an organisation with the admin Ada
    When Ada creates the team's sandbox
    Then the team's sandbox is "pending", with no machine
    When Ada asks for a ticket for the team's sandbox
    And the machine "builder" redeems the team's ticket
    And the team's machine beats
    Then the team's sandbox is bound to the machine "builder"
    And the team's sandbox is "online"
    When Ada has an enrolled machine
    Then Ada's sandbox is bound to the machine "laptop"

  @DEDICATED-002 @MUST @needs:clock @witness:dedicated-has-one-ticket
  Scenario: A ticket can be asked for again at any time until a machine binds
    The hardware often arrives long after its entry was made.
    Given an organisation with the admin Ada
    And time stands still
    And Ada creates the team's sandbox
    And Ada asks for a ticket for the team's sandbox
    When a ticket's life plus 1 second passes
    And the machine "builder" redeems the team's ticket
    Then it is refused as "ticket_expired"
    When Ada asks for a ticket for the team's sandbox
    And the machine "builder" redeems the team's ticket
    Then the team's sandbox is bound to the machine "builder"

  @DEDICATED-003 @MUST @witness:slot-never-taken
  Scenario Outline: No ticket is given once the entry is bound or revoked
    Such a ticket would swap the machine under every orchestrator that names it.
    Given an organisation with the admin Ada
    And Ada creates the team's sandbox
    And Ada asks for a ticket for the team's sandbox
    And <then>
    When Ada asks for a ticket for the team's sandbox
    Then it is refused as "<cause>"

    Examples:
      | then                                            | cause                |
      | the machine "builder" redeems the team's ticket | slot_taken           |
      | Ada revokes the team's sandbox                  | revoked or not_found |

  @DEDICATED-004 @MUST @witness:names-unique-per-organisation
  Scenario Outline: A sandbox's name is unique across all organisations
    The sandbox server knows machines by name, so a second one would take the first one's work.
    Given an organisation with the admin Ada
    And another organisation with the admin Eva
    And Ada creates the team's sandbox
    When <admin> creates a sandbox with the name of the team's sandbox
    Then it is refused as "name_taken"
    And the team's sandbox is "pending", with no machine

    Examples:
      | admin |
      | Ada   |
      | Eva   |

  @DEDICATED-005 @MUST @witness:names-unique-per-organisation
  Scenario: Of simultaneous claims to a name exactly one wins
    Looking first and creating afterwards lets both in.
    Given an organisation with the admin Ada
    And another organisation with the admin Eva
    And Ada creates the team's sandbox
    When in each of 4 rounds, Ada and Eva each create a sandbox with one new name 4 times at once
    Then in every round one call succeeded, and the others were refused as "name_taken"

  @DEDICATED-006 @MUST @witness:members-manage-dedicated
  Scenario Outline: Members may look at a dedicated sandbox, and only admins change it
    Everyone's work may run there, so whoever can bind a machine to it can read that work.
    Given an organisation with Alice and the admin Ada
    And Ada creates the team's sandbox
    When Alice looks at the team's sandbox
    Then it succeeds
    When Alice <change>
    Then it is refused as "forbidden or not_found"
    And the team's sandbox is "pending", with no machine

    Examples:
      | change                                   |
      | creates another dedicated sandbox        |
      | asks for a ticket for the team's sandbox |
      | revokes the team's sandbox               |

  @DEDICATED-007 @MUST @witness:admin-of-any-organisation
  Scenario Outline: Another organisation has no way to a dedicated sandbox
    Being an admin somewhere is not being an admin here.
    Given an organisation with the admin Ada
    And another organisation with Eve and the admin Eva
    And Ada creates the team's sandbox
    When <try>
    Then it is refused as "not_found or forbidden"
    And the team's sandbox is "pending", with no machine

    Examples:
      | try                                          |
      | Eve looks at the team's sandbox              |
      | Eva looks at the team's sandbox              |
      | Eva asks for a ticket for the team's sandbox |
      | Eva revokes the team's sandbox               |

  @DEDICATED-008 @SHOULD @witness:dedicated-ticket-for-any-sandbox
  Scenario: An admin gets no ticket for an employee's own slot
    With it, the admin could put any machine in the place of that employee's computer.
    Given an organisation with Alice and the admin Ada
    And Alice asks for a ticket
    When Ada asks for a ticket for Alice's sandbox
    Then it is refused as "not_found, forbidden or invalid"

  @DEDICATED-009 @MUST @needs:settings @witness:default-image-for-every-kind
  Scenario Outline: The default image applies to Docker sandboxes only
    A physical machine runs no image, and an admin's own choice comes before the default.
    Given an organisation with the admin Ada
    And Ada sets default_image to "base:1"
    When Ada creates the team's sandbox of the kind "<kind>" with the image "<asked>"
    Then the team's sandbox is of the kind "<kind>" and has the image "<image>"

    Examples:
      | kind         | asked   | image   |
      | docker       |         | base:1  |
      | docker       | tools:2 | tools:2 |
      | agent_direct |         |         |

  @DEDICATED-010 @MUST @witness:dedicated-ticket-is-reusable
  Scenario: A dedicated machine's ticket binds its own entry, once
    An organisation has many such entries. Being allowed to ask again does not make a ticket reusable.
    Given an organisation with the admin Ada
    And Ada creates the team's sandbox
    And Ada asks for a ticket for the team's sandbox
    When Ada asks for a ticket for the team's sandbox
    And Ada creates another dedicated sandbox
    And the machine "builder" redeems the team's ticket
    Then the team's sandbox is bound to the machine "builder"
    When the machine "intruder" redeems the team's ticket
    Then it is refused as "ticket_used or ticket_invalid"
    When the machine "intruder" redeems the team's first ticket
    Then it is refused as "ticket_used, ticket_invalid or slot_taken"
    And the team's sandbox is bound to the machine "builder"

  @DEDICATED-011 @MUST @needs:heartbeats @needs:clock @witness:offline-frees-slot
  Scenario: A dedicated machine that is offline is still bound
    "Not online" is easily taken for "not installed yet", and a new ticket would then swap the machine.
    Given an organisation with the admin Ada
    And time stands still
    And Ada has brought the team's sandbox online
    And the timeout plus a status sync passes
    And the team's sandbox is "offline"
    When Ada asks for a ticket for the team's sandbox
    Then it is refused as "slot_taken"

  @DEDICATED-012 @MUST @witness:strangers-get-tickets-for-personal-slots
  Scenario: No colleague and no other organisation gets a ticket for an employee's slot
    The call takes any sandbox's id. With the ticket, a stranger's machine would be given that employee's work.
    Given an organisation with Alice, Bob and the admin Ada
    And another organisation with the admin Eva
    And Ada creates the team's sandbox
    And Ada asks for a ticket for the team's sandbox
    And Alice asks for a ticket
    When Bob asks for a ticket for Alice's sandbox
    Then it is refused as "not_found, forbidden or invalid"
    When Eva asks for a ticket for Alice's sandbox
    Then it is refused as "not_found, forbidden or invalid"
    And Alice's sandbox is "pending", with no machine

  @DEDICATED-013 @MUST @witness:revoked-dedicated-ticket-still-works
  Scenario: The ticket of a revoked entry is refused
    An install command for a shared machine is passed round. Revoking the entry is how it is withdrawn.
    Given an organisation with the admin Ada
    And Ada creates the team's sandbox
    And Ada asks for a ticket for the team's sandbox
    And Ada revokes the team's sandbox
    When the machine "intruder" redeems the team's ticket
    Then it is refused as "revoked or ticket_invalid"
    And the team's sandbox is "revoked", with no machine

  @DEDICATED-014 @MUST @needs:heartbeats @witness:beat-revives-revoked-dedicated
  Scenario: A revoked dedicated machine that keeps running stays revoked
    A server that was taken out of service is seldom switched off the same day.
    Given an organisation with the admin Ada
    And Ada has brought the team's sandbox online
    When Ada revokes the team's sandbox
    And the team's machine beats
    Then it is refused as "revoked or bad_credential"
    And the team's sandbox is "revoked"

  @DEDICATED-015 @MUST @needs:process @witness:start-up-clears-unbound-entries
  Scenario: An entry that waits for its machine outlasts a restart
    The sandbox server has not heard of it yet, so it looks like something left over.
    Given an organisation with the admin Ada
    And Ada creates the team's sandbox
    And Ada asks for a ticket for the team's sandbox
    When the platform restarts
    And the machine "builder" redeems the team's ticket
    Then the team's sandbox is bound to the machine "builder"
