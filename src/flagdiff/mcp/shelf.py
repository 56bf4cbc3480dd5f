"""The reports that tools can name: files, and the last few that `response_diff` made."""

from itertools import count
from pathlib import Path
from typing import NamedTuple

from flagdiff.errors import FlagdiffError
from flagdiff.model.report import Report
from flagdiff.model.settings import Settings
from flagdiff.pipeline.sources import Source
from flagdiff.projects import layout
from flagdiff.projects.project import Project
from flagdiff.storage import reports

_KEPT = 5
_PREFIX = "diff:"


class Shelved(NamedTuple):
    report: Report
    sources: list[Source]  # where its runs are, as far as that is known
    settings: Settings | None  # those that it was made with, where known


class Shelf:
    def __init__(self) -> None:
        self._made: dict[str, Shelved] = {}
        self._numbers = count(1)

    def put(self, shelved: Shelved) -> str:
        self._made[name := f"{_PREFIX}{next(self._numbers)}"] = shelved
        if len(self._made) > _KEPT:
            del self._made[next(iter(self._made))]
        return name

    def get(self, name: str) -> Shelved:
        if name in self._made:
            return self._made[name]
        if name.startswith(_PREFIX):
            raise FlagdiffError(f"{name}: this server keeps only its last {_KEPT} results; call response_diff again")
        path = reports.in_folder(Path(name))
        if not path.is_file():
            raise FlagdiffError(f"{path}: no such file")
        report, history = reports.load_report(path), path.absolute().parent.parent
        if history.name != layout.HISTORY or not (history.parent / layout.MARK).exists():
            return Shelved(report, [], None)
        project = Project(history.parent)
        return Shelved(report, [Source(run.label, [run.path]) for run in project.runs()], project.settings())
