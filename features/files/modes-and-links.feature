@about:files
Feature: Modes, times and links

  Background:
    Given a sandbox

  @FILES-050 @MUST @witness:overwrite-resets-the-mode
  Scenario: Writing again keeps a file's mode
    An edited script must still run, and an edited key must still be private.
    Given it has run `echo old | tee @script > @key; chmod 755 @script; chmod 600 @key`
    When each of these is written:
      | path      | content                        |
      | "@script" | "#!/bin/sh{LF}echo edited{LF}" |
      | "@key"    | "new"                          |
    Then commands find exactly that in each file
    And `stat -c %a @script @key` prints "755{LF}600"

  @FILES-051 @MUST @witness:new-file-is-read-only
  Scenario: A written script can be made executable and run
    It must not belong to another user, or still be held open by the service.
    When "@script" is written with "#!/bin/sh{LF}echo ran{LF}"
    Then `test -w @script && stat -c %A @script | grep -q ^-rw && chmod +x @script && ./@script` prints "ran"

  @FILES-052 @SHOULD @witness:new-file-is-open-to-all
  Scenario: A new file is not executable, nor more open to others than one that a command makes
    Git records the first as a change, and ssh refuses a configuration that others can write.
    When "@written" is written with "data"
    Then `: > @made; find @written -perm -100; find @made -perm -002 | grep -q . || find @written -perm -002; echo end` prints "end"

  @FILES-053 @MUST @witness:written-files-date-from-1970
  Scenario: A write moves a file's time forward, and a read leaves it
    Build tools skip a source that looks older than its product, so the tests pass or fail on the code before the edit.
    Given it has run `echo old | tee @old > @read; touch -t 202001010000 @old @read; touch -t 202101010000 @mark`
    When "@old" is written with "new"
    And "@new" is written with "new"
    Then reading "@read" gives "old{LF}"
    And `find @old @new @read -newer @mark` prints "@old{LF}@new"

  @FILES-054 @MUST @witness:link-reads-as-its-target-name
  Scenario: A read follows symbolic links as commands do
    A target may refuse to follow them. It may not give the link's text, nothing, or a stale copy.
    Given it has run `mkdir @in; printf 'the content of the file, longer than any link' > @in/file; ln -s file @in/near; ln -s @in/near @chain; ln -s @in @folder; ln -s "$PWD/@in/file" @absolute`
    Then each of these reads gives its content, or an error other than FileNotFoundError:
      | path           | content                                         |
      | "@in/near"     | "the content of the file, longer than any link" |
      | "@chain"       | "the content of the file, longer than any link" |
      | "@folder/file" | "the content of the file, longer than any link" |
      | "@absolute"    | "the content of the file, longer than any link" |

  @FILES-055 @MUST @witness:write-replaces-the-link
  Scenario: A write goes through a symbolic link, and leaves it a link
    A target may refuse. If it replaces the link, the real file silently keeps its old content.
    Given it has run `mkdir @in; printf 'old content' > @in/file; ln -s @in/file @link; ln -s @in @folder; ln -s @in/later @dangling`
    When each of these is written:
      | path          | lands at    |
      | "@link"       | "@in/file"  |
      | "@folder/new" | "@in/new"   |
      | "@dangling"   | "@in/later" |
    Then each write raised an error, or commands find exactly that in its file
    And `test -L @link && test -L @folder && test -L @dangling && echo links` prints "links"

  @FILES-056 @SHOULD @witness:overwrite-makes-a-new-file
  Scenario: Writing again keeps a file's hard links
    Its other names, and programs that hold it open, see the new content, as after `>` in a shell.
    Given its disk allows it: `printf old > @file && ln @file @twin`
    When "@file" is written with "new"
    Then `cat @twin; echo` prints "new"
