"""An upload is checked first, and taken in by a second request. Until that one, leaving the form changes nothing."""

import tempfile
from itertools import count
from pathlib import Path

from flagdiff.errors import FlagdiffError
from flagdiff.projects import layout
from flagdiff.projects.home import Projects
from flagdiff.storage import suggestions
from flagdiff.ui.overview import option

_KEPT = 3


class Upload:
    """A file that goes when this does."""

    def __init__(self, called: str) -> None:
        self._scratch, self._called = tempfile.TemporaryDirectory(prefix="flagdiff-"), called
        self.path = Path(self._scratch.name) / "upload.zip"

    def check(self, projects: Projects) -> None:
        trial = Projects(self.path.with_name("trial"))
        try:
            suggestions.check_blueprint(trial.import_(self.path, "project").folder / layout.BLUEPRINT)
        except FlagdiffError as error:
            why = str(error).replace(str(self.path), self._called).replace(str(trial.folder / "project"), self._called)
            raise FlagdiffError(
                f"This file cannot be taken in ({why}). Upload the zip that Download gives on a project's page. "
                f"To add a recording, run: flagdiff project capture NAME LABEL=PATH {option(projects.folder)}"
            ) from None
        trial.delete("project")

    def discard(self) -> None:
        self._scratch.cleanup()


class Uploads:
    def __init__(self, projects: Projects) -> None:
        self._projects, self._numbers = projects, count(1)
        self._waiting: dict[str, Upload] = {}

    def hold(self, upload: Upload) -> str:
        self._waiting[number := str(next(self._numbers))] = upload
        if len(self._waiting) > _KEPT:
            self._waiting.pop(next(iter(self._waiting))).discard()
        return number

    def take_in(self, number: str, name: str, *, replace: bool) -> str:
        if (upload := self._waiting.pop(number, None)) is None:
            raise FlagdiffError("this upload is no longer here; upload it again")
        try:
            if replace and not name:
                raise FlagdiffError("give the name of the project to replace")
            return self._projects.import_(upload.path, name or None, replace=replace).name
        finally:
            upload.discard()
