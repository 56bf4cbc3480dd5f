"""The `flagdiff` command. A command imports what it needs only once it runs."""

import errno
import io
import os
import sys

from flagdiff.errors import FlagdiffError


def main() -> None:
    from flagdiff.cli.app import app
    from flagdiff.cli.console import complain, emit

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            app()
        finally:
            emit("")  # what the help or the version left unwritten
    except FlagdiffError as error:
        complain("error", str(error))
        sys.exit(2)
    except Exception as error:  # exit 1 would claim a verdict
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            complain("error", f"{error.filename or 'output'}: cannot be written ({error.strerror})")
            sys.exit(2)
        if os.environ.get("FLAGDIFF_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        complain(
            "error", f"internal error ({type(error).__name__}); please report it, with what FLAGDIFF_DEBUG=1 prints"
        )
        sys.exit(2)
