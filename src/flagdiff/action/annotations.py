"""Points at the tests whose responses fail the gate."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from flagdiff.gate.verdict import fails
from flagdiff.model.report import Finding, Report
from flagdiff.render import wording

_MOST_LINES = 8
_NOT_SOURCE = ("node_modules", "__pycache__", "venv")


class Annotation(NamedTuple):
    lines: list[str]
    properties: dict[str, str]


def of(report: Report, workspace: Path, most: int) -> Iterator[Annotation]:
    """One for each test, those with the gravest findings first."""
    by_test: dict[str, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        if fails(finding, report.gate.fail_on):
            by_test[finding.test].append(finding)
    tests = list(by_test)[:most]
    files = _files_named({test.partition(" › ")[0].rpartition("/")[2] for test in tests}, workspace) if tests else []
    for test in tests:
        lines = [_line(finding) for finding in by_test[test][:_MOST_LINES]]
        if more := by_test[test][_MOST_LINES:]:
            lines.append(f"and {len(more)} more")
        yield Annotation(lines, {"title": f"flagdiff: {test[:200]}".rstrip(": "), **_place(test, files, workspace)})


def _line(finding: Finding) -> str:
    before, after = wording.sides(finding)
    values = "" if before == after or f"{before} → {after}" in finding.cause else f": {before} → {after}"
    return f"{wording.where(finding)}: {finding.subject} {finding.cause}{values} (id {finding.id})"


def _files_named(names: set[str], workspace: Path) -> list[Path]:
    found: list[Path] = []
    for folder, folders, files in os.walk(workspace):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _NOT_SOURCE]
        found += (Path(folder, name) for name in names.intersection(files))
    return found


def _place(test: str, files: list[Path], workspace: Path) -> dict[str, str]:
    """A trace names a file from the suite's own folder, so it is looked for. Where two would do, none is named."""
    name, _, titles = test.partition(" › ")
    title = titles.rpartition(" › ")[2]
    lines = {file: _line_of(title, file) for file in files if f"/{file.as_posix()}".endswith(f"/{name}")}
    fitting = [file for file, line in lines.items() if line] or list(lines)
    if len(fitting) != 1:
        return {}
    return {"file": fitting[0].relative_to(workspace).as_posix(), "line": str(lines[fitting[0]] or 1)}


def _line_of(title: str, file: Path) -> int | None:
    titles = "|".join(map(re.escape, (title, re.sub(r" \[[^\]]*\]$", "", title))))  # with and without its project
    with suppress(OSError):
        source = file.read_text(errors="replace") if file.is_file() else ""
        if title and (found := re.search(f"['\"`]({titles})['\"`]", source)):
            return source.count("\n", 0, found.start()) + 1
    return None
