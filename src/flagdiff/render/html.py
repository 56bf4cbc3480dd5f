"""The HTML report: one file that holds its data, styles and scripts, and may load nothing else."""

import base64
import hashlib
import json
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from importlib.resources.abc import Traversable
from string import Template

from flagdiff.model import baseline
from flagdiff.model.report import Report
from flagdiff.render import page_data, terminal, wording
from flagdiff.render.escape import printable

_PAGE = files("flagdiff.render") / "page"

# The scripts are joined into one scope, in this order; each uses only those before it.
_SCRIPTS = (
    *("dom", "place", "controls", "lists", "labels", "filters", "split", "marks", "outline", "diff", "document"),
    *("actions", "detail", "changes", "routes", "endpoints"),
    *("plot", "traffic", "security", "noise", "coverage", "report"),
)
_STYLES = ("base", "controls", "lists", "report", "changes", "diff", "plot")


def render(
    report: Report, *, report_path: str = "report.json", baseline_path: str = baseline.FILE_NAME, first: str = ""
) -> str:
    """Where a host allows no script, the page shows the terminal's digest. `first` is as in `page_data.of`."""
    problems = [f"{printable(message)}\n" for message in (*report.errors, *report.warnings)]
    digest = terminal.render(report, report_path=None if first else report_path, baseline_path=baseline_path)
    return page(
        f"flagdiff {wording.headline(report)}",
        [_PAGE / "start.js"],
        data=page_data.of(report, report_path, baseline_path, first),
        without_scripts="".join([*problems, digest]),
    )


def page(
    title: str,
    parts: list[Traversable],
    *,
    without_scripts: str,
    data: object = None,
    has_server: bool = False,
) -> str:
    """A document with the report's scripts and styles, followed by those in `parts`."""
    parts = [*(_PAGE / f"{name}.js" for name in _SCRIPTS), *(_PAGE / f"{name}.css" for name in _STYLES), *parts]
    script = f'\n"use strict";\n{{\n{_joined(parts, ".js")}}}\n'
    style = f"\n{_joined(parts, '.css')}"
    policy = [
        "default-src 'none'",
        f"script-src {_digest(script)}",
        f"style-src {_digest(style)}",
        "img-src data:",
        *["connect-src 'self'"] * has_server,
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    return Template((_PAGE / "page.html").read_text("utf-8")).substitute(
        title=escape(title),
        policy="; ".join(policy),
        style=style,
        script=script,
        data=to_json(data),
        without_scripts=escape(without_scripts),
    )


def to_json(data: object) -> str:
    """One line of ASCII that cannot end a script element, and that a runner's log does not act on."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c").replace("##[", "#\\u0023[")


def _joined(parts: Iterable[Traversable], suffix: str) -> str:
    return "\n".join(part.read_text("utf-8") for part in parts if part.name.endswith(suffix))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
