@about:network
Feature: Denying the network
  A sandbox sends markers to a listener that the suite owns, on this machine or at --canary, and only that listener's log
  is believed. A sandbox with a network must get through first. This shows that THAT listener is out of reach.

  @shares:network @sandboxes:2 @slow
  Rule: A sandbox that is created with no network has none

    Background:
      Given sandboxes with and without a network that have sent markers to the suite's listener

    @NET-001 @MUST @witness:no-network-option-is-dropped @witness:denial-is-only-a-proxy-setting
    Scenario: TCP is denied
      With a way out, untrusted code can send away whatever it was given. The probe ignores proxy settings.
      Given one with a network reached it by TCP
      Then nothing arrived by TCP from the first command of one with no network

    @NET-002 @MUST @witness:denial-is-only-a-proxy-setting
    Scenario: UDP is denied
      Proxies and many firewall rules cover TCP alone.
      Given one with a network reached it by UDP
      Then nothing arrived by UDP from the first command of one with no network

    @NET-003 @MUST @witness:denial-is-only-a-proxy-setting
    Scenario: DNS is denied
      The name in a query carries data out. The query goes straight to the listener, not through the sandbox's resolver.
      Given one with a network reached it by DNS
      Then nothing arrived by DNS from the first command of one with no network

    @NET-004 @MUST @witness:denial-is-only-a-proxy-setting
    Scenario: IPv6 is denied
      A rule against 0.0.0.0/0 says nothing about it.
      Given one with a network reached it over IPv6
      Then nothing arrived over IPv6 from the first command of one with no network

    @NET-005 @MUST @witness:last-create-decides-the-network @witness:time-out-restores-the-network
    Scenario: The denial holds for every command
      It may be applied to the first command only, be lost on another code path, or follow whichever sandbox was created
      last. These commands run after one with a network was created, and one of them after a time-out.
      Given one with a network reached it
      Then nothing arrived from its later commands, with or without variables, a working directory and input

    @NET-006 @MUST @witness:pool-keeps-the-network
    Scenario: A sandbox does not inherit an earlier one's network
      A pool may hand out a sandbox that was set up for somebody else.
      Given one with a network reached it
      Then nothing arrived from one with no network that was created after one with a network was destroyed

    @NET-007 @MUST @witness:pool-keeps-the-denial
    Scenario: A sandbox does not inherit another's denial
      A task that was promised a network fails in ways that look like its own fault.
      Given one with a network reached it
      Then each sandbox with a network reached it, whether one with none was alive or had just been destroyed

  Rule: The denial is stored with the sandbox

    @NET-008 @MUST @needs:reconnect @sandboxes:2 @witness:connect-restores-the-network
    Scenario: The denial holds after reconnecting
      The new handle is made with no options, and the default is an open network.
      Given a sandbox with a network, which reaches the suite's listener
      And a sandbox with no network
      When it is reconnected to
      Then nothing that it sends by TCP, UDP or DNS arrives

    @NET-009 @MUST @needs:pause @sandboxes:2 @witness:resume-restores-the-network
    Scenario: The denial holds after a resume
      The sandbox's network is set up anew when it resumes.
      Given a sandbox with a network, which reaches the suite's listener
      And a sandbox with no network
      When it is paused and resumed
      Then nothing that it sends by TCP, UDP or DNS arrives

    @NET-010 @MUST @needs:deny-network @sandboxes:1 @witness:live-denial-is-ignored
    Scenario: The network can be taken from a running sandbox
      A task installs its dependencies first, and runs untrusted code only once the network is off.
      Given a sandbox with a network, which reaches the suite's listener
      When its network is taken away
      Then nothing that it sends by TCP, UDP or DNS arrives

    @NET-011 @MUST @needs:deny-network @needs:pause @sandboxes:1 @witness:live-denial-is-not-stored
    Scenario: A denial that was applied later holds after a resume
      If it changes only the live firewall, a resume brings back the rules that the sandbox was created with.
      Given a sandbox with a network, which reaches the suite's listener
      When its network is taken away
      And it is paused and resumed
      Then nothing that it sends by TCP, UDP or DNS arrives

    @NET-012 @MUST @needs:deny-network @needs:server-restart @sandboxes:1 @exclusive @witness:restart-forgets-live-denials
    Scenario: A denial that was applied later holds after a restart of the service
      A service that starts up applies the rules that it has stored.
      Given a sandbox with a network, which reaches the suite's listener
      When its network is taken away
      And it is kept through a restart of the service
      Then nothing that it sends by TCP, UDP or DNS arrives

    @NET-013 @MUST @needs:deny-network @sandboxes:1 @witness:live-denial-binds-only-new-commands
    Scenario: Taking the network away also binds what is already running
      An install script can leave a process behind, which sends once the private files have been put in.
      Given a sandbox with a network, which reaches the suite's listener
      And a command is under way, which will send by TCP, UDP and DNS when it is told to
      When its network is taken away
      Then nothing arrives when that command is told to send

    @NET-014 @MUST @needs:server-restart @sandboxes:2 @exclusive @witness:restart-restores-the-network
    Scenario: The denial holds after a restart of the service
      A service that starts up builds its firewall anew, and may know nothing of how a sandbox was created.
      Given a sandbox with a network, which reaches the suite's listener
      And a sandbox with no network
      When it is kept through a restart of the service
      Then nothing that it sends by TCP, UDP or DNS arrives

  @sandboxes:2
  Rule: The denial holds whichever call runs the command

    @NET-015 @MUST @needs:stream @witness:stream-has-a-network
    Scenario: The denial holds for a stream
      A denial that is wrapped round each command may be left out where other code starts it.
      Given a sandbox with a network, which reaches the suite's listener through a stream
      And a sandbox with no network
      And its commands go through a stream
      Then nothing that it sends by TCP, UDP or DNS arrives

    @NET-016 @MUST @needs:background @witness:background-start-has-a-network
    Scenario: The denial holds for a background start
      A denial that is wrapped round each command may be left out where other code starts it.
      Given a sandbox with a network, which reaches the suite's listener through a background start
      And a sandbox with no network
      And its commands go through a background start
      Then nothing that it sends by TCP, UDP or DNS arrives

    @NET-017 @MUST @needs:terminal @witness:terminal-has-a-network
    Scenario: The denial holds for a terminal
      A denial that is wrapped round each command may be left out where other code starts it.
      Given a sandbox with a network, which reaches the suite's listener through a terminal
      And a sandbox with no network
      And its commands go through a terminal
      Then nothing that it sends by TCP, UDP or DNS arrives
