"""Compares every pair of runs: observes each test, joins the profile, and then judges each test by it."""

import pickle
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

from msgspec.structs import replace

from flagdiff.comparison.findings import reach
from flagdiff.comparison.findings.builder import Quotes
from flagdiff.comparison.findings.tally import Tally
from flagdiff.comparison.judge.judge import judge
from flagdiff.comparison.observe.observation import Observation
from flagdiff.comparison.observe.observer import observe
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.call import Call, calls_of
from flagdiff.comparison.pairing.routes import Route
from flagdiff.comparison.profile.profile import Profile
from flagdiff.gate.join import MOST_VIEWS, Joiner
from flagdiff.model.report import Comparison, Report
from flagdiff.pipeline import runs
from flagdiff.pipeline.runs import TESTS_A_BATCH, Census, Job, Progress
from flagdiff.pipeline.sources import Source
from flagdiff.pipeline.workers import Context, Workers


class _Batch(NamedTuple):
    """Some tests in one pair of runs. Their observations wait as bytes, which take a tenth of the memory."""

    runs: tuple[int, int]
    jobs: Sequence[Job]
    packed: bytes

    def observations(self) -> list[Observation]:
        found: list[Observation] = pickle.loads(self.packed)
        return found


def compare_runs(
    sources: list[Source], controls: list[Source], options: Options, jobs: int | None, progress: Progress
) -> Report:
    """A report that still needs its baseline and its verdict."""
    labels = [source.label for source in sources]
    profiles = {pair: Profile() for pair in combinations(range(len(sources)), 2)}
    batches: dict[tuple[int, int], list[_Batch]] = {pair: [] for pair in profiles}
    census = Census()
    with Workers(options, jobs) as workers:
        indexes, tests = runs.survey([*sources, *controls], options.settings.limits, workers, progress)
        for found in workers.map(_observe_hook, [] if options.raw else runs.hooks(indexes[: len(sources)])):
            for profile, part in zip(profiles.values(), found, strict=True):
                profile.flow.update(part.flow)
        some = runs.in_batches(tests, TESTS_A_BATCH)
        for done, (parts, counted) in enumerate(workers.map(partial(_observe, len(sources)), some)):
            progress("comparing tests", min((done + 1) * TESTS_A_BATCH, len(tests)), len(tests))
            census.update(counted)
            for (pair, profile), (packed, part) in zip(profiles.items(), parts, strict=True):
                batches[pair].append(_Batch(pair, some[done], packed))
                profile.update(part)
        workers.share(profiles)
        comparisons = [
            _judged(batches[pair], (labels[pair[0]], labels[pair[1]]), workers, progress) for pair in profiles
        ]
    described = census.describe(indexes)
    return Report(runs=described[: len(sources)], controls=described[len(sources) :], comparisons=comparisons)


def _judged(batches: list[_Batch], labels: tuple[str, str], workers: Workers, progress: Progress) -> Comparison:
    joiner, claims = Joiner(*labels), dict[str, reach.Claim]()
    views = max(MOST_VIEWS // max(len(batches), 1), 2 * TESTS_A_BATCH)  # a batch's share
    for done, (part, claimed) in enumerate(workers.map(partial(_judge, labels, views), batches), 1):
        progress("judging batches of tests", done, len(batches))
        joiner.add(part)
        claims |= claimed
    counts: Counter[tuple[reach.Chance, Route]] = Counter()
    for counted in workers.map(partial(_count, {claim.chance for claim in claims.values()}), batches if claims else []):
        counts.update(counted)
    found, comparison = reach.of(claims, counts), joiner.result()
    findings = [
        replace(one, reach=found[one.id][0], spared=found[one.id][1]) if one.id in found else one
        for one in comparison.findings
    ]
    return replace(comparison, findings=findings)


def _observe(compared: int, context: Context, jobs: Sequence[Job]) -> tuple[list[tuple[bytes, Profile]], Census]:
    options, census = context.options, Census()
    found = {pair: (list[Observation](), Profile()) for pair in combinations(range(compared), 2)}
    for job in jobs:
        recordings, damaged = runs.load(context, job, census)
        # A test that failed stopped early, and the calls that it never made are no evidence.
        sound = [recordings[at] for at in range(compared, len(recordings)) if not (job.failed(at) or options.raw)]
        for (a, b), (observations, profile) in found.items():
            observation = observe(job.test, (recordings[a], recordings[b]), options, [] if a else sound)
            observation.unreadable = not {a, b}.isdisjoint(damaged)
            if a and sound:  # the controls repeat the first run, so here they only show which fields move
                profile.variation.add_controls(observe(job.test, (recordings[0], recordings[b]), options, sound))
            profile.add(observation)
            observations.append(observation)
    return [(pickle.dumps(observations, -1), profile) for observations, profile in found.values()], census


def _observe_hook(context: Context, hook: runs.Hook) -> list[Profile]:
    """A test may have run on any worker in either run, so any execution of a hook may answer to any other."""
    profiles = []
    for before, after in combinations(runs.load_executions(context, hook), 2):
        profiles.append(profile := Profile())
        for both in product(before, after):
            profile.flow.add(observe(hook.owner, both, context.options))
    return profiles


def _judge(
    labels: tuple[str, str], views: int, context: Context, batch: _Batch
) -> tuple[Comparison, dict[str, reach.Claim]]:
    options = context.options
    tally = Tally(*labels, options, views)
    for job, observation in zip(batch.jobs, batch.observations(), strict=True):
        quotes = Quotes(partial(_calls, context, job, *batch.runs), options.settings.mask)
        tally.add(judge(observation, context.shared[batch.runs], options), quotes)
        if failed := [label for label, at in zip(labels, batch.runs, strict=True) if job.failed(at)]:
            where = "on both sides" if len(failed) == 2 else f"in {failed[0]}"
            tally.notes.append(f"a test failed {where}, so its later calls may be missing: {job.test}")
    return tally.result(), tally.claims


def _count(chances: set[reach.Chance], context: Context, batch: _Batch) -> Counter[tuple[reach.Chance, Route]]:
    found: Counter[tuple[reach.Chance, Route]] = Counter()
    for job, observation in zip(batch.jobs, batch.observations(), strict=True):
        found.update(reach.count(chances, observation, _calls(context, job, batch.runs[0])[0]))
    return found


def _calls(context: Context, job: Job, *wanted: int) -> list[list[Call]]:
    job = job._replace(parts=[job.parts[at] for at in wanted], spans=[job.spans[at] for at in wanted])
    return [
        calls_of(recording.exchanges, context.options.decoder) for recording in runs.load(context, job, Census())[0]
    ]
