@about:files
Feature: A write that cannot be stored
  The file opens, and then the content does not fit or is rejected. A caller that is told "written" deletes its copy.

  @FILES-060 @MUST @slow @sandboxes:1 @witness:full-disk-is-not-reported @witness:short-write-is-not-noticed
  Scenario: A write to a full disk raises an error
    Only a disk of at most 1 GiB that is the sandbox's own is filled: one no larger than the declared disk_bytes, or a
    root file system that holds under 1 MiB, which no host's does. "@old" leaves room for a part of its new content.
    Given a new sandbox
    And its working directory is on a small disk of its own
    And it has run `head -c 65536 /dev/urandom > @old`
    When these are written in turn while a command has filled that disk:
      | path   | content        |
      | "@new" | 3000 times "a" |
      | "@old" | 1 MiB of noise |
    Then each write raised an error, or commands find exactly that in its file

  @FILES-061 @MUST @slow @witness:write-stops-at-the-size-limit
  Scenario: A file past the limit on size is written whole, or refused
    The limit is the declared max_file_bytes, or else what `ulimit -f` says, and is tried if it is at most 64 MiB.
    Given a sandbox
    And `rm -f @large` will tidy up
    When "@large" is written with one byte more than a file may hold
    Then each write raised an error, or commands find exactly that in its file

  @FILES-062 @MUST @witness:only-the-open-is-checked
  Scenario: An error after the file was opened is reported
    The link leads to a setting of the writer's own process, which opens like any file and takes nothing but a number.
    Nothing can be made or replaced beside it, so no way of writing does harm.
    Given a sandbox
    And its disk allows it: `ln -s /proc/self/oom_score_adj @link && test -f @link && ! (echo text > @link)`
    When each of these is written:
      | path    | content |
      | "@link" | "text"  |
    Then each write raised an error, or commands find exactly that in its file
