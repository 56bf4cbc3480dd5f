"""The HTML report."""

from flagdiff.model.report import Report


def render(report: Report, *, report_path: str = "report.json", baseline_path: str = "flagdiff.baseline.json") -> str:
    from html import escape

    from flagdiff.render import terminal

    return f"<!doctype html><meta charset=utf-8><pre>{escape(terminal.render(report))}</pre>\n"
