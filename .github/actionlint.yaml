paths:
  .github/workflows/*.yml:
    ignore:
      # actionlint looks for a container's entrypoint in the repository, and this one is in the image.
      - file "/opt/flagdiff/bin/python" does not exist
