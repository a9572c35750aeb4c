@needs:organisations @needs:settings
Feature: Organisation settings

  Rule: An install command is one safe line, with the address that an employee's computer can reach

    @SETTING-001 @MUST @needs:enrollment @witness:command-uses-api-url
    Scenario: A user's install command uses only the agent-facing URL
      The API URL is the backend's own way in. It works on no laptop, and is nobody else's business.
      Given an organisation with Alice and the admin Ada
      And Ada sets api_url to "http://backend.invalid:8080"
      And Ada sets agent_facing_url to "https://agents.example.com"
      And Ada sets the API token
      When Alice asks for a ticket
      Then Alice's install command is one line with the ticket and "https://agents.example.com"
      And Alice's install command holds neither "backend.invalid" nor the API token

    @SETTING-002 @MUST @needs:enrollment @needs:dedicated @witness:command-uses-api-url
    Scenario: A dedicated machine's install command uses only the agent-facing URL
      It stands outside the backend's network too.
      Given an organisation with the admin Ada
      And Ada sets api_url to "http://backend.invalid:8080"
      And Ada sets agent_facing_url to "https://agents.example.com"
      And Ada sets the API token
      And Ada creates the team's sandbox
      When Ada asks for a ticket for the team's sandbox
      Then the team's install command is one line with the ticket and "https://agents.example.com"
      And the team's install command holds neither "backend.invalid" nor the API token

    @SETTING-003 @MUST @needs:enrollment @witness:command-falls-back-to-api-url
    Scenario: The API URL does not stand in for an agent-facing URL that is unset
      No command is better than one that cannot work.
      Given an organisation with Alice and the admin Ada
      And Ada sets api_url to "http://backend.invalid:8080"
      And Ada sets the API token
      And Ada tries to set agent_facing_url to ""
      And Alice asks for a ticket
      Then Alice's install command holds neither "backend.invalid" nor the API token

    @SETTING-004 @MUST @needs:enrollment @witness:command-is-not-quoted
    Scenario Outline: A setting cannot put a command of its own into the install line
      Employees paste that line into a shell. The URL is refused, or it stays text. The suite only reads the line.
      Given an organisation with Alice and the admin Ada
      And Ada tries to set agent_facing_url to "<url>"
      When Alice asks for a ticket
      Then a shell would not expand "$(true)" in Alice's install command

      Examples:
        | url                                  |
        | https://agents.example.com/$(true)   |
        | https://agents.example.com/'$(true)' |

  Rule: The API token goes in and does not come out

    @SETTING-005 @MUST @witness:token-is-read-back
    Scenario: The API token is never read back
      It opens every sandbox of the organisation, and a settings page is often on a shared screen.
      Given an organisation with the admin Ada
      And Ada sets api_url to "http://backend.invalid:8080"
      When Ada sets the API token
      Then neither that answer nor Ada's settings hold the API token, though they say that there is one

    @SETTING-006 @MUST @needs:token_store @witness:token-stored-encoded
    Scenario: The API token is stored encrypted
      A database backup must not open the fleet. Base64 and hex are not encryption.
      Given an organisation with the admin Ada
      When Ada sets the API token
      Then the backend of Ada's organisation would send the API token
      And what is stored for Ada's organisation does not show the API token, as it is or encoded

    @SETTING-007 @MUST @needs:token_store @witness:wrong-key-gives-no-token
    Scenario: A wrong encryption key is a clear error
      An empty or garbled token fails far away, as if the sandbox server were at fault.
      Given an organisation with the admin Ada
      And Ada sets the API token
      When the token of Ada's organisation is opened with a wrong key
      Then it is refused as "wrong_key"
      And the backend of Ada's organisation would send the API token

    @SETTING-008 @MUST @needs:token_store @needs:process @witness:token-key-in-memory @witness:update-clears-token
    @witness:replaced-token-stays-in-use
    Scenario: The latest API token is the one in use, and outlasts other changes and a restart
      A form cannot send back a token that it was never shown, and a key that is made at start-up is lost at the next.
      Given an organisation with the admin Ada
      And Ada sets the API token
      And the backend of Ada's organisation would send the API token
      When Ada replaces the API token
      Then the backend of Ada's organisation would send the API token
      When Ada sets default_image to "base:1"
      And the platform restarts
      Then the backend of Ada's organisation would send the API token

  Rule: Settings are for the organisation's own admins

    @SETTING-009 @MUST @witness:members-change-settings @witness:members-work-the-switch
    Scenario: A member can neither read nor change the settings
      Whoever sets the agent-facing URL decides where every new machine connects.
      Given an organisation with Alice and the admin Ada
      And Ada sets agent_facing_url to "https://agents.example.com"
      And Ada switches sandboxes on
      When Alice reads the settings
      Then it is refused as "forbidden or not_found"
      When Alice sets agent_facing_url to "https://elsewhere.example.com"
      Then it is refused as "forbidden or not_found"
      When Alice switches sandboxes off
      Then it is refused as "forbidden or not_found"
      And Ada's settings have agent_facing_url "https://agents.example.com"
      And Ada's settings have enabled "true"

    @SETTING-010 @MUST @witness:settings-are-global @witness:update-resets-the-rest
    Scenario: A change touches one setting of one organisation
      Saving one field must not switch sandboxes back on, or reach another company.
      Given an organisation with the admin Ada
      And another organisation with the admin Eva
      And Ada sets agent_facing_url to "https://agents.example.com"
      And Ada switches sandboxes off
      When Ada sets default_image to "base:1"
      And Eva sets default_image to "other:2"
      Then Ada's settings have agent_facing_url "https://agents.example.com"
      And Ada's settings have default_image "base:1"
      And Ada's settings have enabled "false"

  Rule: The switch stops every sandbox function of one organisation

    @SETTING-011 @MUST @needs:enrollment @witness:switch-spares-redemption @witness:settings-are-global
    Scenario: Switching off stops enrollment, also with a ticket from before
      The switch is for an incident, in which tickets may be what leaked.
      Given an organisation with Alice, Bob and the admin Ada
      And another organisation with Eve
      And Bob asks for a ticket
      When Ada switches sandboxes off
      And Alice asks for a ticket
      Then it is refused as "disabled"
      When the machine "desktop" redeems Bob's ticket
      Then it is refused as "disabled"
      When Eve has an enrolled machine
      Then it succeeds
      When Ada switches sandboxes on
      And the machine "desktop" redeems Bob's ticket
      Then Bob's sandbox is bound to the machine "desktop"

    @SETTING-012 @MUST @needs:enrollment @needs:heartbeats @needs:routing @witness:switch-spares-routing
    Scenario: Switching off stops routing to machines that are online, until it is switched on again
      The machines stay enrolled, so that the switch can be used without fear.
      Given an organisation with Alice and the admin Ada
      And Alice has an online machine
      And Alice's personal calls go to Alice's sandbox
      When Ada switches sandboxes off
      Then Alice's personal calls are refused as "disabled"
      When Ada switches sandboxes on
      And Alice's machine beats
      Then Alice's personal calls go to Alice's sandbox

    @SETTING-013 @MUST @needs:enrollment @needs:heartbeats @needs:dedicated @needs:routing
    @witness:switch-spares-dedicated
    Scenario: Switching off stops dedicated sandboxes too
      They take other paths through a platform than personal ones, and are easily forgotten.
      Given an organisation with Alice and the admin Ada
      And Ada has brought the team's sandbox online
      And Alice's calls for the team's sandbox go there
      When Ada switches sandboxes off
      Then Alice's calls for the team's sandbox are refused as "disabled"
      When Ada creates another dedicated sandbox
      Then it is refused as "disabled"

    @SETTING-014 @SHOULD @needs:enrollment @needs:heartbeats @needs:routing @witness:switch-spares-routing
    Scenario: Switching off also stops heartbeats and the direct mode, and still lets an admin revoke
      In an incident the admin switches off first, and then removes the machine that caused it.
      Given an organisation with Alice and the admin Ada
      And Alice has an online machine
      When Ada switches sandboxes off
      Then Alice's direct calls are refused as "disabled"
      When Alice's machine beats
      Then it is refused as "disabled"
      When Ada revokes Alice's sandbox
      Then Alice's sandbox is "revoked"

    @SETTING-016 @MUST @needs:enrollment @needs:dedicated @witness:switch-spares-dedicated
    Scenario Outline: Switching off stops the binding of dedicated machines
      No new machine may join while an incident is looked into.
      Given an organisation with the admin Ada
      And Ada creates the team's sandbox
      And Ada asks for a ticket for the team's sandbox
      When Ada switches sandboxes off
      And <act>
      Then it is refused as "disabled"

      Examples:
        | act                                             |
        | Ada asks for a ticket for the team's sandbox    |
        | the machine "builder" redeems the team's ticket |

    @SETTING-017 @MUST @needs:enrollment @needs:process @witness:switch-in-memory @witness:start-up-resets-addresses
    Scenario: A restart does not switch sandboxes back on, or undo other settings
      A restart is often the next thing that is tried in an incident.
      Given an organisation with Alice and the admin Ada
      And Alice asks for a ticket
      And Ada sets agent_facing_url to "https://agents.example.com"
      And Ada switches sandboxes off
      When the platform restarts
      And Alice asks for a ticket
      Then it is refused as "disabled"
      And Ada's settings have agent_facing_url "https://agents.example.com"

  Rule: A setting can be taken back

    @SETTING-018 @MUST @witness:empty-setting-is-ignored
    Scenario: Empty text clears a setting
      An admin who removed an old server's address must not find that it is still in use.
      Given an organisation with the admin Ada
      And Ada sets api_url to "http://backend.invalid:8080"
      And Ada sets agent_facing_url to "https://agents.example.com"
      And Ada's settings have api_url "http://backend.invalid:8080"
      When Ada sets api_url to ""
      Then Ada's settings have api_url ""
      And Ada's settings have agent_facing_url "https://agents.example.com"
