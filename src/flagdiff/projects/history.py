"""A project's past comparisons: a numbered folder for each, with its report and a few lines about it."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from flagdiff.errors import FlagdiffError
from flagdiff.model.report import Cause, Gate, Report, Verdict
from flagdiff.projects import layout
from flagdiff.storage import files, reports

VERSION = 1
KEPT = 20
ENTRY, REPORT = "entry.json", "report.json"


class Entry(Struct, frozen=True, kw_only=True):
    """What a list of comparisons shows, without opening their reports."""

    version: int = VERSION
    number: int
    compared: str  # ISO 8601, in UTC
    runs: list[str]
    controls: list[str]
    verdict: Verdict
    new: int
    known: int
    mask: tuple[str, ...] = ()  # the user's own secret names that its report hides


class _Changes(Struct):
    causes: list[Cause] = []


class Outline(Struct):
    """The little of a report that a list needs; the rest is not decoded."""

    gate: Gate = Gate()
    comparisons: list[_Changes] = []

    @property
    def changes(self) -> Counter[str]:
        """The blocking ones, each once: "new", "bugs", and "known" for those that are intended."""
        rows = {
            (row.id or row.findings[0], "bugs" if row.bug else row.state)
            for comparison in self.comparisons
            for row in comparison.causes
            if row.blocking and row.findings
        }
        return Counter(state for _, state in rows)


def outline(report: Path) -> Outline:
    try:
        return msgspec.json.decode(files.read_bytes(report), type=Outline)
    except (FlagdiffError, msgspec.DecodeError):  # opening the comparison says what is wrong
        return Outline()


def numbers(folder: Path) -> list[int]:
    """The newest first."""
    names = (path.name for path in folder.glob("[1-9]*"))
    return sorted((int(name) for name in names if name.isascii() and name.isdecimal()), reverse=True)


def entries(folder: Path) -> list[Entry]:
    """An entry that is lost or damaged is made again from its report. Without that either, it is left out."""
    found = []
    for number in numbers(folder):
        past = folder / str(number)
        try:
            found.append(layout.load(past / ENTRY, Entry, VERSION))
        except FlagdiffError:
            with suppress(FlagdiffError, OSError):
                compared = layout.moment((past / REPORT).stat().st_mtime)
                found.append(_entry(reports.load_report(past / REPORT), number, compared, ()))
    return found


def _entry(report: Report, number: int, compared: str, mask: tuple[str, ...]) -> Entry:
    return Entry(
        number=number,
        compared=compared,
        runs=[run.label for run in report.runs],
        controls=[run.label for run in report.controls],
        verdict=report.verdict,
        new=sum(one.summary.new for one in report.comparisons),
        known=sum(one.summary.known for one in report.comparisons),
        mask=mask,
    )


def add(folder: Path, report: Report, mask: tuple[str, ...] = ()) -> Entry:
    with files.draft(folder / "comparison") as draft:
        files.write_atomically(draft / REPORT, reports.to_json(report))
        while True:
            entry = _entry(report, max(numbers(folder), default=0) + 1, layout.now(), mask)
            files.write_atomically(draft / ENTRY, reports.to_json(entry))
            try:
                draft.rename(folder / str(entry.number))
                break
            except OSError:
                if not (folder / str(entry.number)).exists():  # else another comparison took the number first
                    raise
    for number in numbers(folder)[KEPT:]:
        with suppress(FlagdiffError):  # or dropped the same old one
            layout.remove(folder / str(number))
    return entry
