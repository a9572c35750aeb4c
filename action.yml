name: sandcert
description: Check an agent-sandbox platform, post the summary, and keep the report whatever the verdict.
branding:
  icon: check-square
  color: green

inputs:
  sandbox:
    description: A sandbox target, such as docker:IMAGE or e2b.
  platform:
    description: A platform target, such as an http(s) URL.
  evidence:
    description: The folder of a task's files.
  profile:
    description: Profiles, separated by commas. By default, those that apply to the targets.
  baseline:
    description: A file of known failures.
  shard:
    description: PART/PARTS, for a run that is split across jobs.
  sign-key:
    description: An Ed25519 private key in PEM, from a secret.
  arguments:
    description: More arguments for `sandcert run`, one to a line.
  install:
    description: More packages for your driver, one pip argument to a line.
  extras:
    description: Extras of sandcert, separated by commas, such as e2b.
  out:
    description: The report's folder.
    default: sandcert-report
  artifact-name:
    description: The name under which the report is kept. Each job of a matrix needs its own.
    default: sandcert-report
  comment:
    description: Whether to post the summary on the pull request too. Needs the permission pull-requests write.
    default: "false"

outputs:
  status:
    description: The exit status of `sandcert run`.
    value: ${{ steps.run.outputs.status }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    # Inputs reach the scripts as variables, so that none is ever read as shell code.
    - name: Install sandcert
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_EXTRAS: ${{ inputs.extras }}
        INPUT_INSTALL: ${{ inputs.install }}
    - id: run
      name: Run sandcert
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_PLATFORM: ${{ inputs.platform }}
        INPUT_EVIDENCE: ${{ inputs.evidence }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_SIGN_KEY: ${{ inputs.sign-key }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_OUT: ${{ inputs.out }}
    - name: Keep the report
      if: ${{ always() && steps.run.outputs.reported == 'true' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ inputs.out }}
    - name: Comment on the pull request
      if: ${{ always() && steps.run.outputs.reported == 'true' && inputs.comment == 'true' && github.event.pull_request.number }}
      shell: bash
      # A pull request from a fork has no right to comment, and that must not change the verdict.
      run: gh pr comment "$NUMBER" --body-file "$OUT/summary.md" || echo "::warning::The summary could not be posted."
      env:
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ github.repository }}
        NUMBER: ${{ github.event.pull_request.number }}
        OUT: ${{ inputs.out }}
