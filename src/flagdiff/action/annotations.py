"""Points at the changes that fail the gate, each in a test that meets it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from flagdiff.gate.verdict import fails
from flagdiff.model.report import Report
from flagdiff.render import wording
from flagdiff.render.escape import shortened

_MOST_TESTS = 5
_NOT_SOURCE = ("node_modules", "__pycache__", "venv")


class Annotation(NamedTuple):
    lines: list[str]
    properties: dict[str, str]


def of(report: Report, workspace: Path, most: int) -> Iterator[Annotation]:
    """One for each change, the riskiest first, at the first test that meets it."""
    failing: dict[str, wording.Line] = {}
    for comparison in report.comparisons:
        for line in wording.lines(comparison):
            if fails(line.findings[0], report.gate.fail_on):
                failing.setdefault(line.cause.id, line)
    lines = list(failing.values())[:most]
    names = {line.findings[0].test.partition(" › ")[0].rpartition("/")[2] for line in lines}
    files = _files_named(names, workspace) if lines else []
    for line in lines:
        first, tests = line.findings[0], list(dict.fromkeys(one.test for one in line.findings if one.test))
        title = f"flagdiff: {shortened(', '.join(line.cause.subjects), 100)}: {line.cause.cause}"
        text = [_example(line), *(f"in {test}" for test in tests[:_MOST_TESTS])]
        text += [f"and {wording.count(len(more), 'more test')}"] if (more := tests[_MOST_TESTS:]) else []
        yield Annotation(text, {"title": title[:200], **_place(first.test, files, workspace)})


def _example(line: wording.Line) -> str:
    first, row = line.findings[0], line.cause
    before, after = wording.sides(first)
    values = "" if before == after or f"{before} → {after}" in first.cause else f": {before} → {after}"
    others = f" and {wording.count(row.routes - 1, 'more route')}" * (row.routes > 1)
    return (
        f"{wording.where(first)}{others}: {first.subject} {first.cause}{values} ({'open bug, ' * row.bug}id {row.id})"
    )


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
