"""What the page shows of the projects before anything is compared."""

from typing import Any

from msgspec.structs import asdict

from flagdiff.errors import FlagdiffError
from flagdiff.projects.home import Projects
from flagdiff.projects.project import Project


def of_all(projects: Projects) -> dict[str, Any]:
    return {"folder": str(projects.folder), "projects": [_in_short(projects, name) for name in projects.names()]}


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
        "history": [asdict(entry) for entry in project.history()],
    }


def _in_short(projects: Projects, name: str) -> dict[str, Any]:
    """One damaged project does not hide the others."""
    try:
        project = projects.open(name)
        return {"name": name, "runs": project.labels(), "last": next(map(asdict, project.history()), None)}
    except FlagdiffError as error:
        return {"name": name, "runs": [], "last": None, "problem": str(error)}
