name: flagdiff without a container
description: flagdiff for macOS, Windows, Kubernetes and other runners without Docker, and for rules by meaning.

inputs:
  off-artifact:
    description: The artifact with the recordings made with the flag off. NAME or LABEL=NAME; a pattern needs `shards`.
  on-artifact:
    description: The same with the flag on. Several lines are several runs, and every pair of runs is compared.
  control-artifact:
    description: A second recording with the flag off, as evidence of what moves by itself. One a line.
  off-path:
    description: A file, folder or zip in the workspace, in place of `off-artifact`.
  on-path:
    description: In place of `on-artifact`.
  control-path:
    description: In place of `control-artifact`.
  for-merge:
    description: Whether this step compares one shard, and leaves the verdict to the step with `merge-artifact`.
    default: "false"
  merge-artifact:
    description: A pattern for the report artifacts of shards, to join in place of comparing recordings.
  shards:
    description: How many artifacts each pattern must match.
  run-id:
    description: The run that holds the artifacts. By default this one, or on `workflow_run` the one that triggered it.
  baseline:
    description: The folder or file of accepted changes, or an earlier report. By default flagdiff.baseline.json, where it exists.
  baseline-artifact:
    description: The name of a report artifact. What the default branch's latest one holds is known too.
  config:
    description: The settings. By default flagdiff.toml, where it exists.
  policy-from:
    description: Whose baseline and settings count on a pull request or in a merge queue (head or base).
    default: head
  fail-on:
    description: What fails the step (new, bugs, any or never). `bugs` is new changes and open bugs, for a release gate.
    default: new
  comment:
    description: When to comment on the pull request (always, on-findings or never).
    default: always
  comment-key:
    description: Tells this use of the Action from others. Each key has its own comment and commit status.
    default: default
  template:
    description: A Jinja template of your own for the comment and the step summary.
  commit-status:
    description: Whether to post the verdict as a status on the tested commit (true or false).
    default: "false"
  out:
    description: The folder for report.json, report.md, report.html and junit.xml.
    default: flagdiff-report
  jobs:
    description: How many processes compare at once. By default one for each core that the job may use.
  github-token:
    description: The token that reads artifacts and writes the comment.
    default: ${{ github.token }}
  extras:
    description: Optional libraries to install. `semantic` is for rules that compare texts by meaning.

outputs:
  verdict:
    description: pass, fail or error (no verdict).
    value: ${{ steps.flagdiff.outputs.verdict }}
  new-changes:
    description: Blocking changes that the baseline does not hold.
    value: ${{ steps.flagdiff.outputs.new-changes }}
  open-bugs:
    description: Changes that are accepted as bugs, and still occur.
    value: ${{ steps.flagdiff.outputs.open-bugs }}
  intended-changes:
    description: Changes that are accepted as intended, and still occur.
    value: ${{ steps.flagdiff.outputs.intended-changes }}
  new:
    description: Blocking findings that the baseline does not hold.
    value: ${{ steps.flagdiff.outputs.new }}
  known:
    description: Blocking findings that the baseline holds.
    value: ${{ steps.flagdiff.outputs.known }}
  fixed:
    description: Accepted findings whose old answer is back.
    value: ${{ steps.flagdiff.outputs.fixed }}
  match-percent:
    description: The share of endpoints that match, from 0 to 100, rounded down to one decimal.
    value: ${{ steps.flagdiff.outputs.match-percent }}
  report:
    description: The path of report.json for later steps.
    value: ${{ steps.flagdiff.outputs.report }}

runs:
  using: composite
  steps:
    - name: Look for Python 3.11 or later, with pip
      id: found
      shell: bash
      run: |
        for name in python3 python; do
          if "$name" -I -c 'import pip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "python=$name" >>"$GITHUB_OUTPUT"
            break
          fi
        done
    - id: fetched
      if: ${{ !steps.found.outputs.python }}
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false
    - name: Compare
      id: flagdiff
      shell: bash
      # -I and -S: nothing is imported from the pull request's files, or from what the job has installed.
      run: exec "$PYTHON" -I -S "$GITHUB_ACTION_PATH/start.py"
      env:
        PYTHON: ${{ steps.found.outputs.python || steps.fetched.outputs.python-path }}
        INPUT_OFF_ARTIFACT: ${{ inputs.off-artifact }}
        INPUT_ON_ARTIFACT: ${{ inputs.on-artifact }}
        INPUT_CONTROL_ARTIFACT: ${{ inputs.control-artifact }}
        INPUT_OFF_PATH: ${{ inputs.off-path }}
        INPUT_ON_PATH: ${{ inputs.on-path }}
        INPUT_CONTROL_PATH: ${{ inputs.control-path }}
        INPUT_FOR_MERGE: ${{ inputs.for-merge }}
        INPUT_MERGE_ARTIFACT: ${{ inputs.merge-artifact }}
        INPUT_SHARDS: ${{ inputs.shards }}
        INPUT_RUN_ID: ${{ inputs.run-id }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_BASELINE_ARTIFACT: ${{ inputs.baseline-artifact }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_POLICY_FROM: ${{ inputs.policy-from }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_TEMPLATE: ${{ inputs.template }}
        INPUT_COMMIT_STATUS: ${{ inputs.commit-status }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_EXTRAS: ${{ inputs.extras }}
