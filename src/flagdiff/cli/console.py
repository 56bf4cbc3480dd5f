"""What commands print: results to standard output, and all else to standard error."""

import os
import shlex
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from flagdiff.errors import FlagdiffError
from flagdiff.render.escape import printable

if TYPE_CHECKING:
    from flagdiff.model.report import Report
    from flagdiff.render.formats import Format

_MOST_WARNINGS = 20
_UNWRITTEN = "flagdiff-report"  # the folder that the advice names, where `--out` named none


def complain(level: str, message: str) -> None:
    _write(sys.stderr, f"flagdiff: {level}: {printable(message)}\n")


def emit(text: str) -> None:
    """A reader that stops early, such as `head`, changes no exit code. A full disk does."""
    error = _write(sys.stdout, text)
    if error and not isinstance(error, BrokenPipeError):
        raise FlagdiffError(f"standard output: cannot be written ({error.strerror})")


def _write(stream: TextIO, text: str) -> OSError | None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python fails on it again as it exits
        return error
    return None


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
            _write(sys.stderr, f"\r\x1b[K{line}" if self._live else f"{line}\n")

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            _write(sys.stderr, "\r\x1b[K")


def clear(out: Path | None, *inputs: Path | None) -> None:
    """A command with `--out` starts with this. `inputs` are the reports and baselines that it will read."""
    if out:
        from flagdiff.render import formats

        formats.clear_report_files(out, filter(None, inputs))


def publish(
    report: "Report", form: "Format", out: Path | None, baseline: Path | None, stored: Path | None = None
) -> None:
    """`stored` is where the report already is. The baseline need not exist yet."""
    from flagdiff.render import advice, formats
    from flagdiff.storage.baselines import DEFAULT

    report, to_edit = advice.with_a_baseline_to_edit(report, baseline) if baseline else (report, DEFAULT)
    baseline_path = str(to_edit)
    report_path = str(out / "report.json") if out else str(stored) if stored else None
    if form == "html" and not report_path:
        from flagdiff.render import html

        again = shlex.join(["flagdiff", *sys.argv[1:], "--out", _UNWRITTEN]) + " >/dev/null"
        first = again if sys.argv[1:2] in (["compare"], ["merge"]) else f": first run it again with --out {_UNWRITTEN}"
        text = html.render(report, report_path=f"{_UNWRITTEN}/report.json", baseline_path=baseline_path, first=first)
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        text = formats.format_report(report, form, report_path=report_path, baseline_path=baseline_path, colour=colour)
    if out:
        formats.write_report_files(report, out, baseline_path)
    try:
        emit(text)
    except FlagdiffError:
        clear(out, baseline, stored)  # the command now ends without a verdict
        raise
    for level, messages in (("warning", report.warnings), ("error", report.errors)):
        for message in messages[:_MOST_WARNINGS]:
            complain(level, message)
        if len(messages) > _MOST_WARNINGS:
            complain(level, f"and {len(messages) - _MOST_WARNINGS} more, in the JSON report")
