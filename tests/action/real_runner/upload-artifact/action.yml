name: upload-artifact
description: Stands in for actions/upload-artifact.
inputs:
  name:
    description: The artifact's name.
  path:
    description: A file or a folder.
  overwrite:
    description: Not used; no job is run twice.
  include-hidden-files:
    description: Whether files whose names start with a dot are uploaded.
    default: "false"
runs:
  using: composite
  steps:
    - shell: bash
      run: python3 -I -S "$GITHUB_ACTION_PATH/upload.py" "$NAME" "$FILES" "$HIDDEN"
      env:
        NAME: ${{ inputs.name }}
        FILES: ${{ inputs.path }}
        HIDDEN: ${{ inputs.include-hidden-files }}
