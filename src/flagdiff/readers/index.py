"""Finds and surveys every file of a run."""

import hashlib
import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from flagdiff.errors import FlagdiffError
from flagdiff.model.left_out import OUTSIDE
from flagdiff.model.settings import Limits
from flagdiff.readers.files import MB, File, PastLimit, is_within
from flagdiff.readers.formats import STRAY
from flagdiff.readers.playwright import NO_TRAFFIC
from flagdiff.readers.survey import Attempt, Part, Survey, span

_FULL_TRAFFIC = ("raw.jsonl", "raw_rr.jsonl")

Surveyor = Callable[[list[File]], Iterable[Survey]]


@dataclass
class RunIndex:
    label: str
    parts: list[Part] = field(default_factory=list)
    roots: list[Path] = field(default_factory=list)
    files: list[File] = field(default_factory=list)  # on disk
    skipped: Counter[str] = field(default_factory=Counter)
    problems: dict[str, str] = field(default_factory=dict)  # file name -> error
    shards: set[str] = field(default_factory=set)  # where it has several folders, their names start its files' names
    hooks: dict[tuple[str, int], list[Part]] = field(default_factory=dict)  # owner and line -> every execution

    @property
    def span(self) -> tuple[float, float]:
        return span(moment for part in self.parts for moment in (part.start, part.end))

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(sorted(part.digest for part in self.parts)).encode()).hexdigest()[:16]


def list_run(label: str, roots: list[Path]) -> RunIndex:
    """With only its files on disk."""
    run = RunIndex(label, roots=roots)
    run.shards = {root.name for root in roots} if len({root.name for root in roots}) > 1 else set()
    run.files = [file for root in roots for file in _files(root, root.name if run.shards else "", run.skipped)]
    return run


def index_run(run: RunIndex, limits: Limits, surveyor: Surveyor) -> RunIndex:
    """Raises FlagdiffError where the run holds no recording at all, or passes a limit."""
    shown, pending = ", ".join(map(str, run.roots)), run.files
    attempts: dict[File, Attempt] = {}
    doubtful: dict[File, str] = {}
    unpacked = members = 0
    while pending:
        surveys = {}
        for file, found in zip(pending, surveyor(pending), strict=True):
            surveys[file] = found
            unpacked, members = unpacked + found.unpacked, members + len(found.inner)
            if unpacked > limits.unpacked_mb * MB:
                raise PastLimit(file, f"the run unpacks to more than {limits.unpacked_mb} MB", "unpacked_mb")
            if members > limits.members:
                raise PastLimit(file, f"the run's archives hold more than {limits.members} files", "members")
        for body in {body for found in surveys.values() for body in found.attached}:
            surveys.pop(body, None)
        for file, found in surveys.items():
            run.parts += found.parts
            run.skipped.update(found.skipped)
            attempts.update(found.attempts)
            if found.may_be_stray:
                doubtful[file] = found.problem
            elif found.problem:
                run.problems[file.name] = found.problem
            for lacking in (trace for trace in found.attempts if trace not in surveys):
                run.problems[lacking.name] = f"{lacking}: the report names this trace, but it is not there"
        pending = [inner for found in surveys.values() for inner in found.inner]
    _sort_out(doubtful, attempts, run)
    parts = [_with_attempt(part, attempts.get(part.file)) for part in _without_slices(run.parts, run.skipped)]
    run.parts = _without_copies(parts, run.skipped)
    if not any(part.digest for part in run.parts):
        raise FlagdiffError(next(iter(run.problems.values()), f"{shown}: {_why_nothing(run)}"))
    return run


def _files(root: Path, prefix: str, skipped: Counter[str]) -> Iterator[File]:
    if root.is_file():
        yield File(str(root), (), prefix)
        return
    if not root.is_dir():
        raise FlagdiffError(f"{root}: {'not a file or a folder' if root.exists() else 'no such file or folder'}")
    pending = [(str(root), prefix)]
    while pending:
        folder, relative = pending.pop()
        try:
            entries, inner = sorted(os.scandir(folder), key=attrgetter("name")), []
        except OSError as error:
            raise FlagdiffError(f"{error.filename}: {error.strerror}") from None
        for entry in entries:
            path, name = entry.name if folder == "." else entry.path, posixpath.join(relative, entry.name)
            if entry.is_symlink() and not is_within(Path(path), root):
                skipped[OUTSIDE] += 1
            elif entry.is_dir(follow_symlinks=False):
                inner.append((path, name))
            elif Path(path).is_file() if entry.is_symlink() else entry.is_file():  # a link may lead round in a circle
                yield File(path, (), name)
        pending += reversed(inner)


def _sort_out(doubtful: dict[File, str], attempts: dict[File, Attempt], run: RunIndex) -> None:
    """A damaged file was a recording if a report names it, or if it lies where this run keeps its recordings.

    Playwright's own files are known by their names, so they say nothing of their neighbours: a test's broken upload.
    """
    places = set()
    for part in run.parts if doubtful else ():
        steps = part.file.name.split("/")
        is_known = part.file in attempts or steps[-1].startswith("trace")
        places |= {_place(steps[:end]) for end in range(1, len(steps) + (not is_known))}
    for file, problem in doubtful.items():
        if file in attempts or not run.parts or _place(file.name.split("/")) in places:
            run.problems[file.name] = problem
        else:
            run.skipped[STRAY] += 1


def _place(steps: list[str]) -> tuple[int, str]:
    return len(steps), posixpath.splitext(steps[-1])[1].lower()


def _without_slices(parts: list[Part], skipped: Counter[str]) -> Iterator[Part]:
    """A snapshot's folder holds its full traffic in one file, and slices of it in others."""
    places = [posixpath.split(part.file.name) for part in parts]
    snapshots = {folder for folder, name in places if name in _FULL_TRAFFIC}
    for part, (folder, name) in zip(parts, places, strict=True):
        if part.format == "rrpair" and folder in snapshots and name.endswith(".jsonl") and name not in _FULL_TRAFFIC:
            skipped["slices of a snapshot"] += 1
        else:
            yield part


def _without_copies(parts: list[Part], skipped: Counter[str]) -> list[Part]:
    """An artifact often holds test-results/ and a report, each with every trace. The report's copy knows more."""
    best: dict[object, Part] = {}
    for part in parts:
        key = (part.title, part.digest, part.begins) if part.whole_attempt else id(part)
        if key not in best or (best[key].project is None and part.project is not None):
            best[key] = part
    if len(best) < len(parts):
        skipped["copies of a trace"] += len(parts) - len(best)
    return list(best.values())


def _with_attempt(part: Part, attempt: Attempt | None) -> Part:
    return replace(part, project=attempt.project, retry=attempt.retry) if attempt else part


def _why_nothing(run: RunIndex) -> str:
    if run.skipped[NO_TRAFFIC]:
        return "no trace holds network data; Playwright records it only with the trace's `snapshots` setting on"
    if others := {why: count for why, count in run.skipped.items() if why != STRAY}:
        return "no HTTP traffic, only " + " and ".join(f"{count} {why}" for why, count in sorted(others.items()))
    if not run.skipped:
        return "it is empty" if run.roots[0].is_file() else "the folder is empty"
    return "no Playwright trace, HAR file, Newman report or proxymock RRPair found"
