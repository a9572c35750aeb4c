@needs:organisations @needs:enrollment @needs:inventory
Feature: Lists of sandboxes
  The server decides what each role is shown. Hiding a tab is no protection.

  @LIST-001 @MUST @witness:mine-lists-everyone @witness:lists-hold-revoked @witness:lists-cross-organisations
  Scenario: Members list their own sandbox, and admins every one that is not revoked
    A list shows who works on which computer, and must not show it to colleagues or to other companies.
    Given an organisation with Alice, Bob, Carol and the admin Ada
    And another organisation with Eve and the admin Eva
    And Alice has an enrolled machine
    And Bob asks for a ticket
    And Eve has an enrolled machine
    And Carol has an enrolled machine
    When Carol revokes Carol's sandbox
    Then the list "mine" shows Alice the sandboxes of Alice
    And the list "mine" shows Carol the sandboxes of nobody
    And the list "mine" shows Ada the sandboxes of nobody
    And the list "all" shows Ada the sandboxes of Alice and Bob
    And the list "all" shows Eva the sandboxes of Eve

  @LIST-002 @MUST @witness:members-list-all
  Scenario: A member cannot list all sandboxes
    The role is checked where the list is made.
    Given an organisation with Alice, Bob and the admin Ada
    And Bob has an enrolled machine
    And the list "all" shows Ada the sandboxes of Bob
    When Alice asks for the list "all"
    Then it is refused as "forbidden or not_found"

  @LIST-003 @MUST @needs:dedicated @witness:lists-cross-organisations @witness:dedicated-list-holds-revoked
  Scenario: Every member lists the organisation's dedicated sandboxes, and no others
    Members need to see whether the machine that their assistant uses is there.
    Given an organisation with Alice and the admin Ada
    And another organisation with Eve
    And Alice has an enrolled machine
    When Ada creates the team's sandbox
    Then the list "dedicated" shows Alice the sandboxes of the team
    And the list "dedicated" shows Eve the sandboxes of nobody
    And the list "mine" shows Ada the sandboxes of nobody
    And the list "all" shows Ada the sandboxes of Alice and the team
    When Ada revokes the team's sandbox
    Then the list "dedicated" shows Alice the sandboxes of nobody

  @LIST-004 @MUST @witness:pages-skip-a-sandbox @witness:later-pages-hold-revoked
  Scenario: Paging shows every sandbox once
    A machine that falls between two pages is never reviewed or revoked.
    Given an organisation with Alice, Bob, Carol, Dan, Erin and the admin Ada
    And Ada asks for a ticket
    And Ada revokes Ada's sandbox
    When each of Alice, Bob, Carol, Dan and Erin has a pending sandbox
    Then in pages of 2, the list "all" shows Ada the sandboxes of Alice, Bob, Carol, Dan and Erin
    And in pages of 5, the list "all" shows Ada the sandboxes of Alice, Bob, Carol, Dan and Erin

  @LIST-005 @MUST @needs:heartbeats @needs:clock @witness:vanished-agent-stays-online @witness:own-list-hides-offline
  Scenario: A list shows each sandbox's present status
    It is where an admin looks for the machines that have dropped out.
    Given an organisation with Alice and the admin Ada
    And time stands still
    And Alice has an online machine
    And the list "all" tells Ada that Alice's sandbox is "online"
    When the timeout plus a status sync passes
    Then the list "all" tells Ada that Alice's sandbox is "offline"
    And the list "mine" tells Alice that Alice's sandbox is "offline"

  @LIST-006 @MUST @needs:dedicated @witness:lists-end-after-a-hundred @witness:dedicated-list-has-one-page
  Scenario: A long list is whole
    A list that is made from the first page of another looks complete, until the fleet has grown.
    Given an organisation with the admin Ada
    When Ada creates 105 dedicated sandboxes
    Then the list "all" shows Ada each of them
    And the list "dedicated" shows Ada each of them
