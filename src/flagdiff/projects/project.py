"""One project: its runs, its comparisons, and the settings and baseline that they use."""

import os
import secrets
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.model.drift import Drift, Sensitivity
from flagdiff.model.report import FailOn, Report
from flagdiff.model.settings import Limits, Settings
from flagdiff.pipeline import api, drifting
from flagdiff.pipeline.runs import Progress
from flagdiff.pipeline.sources import RunSource, sources_of
from flagdiff.projects import history, layout
from flagdiff.projects.history import Entry
from flagdiff.readers import capture
from flagdiff.readers.files import File, Store
from flagdiff.storage import baselines, files, reports
from flagdiff.storage import settings as settings_file

VERSION = 1

_KEY_BYTES = 32


class Mark(Struct, frozen=True):
    """Makes a folder a project."""

    version: int = VERSION


class StoredRun(NamedTuple):
    label: str
    path: Path
    head: capture.Head


class Project:
    """Get one from `Projects`. Every method raises FlagdiffError on bad input, and then has changed nothing."""

    def __init__(self, folder: Path) -> None:
        layout.load(folder / layout.MARK, Mark, VERSION)
        self.name, self.folder = folder.name, folder
        self.settings_path = folder / layout.SETTINGS  # need not exist, nor does the baseline
        self.baseline_path = folder / layout.BASELINE

    def settings(self) -> Settings:
        """Only the project's own, so that it gives the same report wherever it is."""
        found = settings_file.load(self.settings_path) if self.settings_path.exists() else Settings()
        copies = {key: self.folder / layout.COPIES[key] for key in found.files}
        return replace(found, **{key: str(copy) for key, copy in copies.items() if copy.exists()})

    def labels(self) -> list[str]:
        return sorted(
            path.stem for path in (self.folder / layout.RUNS).glob("*.zip") if layout.NAME.fullmatch(path.stem)
        )

    def runs(self) -> list[StoredRun]:
        """In the order in which the labels were first captured."""
        return sorted(map(self.run, self.labels()), key=lambda run: run.head.position)

    def controls(self) -> list[str]:
        """Those of the last comparison that had any, as far as they are still stored."""
        last = next((entry.controls for entry in self.history() if entry.controls), [])
        return [label for label in last if label in self.labels()]

    def run(self, label: str) -> StoredRun:
        if label not in (labels := self.labels()):
            known = f"its runs are {', '.join(labels)}" if labels else "nothing is captured yet"
            raise FlagdiffError(f'project {self.name} has no run "{label[:80]}"; {known}')
        path = self._run_path(label)
        with closing(Store(Limits(members=10**7))) as store:
            try:
                return StoredRun(label, path, capture.read_head(store, File(str(path), (), "")))
            except (ValueError, OSError, RecursionError) as error:
                raise FlagdiffError(f"{path}: {text.explain(error)}") from None

    def capture(self, run: RunSource, progress: Progress | None = None) -> StoredRun:
        """Stores a recording under its label, in place of whatever had that label."""
        from flagdiff.projects.capturing import write_run

        (source,) = sources_of([run])
        target = self._run_path(source.label)
        positions = {}
        for label in self.labels():
            if label != source.label and label.lower() == source.label.lower():
                raise FlagdiffError(f'project {self.name} has a run "{label}"; labels must differ in more than case')
            with suppress(FlagdiffError):  # capturing again is how a damaged run is mended
                positions[label] = self.run(label).head.position
        position = positions.get(source.label, max(positions.values(), default=0) + 1)
        options = api.options_of(self.settings(), raw=True, include_chaos=True)
        write_run(source, target, position, self._key(), options, progress or (lambda *_: None))
        return self.run(source.label)

    def delete_run(self, label: str) -> None:
        if label not in self.labels():
            self.run(label)
        try:
            self._run_path(label).unlink()
        except OSError as error:
            raise FlagdiffError(f"{self._run_path(label)}: {text.explain(error)}") from None

    def compare(
        self,
        labels: Sequence[str] = (),
        *,
        control: Sequence[str] = (),
        fail_on: FailOn = "new",
        raw: bool = False,
        include_chaos_affected: bool = False,
        semantic: bool = False,
        jobs: int | None = None,
        progress: Progress | None = None,
        amend: Callable[[Report], Report] = lambda report: report,
    ) -> tuple[Entry, Report]:
        """Compares these runs, or all but the controls, and keeps the report in the history as `amend` leaves it."""
        control = control or ([] if labels else self.controls())
        chosen, controls = self._chosen(labels, control), list(map(self.run, control))
        settings = self.settings()
        report = api.compare(
            *(run[:2] for run in chosen),
            control=[run[:2] for run in controls],
            baseline=self.baseline_path if baselines.exists(self.baseline_path) else None,
            config=settings,
            fail_on=fail_on,
            raw=raw,
            include_chaos_affected=include_chaos_affected,
            semantic=semantic,
            jobs=jobs,
            progress=progress,
        )
        report = amend(replace(report, warnings=[*_warnings([*chosen, *controls]), *report.warnings]))
        return history.add(self.folder / layout.HISTORY, report, settings.mask), report

    def drift(
        self,
        labels: Sequence[str] = (),
        *,
        sensitivity: Sensitivity = "normal",
        include_chaos_affected: bool = False,
        jobs: int | None = None,
    ) -> Drift:
        chosen = self._chosen(labels, ())
        found = drifting.drift(
            *(run[:2] for run in chosen),
            sensitivity=sensitivity,
            config=self.settings(),
            include_chaos_affected=include_chaos_affected,
            jobs=jobs,
        )
        return replace(found, warnings=[*_warnings(chosen), *found.warnings])

    def history(self) -> list[Entry]:
        """The newest first."""
        return history.entries(self.folder / layout.HISTORY)

    def report_path(self, number: int | None = None) -> Path:
        """The report of a past comparison; without a number, of the last."""
        kept = history.numbers(self.folder / layout.HISTORY)
        if not kept:
            raise FlagdiffError(f"project {self.name} has no comparison yet")
        if number is not None and number not in kept:
            raise FlagdiffError(f"project {self.name} has no comparison {number}; it keeps {kept[-1]} to {kept[0]}")
        return self.folder / layout.HISTORY / str(number or kept[0]) / history.REPORT

    def report(self, number: int | None = None) -> Report:
        return reports.load_report(self.report_path(number))

    def _chosen(self, labels: Sequence[str], control: Sequence[str]) -> list[StoredRun]:
        chosen = list(map(self.run, labels)) or [run for run in self.runs() if run.label not in control]
        if len(chosen) < 2 and not labels:
            raise FlagdiffError(
                f"project {self.name} needs two runs to compare; add one with: "
                f"flagdiff project capture {self.name} LABEL=PATH"
            )
        return chosen

    def _run_path(self, label: str) -> Path:
        return self.folder / layout.RUNS / f"{layout.checked(label, 'label')}.zip"

    def _key(self) -> bytes:
        """Made at the first capture. It is in no export, and Git is told to leave it."""
        path = self.folder / layout.KEY
        if not path.exists():
            if not (ignore := self.folder / ".gitignore").exists():
                files.write_atomically(ignore, f"/{layout.KEY}\n")
            with files.draft(path) as draft:
                draft.touch(0o600)
                draft.write_bytes(secrets.token_bytes(_KEY_BYTES))
                try:
                    os.link(draft, path)  # of two first captures at once, both use the winner's
                except OSError:
                    if not path.exists():  # a file system without links
                        draft.replace(path)
        if len(key := files.read_bytes(path)) != _KEY_BYTES:
            raise FlagdiffError(f"{path}: the key is damaged; delete it, and capture every run again")
        return key


def _warnings(runs: list[StoredRun]) -> list[str]:
    if other := next((run for run in runs if run.head.key_id != runs[0].head.key_id), None):
        return [
            f"{runs[0].label} and {other.label} were captured in different copies of the project, so a credential "
            "that is the same in both looks changed; capture both here for an exact result"
        ]
    return []
