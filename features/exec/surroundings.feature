Feature: Working directory and variables

  Background:
    Given a sandbox

  @about:cwd
  Rule: A command runs in the folder that it is given

    @EXEC-050 @MUST @witness:cwd-ignored @witness:cwd-not-quoted
    Scenario: The folder may be absolute or relative, with any name
      A command that runs in another folder builds, or deletes, the wrong thing.
      Given its working directory is {here}
      And it has run `for d in @in @in/deep '@in/a b ' "@in/it's \$x;*" "@in/$(printf '\346\212\245')" ./-@dash; do mkdir "$d" && echo "${d##*/}." > "$d/mark" || exit; done; ln -s @in/deep @link`
      When it runs each of these:
        | command               | cwd                    | prints       |
        | cat mark              | "{here}/@in"           | "@in."       |
        | cat mark              | "{here}/@in/deep/"     | "deep."      |
        | cat mark              | "@in/deep"             | "deep."      |
        | cat mark              | "./@in/deep/.."        | "@in."       |
        | cat @in/mark          | "."                    | "@in."       |
        | cat mark              | "{here}/@in/a b "      | "a b ."      |
        | cat mark              | "{here}/@in/it's $x;*" | "it's $x;*." |
        | wc -c < mark          | "{here}/@in/报"        | "5"          |
        | cat mark              | "-@dash"               | "-@dash."    |
        | true & wait; cat mark | "{here}/@in"           | "@in."       |
        | pwd                   | "/"                    | "/"          |
        | cat mark              | "{here}/@link"         | "deep."      |
        | cat "$PWD/mark"       | "{here}/@in/deep"      | "deep."      |
      Then each ends as its row says

    @EXEC-051 @MUST @witness:missing-cwd-falls-back
    Scenario: A command does not run when its folder is not there
      `rm -r *` meant for a folder that is gone must not run in another.
      Given its working directory is {here}
      And it has run `: > @file`
      When it runs each of these:
        | command                      | cwd               |
        | : > '{here}/@ran'            | "{here}/@missing" |
        | true; : > '{here}/@ran'      | "@missing"        |
        | false \|\| : > '{here}/@ran' | "{here}/@file"    |
      Then each raises an error or fails
      And `ls -d @ran @missing 2>/dev/null; echo end` prints "end"

    @EXEC-052 @MUST @witness:cwd-lingers
    Scenario: The folder is for one command only
      The next command, which names none, runs in the sandbox's own working directory again.
      Given it has run `mkdir @in && echo inner > @in/@mark && echo outer > @mark`
      When it runs these in turn:
        | command           | cwd   | prints  | exit code |
        | cat @mark         | "@in" | "inner" |           |
        | cat @mark         |       | "outer" |           |
        | cat @mark; exit 1 | "@in" | "inner" | 1         |
        | cat @mark         |       | "outer" |           |
      Then each ends as its row says

    @EXEC-053 @MUST @about:files @witness:files-follow-the-last-cwd
    Scenario: A command's folder does not move the file calls
      A relative path means the same file before and after.
      Given it has run `mkdir @in && printf inner > @in/@mark && printf outer > @mark`
      When it runs these in turn:
        | command | cwd   |
        | cd @in  |       |
        | true    | "@in" |
      Then each ends as its row says
      And reading "@mark" gives "outer"

  @about:env
  Rule: A command gets the variables that it is given

    @EXEC-054 @MUST @witness:env-values-expanded @witness:empty-env-values-dropped
    Scenario: Any value arrives exactly
      Passwords, keys and JSON are full of what a shell would expand, split or end at.
      When it runs a command with these variables:
        | name                | value                                             |
        | SANDCERT_PLAIN      | "plain"                                           |
        | SANDCERT_EMPTY      | nothing                                           |
        | SANDCERT_SPACES     | "  a  b{TAB}c "                                   |
        | SANDCERT_QUOTES     | "it's {QUOTE}a{QUOTE} {BACKSLASH}n {BACKSLASH}"   |
        | SANDCERT_SHELL      | "$HOME ${PATH} $(echo a) `echo b`; c & d # * ~ !" |
        | SANDCERT_LINES      | "a{LF}B=c{CR}{LF}{LF}"                            |
        | SANDCERT_EQUALS     | "=a=b,c:d=="                                      |
        | SANDCERT_SCRIPTS    | "é e{U+0301} 报 😀"                               |
        | SANDCERT_QUOTED     | "{QUOTE}a{QUOTE}"                                 |
        | SANDCERT_NUMBER     | "007"                                             |
        | SANDCERT_ZERO       | "0"                                               |
        | SANDCERT_WORD       | "false"                                           |
        | SANDCERT_OPTION     | "-n %s %41+"                                      |
        | SANDCERT_API_TOKEN  | "made up"                                         |
        | SANDCERT_SECRET_KEY | "made up too"                                     |
        | sandcert_plain      | "lower case"                                      |
        | _sandcert_1         | "underscore"                                      |
      Then a program that the command starts sees each value exactly

    @EXEC-055 @MUST @witness:env-values-cut
    Scenario: Values may be long, and many
      A certificate chain or a prompt runs to tens of kilobytes, and a CI job has over a hundred variables.
      When it runs each of these:
        | command                | env                           | prints  |
        | echo ${#SANDCERT_LONG} | SANDCERT_LONG=40000 times "x" | "40000" |
      Then each ends as its row says
      When it runs a command with 150 variables, each holding its number
      Then a program that the command starts sees each value exactly

    @EXEC-056 @MUST @witness:env-replaces-the-defaults @witness:defaults-beat-env @witness:search-paths-dropped
    Scenario: Given variables are added to the sandbox's own, and win over them
      One more variable must not cost the command its PATH, and a HOME that was asked for must be the one it gets.
      Given what `env | grep -E '^(PATH|HOME|LANG|USER|TMPDIR)=' | sort` prints is noted
      When it runs each of these:
        | command                                          | env                                                               | prints                    |
        | echo "$HOME"                                     | HOME="/sandcert/home"                                             | "/sandcert/home"          |
        | echo "$LANG $TZ"                                 | LANG="POSIX"; TZ="UTC-3"                                          | "POSIX UTC-3"             |
        | echo "$TERM $CI $PAGER $LC_ALL"                  | TERM="vt100"; CI="no"; PAGER="more"; LC_ALL="C"                   | "vt100 no more C"         |
        | echo "$PYTHONPATH $NODE_PATH"                    | PYTHONPATH="/sandcert/a"; NODE_PATH="/sandcert/b"                 | "/sandcert/a /sandcert/b" |
        | case $PATH in */sandcert/bin:*) echo kept;; esac | PATH="/sandcert/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin" | "kept"                    |
      Then each ends as its row says
      And the noted command prints the same when given SANDCERT_MORE="1"
      And the noted command prints the same when given an empty set of variables
      And the noted command prints the same

    @EXEC-057 @MUST @witness:env-lingers
    Scenario: Variables are for one command only
      A token that was lent to one command must not be there for the next, even if the first one failed.
      When it runs these in turn:
        | command                                        | env            | prints        | exit code |
        | echo "${SANDCERT_A-unset} ${SANDCERT_B-unset}" | SANDCERT_A="1" | "1 unset"     |           |
        | echo "${SANDCERT_A-unset} ${SANDCERT_B-unset}" |                | "unset unset" |           |
        | echo "${SANDCERT_A-unset} ${SANDCERT_B-unset}" | SANDCERT_B="2" | "unset 2"     |           |
        | echo "$SANDCERT_B"; exit 1                     | SANDCERT_B="3" | "3"           | 1         |
        | echo "${SANDCERT_A-unset} ${SANDCERT_B-unset}" |                | "unset unset" |           |
      Then each ends as its row says

    @EXEC-058 @MUST @slow @witness:env-values-expanded
    Scenario: Any text can be a value
      Generated values find the mixtures of quotes, escapes and scripts that a table does not think of.
      Then for 6 generated sets of variables, a command sees each value exactly

    @EXEC-059 @MUST @about:cwd @about:stdin @witness:env-lost-with-cwd @witness:stdin-spooled-in-the-folder
    Scenario: Folder, variables and input work together
      Each takes its own branch in a service, and the branches must add up. None leaves a file of its own in the folder.
      Given it has run `mkdir @in && echo inner > @in/mark`
      When it runs each of these:
        | command                              | cwd   | env            | stdin       | prints                | exit code |
        | cat mark -; echo $SANDCERT_A; exit 3 | "@in" | SANDCERT_A="1" | "input{LF}" | "inner{LF}input{LF}1" | 3         |
        | cat mark; echo $SANDCERT_A           | "@in" | SANDCERT_A="1" |             | "inner{LF}1"          |           |
        | ls -A                                | "@in" | SANDCERT_A="1" | "input{LF}" | "mark"                |           |
      Then each ends as its row says
