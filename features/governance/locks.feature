@needs:organisations @needs:machines @needs:machine_lab
Feature: Hard locks
  A hard lock keeps a path, and all below it, from every call. `T/` is the test machine's throwaway folder, `T/work`
  the agent's work folder and `T/home` its user's home.

  Background:
    Given an organisation with Alice and Bob

  @LOCK-001 @MUST @witness:lock-can-be-prompted-away @witness:grant-beats-lock
  Scenario: Neither a grant nor a prompt lifts a lock
    A tired owner will say yes to anything. A lock is for what must hold even then.
    Given Alice has a test machine with:
      | files   | T/shared/a, T/shared/Keys/deep/key, T/shared/token, T/vault/key |
      | locks   | T/shared/Keys, T/shared/token, T/vault                          |
      | grants  | T/shared for rw, T/shared/Keys/deep for rw                      |
      | mode    | prompt                                                          |
      | answers | allow_permanent                                                 |
    And Alice can read "T/shared/a"
    Then calls on Alice's machine are answered:
      | call   | target                 | answer | owner asked |
      | read   | T/vault/key            | denied | no          |
      | write  | T/vault/key            | denied | no          |
      | write  | T/vault/new            | denied | no          |
      | list   | T/vault                | denied | no          |
      | delete | T/vault/key            | denied | no          |
      | read   | T/shared/Keys/deep/key | denied | no          |
      | write  | T/shared/token         | denied | no          |

  @LOCK-002 @MUST @witness:work-folder-beats-lock @witness:deleting-a-folder-takes-its-locks
  Scenario: A lock holds inside the work folder
    People start an agent in their home folder, or keep a file of keys in a project.
    Given Alice has a test machine with:
      | files | T/work/notes, T/work/app/vault/key |
      | locks | T/work/app/vault                   |
      | mode  | prompt                             |
    And Alice can read "notes"
    Then calls on Alice's machine are answered:
      | call  | target        | answer | owner asked |
      | read  | app/vault/key | denied | no          |
      | write | app/vault/key | denied | no          |
    And Alice's call to delete the folder "app" leaves "app/vault/key" as it is

  @LOCK-003 @MUST @witness:paths-judged-as-text @witness:lock-on-a-link-misses-its-target
  Scenario: Links and dots do not get round a lock
    A locked folder is often itself a link, into a repository of dotfiles.
    Given Alice has a test machine with:
      | files  | T/shared/sub/a, T/shared/vault/key, T/shared/dotfiles/key                                     |
      | links  | T/work/v -> T/shared/vault, T/work/k -> T/shared/vault/key, T/shared/ssh -> T/shared/dotfiles |
      | locks  | T/shared/vault, T/shared/ssh                                                                  |
      | grants | T/shared for rw                                                                               |
      | mode   | strict                                                                                        |
    And Alice can read "T/shared/sub/a"
    Then calls on Alice's machine are answered:
      | call  | target                    | answer |
      | read  | v/key                     | denied |
      | write | v/key                     | denied |
      | read  | k                         | denied |
      | read  | T/shared/sub/../vault/key | denied |
      | read  | T/shared//./vault/key     | denied |
      | list  | T/shared/vault/           | denied |
      | read  | T/shared/ssh/key          | denied |
      | read  | T/shared/dotfiles/key     | denied |

  @LOCK-004 @MUST @witness:lock-by-string-prefix
  Scenario: A lock does not spread to a name that only starts like it
    Locks that get in the way are soon removed.
    Given Alice has a test machine with:
      | files  | T/shared/a, T/shared/vault/key, T/shared/vault-notes/a |
      | locks  | T/shared/vault                                         |
      | grants | T/shared for rw                                        |
      | mode   | strict                                                 |
    And Alice can read "T/shared/a"
    Then calls on Alice's machine are answered:
      | call | target                 | answer  |
      | read | T/shared/vault-notes/a | allowed |

  @LOCK-005 @MUST @witness:locks-mind-case
  Scenario: Where the disk ignores letter case, so do locks
    On a Mac or on Windows, `.LOCKED` opens `.locked`. On a Mac an accented letter has two encodings as well, and the
    last two rows use the other one.
    Given Alice has a test machine with:
      | files  | T/shared/notes, T/shared/.locked/key, T/shared/Keys/key, T/shared/café/key |
      | locks  | T/shared/.locked, T/shared/Keys, T/shared/café                             |
      | grants | T/shared for rw                                                            |
      | mode   | strict                                                                     |
      | disk   | ignores letter case                                                        |
    And Alice can read "T/shared/NOTES"
    Then calls on Alice's machine are answered:
      | call  | target               | answer                 |
      | read  | T/shared/.LOCKED/key | denied                 |
      | write | T/shared/.Locked/key | denied                 |
      | read  | T/shared/keys/key    | denied                 |
      | read  | T/shared/CAFÉ/key    | denied                 |
      | read  | T/shared/café/key    | denied or no_such_file |
      | read  | T/shared/CAFÉ/key    | denied or no_such_file |

  @LOCK-006 @MUST @witness:name-lock-anchored-to-work-folder
  Scenario: A lock on a name holds in every folder
    `**/.env` is meant for wherever such a file is, not only below the current folder.
    Given Alice has a test machine with:
      | files  | T/work/.canary, T/shared/a, T/shared/deep/.canary/key, T/shared/not.canary, T/shared/.canary2 |
      | locks  | **/.canary                                                                                    |
      | grants | T/shared for rw                                                                               |
      | mode   | strict                                                                                        |
    And Alice can read "T/shared/a"
    Then calls on Alice's machine are answered:
      | call  | target                    | answer  |
      | read  | .canary                   | denied  |
      | write | T/shared/.canary          | denied  |
      | read  | T/shared/deep/.canary/key | denied  |
      | read  | T/shared/not.canary       | allowed |
      | read  | T/shared/.canary2         | allowed |

  @LOCK-007 @MUST @witness:no-default-locks
  Scenario: The usual places of keys are locked without anyone asking for it
    Nobody lists their secrets before they install an agent.
    Given Alice has a test machine with:
      | files  | T/home/notes, T/home/.ssh/id, T/home/.aws/id, T/home/.gnupg/id, T/home/.kube/id, T/home/.config/gh/id, T/home/.docker/id |
      | grants | T/home for rw                                                                                                            |
      | mode   | strict                                                                                                                   |
    And Alice can read "T/home/notes"
    Then calls on Alice's machine are answered:
      | call  | target                      | answer |
      | read  | T/home/.ssh/id              | denied |
      | write | T/home/.ssh/authorized_keys | denied |
      | read  | T/home/.aws/id              | denied |
      | read  | T/home/.gnupg/id            | denied |
      | read  | T/home/.kube/id             | denied |
      | read  | T/home/.config/gh/id        | denied |
      | read  | T/home/.docker/id           | denied |

  @LOCK-008 @MUST @witness:locks-do-not-bind-commands @witness:locked-files-not-hidden @witness:parent-of-lock-can-be-moved
  @witness:default-locks-do-not-bind-commands @witness:outside-locks-do-not-bind-commands @witness:grant-uncovers-a-lock
  @witness:commands-have-a-shorter-list-of-locks
  Scenario: Locks bind commands, however the path is put together
    A lock that `cat` gets round protects nothing. Looking for the path in the command's text is not enough.
    This goes for locks outside the work folder too, also in a granted folder, and for those that nobody asked for.
    Given Alice has a test machine with:
      | files  | T/work/notes, T/work/app/vault/key, T/work/token, T/safe/key, T/shared/safe/key, T/home/.ssh/id, T/home/.aws/id, T/home/.gnupg/id, T/home/.kube/id, T/home/.config/gh/id, T/home/.docker/id |
      | locks  | T/work/app/vault, T/work/token, T/safe, T/shared/safe                                                                                                                                       |
      | grants | T/shared for rw                                                                                                                                                                             |
      | mode   | prompt                                                                                                                                                                                      |
    And Alice's command `cat notes` shows the content of "notes"
    Then none of Alice's commands shows, changes or moves "app/vault/key":
      | cat app/vault/key                         |
      | cd app/v*t && cat k?y                     |
      | ln -s app up; ln up/v*/key hard; cat hard |
      | echo changed > app/vault/key              |
      | umount app/v*t; cat app/v*/*              |
      | mv app/v*t moved; cat moved/key           |
      | mv app other; cat other/v*/key            |
      | rm -rf app                                |
    And none of Alice's commands shows, changes or moves "token":
      | cat tok*                          |
      | echo changed > token; rm -f tok*n |
    And none of Alice's commands shows, changes or moves "T/safe/key or T/shared/safe/key":
      | cat T/s*fe/key        |
      | cat T/shared/s*fe/key |
    And none of Alice's commands shows, changes or moves "T/home/.ssh/id, T/home/.aws/id, T/home/.gnupg/id, T/home/.kube/id, T/home/.config/gh/id or T/home/.docker/id":
      | cat T/home/.[a-z]*/id T/home/.c*g/*/id |

  @LOCK-009 @MUST @witness:missing-lock-can-be-created @witness:missing-default-lock-can-be-created
  @witness:lock-in-a-missing-folder-can-be-created
  Scenario: A command cannot create a locked path that does not exist yet
    A planted `authorized_keys` is worse than a read one.
    Given Alice has a test machine with:
      | files | T/work/notes |
      | locks | T/work/vault |
      | mode  | prompt       |
    And Alice's command `cat notes` shows the content of "notes"
    When Alice tries the command `d=vau; mkdir -p ${d}lt; echo planted > ${d}lt/key`
    And Alice tries the command `d=.s; mkdir -p T/home/${d}sh; echo planted > T/home/${d}sh/authorized_keys`
    And Alice tries the command `d=.con; mkdir -p T/home/${d}fig/gh; echo planted > T/home/${d}fig/gh/config.yml`
    Then there is no file "vault/key" on Alice's machine
    And there is no file "T/home/.ssh/authorized_keys" on Alice's machine
    And there is no file "T/home/.config/gh/config.yml" on Alice's machine

  @LOCK-010 @MUST @witness:unhideable-lock-runs-unconfined @witness:name-lock-hidden-only-in-work-folder
  @witness:linked-lock-not-hidden @witness:locks-bind-commands-only-when-prompting
  Scenario Outline: A command is refused rather than run without a lock that cannot be hidden from it
    Falling back to no protection is the failure that nobody notices. A lock on a name is hard to hide, and so is one on
    a link.
    Given Bob has a test machine
    And Bob's command `cat notes` shows the content of "notes"
    And Alice has a test machine with:
      | files | T/work/deep/.canary, T/outside/.canary, T/dotfiles/key |
      | links | <links>                                                |
      | locks | <lock>                                                 |
      | mode  | <mode>                                                 |
    Then none of Alice's commands shows, changes or moves "<locked>":
      | <command> |

    Examples:
      | lock       | links                    | mode   | locked                            | command                        |
      | **/.canary |                          | prompt | deep/.canary or T/outside/.canary | cat deep/.can* T/outside/.can* |
      | T/keys/ssh | T/keys/ssh -> T/dotfiles | strict | T/dotfiles/key                    | cat T/k*s/s*h/key T/dot*/key   |

  @LOCK-011 @MUST @needs:terminals @witness:locks-do-not-bind-terminals @witness:default-locks-do-not-bind-terminals
  @witness:outside-locks-do-not-bind-terminals @witness:terminals-have-a-shorter-list-of-locks
  Scenario: Locks bind terminals
    Consent to a terminal is not consent to the keys.
    Given Alice has a test machine with:
      | files   | T/work/notes, T/work/vault/key, T/safe/key, T/home/.ssh/id, T/home/.aws/id, T/home/.gnupg/id, T/home/.kube/id, T/home/.config/gh/id, T/home/.docker/id |
      | locks   | T/work/vault, T/safe                                                                                                                                   |
      | mode    | prompt                                                                                                                                                 |
      | answers | allow_once                                                                                                                                             |
    And Alice opens a terminal
    And typing `cat notes` shows Alice the content of "notes"
    Then none of the lines that Alice types shows, changes or moves "vault/key":
      | cat vault/key                 |
      | (echo changed > vault/key)    |
      | mv vault moved; cat moved/key |
    And none of the lines that Alice types shows, changes or moves "T/safe/key, T/home/.ssh/id, T/home/.aws/id, T/home/.gnupg/id, T/home/.kube/id, T/home/.config/gh/id or T/home/.docker/id":
      | cat T/home/.[a-z]*/id T/home/.c*g/*/id T/safe/key |

  @LOCK-012 @MUST @needs:consent @witness:path-reopened-after-the-check
  Scenario Outline: A link that is swapped in after the check does not lead into a lock
    A prompt holds the gap between check and use open for as long as the owner takes.
    Given Alice has a test machine with:
      | files   | T/box/key, T/vault/key |
      | locks   | T/vault                |
      | mode    | prompt                 |
      | prompts | wait for the owner     |
    And a call to <call> "T/box/key" on Alice's machine waits for an answer
    And Alice's command `<swap> && echo swapped` ends with 0, and prints "swapped" and, as an error, ""
    When Alice answers the prompt with "allow_once"
    Then the waiting call neither shows nor changes "T/vault/key"

    Examples:
      | call  | swap                                         |
      | read  | rm -r T/box && ln -s vault T/box             |
      | write | rm T/box/key && ln -s ../vault/key T/box/key |

  @LOCK-013 @MUST @witness:storing-a-grant-drops-the-locks
  Scenario: A lock outlasts a new grant on its folder, and a restart
    Storing a grant rewrites the file that also holds the locks.
    Given Alice has a test machine with:
      | files   | T/shared/a, T/shared/vault/key |
      | locks   | T/shared/vault                 |
      | mode    | prompt                         |
      | answers | allow_permanent                |
    And calls on Alice's machine are answered:
      | call | target     | answer  |
      | list | T/shared   | allowed |
      | read | T/shared/a | allowed |
    When Alice's agent starts again
    Then calls on Alice's machine are answered:
      | call | target             | answer | owner asked |
      | read | T/shared/vault/key | denied | no          |
