rules:
  unpinned-uses:
    config:
      policies:
        # The workflows in the docs name these by tag, to be readable. Everything else needs a commit.
        actions/*: ref-pin
        OWNER/flagdiff/*: ref-pin
        "*": hash-pin
