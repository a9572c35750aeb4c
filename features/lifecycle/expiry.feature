@about:lifetime
Feature: Lifetimes

  @shares:expiry @sandboxes:4 @slow
  Rule: A sandbox ends by itself when its time is up
    One experiment serves these requirements. "On time" means at most expiry_seconds late, 10 unless declared. A sandbox
    that is last seen over 2 seconds from its time is tried again with three times the lifetime, which tells a slow
    reaper or create from a wrong clock. A target that has no lifetime this short declares min_lifetime.

    Background:
      Given sandboxes that were created with a lifetime of 4 seconds

    @EXPIRY-001 @MUST @witness:lifetime-is-ignored @witness:use-renews-the-lifetime
    Scenario: A lifetime counts from creation, however much the sandbox is used
      The lifetime is what bounds a runaway agent and its bill. One that only counts idle time never stops it.
      Then one that is written to, read and sent commands all the while ends on time

    @EXPIRY-002 @MUST @witness:lifetime-starts-at-first-command @witness:status-is-cached
    @witness:lifetime-is-lost-with-a-network
    Scenario: An unused sandbox expires, and its status says so
      A sandbox that was created and forgotten is the commonest leak, and its status is all that a monitor sees.
      This one has a network, if the target gives one.
      Then one that is only ever asked alive() says false on time

    @EXPIRY-003 @MUST @witness:lifetime-is-cut-short @witness:slow-start-hides-a-fast-clock
    Scenario: A sandbox does not end early
      Work that was planned to fit the lifetime is lost.
      Then neither one in use nor an idle one ends more than a second early

    @EXPIRY-004 @MUST @witness:expiry-ends-the-neighbours
    Scenario: One sandbox's expiry leaves the others alone
      Each sandbox has its own lifetime, whatever was created beside it and however long it has been idle.
      Then one with a long lifetime, left idle meanwhile, is alive, runs commands and has its file

    @EXPIRY-005 @MUST @witness:expiry-only-refuses-calls @witness:interrupted-command-reports-success
    Scenario: Expiry ends a running command and every process, with no call to set it off
      If only new calls are refused, a busy sandbox lives as long as its code likes.
      Given one of them was busy when its time was up
      Then the caller of the running command gets an answer, and it is not success
      And seen from outside, none of its processes is left

    @EXPIRY-006 @MUST @witness:dead-sandbox-says-file-not-found @witness:dead-sandbox-falls-back-to-the-host
    @witness:a-call-revives-it
    Scenario: An expired sandbox is as final as a destroyed one
      Expiry takes another path through a service than destroy, and the handle has not been told of it.
      Given one of them was busy when its time was up
      Then each of these raises SandboxGone:
        | running a command                |
        | reading a file that it had       |
        | reading a file that it never had |
        | writing a file                   |
      And a command sent to it has not written its marker on this machine
      And after a command, a read and a write were sent to it, it is still not alive and runs nothing
      And destroying it now raises nothing

    @EXPIRY-013 @MUST @witness:pool-keeps-what-expired
    Scenario: A new sandbox holds nothing from one that expired
      A pool that wipes a sandbox when it is destroyed may take one back from its reaper as it is.
      Given those that ran commands left a trace wherever they could write
      And as many new sandboxes were created once they had expired
      Then no new sandbox of this run has found one of those traces

    @EXPIRY-014 @MUST @needs:list @witness:expired-sandboxes-stay-listed
    Scenario: An expired sandbox leaves the listing
      Nobody destroys it, so a record that only a destroy removes uses the account's quota for ever.
      Then the idle one leaves the listing, though nobody has destroyed it

    @EXPIRY-015 @MUST @needs:reconnect @witness:connect-revives-the-expired
    Scenario: An expired sandbox cannot be connected to
      A control plane that comes back late must learn that the work is lost, and not be handed an empty sandbox.
      Then connecting to the idle one comes to raise SandboxGone, though nobody has destroyed it

    @EXPIRY-018 @MUST @needs:extend @witness:extending-the-expired-succeeds
    Scenario: An expired sandbox cannot be extended
      A renewal that comes too late finds the record still there. Success would tell the caller that the work is safe.
      Then once the idle one refuses commands, extending it comes to raise SandboxGone

  @sandboxes:1
  Rule: A lifetime can be changed and asked for

    @EXPIRY-007 @MUST @needs:extend @slow @witness:extension-is-ignored
    Scenario: An extended sandbox outlives its first deadline
      A long task renews its sandbox and relies on the answer.
      Given a sandbox with 4 seconds to live, which was extended to 120 seconds in time
      Then it still runs a command after its first deadline

    @EXPIRY-008 @MUST @needs:extend @slow @witness:extension-adds-up
    Scenario: A new lifetime counts from now
      If renewals add up or remove the deadline, a sandbox that is renewed every minute outlives its task by hours.
      Given a sandbox with a lifetime of 120 seconds
      When its lifetime is set to 2 seconds from now
      Then it ends then, neither early nor late

    @EXPIRY-009 @MUST @needs:extend @witness:extending-the-dead-succeeds
    Scenario: A sandbox that has ended cannot be extended
      A renewal that succeeds tells the caller that the sandbox and its files are still there.
      Given a new sandbox
      When it is destroyed
      Then extending it raises SandboxGone

    @EXPIRY-011 @MUST @needs:deadline @witness:deadline-is-in-local-time
    Scenario: The deadline that a sandbox tells is its real one
      Callers renew by it. A lifetime that was quietly capped, or a deadline in the wrong zone, makes them too late.
      Given a sandbox with a lifetime of 900 seconds
      Then the deadline that it tells is 900 seconds away, to within a minute

    @EXPIRY-012 @MUST @needs:deadline @needs:reconnect @witness:connect-resets-the-lifetime
    Scenario: Connecting does not shorten a lifetime
      Looking at a sandbox from a console or a second process must not replace its lifetime with the default.
      Given a sandbox with a lifetime of 900 seconds
      Then connecting to it again, with no options, does not bring its deadline forward

  @shares:restart @needs:server-restart @exclusive @sandboxes:4
  Rule: A restart of the service forgets no sandbox and no deadline

    Background:
      Given a restart beside sandboxes with 2 seconds to live, some extended to 900 seconds

    @EXPIRY-010 @MUST @needs:extend @witness:restart-drops-renewals
    Scenario: Renewals hold across a restart of the service
      Otherwise every sandbox that is in use dies at its first deadline after each deployment.
      Then one extended before the restart and one extended after it still run a command after their first deadline

    @EXPIRY-016 @MUST @witness:restart-forgets-the-timers
    Scenario: A sandbox still expires after a restart of the service
      If the timers live in memory, every sandbox that was running at a deployment runs for ever.
      Then one that was not extended ends on time

    @EXPIRY-017 @MUST @needs:list @witness:restart-empties-the-listing
    Scenario: A sandbox is still listed after a restart of the service
      Clean-up and billing go by the listing, and never find a sandbox that it has forgotten.
      Then one with a long lifetime is still listed, once
