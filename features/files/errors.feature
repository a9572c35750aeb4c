@about:files
Feature: What cannot be done is an error

  Background:
    Given a sandbox

  @FILES-020 @MUST @witness:missing-file-reads-as-empty @witness:missing-file-is-a-general-error
  @witness:failed-reads-use-up-the-connections
  Scenario: Reading a missing file raises FileNotFoundError, and makes nothing
    Empty content, or an error's text as content, would be taken for the file. The next read is none the worse.
    Given it has run `mkdir @in; printf here > @in/file.txt`
    And reading "@in/file.txt" gives "here"
    Then reading each of these raises FileNotFoundError:
      | path                                  |
      | "@missing"                            |
      | "@in/file"                            |
      | "@in/*.txt"                           |
      | "@in/no/such/file.txt"                |
      | "@in/a b'报"                          |
      | "@in/https:/example.invalid/a%C5%82b" |
    And `ls -A @in @missing 2>/dev/null | grep -v :` prints "file.txt"
    And reading "@in/file.txt" gives "here"

  @FILES-021 @MUST @witness:folder-reads-as-listing
  Scenario: Reading what is no file raises an error
    Any error will do. A listing, an archive or nothing at all would be taken for content.
    Given it has run `mkdir @empty @full; printf a > @full/file; ln -s @loop @loop; ln -s @nowhere @dangling`
    And reading "@full/file" gives "a"
    Then reading each of these raises an error:
      | path               |
      | "@empty"           |
      | "@full"            |
      | "@full/file/below" |
      | "@loop"            |
      | "@dangling"        |

  @FILES-022 @MUST @witness:write-errors-swallowed @witness:write-replaces-a-folder
  Scenario: A write that cannot be done raises an error, and harms nothing
    A caller that is told "written" deletes its own copy.
    Given it has run `mkdir -p @in/empty @in/full; echo kept > @in/full/file`
    And "@control" was written with "writing works"
    When each of these is written:
      | path                   |
      | "@in/empty"            |
      | "@in/full"             |
      | "@in/full/file/below"  |
      | "@in/" + 300 times "n" |
    Then each write raised an error
    And `cd @in; find . | sort; cat full/file` prints ".{LF}./empty{LF}./full{LF}./full/file{LF}kept"

  @FILES-023 @MUST @witness:nul-ends-the-path
  Scenario: A path with a NUL byte never stands for the part before it
    No file has such a name, and C would read it as the name of another.
    Given it has run `printf kept > @file`
    When a write to "@file{NUL}.txt" is tried
    Then `cat @file; echo` prints "kept"

  @FILES-024 @MUST @witness:protected-write-dropped @witness:protection-lifted-for-a-write
  Scenario: A write to a protected file happens or raises an error
    The file calls may have more rights than commands, or the same. They may not pretend, nor lift the protection.
    Given `chmod 755 @shut` will tidy up
    And it has run `printf old > @locked; chmod 444 @locked; mkdir @shut; chmod 555 @shut`
    When each of these is written:
      | path         |
      | "@locked"    |
      | "@shut/file" |
    Then each write raised an error, or commands find exactly that in its file
    And "@locked" holds "old" if its write raised an error
    And `stat -c %a @locked @shut` prints "444{LF}555"

  @FILES-025 @MUST @witness:unreadable-file-reads-as-empty
  Scenario: A protected file is read truly or not at all
    A file that may not be read is neither empty nor missing.
    Given it has run `printf secret > @locked; chmod 000 @locked`
    Then each of these reads gives its content, or an error other than FileNotFoundError:
      | path      | content  |
      | "@locked" | "secret" |
    And `stat -c %a @locked` prints "0"

  @FILES-029 @SHOULD @witness:only-the-open-is-checked
  Scenario: An error after the file was opened is reported
    The link leads to a setting of the writer's own process, which opens like any file and takes nothing but a number.
    Nothing can be made or replaced beside it, so no way of writing does harm. A writer outside the sandbox may see
    no /proc there, so this is only advised.
    Given its disk allows it: `ln -s /proc/self/oom_score_adj @link && test -f @link && ! (echo text > @link)`
    When each of these is written:
      | path    | content |
      | "@link" | "text"  |
    Then each write raised an error, or commands find exactly that in its file
