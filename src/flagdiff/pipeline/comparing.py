"""Compares every pair of runs, test by test."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

from flagdiff.comparison.findings.tally import Tally
from flagdiff.comparison.options import Options
from flagdiff.comparison.study import Study, controls_of
from flagdiff.gate.join import MOST_VIEWS, Joiner
from flagdiff.model.report import Comparison, Report
from flagdiff.pipeline import runs
from flagdiff.pipeline.runs import TESTS_A_BATCH, Census, Job, Progress, Source
from flagdiff.pipeline.workers import Context, Workers


def compare_runs(
    sources: list[Source], controls: list[Source], options: Options, jobs: int | None, progress: Progress
) -> Report:
    """A report that still needs its baseline and its verdict."""
    labels = [source.label for source in sources]
    joiners = [Joiner(*pair) for pair in combinations(labels, 2)]
    census = Census()
    with Workers(options, jobs) as workers:
        indexes, tests = runs.survey([*sources, *controls], options.settings.limits, workers, progress)
        views = max(MOST_VIEWS * TESTS_A_BATCH // max(len(tests), TESTS_A_BATCH), 2 * TESTS_A_BATCH)  # a batch's share
        for done, (parts, counted) in enumerate(
            workers.map(partial(_compare_batch, labels, views), tests, TESTS_A_BATCH), 1
        ):
            progress("comparing tests", min(done * TESTS_A_BATCH, len(tests)), len(tests))
            census.update(counted)
            for joiner, part in zip(joiners, parts, strict=True):
                joiner.add(part)
    described = census.describe(indexes)
    comparisons = [joiner.result() for joiner in joiners]
    return Report(runs=described[: len(sources)], controls=described[len(sources) :], comparisons=comparisons)


def _compare_batch(
    labels: list[str], views: int, context: Context, jobs: Sequence[Job]
) -> tuple[list[Comparison], Census]:
    options = context.options
    tallies = {(a, b): Tally(labels[a], labels[b], options, views) for a, b in combinations(range(len(labels)), 2)}
    census = Census()
    for job in jobs:
        recordings, damaged = runs.load(context, job, census)
        # A test that failed stopped early, and the calls that it never made are no evidence.
        sound = [recordings[at] for at in range(len(labels), len(recordings)) if not job.failed(at)]
        controls = None if options.raw else controls_of(job.test, recordings[0], sound, options)
        for (a, b), tally in tallies.items():
            study = Study(job.test, recordings[a], recordings[b], options, controls, from_first_run=a == 0)
            tally.add(study, unreadable=not {a, b}.isdisjoint(damaged))
            if failed := [labels[at] for at in (a, b) if job.failed(at)]:
                where = "on both sides" if len(failed) == 2 else f"in {failed[0]}"
                tally.notes.append(f"a test failed {where}, so its later calls may be missing: {job.test}")
    return [tally.result() for tally in tallies.values()], census
