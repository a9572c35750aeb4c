#!/usr/bin/env bash
# Installs the sandcert that this action came with, apart from the job's own Python.
set -euo pipefail

mapfile -t packages < <(tr -d '\r' <<<"${INPUT_INSTALL:-}" | grep .)
"$PYTHON" -m venv "$RUNNER_TEMP/sandcert"
pip=("$RUNNER_TEMP/sandcert/bin/pip" install --quiet)
"${pip[@]}" -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH${INPUT_EXTRAS:+[$INPUT_EXTRAS]}"
if ((${#packages[@]})); then "${pip[@]}" "${packages[@]}"; fi
