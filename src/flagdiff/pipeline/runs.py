"""From a run's paths to one job for each test, and from a job to its recordings."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from flagdiff.model.exchange import NO_RESPONSE, Exchange, Recording
from flagdiff.model.report import Run
from flagdiff.model.settings import Limits
from flagdiff.pipeline.shelf import Shelf
from flagdiff.pipeline.sources import Source
from flagdiff.pipeline.workers import Context, Workers
from flagdiff.readers import formats, plan
from flagdiff.readers.files import MB, File
from flagdiff.readers.index import RunIndex, index_run, list_run
from flagdiff.readers.survey import Part, Survey

T = TypeVar("T")
Progress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and how much there is

FILES_A_BATCH, TESTS_A_BATCH = 100, 20
_LARGE = 20 * MB
_MOST_EXECUTIONS = 8  # of one hook in one run


class Job(NamedTuple):
    test: str
    parts: list[list[Part]]  # for each run
    spans: list[tuple[float, float]]
    damaged: set[int]  # runs in which a file of this test's name could not be read
    stretch: Sequence[tuple[Shelf, range]] = ()  # of a long test, in each run

    def failed(self, run: int) -> bool:
        return any(part.failed for part in self.parts[run])

    def only(self, runs: Sequence[int]) -> "Job":
        parts, spans = [self.parts[at] for at in runs], [self.spans[at] for at in runs]
        return self._replace(parts=parts, spans=spans, stretch=self.stretch and [self.stretch[at] for at in runs])


class Hook(NamedTuple):
    owner: str
    executions: list[list[Part]]  # for each run
    spans: list[tuple[float, float]]


def in_batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """The batches do not depend on the number of cores, so neither do the results."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def survey(
    sources: list[Source], limits: Limits, workers: Workers, progress: Progress
) -> tuple[list[RunIndex], list[Job]]:
    runs = [list_run(label, paths) for label, paths in sources]
    batches = [some for run in runs for some in in_batches(run.files, FILES_A_BATCH)]
    on_disk = workers.map(_survey_batch, batches, heavy=_is_large(batches[0] if batches else []))  # all runs at once

    def surveyor(run: RunIndex, files: list[File]) -> Iterator[Survey]:
        some = in_batches(files, FILES_A_BATCH)
        found = islice(on_disk, len(some)) if files is run.files else workers.map(_survey_batch, some)
        for done, batch in enumerate(found, 1):
            progress(f"reading {run.label}", min(done * FILES_A_BATCH, len(files)), len(files))
            yield from batch

    runs = [index_run(run, limits, partial(surveyor, run)) for run in runs]
    plans, spans = plan.plan(runs), [run.span for run in runs]
    jobs = []
    for test in sorted({test for tests in plans for test in tests}):
        parts = [tests.get(test, []) for tests in plans]
        names = {part.file.name for some in parts for part in some}
        jobs.append(Job(test, parts, spans, {at for at, run in enumerate(runs) if not names.isdisjoint(run.problems)}))
    return runs, jobs


def _is_large(files: Sequence[File]) -> bool:
    with suppress(OSError):  # the survey will say what is wrong
        return sum(Path(file.path).stat().st_size for file in files) > _LARGE
    return False


def _survey_batch(context: Context, files: Sequence[File]) -> list[Survey]:
    return [formats.survey(context.store, file) for file in files]


class Census:
    """What was read of each run, by the run's position."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[int, str]] = Counter()
        self.problems: set[tuple[int, str]] = set()

    def update(self, other: "Census") -> None:
        self.counts.update(other.counts)
        self.problems |= other.problems

    def describe(self, indexes: list[RunIndex]) -> list[Run]:
        return [
            Run(
                label=index.label,
                exchanges=self.counts[at, "exchanges"],
                responses=self.counts[at, "responses"],
                tests=self.counts[at, "tests"],
                digest=index.digest,
                skipped=dict(sorted(index.skipped.items())),
                problems=sorted({*index.problems.values(), *(problem for run, problem in self.problems if run == at)}),
            )
            for at, index in enumerate(indexes)
        ]


def load(context: Context, job: Job, census: Census) -> tuple[list[Recording], set[int]]:
    """A test's recording in each run, and the runs in which it is damaged."""
    recordings, damaged = [], set(job.damaged)
    if context.last_read.keys().isdisjoint(map(tuple, filter(None, job.parts))):
        context.last_read.clear()
        context.options.decoder.forget()
    for at, (parts, span) in enumerate(zip(job.parts, job.spans, strict=True)):
        if job.stretch:
            shelf, calls = job.stretch[at]
            recordings.append(Recording(shelf.take(calls), *span, calls.start))
        else:
            exchanges = context.last_read[tuple(parts)] = read(context, parts, at, census)
            damaged.update([at] * (exchanges is None))
            recordings.append(Recording(exchanges or [], *span))
    return recordings, damaged


def read(
    context: Context, parts: list[Part], run: int, census: Census, keep: formats.Keep | None = None
) -> list[Exchange] | None:
    """None where a file is damaged."""
    assets = context.options.settings.page_assets
    try:
        exchanges = context.last_read.get(tuple(parts)) or formats.read(context.store, parts, assets=assets, keep=keep)
    except formats.Damaged as error:
        census.problems.add((run, str(error)))
        return None
    census.counts[run, "tests"] += bool(exchanges) and not all(part.window for part in parts)  # a hook is no test
    census.counts[run, "exchanges"] += len(exchanges)
    census.counts[run, "responses"] += sum(exchange.status != NO_RESPONSE for exchange in exchanges)
    return exchanges


def hooks(runs: list[RunIndex]) -> list[Hook]:
    """A line tells two hooks of one file apart, and may move between runs."""
    found: dict[tuple[str, int], Hook] = {}
    spans = [run.span for run in runs]
    for at, run in enumerate(runs):
        earlier: Counter[str] = Counter()
        for (owner, _), parts in sorted(run.hooks.items()):
            hook = found.setdefault((owner, earlier[owner]), Hook(owner, [[] for _ in runs], spans))
            hook.executions[at] = parts[:_MOST_EXECUTIONS]
            earlier[owner] += 1
    return list(found.values())


def load_executions(context: Context, hook: Hook) -> list[list[Recording]]:
    """For each run. A damaged trace has been reported with its own test."""
    return [
        [load(context, Job(hook.owner, [[part]], [span], set()), Census())[0][0] for part in parts]
        for parts, span in zip(hook.executions, hook.spans, strict=True)
    ]
