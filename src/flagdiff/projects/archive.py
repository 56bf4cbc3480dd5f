"""A project as one zip. One that is read may come from a stranger, so nothing in it is trusted."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.model import fields
from flagdiff.model.baseline import Baseline, Cover, Entry
from flagdiff.model.settings import Limits
from flagdiff.pipeline import api
from flagdiff.projects import history, layout
from flagdiff.projects.project import Mark, Project
from flagdiff.readers import capture, formats
from flagdiff.readers.files import BOUNDED_METHODS, MB, File, PastLimit, Store
from flagdiff.shapes.secrets import MASKED, Mask
from flagdiff.storage import baselines, files, reports, suggestions

Shown = TypeVar("Shown", Cover, Entry)

VERSION = 1
MANIFEST = "flagdiff-project.json"

_RUN = re.compile(rf"{layout.RUNS}/{layout.NAME.pattern}\.zip", re.ASCII)
_PAST = re.compile(rf"{layout.HISTORY}/[1-9][0-9]{{0,8}}/({re.escape(history.ENTRY)}|{re.escape(history.REPORT)})")
_OWN = (layout.SETTINGS, layout.BASELINE, layout.BLUEPRINT, *layout.COPIES.values())
_MOST_FILES = 1000
_MOST_RATIO = 20  # for a run, which is a zip already


class Manifest(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    name: str
    files: list[str]  # tells a lost baseline or run from one that was never there


def pack(project: Project, target: Path) -> list[str]:
    """Writes only what can be imported again. Says which past comparisons it left out."""
    settings, runs = project.settings(), project.runs()
    for run in runs:
        if late := set(settings.mask) - set(run.head.mask):
            raise FlagdiffError(
                f'{run.path}: was captured before the settings masked "{min(late)}"; capture {run.label} again'
            )
    paths = [project.settings_path, project.folder / layout.BLUEPRINT]
    paths += [run.path for run in runs]
    members: dict[str, Path | bytes] = {
        path.relative_to(project.folder).as_posix(): path for path in paths if path.exists()
    }
    if baselines.exists(project.baseline_path):
        baseline = _masked(baselines.load(project.baseline_path), settings.mask)
        members[layout.BASELINE] = baselines.in_one_piece(baseline)
    left_out = []
    for entry in project.history():
        past = f"{layout.HISTORY}/{entry.number}"
        try:
            project.report(entry.number)
        except FlagdiffError as error:
            left_out.append(f"comparison {entry.number} is left out: {error}")
            continue
        if late := set(settings.mask) - set(entry.mask):
            left_out.append(f'comparison {entry.number} is left out: it may show "{min(late)}", which is masked now')
            continue
        members[f"{past}/{history.ENTRY}"] = reports.to_json(entry)
        members[f"{past}/{history.REPORT}"] = project.report_path(entry.number)
    members |= {layout.COPIES[key]: files.read_bytes(Path(named)) for key, named in settings.files.items()}
    if target.resolve().is_relative_to(project.folder.resolve()):
        raise FlagdiffError(f"{target}: is inside the project; write the export elsewhere")
    if target.exists() and not _is_export(target):
        raise FlagdiffError(f"{target}: exists, and is not an earlier export; give another file")
    _check_parts(project, settings.limits)
    with files.draft(target) as draft:
        with zipfile.ZipFile(draft, "x", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(MANIFEST, reports.to_json(Manifest(name=project.name, files=list(members))))
            for name, content in members.items():
                if isinstance(content, bytes):
                    archive.writestr(name, content)
                else:
                    archive.write(content, name, zipfile.ZIP_STORED if _RUN.fullmatch(name) else None)
        files.commit(draft, target)
    return left_out


def _masked(baseline: Baseline, names: tuple[str, ...]) -> Baseline:
    """Its example values as a report would show them now: they may have been accepted before `mask` named them."""
    theirs, usual = Mask(names), Mask()

    def masked(one: Shown) -> Shown:
        try:
            steps = fields.parse(one.field) if one.field else ()
        except ValueError:  # edited by hand, so there is no telling what it names
            return replace(one, before=MASKED, after=MASKED)
        before, after = (theirs.value(side, steps=steps) for side in (one.before, one.after))
        is_named = [before, after] != [usual.value(side, steps=steps) for side in (one.before, one.after)]
        return replace(one, before=before, after=after) if is_named else one

    changes = [replace(change, covers=list(map(masked, change.covers))) for change in baseline.changes]
    return replace(baseline, accepted=list(map(masked, baseline.accepted)), changes=changes) if names else baseline


def raised_limits(theirs: Limits, mine: Limits) -> list[str]:
    return [f"limits.{key}" for key, asked in asdict(theirs).items() if asked > getattr(mine, key)]


def _check_parts(project: Project, limits: Limits) -> None:
    """The settings, the baseline and every call can be read, within these limits whatever the project's own allow."""
    settings = project.settings()
    decoder = api.options_of(replace(settings, limits=limits), raw=True, include_chaos=False).decoder
    is_raised = raised_limits(settings.limits, limits)
    if project.baseline_path.exists():
        baselines.load(project.baseline_path)
    suggestions.check_blueprint(project.folder / layout.BLUEPRINT)
    unpacked = 0
    with closing(Store(limits)) as store:
        for run in project.runs():
            found = formats.survey(store, File(str(run.path), (), ""))
            if found.problem:
                raise FlagdiffError(found.problem)
            _check_total(run.path, unpacked := unpacked + found.unpacked, limits)
            is_repeated = len({part.file[1] for part in found.parts}) < len(found.parts)
            if is_repeated or {part.format for part in found.parts} != {"capture"}:
                raise FlagdiffError(f"{run.path}: not a captured run")
            for part in found.parts:
                exchanges = formats.read(store, [part], assets=True)
                for exchange in exchanges if is_raised else ():  # no comparison will hold its bodies to these limits
                    named = replace(exchange, source=str(run.path))
                    with suppress(RecursionError):
                        decoder.request(named)
                        decoder.response(named)


def _check_total(file: object, size: int, limits: Limits) -> None:
    if size > limits.unpacked_mb * MB:
        raise PastLimit(file, f"the project unpacks to more than {limits.unpacked_mb} MB", "unpacked_mb")


def _is_export(path: Path) -> bool:
    with suppress(OSError, ValueError, zipfile.BadZipFile):
        if path.is_file():
            with zipfile.ZipFile(path) as archive:
                return MANIFEST in archive.NameToInfo
    return False


class Export:
    """Opening it checks its names and sizes; `unpack` checks all the rest."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self._file, self._limits, self._store = File(str(path), (), ""), limits, Store(limits)

    def __enter__(self) -> "Export":
        try:
            with _naming(self._file):
                self._check_directory()
        except BaseException:
            self._store.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    def _check_directory(self) -> None:
        if not self._store.head(self._file, 4).startswith(b"PK"):
            raise ValueError("not a zip")
        entries = self._store.archive(self._file).infolist()
        if entries and all(info.header_offset for info in entries):  # the directory found is that of a run inside it
            raise ValueError("the zip is cut off or corrupt")
        listed = [info for info in entries if not info.is_dir()]
        if MANIFEST not in (names := [info.filename for info in listed]):
            raise ValueError("not an exported project; make one with: flagdiff project export NAME")
        manifest = capture.load_versioned(self._store.read(self._file.member(MANIFEST), "body_mb"), Manifest, VERSION)
        if not layout.NAME.fullmatch(manifest.name):
            raise ValueError(f'"{manifest.name[:80]}" cannot be a project\'s name')
        self.name, self._members = manifest.name, [info for info in listed if info.filename != MANIFEST]
        if len(names) > _MOST_FILES or len(set(map(str.lower, names))) < len(names):
            raise ValueError("holds too many files for a project, or one file twice")
        if lacking := set(manifest.files) - set(names):
            raise ValueError(f"lacks {min(lacking)[:80]}")
        for info in self._members:
            name, is_run = info.filename, _RUN.fullmatch(info.filename)
            if not (is_run or name in _OWN or _PAST.fullmatch(name)) or name not in manifest.files:
                raise ValueError(f'holds "{name[:80]}", which is no part of a project')
            if info.compress_type not in BOUNDED_METHODS:
                raise ValueError(f"{name} is compressed with another method than deflate")
            if not is_run:
                self._store.check_size(self._file.member(name), info.file_size, "file_mb")
            elif info.file_size > _MOST_RATIO * min(info.compress_size, Path(self._file.path).stat().st_size):
                raise ValueError(f"{name} unpacks to far more than a captured run can")
        _check_total(self._file, sum(info.file_size for info in self._members), self._limits)

    def unpack(self, folder: Path) -> None:
        files.write_atomically(folder / layout.MARK, reports.to_json(Mark()))
        if sum(info.file_size for info in self._members) > shutil.disk_usage(folder).free // 2:
            raise FlagdiffError(f"{self._file}: unpacks to more than half of the disk's free space")
        for info in self._members:
            (path := folder / info.filename).parent.mkdir(parents=True, exist_ok=True)
            try:
                with self._store.archive(self._file).open(info) as member, path.open("xb") as copy:
                    shutil.copyfileobj(member, copy, MB)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
                raise FlagdiffError(f"{self._file}: the zip is corrupt at {info.filename}") from None
        try:
            self._check_content(Project(folder))
        except FlagdiffError as error:
            raise FlagdiffError(str(error).replace(str(folder), str(self._file))) from None

    def _check_content(self, project: Project) -> None:
        for key in project.settings().files:
            if not (project.folder / layout.COPIES[key]).exists():
                raise FlagdiffError(f"{project.settings_path}: {key}: names a file that is not in the export")
        for number in history.numbers(project.folder / layout.HISTORY):
            path = project.report_path(number).with_name(history.ENTRY)
            if path.exists() and layout.load(path, history.Entry, history.VERSION).number != number:
                raise FlagdiffError(f"{project.folder}: its history is numbered wrongly")
            project.report(number)
        _check_parts(project, self._limits)


@contextmanager
def _naming(file: File) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, RecursionError) as error:
        raise FlagdiffError(f"{file}: {text.explain(error)}") from None
