"""Compares every pair of runs, test by test."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

from flagdiff.comparison.findings.tally import Tally
from flagdiff.comparison.lending import Ledger
from flagdiff.comparison.noise.lent import Lent, Provenances, Seeded
from flagdiff.comparison.options import Options
from flagdiff.comparison.study import Study, controls_of
from flagdiff.gate.join import MOST_VIEWS, Joiner
from flagdiff.model.report import Comparison, Report
from flagdiff.pipeline import runs
from flagdiff.pipeline.runs import TESTS_A_BATCH, Census, Job, Progress
from flagdiff.pipeline.sources import Source
from flagdiff.pipeline.workers import Context, Workers


class _Batch(NamedTuple):
    jobs: Sequence[Job]
    lent: list[dict[str, Provenances]]  # for each pair of runs, by test


class _Result(NamedTuple):
    parts: list[Comparison]  # for each pair of runs, as are the ledgers
    ledgers: list[Ledger]
    census: Census


def compare_runs(
    sources: list[Source], controls: list[Source], options: Options, jobs: int | None, progress: Progress
) -> Report:
    """A report that still needs its baseline and its verdict.

    Hooks are studied first, and then each test by itself. A batch is compared once more if other tests turn out to
    know a value that it doubts.
    """
    labels = [source.label for source in sources]
    joiners = [Joiner(*pair) for pair in combinations(labels, 2)]
    known, census = [Ledger() for _ in joiners], Census()

    def join(result: _Result) -> None:
        for joiner, part in zip(joiners, result.parts, strict=True):
            joiner.add(part)

    def learn(ledgers: list[Ledger]) -> None:
        for ours, theirs in zip(known, ledgers, strict=True):
            ours.take_over(theirs)

    with Workers(options, jobs) as workers:
        indexes, tests = runs.survey([*sources, *controls], options.settings.limits, workers, progress)
        batches = [_Batch(some, [{} for _ in joiners]) for some in runs.in_batches(tests, TESTS_A_BATCH)]
        for ledgers in workers.map(_study_hook, [] if options.raw else runs.hooks(indexes[: len(sources)])):
            learn(ledgers)
        views = max(MOST_VIEWS // max(len(batches), 1), 2 * TESTS_A_BATCH)  # a batch's share
        work = partial(_compare_batch, labels, views, [ledger.seeded for ledger in known])
        doubtful: list[tuple[_Batch, _Result]] = []
        for done, (batch, result) in enumerate(zip(batches, workers.map(work, batches), strict=True), 1):
            progress("comparing tests", min(done * TESTS_A_BATCH, len(tests)), len(tests))
            census.update(result.census)
            learn(result.ledgers)
            if any(ledger.doubts for ledger in result.ledgers):
                doubtful.append((batch, result))
            else:
                join(result)
        for ledger in known:
            ledger.close()
        again = []
        for batch, result in doubtful:
            if any(lent := [ours.settling(theirs) for ours, theirs in zip(known, result.ledgers, strict=True)]):
                again.append(_Batch(batch.jobs, lent))
            else:
                join(result)
        for done, result in enumerate(workers.map(work, again), 1):
            progress("comparing batches again, with what other tests showed", done, len(again))
            join(result)
    described = census.describe(indexes)
    comparisons = [joiner.result() for joiner in joiners]
    return Report(runs=described[: len(sources)], controls=described[len(sources) :], comparisons=comparisons)


def _compare_batch(labels: list[str], views: int, seeded: list[Seeded], context: Context, batch: _Batch) -> _Result:
    options, census = context.options, Census()
    pairs = list(combinations(range(len(labels)), 2))
    tallies = [Tally(labels[a], labels[b], options, views) for a, b in pairs]
    ledgers = [Ledger() for _ in pairs]
    for job in batch.jobs:
        recordings, damaged = runs.load(context, job, census)
        # A test that failed stopped early, and the calls that it never made are no evidence.
        sound = [recordings[at] for at in range(len(labels), len(recordings)) if not job.failed(at)]
        controls = None if options.raw else controls_of(job.test, recordings[0], sound, options)
        for (a, b), tally, ledger, provenances, ids in zip(pairs, tallies, ledgers, batch.lent, seeded, strict=True):
            lent = Lent(provenances.get(job.test, {}), ids)
            study = Study(job.test, recordings[a], recordings[b], options, controls, lent=lent, from_first_run=a == 0)
            tally.add(study, unreadable=not {a, b}.isdisjoint(damaged))
            if not options.raw:
                ledger.add(study)
            if failed := [labels[at] for at in (a, b) if job.failed(at)]:
                where = "on both sides" if len(failed) == 2 else f"in {failed[0]}"
                tally.notes.append(f"a test failed {where}, so its later calls may be missing: {job.test}")
    return _Result([tally.result() for tally in tallies], ledgers, census)


def _study_hook(context: Context, hook: runs.Hook) -> list[Ledger]:
    """A test may have run on any worker in either run, so any execution of a hook may answer to any other."""
    ledgers = []
    for before, after in combinations(runs.load_executions(context, hook), 2):
        ledgers.append(ledger := Ledger())
        for one, two in product(before, after):
            ledger.add_hook(Study(hook.owner, one, two, context.options))
    return ledgers
