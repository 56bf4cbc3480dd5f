name: setup-python
description: Stands in for actions/setup-python, which act resolves even where its step is skipped.
runs:
  using: composite
  steps:
    - shell: bash
      run: echo "The composite action did not find the runner's own Python." && exit 1
