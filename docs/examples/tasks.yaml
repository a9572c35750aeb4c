sandbox_lifetime: 1h
artifact_return_reliable: yes
permission_control_reliable: yes

defaults:
  inputs_reproducible: yes
  dependencies_restorable: yes
  only_deliverables: yes
  unattended: yes

tasks:
  - name: review a pull request
    duration: 20 min
    repository_version: 9fceb02
    lock_file: uv.lock
    init_script: scripts/setup
    test_inputs: [tests/data]
    environment_names: [PACKAGE_INDEX_TOKEN]
    expected_artifacts: [review.md]
    private_dependencies: yes

  - name: migrate the orders table
    needs: [database, human-takeover]
    side_effects: [production-database]

  - name: release the iOS app
    steps: [static-check, xcode-build, ios-signing]
    side_effects: [release-system]
    repository_version: v2.4.0
    lock_file: Package.resolved
