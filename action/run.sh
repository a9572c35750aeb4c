#!/usr/bin/env bash
# Runs sandcert, posts its summary whatever the verdict, and ends with its exit status.
# It keeps to bash 3.2, which is what macOS has.
set -euo pipefail

arguments=()
while read -r line; do if [[ -n $line ]]; then arguments+=("$line"); fi; done < <(tr -d '\r' <<<"${INPUT_ARGUMENTS:-}")
for option in sandbox platform evidence profile baseline shard out; do
  variable=INPUT_$(tr '[:lower:]' '[:upper:]' <<<"$option")
  if [[ -n ${!variable:-} ]]; then arguments+=("--$option=${!variable}"); fi
done
if [[ -n ${INPUT_SIGN_KEY:-} ]]; then
  key=$(mktemp "$RUNNER_TEMP/key.XXXXXX")
  trap 'rm -f "$key"' EXIT
  printf '%s\n' "$INPUT_SIGN_KEY" >"$key"
  arguments+=("--sign-key=$key")
fi
unset INPUT_SIGN_KEY # a sandbox that inherits the environment must not find it

# The runner obeys lines that start with ::, and a target's output is printed.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$pause"
status=0
"$RUNNER_TEMP/sandcert/bin/sandcert" run "${arguments[@]}" || status=$?
echo "::$pause::"

echo "status=$status" >>"$GITHUB_OUTPUT"
# After any other status, a summary in that folder would be an earlier run's.
if [[ $status == [013] && -f $INPUT_OUT/summary.md ]]; then
  echo "reported=true" >>"$GITHUB_OUTPUT"
  cat "$INPUT_OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
else
  printf '## sandcert: no result\n\nIt ended with status %s. The log gives the cause.\n' "$status" >>"$GITHUB_STEP_SUMMARY"
fi
exit "$status"
