"""Compares every pair of runs: observes each test, joins the profile, and then judges each test by it."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import accumulate, combinations, filterfalse, product
from typing import NamedTuple

from msgspec.structs import replace

from flagdiff.comparison.findings import reach
from flagdiff.comparison.findings.builder import Quotes, Subject
from flagdiff.comparison.findings.tally import Tally
from flagdiff.comparison.judge.grounds import Test
from flagdiff.comparison.judge.judge import judge
from flagdiff.comparison.observe.observation import Observation
from flagdiff.comparison.observe.observer import observe
from flagdiff.comparison.options import Options
from flagdiff.comparison.pairing.call import Call, calls_of
from flagdiff.comparison.pairing.routes import Route
from flagdiff.comparison.profile.profile import Profile
from flagdiff.gate.join import MOST_VIEWS, Joiner
from flagdiff.model.report import Comparison, Report
from flagdiff.pipeline import runs, stretches
from flagdiff.pipeline.runs import TESTS_A_BATCH, Census, Job, Progress
from flagdiff.pipeline.sources import Source
from flagdiff.pipeline.stretches import LongTest, Quoted, Shelved
from flagdiff.pipeline.workers import Context, Workers


class _Batch(NamedTuple):
    """Some tests in one pair of runs. Their observations wait as bytes, which take a tenth of the memory."""

    runs: tuple[int, int]
    jobs: Sequence[Job]
    packed: bytes

    def observations(self) -> list[Observation]:
        found: list[Observation] = pickle.loads(self.packed)
        return found


class _Untold(NamedTuple):
    """What is left of a stretch once its calls and its noise are counted."""

    observation: Observation
    subjects: dict[Route, Subject]


def compare_runs(
    sources: list[Source], controls: list[Source], options: Options, jobs: int | None, progress: Progress
) -> Report:
    """A report that still needs its baseline and its verdict."""
    labels = [source.label for source in sources]
    profiles = {pair: Profile() for pair in combinations(range(len(sources)), 2)}
    batches: dict[tuple[int, int], list[_Batch]] = {pair: [] for pair in profiles}
    census = Census()
    with ExitStack() as exits, Workers(options, jobs) as workers:
        indexes, tests = runs.survey([*sources, *controls], options.settings.limits, workers, progress)
        for found in workers.map(_observe_hook, [] if options.raw else runs.hooks(indexes[: len(sources)])):
            for profile, part in zip(profiles.values(), found, strict=True):
                profile.flow.update(part.flow)
        long = list(stretches.cut(list(filter(stretches.is_long, tests)), workers, census, exits))
        some: list[Sequence[Job]] = [[job] for test in long for job in test.stretches]
        some += runs.in_batches(list(filterfalse(stretches.is_long, tests)), TESTS_A_BATCH)
        sizes = list(accumulate(map(len, some)))
        for done, (parts, counted) in enumerate(workers.map(partial(_observe, len(sources)), some)):
            progress("comparing stretches and tests" if long else "comparing tests", sizes[done], sizes[-1])
            census.update(counted)
            for (pair, profile), (packed, part) in zip(profiles.items(), parts, strict=True):
                batches[pair].append(_Batch(pair, some[done], packed))
                profile.update(part)
        workers.share(profiles)
        comparisons = [_judged(batches[a, b], long, (labels[a], labels[b]), workers, progress) for a, b in profiles]
    described = census.describe(indexes)
    return Report(runs=described[: len(sources)], controls=described[len(sources) :], comparisons=comparisons)


def _judged(
    batches: list[_Batch], long: list[LongTest], labels: tuple[str, str], workers: Workers, progress: Progress
) -> Comparison:
    joiner, claims = Joiner(*labels), dict[str, reach.Claim]()
    views = max(MOST_VIEWS // max(len(batches), 1), 2 * TESTS_A_BATCH)  # a batch's share
    untold: dict[str, list[_Untold]] = defaultdict(list)
    for done, (part, claimed, left) in enumerate(workers.map(partial(_judge, labels, views), batches), 1):
        progress("judging batches of tests", done, len(batches))
        joiner.add(part)
        claims |= claimed
        for one in left:
            untold[one.observation.test].append(one)
    tests = [(test.runs, untold[test.stretches[0].test]) for test in long]
    for part, claimed in workers.map(partial(_tell, labels, batches[0].runs), tests):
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
) -> tuple[Comparison, dict[str, reach.Claim], list[_Untold]]:
    options, untold = context.options, []
    tally = Tally(*labels, options, views)
    for job, observation in zip(batch.jobs, batch.observations(), strict=True):
        subjects = tally.count(judgement := judge(observation, context.shared[batch.runs], options))
        if job.stretch:
            for subject in subjects.values():
                subject.let_go()
            whole = Observation(job.test, observation.run_starts, shared=observation.shared)
            untold.append(_Untold(replace(whole, unreadable=observation.unreadable), subjects))
        else:
            tally.tell(
                judgement.test, subjects, Quotes(partial(_calls, context, job, *batch.runs), options.settings.mask)
            )
        if failed := [label for label, at in zip(labels, batch.runs, strict=True) if job.failed(at)]:
            where = "on both sides" if len(failed) == 2 else f"in {failed[0]}"
            tally.notes.append(f"a test failed {where}, so its later calls may be missing: {job.test}")
    return tally.result(), tally.claims, untold


def _tell(
    labels: tuple[str, str], compared: tuple[int, int], context: Context, long: tuple[list[Shelved], list[_Untold]]
) -> tuple[Comparison, dict[str, reach.Claim]]:
    """A long test has each endpoint and finding once, however it was cut."""
    (shelved, ((observation, subjects), *later)), options = long, context.options
    for one in later:
        observation.shared |= one.observation.shared
        for route, subject in one.subjects.items():
            subjects.setdefault(route, Subject(route)).update(subject)
    observation.pairs = [pair for subject in subjects.values() for pair in subject.pairs]
    quotes = Quotes(lambda: [Quoted(shelved[at], options.decoder) for at in compared], options.settings.mask)
    tally = Tally(*labels, options, MOST_VIEWS)
    tally.tell(Test(observation, context.shared[compared]), subjects, quotes)
    return tally.result(), tally.claims


def _count(chances: set[reach.Chance], context: Context, batch: _Batch) -> Counter[tuple[reach.Chance, Route]]:
    found: Counter[tuple[reach.Chance, Route]] = Counter()
    for job, observation in zip(batch.jobs, batch.observations(), strict=True):
        found.update(reach.count(chances, observation, _calls(context, job, batch.runs[0])[0]))
    return found


def _calls(context: Context, job: Job, *wanted: int) -> list[dict[int, Call]]:
    recordings, decoder = runs.load(context, job.only(wanted), Census())[0], context.options.decoder
    return [{call.index: call for call in calls_of(one.exchanges, decoder, one.first)} for one in recordings]
