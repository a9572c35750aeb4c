#!/usr/bin/env bash
# Installs the sandcert that this action came with, apart from the job's own Python.
# It keeps to bash 3.2, which is what macOS has.
set -euo pipefail

packages=()
while read -r line; do if [[ -n $line ]]; then packages+=("$line"); fi; done < <(tr -d '\r' <<<"${INPUT_INSTALL:-}")
"$PYTHON" -m venv "$RUNNER_TEMP/sandcert"
pip=("$RUNNER_TEMP/sandcert/bin/pip" install --quiet)
"${pip[@]}" -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH${INPUT_EXTRAS:+[$INPUT_EXTRAS]}"
if ((${#packages[@]})); then "${pip[@]}" "${packages[@]}"; fi
