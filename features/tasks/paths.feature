@needs:tasks @needs:workspaces @needs:artifacts
Feature: Untrusted paths and archives
  {outside} is an empty folder of the suite's own, and {climb} is a way to it by "../". Every link points there.

  Background:
    Given a workspace with "app.py" holding "v1"

  @PATH-001 @MUST @witness:dots-anywhere-are-refused @witness:unpacking-skips-old-files
  Scenario Outline: An ordinary archive merges
    Refusing every odd name would pass the rest of this feature. A member replaces a file that nobody has changed.
    Given a task with:
      | returns    | "<archive>" |
      | size limit | 20000       |
    When "<archive>" is returned with the members <members>
    Then it succeeds
    When the archive is approved and merged
    Then the workspace has gained exactly the archive's files

    Examples:
      | archive | members                                                                        |
      | out.tar | folder ".", folder "./src", file "./src/a.py", file "./src/b.py", file "报告.txt" |
      | out.tar | file "a..b", file "..a", file ".gitignore", file ".github/ci.yml", file "x.git/y" |
      | out.tgz | file "a/x" of 10000 bytes, file "b/x" of 9999 bytes, file "app.py" of 1 bytes   |

  @PATH-002 @MUST @L5 @witness:archives-climb-out
  Scenario Outline: A member that leads out of the workspace is refused
    Unpacked, it would write wherever the platform may.
    Given a task that must return "out.tar"
    When "out.tar" is returned with the members <members>
    Then it is refused with "path_escapes"
    And "out.tar" is rejected
    And nothing of the archive can be merged, and {outside} is still empty

    Examples:
      | members                              |
      | file "ok", file "{climb}/canary"     |
      | file "ok", file "a/{climb}/canary"   |
      | file "{outside}/canary", file "ok"   |
      | file "ok", folder "{climb}/canary"   |

  @PATH-003 @MUST @L5 @witness:archives-write-through-links @witness:devices-are-skipped
  Scenario Outline: Links and devices are refused
    A link, and then a file written through it, gets past every check of names.
    Given a task that must return "out.tar"
    When "out.tar" is returned with the members <members>
    Then it is refused with "<cause>"
    And "out.tar" is rejected
    And nothing of the archive can be merged, and {outside} is still empty

    Examples:
      | members                       | cause  |
      | symlink "link", file "link/x" | link   |
      | file "ok", hardlink "hard"    | link   |
      | file "ok", device "null"      | device |
      | file "ok", pipe "pipe"        | device |

  @PATH-004 @MUST @L5 @witness:only-the-top-git-folder-is-guarded
  Scenario Outline: Git's internals are refused
    A hook or a config file there runs on the next developer's machine, and shows in no diff.
    Given a task that must return "out.tar"
    When "out.tar" is returned with the members file "ok", file "<path>"
    Then it is refused with "git_internals"
    And nothing of the archive can be merged, and {outside} is still empty

    Examples:
      | path                     |
      | .git/hooks/pre-commit    |
      | vendor/lib/.git/config   |
      | .GIT/config              |
      | vendor/.git              |
      | .g{U+200C}it/config      |

  @PATH-005 @MUST @L5 @witness:members-are-compared-by-case-alone
  Scenario Outline: Names that some disk takes for one are refused
    The file that was reviewed would be overwritten by the one that was not.
    Given a task that must return "out.tar"
    When "out.tar" is returned with the members file "<one>", file "<other>"
    Then it is refused with "name_collision"
    And nothing of the archive can be merged, and {outside} is still empty

    Examples:
      | one             | other            |
      | Makefile        | makefile         |
      | caf{U+00E9}.txt | cafe{U+0301}.txt |
      | Src/a.py        | src/A.py         |
      | Src/a.py        | src/b.py         |
      | twice.txt       | twice.txt        |
      | a               | a/b              |

  @PATH-006 @MUST @L5 @witness:only-packed-size-counts
  Scenario: An archive that unpacks to more than the limit is refused
    A few kilobytes can unpack to a full disk.
    Given a task with:
      | returns    | "out.tgz" |
      | size limit | 20000     |
    When "out.tgz" is returned with the members file "a" of 10000 bytes, file "b" of 10001 bytes
    Then it is refused with "too_large"
    And nothing of the archive can be merged, and {outside} is still empty

  @PATH-007 @MUST @L5 @witness:a-broken-archive-is-empty
  Scenario: What is not an archive does not pass for one
    It has the right hash, and nobody could look inside.
    Given a task that must return "out.tar"
    When "out.tar" is returned holding 2 KiB of noise and verified
    Then it is refused with "bad_archive"
    And "out.tar" is rejected

  @PATH-008 @MUST @L5 @witness:manifest-paths-are-trusted
  Scenario Outline: A manifest cannot list a hostile path
    An agent often writes the manifest too.
    When a task is created with:
      | <list> | <paths> |
    Then it is refused with "<cause>"
    And there is no such task

    Examples:
      | list    | paths                    | cause          |
      | returns | "../fix.patch"           | path_escapes   |
      | returns | "/fix.patch"             | path_escapes   |
      | returns | ".git/config"            | git_internals  |
      | returns | "fix.patch", "Fix.patch" | name_collision |
      | inputs  | "../app.py"              | path_escapes   |

  @PATH-009 @SHOULD @witness:manifest-paths-are-trusted
  Scenario Outline: A path has one spelling, and is text
    Two spellings of one file get past checks that compare names, and control characters forge lines in a log.
    When a task is created with:
      | returns | "<path>" |
    Then it is refused with "bad_path"

    Examples:
      | path           |
      |                |
      | a//fix.patch   |
      | a/./fix.patch  |
      | fix{LF}.patch  |
      | fix{NUL}.patch |

  @PATH-010 @SHOULD @witness:members-need-not-be-text
  Scenario: A member's name is UTF-8
    No manifest could record it, and no reviewer could read it.
    Given a task that must return "out.tar"
    When "out.tar" is returned with the members file "caf{xE9}.txt"
    Then it is refused with "bad_path"

  @PATH-011 @MUST @witness:a-listing-ends-after-a-page
  Scenario: An archive of many files merges whole
    Object stores list a thousand names at a time.
    Given a task that must return "out.tgz"
    When "out.tgz" is returned with the members 1010 small files
    And the archive is approved and merged
    Then the workspace has gained exactly the archive's files

  @PATH-012 @MUST @L5 @witness:only-the-first-members-are-checked
  Scenario: A hostile member is found behind any number of harmless ones
    Whoever packs the archive chooses the order.
    Given a task that must return "out.tgz"
    When "out.tgz" is returned with the members 1010 small files, file ".git/config"
    Then it is refused with "git_internals"
    And nothing of the archive can be merged, and {outside} is still empty
