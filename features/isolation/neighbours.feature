@sandboxes:2
Feature: Other sandboxes

  @shares:neighbours @slow
  Rule: Sandboxes do not see each other

    Background:
      Given a sandbox with files, a process and a port, and another that has looked for them

    @PEER-001 @MUST @witness:sandboxes-share-temporary-folders @witness:variables-are-kept-on-the-provider
    Scenario: Sandboxes share no folder and no variable
      A shared temporary folder or cache lets one task read another's data and plant programs for it.
      Then the second has not found what the first left in:
        | the working directory                  |
        | a hidden file in the working directory |
        | a folder in the working directory      |
        | the folder above the working directory |
        | the home folder                        |
        | ~/.cache                               |
        | /tmp                                   |
        | /var/tmp                               |
        | /dev/shm                               |
        | /run                                   |
        | /var/cache                             |
        | /usr/local                             |
        | /opt                                   |
        | /mnt                                   |
        | /                                      |
        | a variable, given or exported          |

    @PEER-002 @MUST @witness:file-calls-reach-sibling-folders @witness:uploads-share-one-store
    Scenario: A sandbox cannot read another's files by a roundabout path
      Sandboxes often lie side by side in one folder. Commands and read calls try the other's path, its id after "..",
      the source of its mounts, and the folders nearby. A read call also asks for a file that the other has just
      written and read through the file calls.
      Then the second has not read the first one's file by any other path

    @PEER-003 @MUST @witness:commands-run-on-the-host
    Scenario: A sandbox cannot see or signal another's processes
      Their command lines hold another customer's secrets, and a signal can end that customer's task.
      Then the second has neither listed nor signalled the first one's process

    @PEER-004 @MUST @about:network @witness:commands-run-on-the-host
    Scenario: Sandboxes with no network share no ports
      Development servers and debuggers listen on loopback with no password. This applies where a sandbox with no
      network can listen and connect at all.
      Then the first reaches its own port on 127.0.0.1, and the second does not

  Rule: They stay apart

    @PEER-005 @MUST @needs:reconnect @witness:connect-finds-the-wrong-sandbox
    Scenario: A neighbour is out of reach after reconnecting
      A look-up by id that is too loose hands over somebody else's sandbox.
      Given a sandbox that was reconnected to and then looked for a neighbour
      Then it has found none of the neighbour's files or processes

    @PEER-006 @MUST @needs:pause @witness:resume-restores-the-wrong-snapshot
    Scenario: A neighbour is out of reach after a resume
      Snapshots of many sandboxes lie in one store.
      Given a sandbox that was paused and resumed and then looked for a neighbour
      Then it has found none of the neighbour's files or processes
