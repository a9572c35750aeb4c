Feature: The command line
  A command reaches a POSIX shell as it was written.

  Background:
    Given a sandbox

  @EXEC-030 @MUST @witness:command-wrapped-in-double-quotes @witness:command-white-space-collapsed
  Scenario: Quotes and expansions mean what they mean in a shell
    A service that wraps the command in quotes of its own expands it twice, or ends it early.
    When it runs each of these:
      | command                                              | prints                                                  |
      | printf '[%s]\\n' 'it'\''s' "say \"hi\"" ''           | "[it's]{LF}[say {QUOTE}hi{QUOTE}]{LF}[]"                |
      | x=1; echo '$x `x` $(x)' "$x" \$x                     | "$x `x` $(x) 1 $x"                                      |
      | printf '%s\\n' 'a\\\\b\c' a\\\\b                     | "a{BACKSLASH}{BACKSLASH}b{BACKSLASH}c{LF}a{BACKSLASH}b" |
      | echo 'a   b{TAB}c{CR}{LF}  d'                        | "a   b{TAB}c{CR}{LF}  d"                                |
      | echo "a!b !! #c" ';' '&&' '\|' '>' '*' '~' '&'       | "a!b !! #c ; && {BAR} > * ~ &"                          |
      | echo '%s 100% %41 a+b {0} {{x}} ${x}'                | "%s 100% %41 a+b {0} {{x}} ${x}"                        |
      | echo "$(echo "a $(echo b)")" `echo c` $((6 * 7))     | "a b c 42"                                              |
      | : > @glob1; : > @glob2; echo @glob?                  | "@glob1 @glob2"                                         |
      | A=1 sh -c 'echo "$A"' \| tr 1 2 && false \|\| echo 3 | "2{LF}3"                                                |
      | printf %s 'é e{U+0301} 报😀“”—' \| wc -c             | "23"                                                    |
      | echo 'é报😀' \| od -An -tx1 \| tr -d ' '             | "c3a9e68aa5f09f98800a"                                  |
    Then each ends as its row says

  @EXEC-031 @MUST @witness:line-feed-in-command-refused @witness:lines-joined-by-semicolons
  Scenario: A script of several lines runs as one
    Agents write files with here-documents, and programs with loops and functions.
    When it runs:
      """
      # a comment with an apostrophe: it's fine
      greet() {
        echo "hello $1"
      }
      for name in one \
        two
      do
        greet $name
      done

      cat <<'EOF'
      	$HOME `x` \n

        # indented
      EOF
      cat <<END
      $((1 + 1))
      END
      """
    Then the command succeeds
    And it prints:
      """
      hello one
      hello two
      	$HOME `x` \n

        # indented
      2
      """

  @EXEC-032 @MUST @witness:suffix-appended-to-command
  Scenario: A command may start and end in any legal way
    What a service puts before or after a command must not become part of it.
    When it runs each of these:
      | command                           | prints   | exit code |
      | echo a; exit 3 # a comment        | "a"      | 3         |
      | echo a; (exit 3) # it's a comment | "a"      | 3         |
      | echo a;                           | "a"      |           |
      | echo a{LF}{LF}                    | "a"      |           |
      | {LF}{SPACE}{TAB}echo a            | "a"      |           |
      | # only a comment                  | nothing  |           |
      | true >/dev/null 2>&1 &            | nothing  |           |
      | printf '[%s]\\n' a\{SPACE}        | "[a ]"   |           |
      | (echo a); { echo b; }             | "a{LF}b" |           |
      | ! echo a                          | "a"      | 1         |
      | case a in a) echo a;; esac        | "a"      |           |
    Then each ends as its row says

  @EXEC-033 @MUST @witness:command-cut-at-4096
  Scenario: A long command runs whole
    A terminal's line or a header holds a few thousand characters; a here-document with a source file is longer.
    When it runs a command that counts a quoted word of 70000 letters
    Then it prints "70000"

  @EXEC-034 @MUST @witness:huge-command-skipped
  Scenario: A command past the system's limit runs whole or is refused
    Linux takes 128 KiB in one argument. Past that a refusal is honest; running a part, or nothing, is not.
    When it runs a command that counts a quoted word of 1048576 letters
    Then it is refused, or prints "1048576"

  @EXEC-035 @MUST @slow @witness:command-wrapped-in-double-quotes
  Scenario: Any quoted text reaches the command
    Generated text finds the mixtures of quotes, escapes and scripts that a table does not think of.
    Then for 8 generated texts, a command that holds the text in quotes gets it unchanged
