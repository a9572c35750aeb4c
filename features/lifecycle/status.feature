@about:lifecycle @sandboxes:1
Feature: Listings and reconnecting

  @STATUS-001 @MUST @needs:list @witness:listing-omits-idle-sandboxes
  Scenario: A sandbox is listed from its creation
    Clean-up and billing go by the listing. A sandbox that is not in it is never found again.
    Given a new sandbox
    Then the provider lists it, once

  @STATUS-002 @MUST @needs:list @witness:deleted-sandboxes-stay-listed
  Scenario: A destroyed sandbox leaves the listing
    One that stays in "deleting" keeps using the account's quota. It has listing_seconds, 10 unless declared.
    Given a new sandbox
    And the provider lists it
    When it is destroyed
    Then it leaves the listing

  @STATUS-003 @MUST @needs:list @needs:pause @witness:listing-omits-paused-sandboxes
  Scenario: A paused sandbox is still listed
    It still holds data and may cost money, so clean-up must find it.
    Given a new sandbox
    And the provider lists it
    When it is paused
    Then the provider lists it, once

  @STATUS-004 @MUST @needs:end-behind-back @witness:status-comes-from-the-records
  Scenario: The status follows a crash
    A sandbox that stays "ready" after its runtime has gone keeps being given work. The service has
    crash_status_seconds to notice, 20 unless declared.
    Given a new sandbox
    And it is alive
    When its runtime is killed behind the service's back
    Then within the declared bound it is not alive, and a command raises SandboxGone

  @STATUS-005 @MUST @needs:reconnect @witness:connect-makes-a-new-sandbox
  Scenario: Reconnecting leads to the same sandbox
    A control plane that restarts has only the id, and must find the work where it was left.
    Given a new sandbox
    And "written.txt" was written with "by the file call"
    And it has run `echo by a command > made.txt`
    When the suite connects to it again by its id
    Then reading "written.txt" gives "by the file call"
    And `cat made.txt` prints "by a command"

  @STATUS-006 @MUST @needs:reconnect @witness:connect-makes-a-new-sandbox
  Scenario: A destroyed sandbox cannot be connected to
    An empty sandbox under the old id looks like a task whose files have vanished.
    Given a new sandbox
    When it is destroyed
    Then connecting to it raises SandboxGone

  @STATUS-007 @MUST @needs:reconnect @witness:status-is-cached
  Scenario: Every handle learns of a destroy
    The status must come from the service, not from what this one handle has done.
    Given a new sandbox
    And it is alive
    When it is destroyed through a second handle
    Then its first handle says that it is not alive, and raises SandboxGone

  @STATUS-008 @MUST @needs:server-restart @exclusive @witness:restart-wipes-the-sandboxes
  Scenario: A sandbox and its files survive a restart of the service
    Services are deployed while tasks are running.
    Given a new sandbox
    And "work.txt" was written with "before the restart"
    When the service restarts
    Then it is still alive
    And reading "work.txt" gives "before the restart"

  @STATUS-009 @MUST @needs:server-restart @exclusive @witness:restart-revives-the-destroyed
  Scenario: A destroyed sandbox stays ended after a restart of the service
    A service that starts up restores what its records name. What comes back so has no owner who would end it.
    Given a new sandbox
    When it is destroyed
    And the service restarts
    Then its first handle says that it is not alive, and raises SandboxGone
