"""What the page shows of the projects before anything is compared."""

import shlex
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from flagdiff.errors import FlagdiffError
from flagdiff.projects import history
from flagdiff.projects.history import Entry
from flagdiff.projects.home import Projects
from flagdiff.projects.project import Project


def of_all(projects: Projects) -> dict[str, Any]:
    return {
        "folder": str(projects.folder),
        "option": option(projects.folder),
        "projects": [_in_short(projects, name) for name in projects.names()],
    }


def option(folder: Path) -> str:
    """What makes a command act on these projects, wherever it is typed."""
    return shlex.join(["--projects", str(folder.absolute())])


def of_one(project: Project) -> dict[str, Any]:
    runs, problems = [], []
    for label in project.labels():
        try:
            runs.append(project.run(label))
        except FlagdiffError as error:  # the other runs can still be compared
            problems.append(str(error))
    return {
        "runs": [
            {"label": run.label, "captured": run.head.captured, "tests": run.head.tests, "calls": run.head.calls}
            for run in sorted(runs, key=lambda run: run.head.position)
        ],
        "problems": problems,
        "history": [_past(project, entry) for entry in project.history()],
        "option": option(project.folder.parent),
    }


def _past(project: Project, entry: Entry) -> dict[str, Any]:
    """With the terms of its verdict, and its blocking changes, each once."""
    outline = history.outline(project.report_path(entry.number))
    return {**asdict(entry), "gate": asdict(outline.gate), "changes": outline.changes}


def _in_short(projects: Projects, name: str) -> dict[str, Any]:
    """One damaged project does not hide the others."""
    try:
        project = projects.open(name)
        last = next((_past(project, entry) for entry in project.history()), None)
        return {"name": name, "runs": project.labels(), "last": last}
    except FlagdiffError as error:
        return {"name": name, "runs": [], "last": None, "problem": str(error)}
