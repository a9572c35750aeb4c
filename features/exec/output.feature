Feature: Output
  Output over 4 KiB may be cut, if the result says `truncated` and what is kept is its true start or end.

  Background:
    Given a sandbox

  @EXEC-010 @MUST @witness:unfinished-last-line-dropped @witness:output-is-stripped @witness:blank-lines-dropped
  Scenario: Line ends and white space are kept
    A patch or a checksum that gains or loses one line feed is wrong.
    When it runs each of these:
      | command                             | stdout                               |
      | true                                | nothing                              |
      | printf 'a\\nb'                      | "a{LF}b"                             |
      | printf 0                            | "0"                                  |
      | echo a                              | "a{LF}"                              |
      | echo                                | "{LF}"                               |
      | printf '\\n\\na\\n\\n\\n\\nb\\n\\n' | "{LF}{LF}a{LF}{LF}{LF}{LF}b{LF}{LF}" |
      | printf '  a \t b  \\n\tc\t '        | "  a {TAB} b  {LF}{TAB}c{TAB} "      |
      | printf 'a\r\\nb\rc\\n\r'            | "a{CR}{LF}b{CR}c{LF}{CR}"            |
      | yes same 2>/dev/null \| head -n 50  | 50 times "same{LF}"                  |
    Then each ends as its row says

  @EXEC-011 @MUST @witness:colour-codes-removed @witness:marker-ends-the-output
  Scenario: Output is never interpreted
    A service that frames, cleans or parses output trips over a program that prints something like its own marks.
    When it runs each of these:
      | command                                                               | prints                                                                       |
      | printf '\033[1;31mred\033[0m \033]0;title\007 a\010b\014\013\177.\\n' | "{ESC}[1;31mred{ESC}[0m {ESC}]0;title{x07} a{x08}b{x0C}{x0B}{x7F}."          |
      | printf '\001\001\001a\\n\002\002\002b\\n\003\004\032\036c\\n'         | "{x01}{x01}{x01}a{LF}{x02}{x02}{x02}b{LF}{x03}{x04}{x1A}{x1E}c"              |
      | printf '%s\\n' EOF END DONE __END__ __DONE__ __EOF__ --- . last       | "EOF{LF}END{LF}DONE{LF}__END__{LF}__DONE__{LF}__EOF__{LF}---{LF}.{LF}last"   |
      | printf '%s\\n' __EXIT_CODE__=9 __EXIT__:9 EXIT_CODE:9 'exit code: 9'  | "__EXIT_CODE__=9{LF}__EXIT__:9{LF}EXIT_CODE:9{LF}exit code: 9"               |
      | printf '%s\\n' 'data: [DONE]' 'event: error' ': ping' 'id: 1' 9       | "data: [DONE]{LF}event: error{LF}: ping{LF}id: 1{LF}9"                       |
      | printf '%s\\n' '$ ls' '# ls' '> ls' '>>> 1' '+ ls' exit logout        | "$ ls{LF}# ls{LF}> ls{LF}>>> 1{LF}+ ls{LF}exit{LF}logout"                    |
      | echo 'Killed. Error: timed out; sandbox not found; [truncated]'       | "Killed. Error: timed out; sandbox not found; [truncated]"                   |
      | echo '{ "error":"x",  "exit_code":1.0 }'                              | "{ {QUOTE}error{QUOTE}:{QUOTE}x{QUOTE},  {QUOTE}exit_code{QUOTE}:1.0 }"      |
      | printf '%s\\n' '<b>&amp; %41 %s + \\n \u0041 \\\\ {0}'                | "<b>&amp; %41 %s + {BACKSLASH}n {BACKSLASH}u0041 {BACKSLASH}{BACKSLASH} {0}" |
      | echo 'password=made-up Authorization: Bearer made-up 192.0.2.1'       | "password=made-up Authorization: Bearer made-up 192.0.2.1"                   |
      | echo aGVsbG8=                                                         | "aGVsbG8="                                                                   |
      | echo null                                                             | "null"                                                                       |
    Then each ends as its row says

  @EXEC-012 @MUST @slow @witness:each-read-decoded-alone @witness:output-is-normalised
  Scenario: Text in any script arrives whole, wherever a chunk ends
    A character that is split between two reads must not turn into replacement characters.
    When it runs each of these:
      | command                                                                                        | prints                                                |
      | printf 'caf\303\251 cafe\314\201 \346\212\245 \360\237\230\200\\n'                             | "café cafe{U+0301} 报 😀"                             |
      | printf '\357\273\277a\342\200\250b\302\205c\302\240\357\277\275\357\254\201\\n'                | "{U+FEFF}a{U+2028}b{U+0085}c{U+00A0}{U+FFFD}{U+FB01}" |
      | printf '\346\212'; sleep 0.2; printf '\245\\n'                                                 | "报"                                                  |
      | yes "$(printf '\346\212\245')" 2>/dev/null \| head -n 100000 \| tr -d '\\n'; echo              | 100000 times "报"                                     |
      | printf a; yes "$(printf '\360\237\230\200')" 2>/dev/null \| head -n 40000 \| tr -d '\\n'; echo | "a" + 40000 times "😀"                                |
    Then each ends as its row says

  @EXEC-013 @MUST @about:binary-output @witness:output-passes-through-text @witness:output-ends-at-nul
  Scenario: Every byte value can be printed
    Commands print archives and images, and logs in other encodings.
    When it runs each of these:
      | command                                                                                                              | stdout                                        |
      | for a in 0 1 2 3; do for b in 0 1 2 3 4 5 6 7; do for c in 0 1 2 3 4 5 6 7; do printf "\\\\$a$b$c"; done; done; done | every byte value                              |
      | printf '\000a\000\000b\000'                                                                                          | "{NUL}a{NUL}{NUL}b{NUL}"                      |
      | printf '\377\376a\355\240\200 \346\212'                                                                              | "{xFF}{xFE}a{xED}{xA0}{x80} {xE6}{x8A}"       |
      | seq 3000; printf '\377\000.'                                                                                         | 13893 bytes of numbered lines + "{xFF}{NUL}." |
    Then each ends as its row says

  @EXEC-014 @MUST @witness:full-last-buffer-lost @witness:always-marked-as-cut
  Scenario: Output is whole at the sizes of common buffers
    Off-by-one faults hide at exactly the size of a buffer.
    When it runs this for each N in 1023, 1024, 1025, 4095, 4096, 4097, 8192, 8193, 16384, 32768, 65535, 65536, 65537, 131072, 262144, 1048576:
      | command                               | stdout                      |
      | seq 200000 2>/dev/null \| head -c {N} | {N} bytes of numbered lines |
    Then each ends as its row says

  @EXEC-015 @MUST @slow @witness:burst-loses-bytes @witness:long-lines-cut @witness:cut-output-hides-failure
  Scenario: Large output is whole and in order, or marked as cut
    A build log that silently loses its middle or its end hides the error that mattered.
    When it runs each of these:
      | command                                                                                | stdout                        | exit code |
      | seq 1187464 > @big; cat @big; rm @big; exit 3                                          | 8 MiB of numbered lines       | 3         |
      | s=x; for n in $(seq 15); do s=$s$s; done; for n in $(seq 48); do printf $s; done; echo | 1572864 times "x" + "{LF}"    |           |
      | n=0; while [ $((n += 1)) -le 3000 ]; do echo $n; done                                  | 13893 bytes of numbered lines |           |
    Then each ends as its row says

  @EXEC-016 @MUST @slow @about:binary-output @witness:output-passes-through-text
  Scenario: Any bytes can be printed
    Generated bytes find the pairs and positions that a table does not think of.
    Then for 8 generated byte strings, a command that prints them has exactly them as stdout

  @EXEC-021 @MUST @slow @witness:output-cut-silently-at-10-mib @witness:cut-mark-sticks
  Scenario: Output past the usual limits is whole, marked as cut, or refused
    Services stop collecting at 10, 16 or 32 MiB. The mark belongs to that result alone.
    When it runs each of these:
      | command                                                                                    | stdout             |
      | head -c 1048576 /dev/zero \| tr '\0' x > @part; cat $(yes @part 2>/dev/null \| head -n 33) | 34603008 times "x" |
    Then each raises an error, fails, times out, or ends as its row says
    When it runs each of these:
      | command   | prints |
      | echo next | "next" |
    Then each ends as its row says

  @about:streams
  Rule: stderr is a stream of its own

    @EXEC-017 @MUST @witness:streams-are-merged @witness:stderr-dropped-on-success
    Scenario: stdout and stderr arrive apart, whatever the exit code
      A caller parses stdout. A warning mixed into it, or a message of the service's own, breaks that.
      When it runs each of these:
        | command                                        | stdout            | stderr       | exit code |
        | true                                           | nothing           | nothing      |           |
        | exit 1                                         | nothing           | nothing      | 1         |
        | echo out                                       | "out{LF}"         | nothing      |           |
        | echo err >&2                                   | nothing           | "err{LF}"    |           |
        | echo err >&2; exit 2                           | nothing           | "err{LF}"    | 2         |
        | echo out; exit 2                               | "out{LF}"         | nothing      | 2         |
        | echo 1; echo 2 >&2; echo 3; echo 4 >&2; exit 1 | "1{LF}3{LF}"      | "2{LF}4{LF}" | 1         |
        | echo same; echo same >&2                       | "same{LF}"        | "same{LF}"   |           |
        | echo >&2                                       | nothing           | "{LF}"       |           |
        | { echo 1; echo 2 >&2; echo 3; } 2>&1           | "1{LF}2{LF}3{LF}" | nothing      |           |
        | exec >&-; sleep 0.2; echo late >&2             | nothing           | "late{LF}"   |           |
      Then each ends as its row says

    @EXEC-018 @MUST @witness:stderr-is-tidied
    Scenario: stderr is as exact as stdout
      It often takes another path through a service, and a less careful one.
      When it runs each of these:
        | command                                                                        | stderr                                            |
        | printf '\\n a\r\\n\\n\033[31mb\r\tc ' >&2                                      | "{LF} a{CR}{LF}{LF}{ESC}[31mb{CR}{TAB}c "         |
        | printf 'caf\303\251 \360\237\230\200\\n\\n' >&2                                | "café 😀{LF}{LF}"                                 |
        | printf '\346\212' >&2; sleep 0.2; printf '\245\\n' >&2                         | "报{LF}"                                          |
        | printf '%s\\n' 'WARNING: x' 'sh: 1: y' '+ z' Terminated >&2                    | "WARNING: x{LF}sh: 1: y{LF}+ z{LF}Terminated{LF}" |
        | yes "$(printf '\346\212\245')" 2>/dev/null \| head -n 50000 \| tr -d '\\n' >&2 | 50000 times "报"                                  |
      Then each ends as its row says

    @EXEC-019 @MUST @about:binary-output @witness:stderr-passes-through-text
    Scenario: stderr carries bytes that are not text
      Tools name files in their errors, in whatever encoding the names have.
      When it runs each of these:
        | command                              | stderr                         |
        | printf 'a\000\377\200\303(\000.' >&2 | "a{NUL}{xFF}{x80}{xC3}({NUL}." |
      Then each ends as its row says

    @EXEC-020 @MUST @slow @witness:stderr-cut-silently
    Scenario: Both streams can be large at once
      A service that reads one pipe to its end before the other stalls the command for ever.
      When it runs each of these:
        | command                                                                                         | stdout                          | stderr                          |
        | s=e; for n in $(seq 15); do s=$s$s; done; for n in $(seq 256); do printf $s; done >&2; echo out | "out{LF}"                       | 8388608 times "e"               |
        | seq 165668 > @lines; cat @lines >&2 & cat @lines; wait                                          | 1048571 bytes of numbered lines | 1048571 bytes of numbered lines |
      Then each ends as its row says
