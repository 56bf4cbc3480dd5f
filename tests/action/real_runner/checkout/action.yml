name: checkout
description: Stands in for actions/checkout, with plain git.
inputs:
  persist-credentials:
    description: Not used; the repository is public.
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        git init --quiet --initial-branch main .
        git fetch --quiet "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_REF"
        git checkout --quiet "$GITHUB_SHA"
