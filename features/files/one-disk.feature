@about:files
Feature: The file calls and commands share one disk

  Background:
    Given a sandbox

  @FILES-030 @MUST @witness:overwrite-keeps-the-tail @witness:empty-write-skipped @witness:zeros-are-skipped
  Scenario: Writing again replaces the whole content
    The tail of the old content must not stay behind the new, nor show through a run of zeros.
    Given it has run `for n in 1 2 3 4 5; do printf 'old content' > @file$n; done; for n in 6 7 8; do seq 100000 > @file$n; done`
    When each of these is written:
      | path     | content                   |
      | "@file1" | "new"                     |
      | "@file2" | nothing                   |
      | "@file3" | "NEW CONTENT"             |
      | "@file4" | "new, and longer than it" |
      | "@file5" | "old"                     |
      | "@file6" | "new"                     |
      | "@file7" | 300 KiB of noise          |
      | "@file8" | 600000 times "{NUL}"      |
    Then commands find exactly that in each file

  @FILES-031 @MUST @witness:reads-are-cached
  Scenario: A read after a write gives the new content
    The last write wins, at once, whatever was written or read before.
    Given "@file" was written with "first"
    And reading "@file" gives "first"
    When "@file" is written with "other"
    Then reading "./@file" gives "other"
    And reading "@file" gives "other"
    When "./@file" is written with "1"
    Then reading "@file" gives "1"

  @FILES-032 @MUST @witness:reads-are-cached @witness:cache-trusts-size-and-time
  Scenario: A read sees what a command has just changed
    Even when the file's size and time are as they were, as after `cp -p` or two edits within a second.
    Given it has run `printf one > @file; touch -t 202001010000 @file`
    And reading "@file" gives "one"
    When a command runs `printf two > @file; touch -t 202001010000 @file`
    Then reading "@file" gives "two"
    And reading "@file" gives "two"

  @FILES-033 @MUST @witness:reads-answered-from-writes
  Scenario: A written file follows what commands do to it
    Commands can add to it, move it and remove it, and no copy in the service answers in its place.
    Given "@file" was written with "written"
    When it runs `printf ' and more' >> @file && chmod 600 @file`
    Then the command succeeds
    And reading "@file" gives "written and more"
    When a command runs `mv @file @moved`
    Then reading "@file" finds no such file
    And reading "@moved" gives "written and more"

  @FILES-034 @MUST @witness:absence-is-cached
  Scenario: A file that was missing is found once it is made
    Callers poll for a result until it is there.
    Given reading "@file" finds no such file
    When a command runs `printf made > @file`
    Then reading "@file" gives "made"

  @FILES-035 @MUST @witness:repeated-write-skipped
  Scenario: The same write is done again each time
    Putting a file back as it was is a write like any other.
    Given "@file" was written with "original"
    And it has run `printf modified > @file`
    When "@file" is written with "original"
    Then `cat @file; echo; rm @file` prints "original"
    When "@file" is written with "original"
    Then `cat @file; echo` prints "original"

  @FILES-036 @MUST @witness:write-acknowledged-early
  Scenario: A command that is already running sees a write as soon as it is acknowledged
    A write that waits in a queue, or for the next command to carry it, has not happened.
    Given `wc -c < @data` is under way, waiting for "@go"
    When "@data" is written with 1 MiB of noise
    And "@go" is written with "go"
    Then the command that was under way prints "1048576"

  @FILES-037 @MUST @witness:reads-see-the-last-finished-command
  Scenario: A read sees what a running command has written so far
    This is how a caller follows a log.
    Given `echo ended` is under way, waiting for "@go"
    Then reading "@waiting" gives nothing
    When a command runs `: > @go`
    Then the command that was under way prints "ended"

  @FILES-038 @MUST @witness:temporary-file-has-a-fixed-name
  Scenario: A write and a read touch nothing else
    A temporary file or backup must neither stay behind nor take the place of a neighbour.
    Given it has run `mkdir @in; cd @in; for n in f f.tmp .f.tmp f.part f.bak f.new f.b64 f.lock f~; do echo "$n" > $n; done; chmod 750 .`
    And what `cd @in; stat -c %a .; ls -A | grep -vx g; cat f?* .f.tmp` prints is noted
    When "@in/f" is written with "new"
    And "@in/g" is written with 200 KiB of noise
    Then reading "@in/f" gives "new"
    And the noted command prints the same

  @FILES-039 @MUST @slow @witness:overlapping-writes-share-a-buffer @witness:every-fiftieth-write-lost
  Scenario: Many overlapping writes and reads keep to their own files
    A checkout is uploaded as many small files at once.
    When 120 small files are written, several at a time
    Then commands find exactly that in each file
    And reading each gives exactly what was written

  @FILES-040 @MUST @witness:overlapping-writes-append
  Scenario: Of overlapping writes to one file, one wins
    A blend of them is content that nobody wrote.
    When "@file" is written with each of 2000 times "a", 2000 times "b", 2000 times "c", 2000 times "d" at the same time
    Then reading "@file" gives one of 2000 times "a", 2000 times "b", 2000 times "c", 2000 times "d", whole

  @FILES-041 @MUST @witness:equal-files-are-linked
  Scenario: Files with the same content are separate files
    A service that stores equal content once must not let a change to one show in the other.
    Given "@one" was written with 5000 times "a"
    When "@two" is written with 5000 times "a"
    Then `printf b >> @two; wc -c < @one; wc -c < @two` prints "5000{LF}5001"

  @FILES-042 @MUST @witness:change-told-by-the-first-block
  Scenario: A change of one byte in the middle of a file is written and read
    A service that compares sizes, or a sample from each end, takes the two contents for the same.
    Given "@file" was written with 70000 times "a" + "1" + 70000 times "a"
    And reading "@file" gives 70000 times "a" + "1" + 70000 times "a"
    When "@file" is written with 70000 times "a" + "2" + 70000 times "a"
    Then `tr -d a < @file; echo` prints "2"
    And reading "@file" gives 70000 times "a" + "2" + 70000 times "a"
