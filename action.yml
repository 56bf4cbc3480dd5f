name: flagdiff
description: Compare the API responses recorded with a feature flag off and on, and fail on a change nobody accepted.
branding:
  icon: flag
  color: orange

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

outputs:
  verdict:
    description: pass, fail or error (no verdict).
  new-changes:
    description: Blocking changes that the baseline does not hold.
  open-bugs:
    description: Changes that are accepted as bugs, and still occur.
  intended-changes:
    description: Changes that are accepted as intended, and still occur.
  new:
    description: Blocking findings that the baseline does not hold.
  known:
    description: Blocking findings that the baseline holds.
  fixed:
    description: Accepted findings whose old answer is back.
  match-percent:
    description: The share of endpoints that match, from 0 to 100, rounded down to one decimal.
  report:
    description: The path of report.json for later steps.

runs:
  using: docker
  image: Dockerfile
  # As in the Dockerfile. Kubernetes runners do not read an image's own entrypoint.
  entrypoint: /opt/flagdiff/bin/python
  args: [-I, /entrypoint]
