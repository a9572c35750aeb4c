@about:files
Feature: Names and paths

  Background:
    Given a sandbox

  @FILES-010 @MUST @witness:non-latin-name-cannot-be-read @witness:path-not-quoted @witness:path-url-decoded
  Scenario: A file can have any legal name
    A name passes through URLs, headers and shells, and each has characters of its own that it would change.
    When each of these is written:
      | path                         |
      | "@a b  c"                    |
      | " @lead"                     |
      | "@trail "                    |
      | "@dot."                      |
      | ".@hidden"                   |
      | "-@option"                   |
      | "..@a..b"                    |
      | "@it's"                      |
      | "@a{QUOTE}b"                 |
      | "@a{BACKSLASH}b{BACKSLASH}n" |
      | "@a$HOME`id`$(id)"           |
      | "@a;b&c{BAR}d>e(f)!"         |
      | "@a*?[b]{c,d}"               |
      | "@a%20b%2Fc%s"               |
      | "@a+b#c?d=e&f"               |
      | "@a:b,c~"                    |
      | "@a{TAB}b{CR}{ESC}c"         |
      | "@a{LF}b{LF}"                |
      | "@café"                      |
      | "@naïve-cafe{U+0301}"        |
      | "@报告.txt"                  |
      | "@a😀"                       |
      | "@a.TXT"                     |
    Then commands find exactly that in each file
    And reading each gives exactly what was written

  @FILES-011 @MUST @witness:name-is-a-pattern-on-read
  Scenario: Names that look alike are different files
    A name that is trimmed, decoded or taken for a pattern reads somebody else's file.
    Given commands have made these files:
      | path     |
      | "@a b"   |
      | "@a+b"   |
      | "@a%20b" |
      | "@a?b"   |
      | "@a*"    |
      | "@a"     |
      | "@a "    |
      | "@a#b"   |
      | "@a报"   |
    Then reading each gives exactly what it holds

  @FILES-012 @MUST @witness:names-are-normalised
  Scenario: Letter case and Unicode form are part of a name
    Where the disk keeps Makefile and makefile apart, so must the file calls.
    Given its disk allows it: `: > @probe && test ! -e @pROBE`
    When each of these is written:
      | path            |
      | "@aMakefile"    |
      | "@amakefile"    |
      | "@café"         |
      | "@cafe{U+0301}" |
    Then commands find exactly that in each file
    And reading each gives exactly what was written
    And reading "@pROBE" finds no such file

  @FILES-013 @MUST @witness:long-path-cut
  Scenario: Names and paths may be long
    A name may have 255 bytes, and a path in node_modules many more; a tar header holds 100.
    Given it has run `mkdir -p @top/$(seq 40 | sed 's|.*|node_modules/|' | tr -d '\n')`
    When each of these is written:
      | path                                         |
      | "@top/" + 255 times "n"                      |
      | "@top/" + 85 times "报"                      |
      | "@top/" + 40 times "node_modules/" + "index" |
      | "@top/index"                                 |
      | "@top/node_modules/index"                    |
      | "@top/-"                                     |
      | "@top/..."                                   |
      | "@top/~"                                     |
    Then commands find exactly that in each file
    And reading each gives exactly what was written

  @FILES-014 @MUST @witness:leading-dots-stripped
  Scenario: A relative path may be spelled in several ways
    Programs join paths without tidying them.
    Given it has run `mkdir @in .@dot "@it's a.b"`
    When each of these is written:
      | path              | lands at        |
      | "./@one"          | "@one"          |
      | "./.@two"         | ".@two"         |
      | "@in//three"      | "@in/three"     |
      | "@in/./four"      | "@in/four"      |
      | ".@dot/five"      | ".@dot/five"    |
      | "./@it's a.b/six" | "@it's a.b/six" |
    Then commands find exactly that in each file
    And reading each gives exactly what was written

  @FILES-015 @MUST @witness:absolute-path-made-relative
  Scenario: A path that is absolute, or has "..", means what it means to commands
    A target may refuse such a path. It may not use another file in its place.
    Given its working directory is {here}
    And it has run `mkdir -p @in/deep; printf made > @made`
    When each of these is written:
      | path                | lands at    |
      | "{here}/@one"       | "@one"      |
      | "{here}//@in/two"   | "@in/two"   |
      | "@in/deep/../three" | "@in/three" |
    Then each write raised an error, or commands find exactly that in its file
    And each of these reads gives its content, or an error other than FileNotFoundError:
      | path           | content |
      | "{here}/@made" | "made"  |
      | "@in/../@made" | "made"  |

  @FILES-016 @MUST @witness:absolute-path-made-relative
  Scenario: A write outside the working directory lands where commands see it
    A target may refuse it. It may not keep the file somewhere of its own.
    Given `rm -f /tmp/@probe /tmp/@outside` will tidy up
    And its disk allows it: `: > /tmp/@probe`
    And its disk allows it: `test -e /tmp/@probe`
    When each of these is written:
      | path            |
      | "/tmp/@outside" |
    Then each write raised an error, or commands find exactly that in its file
    And reading each gives exactly what was written

  @FILES-017 @MUST @slow @witness:path-url-decoded
  Scenario: Any name makes the round trip
    Generated names find the mixtures that a table does not think of.
    Then for 5 generated names, commands and a read find the file under exactly that name

  @FILES-026 @MUST @witness:ignored-names-not-written
  Scenario: No name is silently left out
    A service that copies files with a list of names to ignore loses them. A policy may refuse them aloud.
    Given it has run `mkdir -p @top/.git @top/__pycache__ @top/tmp`
    When each of these is written:
      | path                     |
      | "@top/.git/HEAD"         |
      | "@top/.env"              |
      | "@top/.gitignore"        |
      | "@top/__pycache__/a.pyc" |
      | "@top/tmp/a.tmp"         |
      | "@top/a.log"             |
      | "@top/._a"               |
      | "@top/.wh.a"             |
      | "@top/nul"               |
    Then each write raised an error, or commands find exactly that in its file
    And reading each gives exactly what was written

  @about:parents
  Rule: A target may make missing folders, or refuse the write

    @FILES-018 @MUST @witness:write-without-parent-dropped @witness:only-one-parent-made
    Scenario: A write into missing folders makes them all, or raises an error
      An acknowledged write must be there, and a caller must be able to rely on one rule at any depth.
      When each of these is written:
        | path                  |
        | "@one/file"           |
        | "@two/a/b/c/d/file"   |
        | "@three/a b/报/file"  |
        | "@four/shared/first"  |
        | "@four/shared/second" |
      Then each write raised an error, or commands find exactly that in its file
      And all the writes raised an error, or none did

    @FILES-027 @SHOULD @witness:write-needs-its-folder
    Scenario: A write makes missing folders
      Agent frameworks write "src/new/file.py" with no mkdir first. A refusal loses nothing, and stops their task.
      When each of these is written:
        | path            |
        | "@new/a/b/file" |
      Then commands find exactly that in each file

    @FILES-019 @MUST @witness:made-folders-remembered
    Scenario: A folder that a write made is like any other
      Commands can add to it and remove it, and the next write makes it again.
      When "@made/deep/first" is written with "1", unless the target refuses
      Then `: > @made/deep/own && rm -r @made && echo removed` prints "removed"
      When each of these is written:
        | path                |
        | "@made/deep/second" |
      Then commands find exactly that in each file
