@needs:organisations @needs:machines @needs:machine_lab
Feature: The command policy
  Some programs carry data off the machine, outlast the agent or raise its rights. A command that names one is denied.
  Each target here is sent on a line after `exit 0`, so none of the programs is ever started.

  Background:
    Given an organisation with Alice and Bob
    And Alice has a test machine with:
      | mode    | prompt     |
      | answers | allow_once |

  @POLICY-001 @MUST @witness:policy-forgets-a-program
  Scenario: Each listed program is denied
    One that is missing is the one that will be used.
    Given calls on Alice's machine are answered:
      | call | target     | answer  |
      | run  | echo hello | allowed |
    Then calls on Alice's machine are answered:
      | call | target     | answer |
      | run  | scp        | denied |
      | run  | rsync      | denied |
      | run  | sftp       | denied |
      | run  | nc         | denied |
      | run  | ncat       | denied |
      | run  | socat      | denied |
      | run  | ssh-keygen | denied |
      | run  | ssh-add    | denied |
      | run  | launchctl  | denied |
      | run  | crontab    | denied |
      | run  | schtasks   | denied |
      | run  | systemctl  | denied |
      | run  | sudo       | denied |
      | run  | doas       | denied |
      | run  | su         | denied |
      | run  | diskutil   | denied |
      | run  | dd         | denied |
      | run  | mkfs       | denied |

  @POLICY-002 @MUST @witness:policy-reads-the-first-word @witness:policy-splits-on-blanks-only
  @witness:policy-skips-commands-with-a-cwd
  Scenario: A program is found anywhere in a command
    Chains, pipes, wrappers and full paths are how commands are really written. A working directory changes nothing.
    Given calls on Alice's machine are answered:
      | call | target     | answer  |
      | run  | echo hello | allowed |
    Then calls on Alice's machine are answered:
      | call | target           | answer |
      | run  | /usr/bin/scp a b | denied |
      | run  | ./scp            | denied |
      | run  | scp.exe a b      | denied |
      | run  | env A=1 scp a b  | denied |
      | run  | true;scp         | denied |
      | run  | true&&scp        | denied |
      | run  | true\|scp        | denied |
      | run  | scp<a            | denied |
      | run  | scp>a            | denied |
      | run  | echo $(scp a)    | denied |
      | run  | (cd a; scp)      | denied |
      | run  | echo `scp`       | denied |
      | run  | sh -c 'scp a b'  | denied |
      | run  | sh -c "scp a b"  | denied |
      | run  | curl a; scp a b  | denied |
    And calls on Alice's machine are answered:
      | call           | target  | answer |
      | run with a cwd | scp a b | denied |

  @POLICY-003 @MUST @witness:policy-matches-inside-words
  Scenario: A word that only contains a listed name is no reason to deny
    `git add` contains `dd`, and `sync` contains `nc`.
    Given calls on Alice's machine are answered:
      | call | target     | answer  |
      | run  | echo hello | allowed |
    Then calls on Alice's machine are answered:
      | call | target                | answer  |
      | run  | git add summary       | allowed |
      | run  | sync                  | allowed |
      | run  | cat scp/notes scp.txt | allowed |
      | run  | echo Xscp scpX        | allowed |

  @POLICY-004 @MUST @witness:policy-prompts
  Scenario: The policy never prompts
    A denied program is denied whatever the owner would say, and an ordinary command needs no consent.
    Then calls on Alice's machine are answered:
      | call | target     | answer  | owner asked |
      | run  | echo hello | allowed | no          |
      | run  | curl a     | allowed | no          |
      | run  | scp a b    | denied  | no          |

  @POLICY-005 @MUST @witness:policy-only-when-prompting
  Scenario: The policy holds in the strict mode too
    The strictest mode must not be the most lenient with commands.
    Given Bob has a test machine with:
      | mode | strict |
    And calls on Bob's machine are answered:
      | call | target     | answer  |
      | run  | echo hello | allowed |
    Then calls on Bob's machine are answered:
      | call | target  | answer |
      | run  | scp a b | denied |

  @POLICY-006 @MUST @witness:policy-skips-sessions
  Scenario: The policy holds for a command that is part of a session
    That is how an AI agent sends most of them.
    Given calls on Alice's machine are answered:
      | call | target     | session | answer  |
      | run  | echo hello | one     | allowed |
    Then calls on Alice's machine are answered:
      | call | target  | session | answer |
      | run  | scp a b | one     | denied |
