"""The one error that flagdiff raises on purpose."""


class FlagdiffError(Exception):
    """Bad input or settings. The message is one line that names the file and the cause; commands exit 2 on it."""
