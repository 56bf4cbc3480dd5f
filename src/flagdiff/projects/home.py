"""The folder that holds the projects. Front doors start here."""

from pathlib import Path

from flagdiff.errors import FlagdiffError
from flagdiff.model.settings import Limits
from flagdiff.projects import archive, layout
from flagdiff.projects.project import Mark, Project
from flagdiff.storage import baselines, files, reports, settings


class Projects:
    """Every method raises FlagdiffError on bad input, and then has changed nothing."""

    def __init__(self, folder: Path = layout.DEFAULT_HOME) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        files.sweep(self.folder)
        found = (mark.parent.name for mark in self.folder.glob(f"*/{layout.MARK}"))
        return sorted(name for name in found if layout.NAME.fullmatch(name))

    def open(self, name: str) -> Project:
        project = Project(self._existing(name))
        for folder in ("", layout.RUNS, layout.HISTORY):
            files.sweep(project.folder / folder)
        return project

    def create(self, name: str, *, config: Path | None = None, baseline: Path | None = None) -> Project:
        """The project gets its own copies of the settings and the baseline."""
        target = self._vacant(name, "")
        content = {layout.MARK: reports.to_json(Mark())}
        if config:
            content[layout.SETTINGS] = files.read_bytes(config)
            for key, named in settings.load(config).files.items():
                content[layout.COPIES[key]] = files.read_bytes(Path(named))
        if baseline:
            content[layout.BASELINE] = baselines.in_one_piece(baselines.load(baseline))
        with files.draft(target) as draft:
            for file, data in content.items():
                files.write_atomically(draft / file, data)
            draft.rename(target)
        return Project(target)

    def delete(self, name: str) -> None:
        layout.remove(self._existing(name))

    def export(self, name: str, target: Path) -> list[str]:
        """Writes one zip, with the runs, the settings, the baseline and the history. Says what it left out."""
        return archive.pack(self.open(name), target)

    def import_(
        self, source: Path, name: str | None = None, *, replace: bool = False, limits: Limits | None = None
    ) -> Project:
        """Takes in an export, under its own name or this one, once all of it has been read and found sound."""
        with archive.Export(source, limits or Limits()) as export:
            name = layout.checked(export.name if name is None else name, "project's name")
            replacing = replace and name in self.names()
            target = (
                self.folder / name if replacing else self._vacant(name, "; give another name, or ask to replace it")
            )
            with files.draft(target) as draft:
                export.unpack(draft)
                if replacing:
                    files.replace_folder(draft, target)
                else:
                    draft.rename(target)
        return Project(target)

    def _existing(self, name: str) -> Path:
        if layout.checked(name, "project's name") not in (names := self.names()):
            known = f"there is {', '.join(names[:10])}" if names else f"make it with: flagdiff project create {name}"
            raise FlagdiffError(f'{self.folder}: has no project "{name}"; {known}')
        return self.folder / name

    def _vacant(self, name: str, remedy: str) -> Path:
        target = self.folder / layout.checked(name, "project's name")
        if name.lower() in map(str.lower, self.names()) or target.exists():
            raise FlagdiffError(f'{self.folder}: already has "{name}"{remedy}')
        return target
