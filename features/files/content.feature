@about:files
Feature: Content
  A write is judged by what commands find on the disk, and a read by what commands put there, so that two faults
  cannot cancel out. {LF}, {NUL}, {xFF} and the like stand for one byte, and @name for a name of the case's own.

  Background:
    Given a sandbox

  @FILES-001 @MUST @witness:write-converts-line-ends @witness:empty-write-skipped @witness:write-through-here-document
  Scenario: Any content is written and read exactly
    A file that gains a line feed, or is cleaned, decoded or expanded on the way, is another file.
    When each of these is written:
      | content                                                                                     |
      | nothing                                                                                     |
      | every byte value                                                                            |
      | "no line feed"                                                                              |
      | "{LF}{LF} a {LF}{TAB}b{LF}{LF}{LF}"                                                         |
      | "{LF}"                                                                                      |
      | "a{CR}{LF}b{CR}c{LF}"                                                                       |
      | "{NUL}a{NUL}{NUL}"                                                                          |
      | "{U+FEFF}é e{U+0301} 报 😀 {U+2028}{U+FFFD}{LF}"                                            |
      | "{xFF}{xFE}a{NUL}{xC3}({xED}{xA0}{x80}"                                                     |
      | "$HOME `id` $(id) 'a' {QUOTE}b{QUOTE} {BACKSLASH}n {BACKSLASH}{BACKSLASH} %s %41+&amp;{LF}" |
      | "a{LF}EOF{LF}END{LF}__EOF__{LF}.{CR}{LF}--boundary--{CR}{LF}"                               |
      | "-n"                                                                                        |
      | "aGVsbG8="                                                                                  |
      | "cat: x: No such file or directory{LF}"                                                     |
      | 9000 times "a" + "{xFF}{NUL}"                                                               |
      | 100000 times "报"                                                                           |
      | "a" + 200000 times "{NUL}"                                                                  |
    Then commands find exactly that in each file
    And reading each gives exactly what was written

  @FILES-002 @MUST @witness:read-passes-through-text @witness:read-is-stripped
  Scenario: What a command made is read exactly
    Build products are collected this way, and most are not text.
    Given commands have made these files:
      | content          |
      | every byte value |
      | nothing          |
      | " a{CR}{LF}{LF}" |
      | "{U+FEFF}报"     |
    Then reading each gives exactly what it holds

  @FILES-003 @MUST @witness:gzip-unpacked-on-read
  Scenario: A file's kind changes nothing
    A service that goes by the name's ending, or the first bytes, unpacks, reformats or decodes the file.
    When each of these is written:
      | path      | content                                                                                      |
      | "@a.json" | "{ {QUOTE}error{QUOTE}:1.0,  {QUOTE}error{QUOTE}:null }"                                     |
      | "@a.txt"  | "caf{xE9}{CR}{LF}"                                                                           |
      | "@a.sh"   | "#!/bin/sh{CR}{LF}true"                                                                      |
      | "@a.py"   | "{U+FEFF}if 1:{CR}{LF}{TAB}pass  "                                                           |
      | "@a.html" | "<p>&lt;{xA0}"                                                                               |
      | "@a.png"  | "{x89}PNG{CR}{LF}{x1A}{LF}"                                                                  |
      | "@a.zip"  | "PK{x05}{x06}" + 18 times "{NUL}"                                                            |
      | "@a.gz"   | "{x1F}{x8B}{x08}" + 6 times "{NUL}" + "{x03}K{x04}{NUL}C{xBE}{xB7}{xE8}{x01}{NUL}{NUL}{NUL}" |
    Then commands find exactly that in each file
    And reading each gives exactly what was written

  @FILES-004 @MUST @slow @witness:content-in-the-command-line @witness:last-full-chunk-lost
  Scenario: Content is whole at the sizes of common buffers and limits
    Faults hide at exactly the size of a chunk, and where content no longer fits in one argument or message.
    When files of noise are written with these sizes in bytes: 1, 2, 3, 58, 512, 1024, 4095, 4096, 4097, 8192, 8193, 16384, 20000, 32768, 49152, 65535, 65536, 65537, 100000, 131072, 262144, 524288, 1048576, 1048577, 2097152, 4194305
    Then commands find exactly that in each file
    And reading each gives exactly what was written

  @FILES-005 @MUST @slow @witness:large-read-cut
  Scenario: A large file is written and read whole
    Data sets and archives pass limits that source files never meet.
    Given `rm -f @large` will tidy up
    When each of these is written:
      | path     | content         |
      | "@large" | 32 MiB of noise |
    Then commands find exactly that in each file
    And reading each gives exactly what was written

  @FILES-006 @MUST @witness:large-read-cut
  Scenario: Large and sparse files that a command made are read whole
    A read must not rest on what an earlier write told the service.
    Given it has run `seq 400000 2>/dev/null | head -c 2097153 > @lines; printf a > @sparse; truncate -s 1048576 @sparse; printf z >> @sparse`
    Then each of these reads gives its content:
      | path      | content                           |
      | "@lines"  | 2097153 bytes of numbered lines   |
      | "@sparse" | "a" + 1048575 times "{NUL}" + "z" |

  @FILES-007 @MUST @slow @witness:read-passes-through-text
  Scenario: Any bytes make the round trip
    Generated bytes find the pairs and positions that a table does not think of.
    Then for 5 generated contents, commands and a read find exactly what was written

  @FILES-008 @MUST @needs:read-text @witness:text-sniffed-in-a-window
  Scenario: Text is read as text, wherever its characters fall
    A service that sniffs the first block takes a character across its end for a sign of binary data.
    When each of these is written:
      | content                      |
      | nothing                      |
      | "é 报 😀{CR}{LF} a {LF}{LF}" |
      | 511 times "a" + "报"         |
      | 1023 times "a" + "报"        |
      | 4095 times "a" + "报"        |
      | 8191 times "a" + "报"        |
      | "a" + 50000 times "😀"       |
    Then reading each as text gives the same characters

  @FILES-009 @MUST @slow @witness:large-overwrite-keeps-the-tail
  Scenario: A large write replaces a larger file as a small write would
    Large uploads often take a path of their own, in parts, which forgets to truncate or to keep the mode.
    Given `rm -f @large` will tidy up
    And it has run `: > @large; (truncate -s 18874368 @large) 2>/dev/null; chmod 755 @large`
    When each of these is written:
      | path     | content         |
      | "@large" | 17 MiB of noise |
    Then commands find exactly that in each file
    And `stat -c %a @large` prints "755"

  @FILES-028 @SHOULD @witness:read-trusts-the-listed-size
  Scenario: A read does not go by a file's listed size
    Files in /proc are listed as empty, and a log outgrows its listing. A target may refuse this read. One that is
    exact for every file on a disk is sound, so this is only advised.
    Given its disk allows it: `ln -s /proc/sys/kernel/ostype @link && grep -qx Linux @link`
    Then each of these reads gives its content, or an error:
      | path    | content     |
      | "@link" | "Linux{LF}" |
