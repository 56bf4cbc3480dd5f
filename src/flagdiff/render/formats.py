"""Every output format behind one function, each loaded when it is used."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from flagdiff.errors import FlagdiffError
from flagdiff.model.report import Report
from flagdiff.storage import baselines, files, reports

Format = Literal["pretty", "json", "markdown", "html", "junit"]

FILES: dict[str, Format] = {"report.json": "json", "report.md": "markdown", "report.html": "html", "junit.xml": "junit"}


def format_report(
    report: Report,
    format: Format = "pretty",
    *,
    report_path: str | None = None,
    baseline_path: str = str(baselines.DEFAULT),
    colour: bool = False,
) -> str:
    """The report as text. The two paths are those that the printed `flagdiff accept` command names."""
    if format == "json":
        return reports.to_json(report).decode()
    if format == "pretty":
        from flagdiff.render import terminal

        return terminal.render(report, colour=colour, report_path=report_path, baseline_path=baseline_path)
    if format == "markdown":
        from flagdiff.render import markdown

        return markdown.render(report, markdown.Page(report_path or markdown.Page.report_path, baseline_path))
    if format == "html":
        from flagdiff.render import html

        return html.render(report, report_path=report_path or "report.json", baseline_path=baseline_path)
    if format == "junit":
        from flagdiff.render import junit

        return junit.render(report)
    raise FlagdiffError(f'no such format: "{format}"')


def write_report_files(report: Report, folder: Path, baseline_path: str, *, markdown: str = "") -> None:
    """They change together. `markdown` is the text of report.md, where the caller has its own."""
    report_path = str(folder / "report.json")
    files.write_together(
        {
            folder / name: (form == "markdown" and markdown)
            or format_report(report, form, report_path=report_path, baseline_path=baseline_path)
            for name, form in FILES.items()
        }
    )


def clear_report_files(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Before a run, so that no earlier verdict outlives its failure. A report that the run reads stays."""
    needed = {os.path.realpath(reports.in_folder(path)) for path in inputs}
    for name in FILES:
        if os.path.realpath(folder / name) not in needed:
            files.remove(folder / name)
