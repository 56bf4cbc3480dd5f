"""The `flagdiff` command. A command imports what it needs only once it runs."""

import io
import os
import sys

from flagdiff.errors import FlagdiffError


def main() -> None:
    from flagdiff.cli.app import app
    from flagdiff.cli.console import complain

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except FlagdiffError as error:
        complain("error", str(error))
        sys.exit(2)
    except Exception as error:  # exit 1 would claim a verdict
        if os.environ.get("FLAGDIFF_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        complain(
            "error", f"internal error ({type(error).__name__}); please report it, with what FLAGDIFF_DEBUG=1 prints"
        )
        sys.exit(2)
