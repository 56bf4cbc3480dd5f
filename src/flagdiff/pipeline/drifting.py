"""Drift between runs, paired just as `compare` pairs them."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import get_args

from flagdiff.comparison.drift import DriftTally
from flagdiff.comparison.observe.observer import Observer
from flagdiff.errors import FlagdiffError
from flagdiff.model.drift import Drift, Sensitivity
from flagdiff.model.settings import Settings
from flagdiff.pipeline import runs as reading
from flagdiff.pipeline.api import options_of
from flagdiff.pipeline.runs import TESTS_A_BATCH, Census, Job, Progress
from flagdiff.pipeline.sources import RunSource, StrPath, sources_of
from flagdiff.pipeline.workers import Context, Workers


def drift(
    *runs: RunSource,
    sensitivity: Sensitivity = "normal",
    config: StrPath | Settings | None = None,
    include_chaos_affected: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Drift:
    """Lists every request and response field that differs within a pair of calls, over every pair of runs.

    Of the settings, it uses those that say what to read, pair and mask. Raises FlagdiffError if nothing pairs.
    """
    if len(runs) < 2:
        raise FlagdiffError("give at least two runs")
    if sensitivity not in get_args(Sensitivity):
        raise FlagdiffError(f'sensitivity must be permissive, normal or strict, not "{sensitivity}"')
    options = options_of(config, raw=True, include_chaos=include_chaos_affected)
    sources, progress = sources_of(runs), progress or (lambda *_: None)
    labels = [source.label for source in sources]
    tally, census = DriftTally(), Census()
    with Workers(options, jobs) as workers:
        indexes, tests = reading.survey(sources, options.settings.limits, workers, progress)
        batches = reading.in_batches(tests, TESTS_A_BATCH)
        for done, (part, counted) in enumerate(workers.map(partial(_batch, labels), batches), 1):
            progress("comparing tests", min(done * TESTS_A_BATCH, len(tests)), len(tests))
            tally.update(part)
            census.update(counted)
    described = census.describe(indexes)
    if problem := next((problem for run in described for problem in run.problems), None):
        raise FlagdiffError(problem)
    if not tally.pairs:
        raise FlagdiffError(f"{' and '.join(labels)}: no call of one run pairs with a call of another")
    return Drift(
        sensitivity=sensitivity,
        runs=described,
        pairs=tally.pairs,
        unpaired=tally.unpaired,
        warnings=[f"{tally.unread} pairs have a response body that is lost or cut off"] if tally.unread else [],
        recommendations=tally.recommendations(sensitivity),
    )


def _batch(labels: list[str], context: Context, jobs: Sequence[Job]) -> tuple[DriftTally, Census]:
    tally, census = DriftTally(), Census()
    for job in jobs:
        recordings, _ = reading.load(context, job, census)
        for a, b in combinations(range(len(labels)), 2):
            observer = Observer(job.test, (recordings[a], recordings[b]), context.options)
            tally.add(observer, context.options.settings.mask, (labels[a], labels[b]))
    return tally, census
