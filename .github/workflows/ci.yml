name: ci

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - name: Let `make real-runner` have a network of its own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: traces-off
          path: examples/bikeshare/recordings/off
          overwrite: true
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: traces-on
          path: examples/bikeshare/recordings/on
          overwrite: true

      - name: Two recordings of the same backend pass
        uses: ./ # zizmor: ignore[self-repository] actionlint can check the inputs of this form
        with:
          off-artifact: traces-off
          on-path: examples/bikeshare/recordings/off-again
          comment: never

      - name: The example's bugs fail
        id: bugs
        continue-on-error: true
        uses: ./ # zizmor: ignore[self-repository] actionlint can check the inputs of this form
        with:
          off-artifact: traces-off
          on-artifact: traces-on
          comment-key: example with planted bugs
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: flagdiff-report
          path: flagdiff-report
          overwrite: true
      - name: Check that they did
        env:
          OUTCOME: ${{ steps.bugs.outcome }}
          VERDICT: ${{ steps.bugs.outputs.verdict }}
        run: test "$OUTCOME $VERDICT" = "failure fail"

  composite:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          persist-credentials: false
      - name: The example's bugs fail
        id: bugs
        continue-on-error: true
        uses: ./composite # zizmor: ignore[self-repository] actionlint can check the inputs of this form
        with:
          off-path: examples/bikeshare/recordings/off
          control-path: examples/bikeshare/recordings/off-again
          on-path: examples/bikeshare/recordings/on
          comment: never
      - name: Check that they did
        shell: bash
        env:
          OUTCOME: ${{ steps.bugs.outcome }}
          VERDICT: ${{ steps.bugs.outputs.verdict }}
        run: test "$OUTCOME $VERDICT" = "failure fail"
