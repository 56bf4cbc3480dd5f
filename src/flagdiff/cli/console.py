"""What commands print: results to standard output, and all else to standard error."""

import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from flagdiff.render.escape import printable

if TYPE_CHECKING:
    from flagdiff.model.report import Report
    from flagdiff.render.formats import Format

_MOST_WARNINGS = 20


def complain(level: str, message: str) -> None:
    print(f"flagdiff: {level}: {printable(message)}", file=sys.stderr)


def emit(text: str) -> None:
    """A reader that stops early, such as `head`, changes no exit code."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Progress:
    """Silent for the first seconds. Then one line that a terminal redraws, or a line now and then in a log."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._next = time.monotonic() + (1 if self._live else 5)
        self._drawn = False

    def __call__(self, doing: str, done: int, total: int) -> None:
        if (now := time.monotonic()) >= self._next:
            self._next, self._drawn = now + (0.2 if self._live else 10), self._live
            line = f"flagdiff: {printable(doing)}: {done:,} of {total:,}"
            print(
                f"\r\x1b[K{line}" if self._live else line, end="" if self._live else "\n", file=sys.stderr, flush=True
            )

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def publish(
    report: "Report", form: "Format", out: Path | None, baseline: Path | None, stored: Path | None = None
) -> None:
    """`stored` is where the report already is. The baseline need not exist yet."""
    from flagdiff.render import formats
    from flagdiff.storage.reports import DEFAULT_BASELINE, is_report

    baseline_path = str(baseline if baseline and not (baseline.exists() and is_report(baseline)) else DEFAULT_BASELINE)
    if out:
        formats.write_report_files(report, out, baseline_path)
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    emit(
        formats.format_report(
            report,
            form,
            report_path=str(out / "report.json") if out else str(stored) if stored else None,
            baseline_path=baseline_path,
            colour=colour,
        )
    )
    for level, messages in (("warning", report.warnings), ("error", report.errors)):
        for message in messages[:_MOST_WARNINGS]:
            complain(level, message)
        if len(messages) > _MOST_WARNINGS:
            complain(level, f"and {len(messages) - _MOST_WARNINGS} more, in the JSON report")
