"""A baseline on disk: a folder with a file for each change, which git merges by itself.

A file in its place is a baseline of format 1, a whole baseline as a project holds it, or an earlier report.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from flagdiff import text
from flagdiff.errors import FlagdiffError
from flagdiff.gate import accepting
from flagdiff.model.baseline import FILE_NAME, Baseline, Change
from flagdiff.storage import reports
from flagdiff.storage.files import as_text, read_bytes, write_atomically

DEFAULT = Path(FILE_NAME)
FORMAT_ONE = "format-1.json"  # in the folder


def today() -> date:
    return datetime.now(UTC).date()


def exists(path: Path) -> bool:
    return os.path.exists(_now_at(path))  # noqa: PTH110 - never raises


def is_report(path: Path) -> bool:
    """Nothing can be accepted into an earlier report."""
    path = _file_of(path) or path
    return path.is_file() and bool(reports.sniff(as_text(read_bytes(path), path), str(path), "baseline").comparisons)


def load(path: Path, *, or_report: bool = True) -> Baseline:
    path = _now_at(path)
    if file := _file_of(path):
        return parse(read_bytes(file), str(file), or_report=or_report)
    return of_files({str(file): read_bytes(file) for file in sorted(path.glob("[!.]*.json"))})


def of_files(files: Mapping[str, bytes]) -> Baseline:
    """The files of a baseline's folder, by name."""
    parts = [parse(data, name, or_report=False) for name, data in files.items()]
    return Baseline(
        accepted=[one for part in parts for one in part.accepted],
        changes=[one for part in parts for one in part.changes],
    )


def parse(data: bytes, name: str, *, or_report: bool = True) -> Baseline:
    content = as_text(data, name)
    sniffed = reports.sniff(content, name, "baseline")
    if sniffed.comparisons and or_report:
        return accepting.of_a_report(reports.parse_report(data, name), today(), "in the earlier report", Baseline())
    if sniffed.covers:
        change = reports.typed(content, Change, name, "baseline")
        found = Baseline(changes=[change])
    elif sniffed.accepted:
        found = reports.typed(content, Baseline, name, "baseline")
    else:
        raise FlagdiffError(f"{name}: {'a report, and not' if sniffed.comparisons else 'not'} a flagdiff baseline")
    if odd := [one.id for one in found.changes if not re.fullmatch(r"[\w-]{1,64}", one.id, re.ASCII)]:
        raise FlagdiffError(f'{name}: not a valid baseline: "{odd[0]}" is no id')
    return found


def in_one_piece(baseline: Baseline) -> bytes:
    return reports.to_json({"version": 2, "accepted": baseline.accepted, "changes": baseline.changes})


def save(path: Path, old: Baseline, new: Baseline) -> None:
    """Writes only the files that differ. Call it within `locked`."""
    path = Path(os.path.realpath(path))
    if path.is_file() and (old.version == 2 or not new.changes):  # it keeps its form for as long as it can
        write_atomically(path, in_one_piece(new) if old.version == 2 else _format_one(new))
        return
    with _as_errors(path):
        _into_a_folder(path)
        before = {change.id: change for change in old.changes}
        for change in new.changes:
            if before.pop(change.id, None) != change:
                write_atomically(path / f"{change.id}.json", reports.to_json(change))
        for name in before:
            (path / f"{name}.json").unlink(missing_ok=True)
        # Git keeps no empty folder, and a baseline that is named must exist.
        if new.accepted != old.accepted or not any(path.glob("[!.]*.json")):
            write_atomically(path / FORMAT_ONE, _format_one(new))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Makes other writers wait. The lock is on the folder above, so that it leaves no file behind."""
    above = Path(os.path.realpath(path)).parent
    with _as_errors(path):
        above.mkdir(parents=True, exist_ok=True)
        descriptor = None if sys.platform == "win32" else os.open(above, os.O_RDONLY)
    try:
        if sys.platform != "win32" and descriptor is not None:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _format_one(baseline: Baseline) -> bytes:
    return reports.to_json({"version": 1, "accepted": baseline.accepted})


def _into_a_folder(path: Path) -> None:
    """A file of format 1 moves into the folder as it is. At every step, `_now_at` finds all of it."""
    waiting = _waiting(path)
    if path.is_file():
        shutil.rmtree(waiting, ignore_errors=True)
        waiting.mkdir()
        path.rename(waiting / FORMAT_ONE)
    if not path.exists() and waiting.is_dir():
        waiting.rename(path)
    path.mkdir(exist_ok=True)


def _waiting(path: Path) -> Path:
    return path.absolute().with_name(f".{path.name}.folder")


def _now_at(path: Path) -> Path:
    return _waiting(path) if path.name and not os.path.lexists(path) and os.path.isdir(_waiting(path)) else path  # noqa: PTH112


def _file_of(path: Path) -> Path | None:
    """The one file that holds it all; none for a baseline's folder."""
    if not os.path.isdir(path):  # noqa: PTH112 - never raises
        return path
    return report if (report := path / "report.json").exists() else None


@contextmanager
def _as_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise FlagdiffError(f"{path}: cannot be written ({text.explain(error)})") from None
