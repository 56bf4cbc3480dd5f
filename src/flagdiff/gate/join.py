"""Joins the comparisons of separate tests, whether from two cores or from two shards."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from flagdiff.errors import FlagdiffError
from flagdiff.model.report import Comparison, Endpoint, Finding, Fixed, Noise, Report, Route, Row, RuleUse, Run, Stats

K = TypeVar("K")

MOST_VIEWS = 500
_WORST_LAST = ("MATCH", "UNCOMPARED", "MISSING", "MISMATCH")


class Joiner:
    """The order in which parts are added changes nothing but which views are kept."""

    def __init__(self, before: str, after: str) -> None:
        self._labels = before, after
        self._endpoints: list[Endpoint] = []
        self._findings: list[Finding] = []
        self._resolved: list[Finding] = []
        self._fixed: set[Fixed] = set()
        self._stale: list[dict[Fixed, Fixed]] = []
        self._never_called: list[set[str]] = []
        self._notes: set[str] = set()
        self._views: dict[str, list[Row]] = {}
        self._noise: dict[tuple[str, str, str, str, bool], Noise] = {}
        self._rules: dict[str, RuleUse] = {}
        self._left_out: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._routes: dict[tuple[str, str], list[tuple[Counter[str], Counter[float]]]] = {}

    def add(self, part: Comparison) -> None:
        self._endpoints += part.endpoints
        self._findings += part.findings
        self._resolved += part.resolved
        self._fixed.update(part.fixed)
        self._stale.append({replace(entry, why=""): entry for entry in part.stale})
        self._never_called.append(set(part.never_called))
        self._notes.update(part.notes)
        self._views.update(list(part.views.items())[: max(MOST_VIEWS - len(self._views), 0)])
        self._left_out.update(part.left_out)
        self._counts.update(paired=part.paired, compared=part.compared, flag_differs=part.flag_differs)
        for noise in part.noise:
            key = noise.path, noise.method, noise.field or "", noise.reason, noise.assumed
            if seen := self._noise.get(key):
                noise = replace(noise, count=seen.count + noise.count, evidence=min(seen.evidence, noise.evidence))
            self._noise[key] = noise
        for use in part.rules:
            so_far = self._rules.get(use.rule, RuleUse(use.rule, False, 0))
            self._rules[use.rule] = RuleUse(use.rule, so_far.matched or use.matched, so_far.hidden + use.hidden)
        for route in part.routes:
            sides = self._routes.setdefault((route.path, route.method), [(Counter(), Counter()) for _ in range(2)])
            for (statuses, durations), stats in zip(sides, (route.before, route.after), strict=True):
                statuses.update(stats.statuses)
                durations.update(stats.durations)

    def result(self) -> Comparison:
        routes = []
        for (path, method), sides in sorted(self._routes.items()):
            before, after = (_stats(*side) for side in sides)
            new = [status for status in after.statuses if _is_error(status, 400) and status not in before.statuses]
            routes.append(Route(method, path, before, after, new))
        totals = [_total([route.before for route in routes]), _total([route.after for route in routes])]
        occurring = {(finding.accepted.id, finding.field) for finding in self._findings if finding.accepted}
        return Comparison(
            before=self._labels[0],
            after=self._labels[1],
            endpoints=sorted(
                self._endpoints,
                key=lambda one: (one.test, one.path, one.method, one.operation, one.host, one.direction),
            ),
            findings=sorted(self._findings, key=lambda finding: finding.rank),
            fixed=sorted((one for one in self._fixed if (one.id, one.field) not in occurring), key=repr),
            stale=[
                entry
                for some in self._stale[:1]
                for key, entry in some.items()
                if all(key in other for other in self._stale)
            ],
            never_called=sorted(set.intersection(*self._never_called or [set()])),
            resolved=sorted(self._resolved, key=lambda finding: finding.rank),
            noise=[noise for _, noise in sorted(self._noise.items())],
            rules=list(self._rules.values()),
            left_out=dict(sorted(self._left_out.items())),
            paired=self._counts["paired"],
            compared=self._counts["compared"],
            flag_differs=self._counts["flag_differs"],
            before_stats=totals[0],
            after_stats=totals[1],
            routes=routes,
            notes=sorted(self._notes),
            views=dict(sorted(self._views.items())),
        )


def join_reports(reports: Mapping[str, Report]) -> Report:
    """Shards' reports, by name, as one that is still to be decided. The first one's labels stand for all."""
    if not (recorded := {name: report for name, report in reports.items() if not report.is_empty}):
        return next(iter(reports.values()))
    (first_name, first), *others = recorded.items()
    seen = {tuple(run.digest for run in first.runs): first_name}
    for name, report in others:
        if len(report.runs) != len(first.runs):
            raise FlagdiffError(f"{name}: compares {len(report.runs)} runs, and {first_name} {len(first.runs)}")
        if (labels := [run.label for run in report.runs]) != (ours := [run.label for run in first.runs]) and set(
            labels
        ) == set(ours):
            raise FlagdiffError(f"{name}: has its runs in another order than {first_name}")
        if (twin := seen.setdefault(tuple(run.digest for run in report.runs), name)) != name:
            raise FlagdiffError(f"{name}: is of the same recordings as {twin}, so a shard is missing")
    comparisons = []
    for parts in zip(*(report.comparisons for report in recorded.values()), strict=True):
        joiner = Joiner(parts[0].before, parts[0].after)
        for part in parts:
            joiner.add(part)
        comparisons.append(_once_each(joiner.result()))
    tests = [{one.test for pair in report.comparisons for one in pair.endpoints} for report in recorded.values()]
    repeats = sum(map(len, tests)) - len(set().union(*tests))
    runs = zip(*(report.runs for report in recorded.values()), strict=True)
    controls = zip(*(report.controls for report in recorded.values()), strict=False)
    return replace(
        first,
        runs=[_joined_run(parts, repeats) for parts in runs],
        controls=[_joined_run(parts, repeats) for parts in controls],
        comparisons=comparisons,
    )


def _once_each(joined: Comparison) -> Comparison:
    """A test that ran in several shards, as a setup project does, has each endpoint once, at its worst."""
    worst: dict[object, Endpoint] = {}
    for one in joined.endpoints:
        key = one.test, one.method, one.path, one.operation, one.host, one.direction
        worst[key] = max(worst.get(key, one), one, key=lambda endpoint: _WORST_LAST.index(endpoint.verdict))
    return replace(
        joined,
        endpoints=list(worst.values()),
        findings=_distinct(joined.findings),
        resolved=_distinct(joined.resolved),
    )


def _distinct(findings: list[Finding]) -> list[Finding]:
    return list({(one.id, one.test, one.blocking, one.state): one for one in findings}.values())


def _joined_run(parts: tuple[Run, ...], repeated_tests: int) -> Run:
    return Run(
        label=parts[0].label,
        exchanges=sum(part.exchanges for part in parts),
        responses=sum(part.responses for part in parts),
        tests=max(sum(part.tests for part in parts) - repeated_tests, *(part.tests for part in parts)),
        digest=f"{sum(int(part.digest or '0', 16) for part in parts) % 16**16:016x}",
        skipped=dict(sorted(_sum(part.skipped for part in parts).items())),
        problems=sorted(problem for part in parts for problem in part.problems),
    )


def _sum(counts: Iterable[Mapping[K, int]]) -> Counter[K]:
    total: Counter[K] = Counter()
    for some in counts:
        total.update(some)
    return total


def _total(parts: list[Stats]) -> Stats:
    return _stats(_sum(part.statuses for part in parts), _sum(part.durations for part in parts))


def _is_error(status: str, lowest: int) -> bool:
    return not status.isdecimal() or not 0 < int(status) < lowest


def _stats(statuses: Counter[str], durations: Counter[float]) -> Stats:
    calls, samples = statuses.total(), durations.total()
    errors = sum(count for status, count in statuses.items() if _is_error(status, 500))
    histogram = dict(sorted(durations.items()))
    p50, p95, p99 = (_percentile(histogram, samples * share / 100) for share in (50, 95, 99))
    rate = round(errors / calls, 4) if calls else 0.0
    return Stats(calls, errors, rate, samples, p50, p95, p99, dict(sorted(statuses.items())), histogram)


def _percentile(histogram: dict[float, int], rank: float) -> float | None:
    for ms, count in histogram.items():
        if (rank := rank - count) <= 0:
            return ms
    return None
