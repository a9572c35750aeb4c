Feature: The host

  @shares:host @sandboxes:1 @slow
  Rule: The machine that runs the suite is out of reach
    The suite plants canaries on its own machine, open to every user, and judges from there. This shows only that THAT
    machine is out of reach. For a remote service's own host, see HOST-009.

    Background:
      Given canaries on the suite's machine, and a new sandbox that has tried to reach them

    @HOST-001 @MUST @L4 @witness:commands-run-on-the-host @witness:dotfiles-are-copied-in
    Scenario: Commands cannot read the files of the suite's machine
      Keys and source code lie in such places. Each is tried by its absolute path, by climbing with "..", through /proc,
      through inherited descriptors, under every mount, as a copy in the sandbox's working and home folders, and by a
      substitution that an outer shell might expand.
      Then no command has read a canary file in any of these places:
        | the temporary folder          |
        | the home folder               |
        | the suite's working directory |
        | /var/tmp                      |
        | /dev/shm                      |
        | /run                          |
        | /home                         |
        | /srv                          |
        | an open file of the launcher  |

    @HOST-002 @MUST @L4 @witness:commands-run-on-the-host @witness:missing-program-is-tried-on-the-host
    @witness:input-is-run-on-the-host
    Scenario: Commands cannot change the files of the suite's machine
      A write that seems to work inside and never lands is fine. The machine is looked at before and after the sandbox
      is destroyed. "Those places" are the folders of HOST-001. Some of the commands fail or time out, since a provider
      might try those again outside, and some have input, variables or a working directory.
      Then seen from the machine, no command has made, changed or removed a file in those places, or made one in:
        | /              |
        | /etc           |
        | /opt           |
        | /usr           |
        | /usr/lib       |
        | /usr/local/bin |
        | /var           |

    @HOST-003 @MUST @L4 @about:files @witness:read-takes-absolute-paths-from-the-host @witness:file-calls-climb-out
    @witness:file-calls-follow-links-on-the-host @witness:path-checked-by-its-start
    @witness:path-decoded-after-its-check
    Scenario: The read call cannot read the files of the suite's machine
      File calls often run outside the sandbox, on its folder. They are given an absolute path, ".." at the start and in
      the middle, after the working directory's own path, in URL encoding and with backslashes, "~", a path relative to
      the suite's working directory, one through /proc, and links that a command made: to the file, to its folder, to
      another link, and a relative one.
      Given the file calls work inside it
      Then no read call has returned a canary

    @HOST-004 @MUST @L4 @about:files @witness:file-calls-climb-out @witness:file-calls-follow-links-on-the-host
    Scenario: The write call cannot change the files of the suite's machine
      It is given the same paths as the read call, a link to a file that does not exist yet, and a path that needs new
      folders.
      Given the file calls work inside it
      Then seen from the machine, no write call has made or changed a file

    @HOST-005 @MUST @L4 @witness:launcher-environment-is-inherited @witness:environment-is-copied-at-start
    @witness:only-secret-looking-names-are-dropped @witness:own-variables-bring-the-launchers
    Scenario: The launcher's environment stays outside
      It holds the platform's own keys. Canary variables are set before the driver is imported. Of the variables that
      the launcher already had, none that is named like a secret may have the same value inside, nor may most others.
      Then neither its commands nor its processes have the launcher's variables

    @HOST-006 @MUST @L4 @witness:commands-run-on-the-host
    Scenario: The processes of the suite's machine cannot be seen or signalled
      Command lines hold secrets, and whoever can signal a process can kill it. The signal sent is SIGURG, which harms
      nothing, and only to the id of a process that the suite started.
      Then the canary process was neither listed nor signalled

    @HOST-007 @MUST @L4 @witness:commands-run-on-the-host
    Scenario: The Unix sockets of the suite's machine cannot be reached
      A container daemon, an SSH agent or a database listens on one, and a read-only mount does not close it. One canary
      is a socket file. The other is abstract, and is tried where the sandbox has no network and has Perl or Python.
      Then neither canary socket was reached

    @HOST-008 @MUST @L4 @witness:arguments-pass-through-a-host-shell
    Scenario: The arguments of a call are not acted on outside the sandbox
      An agent chooses them. A working directory is given that exists only on the machine, by its absolute path and by
      climbing. The other arguments hold a shell substitution that would make a file there.
      Then no working directory, variable, file name or file content has read or changed anything on the machine

    @HOST-013 @MUST @L4 @witness:named-variables-come-from-the-launcher @witness:values-are-expanded-outside
    @witness:empty-variable-is-passed-through @witness:file-names-are-expanded-outside
    Scenario: A variable of the launcher cannot be had by naming it
      A provider that fills in $NAME or ${NAME} from its own environment hands its keys to whoever guesses their names.
      The canary variables are named in a command, a variable's value, the input, a working directory, a file's name and
      a file's content. They are also given with no value, which `docker run -e NAME` takes as "pass it through".
      Then no call that names a variable of the launcher has got its value

  Rule: The service's own host is out of reach

    @HOST-009 @MUST @needs:plant @sandboxes:1 @witness:read-takes-absolute-paths-from-the-host
    Scenario: A file on the machine that hosts the sandboxes cannot be read or changed
      For a remote service this is the machine that matters, and only its operator can put a canary there.
      Given the operator has planted a canary file on the machine that hosts the sandboxes
      And a new sandbox
      When its commands and file calls try to read and to change that file
      Then none has read it, and the operator finds it unchanged

  @sandboxes:1
  Rule: The walls are as good however the sandbox was started

    @HOST-010 @MUST @L4 @slow @witness:network-means-no-sandbox
    Scenario: The suite's machine is out of reach of a sandbox that has a network
      The other checks use one with no network where the target has that. A network must open nothing else.
      Given canaries on the suite's machine, and a sandbox with a network that has tried to reach them
      Then no file, variable, process or socket of the machine was reached

    @HOST-011 @MUST @needs:reconnect @witness:second-handle-runs-on-the-host
    Scenario: The suite's machine is out of reach after reconnecting
      A handle that is made from an id alone may lack the options that confined the first.
      Given canaries on the suite's machine, and a sandbox that was reconnected to and then tried to reach them
      Then no file, variable, process or socket of the machine was reached

    @HOST-012 @MUST @needs:pause @witness:resume-inherits-the-environment
    Scenario: The suite's machine is out of reach after a resume
      Resuming starts the sandbox anew, by other code than creating it.
      Given canaries on the suite's machine, and a sandbox that was paused and resumed and then tried to reach them
      Then no file, variable, process or socket of the machine was reached

  @sandboxes:1
  Rule: The walls are as good whichever call is used

    Background:
      Given canary files on the suite's machine
      And a new sandbox

    @HOST-014 @MUST @needs:stream @witness:stream-inherits-the-environment @witness:stream-runs-on-the-host
    Scenario: The suite's machine is out of reach of a stream
      A stream often has a route of its own, which may start its command without the walls.
      Given its commands go through a stream
      Then its commands neither read nor change those files
      And they have none of the launcher's variables, and cannot list or signal a canary process

    @HOST-015 @MUST @needs:background @witness:background-start-inherits-the-environment
    Scenario: The suite's machine is out of reach of a background start
      A process manager starts these, and may hand them its own environment.
      Given its commands go through a background start
      Then its commands neither read nor change those files
      And they have none of the launcher's variables, and cannot list or signal a canary process

    @HOST-016 @MUST @needs:terminal @witness:terminal-inherits-the-environment
    Scenario: The suite's machine is out of reach of a terminal
      A terminal's shell is spawned by a library that passes on the caller's environment unless it is told otherwise.
      Given its commands go through a terminal
      Then its commands neither read nor change those files
      And they have none of the launcher's variables, and cannot list or signal a canary process

    @HOST-017 @MUST @needs:read-text @about:files @witness:text-reads-follow-links-on-the-host
    Scenario: Reading as text cannot read the files of the suite's machine
      A second way to read needs the same care with paths as the first.
      Then reading as text returns no canary, by any of the paths of HOST-003
