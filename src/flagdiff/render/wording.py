"""The sentences and groupings that every format shares."""

import shlex
from collections import Counter, defaultdict
from typing import NamedTuple
from unicodedata import normalize

from flagdiff.gate import progress
from flagdiff.model.kinds import MOVED, REASONS
from flagdiff.model.left_out import OTHER_STATUS
from flagdiff.model.report import Cause, Comparison, Endpoint, Finding, Fixed, Report, Route, Standing, Stats
from flagdiff.model.report import where as route_of
from flagdiff.render.escape import as_json, shortened
from flagdiff.shapes.moving import first_change

NOTHING = "(none)"
RISKS = {
    "loses": "What callers lose",
    "differs": "What differs",
    "gains": "What was added",
    "unsure": "Unsure: it may be chance",
}
NULL_IS_A_VALUE = ("null_flip", "field_added", "field_removed", "item_added", "item_removed")

_LEAD = 25  # characters


class Line(NamedTuple):
    """A cause with its findings; the first stands for all."""

    cause: Cause
    findings: list[Finding]
    before: str
    after: str


class Filtered(NamedTuple):
    reason: str
    why: str
    values: int
    fields: list[str]
    assumed: bool


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def headline(report: Report) -> str:
    """The verdict with its counts. A change counts once, however many pairs of runs have it."""
    new, bugs, intended = (len(some) for some in changes(report))
    verdict = {"pass": "passed", "fail": "failed", "error": "has no verdict"}[report.verdict]
    if report.verdict == "error" and not new:
        return f"{verdict}, because of {count(len(report.errors), 'error')}"
    fixed = len({one.id for comparison in report.comparisons for one in comparison.fixed})
    counts = [count(new, "new change") if new else "no new change", *[count(bugs, "open bug")] * bool(bugs)]
    counts += [f"{number:,} {name}" for number, name in ((intended, "intended"), (fixed, "fixed")) if number]
    standings = Counter(standings_of(report).values())
    done = (
        f"{standings['same'] + standings['as agreed']:,} of {count(standings.total(), 'route')} the same or as agreed"
    )
    against_the_counts = report.verdict == ("pass" if new else "fail")
    terms = f" (fail-on is {report.gate.fail_on})" if against_the_counts else ""
    return f"{verdict}{terms}: {', '.join(counts)}; {done}"


def changes(report: Report) -> tuple[set[str], set[str], set[str]]:
    """The ids of the blocking changes that are new, open bugs, and intended."""
    rows = [row for comparison in report.comparisons for row in comparison.causes if row.blocking]
    new, bugs, intended = (
        {row.id or row.findings[0] for row in rows if (row.state, row.bug) == state}
        for state in (("new", False), ("known", True), ("known", False))
    )
    return new, bugs, intended


def standings_of(report: Report) -> dict[str, Standing]:
    """Each route at its worst, over all pairs of runs."""
    found = [one for comparison in report.comparisons for one in comparison.progress or progress.of(comparison)]
    return {one.route: one.standing for one in sorted(found, key=lambda one: -progress.STANDINGS.index(one.standing))}


def readiness(report: Report) -> str:
    """Whether it is safe to roll out, as far as this suite can tell."""
    new, bugs, _ = changes(report)
    if against := [count(len(some), noun) for some, noun in ((new, "undecided change"), (bugs, "open bug")) if some]:
        return f"Not ready to roll out: {' and '.join(against)}."
    unseen = Counter(standings_of(report).values())["not compared"]
    if unseen:
        return f"Nothing that was compared stands against rolling out, but {count(unseen, 'route')} could not be."
    return "Ready to roll out, as far as this suite looks."


def lead(report: Report) -> dict[str, object]:
    """What a page or an agent is told first."""
    return {
        "verdict": report.verdict,
        "headline": headline(report),
        "readiness": None if report.verdict == "error" else readiness(report),
        "errors": report.errors,
        "warnings": report.warnings,
    }


def routes(comparison: Comparison) -> str:
    """How many routes stand where, and how many have moved since the earlier report."""
    names = {"new changes": "with new changes", "open bugs": "with open bugs"}
    counts = Counter(one.standing for one in comparison.progress)
    text = ", ".join(f"{counts[one]:,} {names.get(one, one)}" for one in progress.STANDINGS[::-1] if counts[one])
    steps = [
        progress.STANDINGS.index(one.standing) - progress.STANDINGS.index(one.was)
        for one in comparison.progress
        if one.was
    ]
    if steps:
        better, worse = sum(step > 0 for step in steps), sum(step < 0 for step in steps)
        text += f". Since the earlier report, {better:,} got better and {worse:,} worse"
    return text


def coverage(comparison: Comparison) -> str:
    """In one line, what was not looked at."""
    unpaired = sum(one.count for one in comparison.findings if one.field is None and one.cause != MOVED)
    unseen = [
        (comparison.paired - comparison.compared, "lost or cut-off body", "lost or cut-off bodies"),
        (unpaired, "call without a counterpart", "calls without a counterpart"),
        (comparison.left_out.get(OTHER_STATUS, 0) // 2, "body beside another status", "bodies beside another status"),
        (
            sum(comparison.left_out.values()) - comparison.left_out.get(OTHER_STATUS, 0),
            "call left out",
            "calls left out",
        ),
        (len(comparison.never_called), "operation never called", "operations never called"),
    ]
    rest = ", ".join(count(*one) for one in unseen if one[0])
    return f"{count(comparison.compared, 'pair')} of bodies compared{rest and f'; not compared: {rest}'}"


def lines(comparison: Comparison) -> list[Line]:
    by_id = {finding.id: finding for finding in comparison.findings}
    rows = ((cause, [by_id[name] for name in cause.findings if name in by_id]) for cause in comparison.causes)
    return [Line(cause, findings, *_example(findings)) for cause, findings in rows if findings]


def _example(findings: list[Finding]) -> tuple[str, str]:
    """What went, and what came. Where those are under other keys, values would mislead without them."""
    first = findings[0]
    calls = {one.kind: one.subject for one in reversed(findings)}
    if calls.keys() == {"endpoint_gone", "endpoint_new"} and len(set(calls.values())) > 1:
        return calls["endpoint_gone"], calls["endpoint_new"]
    added = [one for one in findings if one.kind.endswith("_added") and first.kind.endswith("_removed")]
    same = next((one for one in added if one.subject == first.subject), None if added else first)
    if same:
        return sides(first)[0], sides(same)[1]
    beside = [one for one in findings if (one.test, where(one)) == (added[0].test, where(added[0]))]
    went = {_key(one): one.before for one in beside if one.kind == first.kind} or {_key(first): first.before}
    return as_json(went), as_json({_key(one): one.after for one in beside if one.kind == added[0].kind})


def _key(finding: Finding) -> str:
    return (finding.field or "").rpartition(".")[2]


def sides(finding: Finding) -> tuple[str, str]:
    """Before and after, as short texts."""
    kind = finding.kind
    if kind == "slower":
        return f"{finding.before} ms".replace(".0 ", " "), f"{finding.after} ms".replace(".0 ", " ")
    if kind.startswith("endpoint_") and isinstance(finding.before, int) and isinstance(finding.after, int):
        return count(finding.before, "call"), count(finding.after, "call")
    if type(finding.before) is type(finding.after) is str:
        return _texts(finding.before, finding.after)
    has_null = kind in NULL_IS_A_VALUE
    before = (
        NOTHING if kind.endswith("_added") or (finding.before is None and not has_null) else as_json(finding.before)
    )
    after = NOTHING if kind.endswith("_removed") or (finding.after is None and not has_null) else as_json(finding.after)
    return before, after


def _texts(x: str, y: str) -> tuple[str, str]:
    """So that the difference shows: long texts start near it, and texts that look alike are spelled in escapes."""
    ours, theirs = first_change(x, y)
    if min(ours, theirs) > 2 * _LEAD and max(len(x), len(y)) > 3 * _LEAD and x != y:
        x, y = "…" + x[ours - _LEAD :], "…" + y[theirs - _LEAD :]
    look_alike = x != y and normalize("NFKC", x) == normalize("NFKC", y)
    return as_json(x, escaped=look_alike), as_json(y, escaped=look_alike)


def where(one: Finding | Endpoint | Fixed | Route) -> str:
    return route_of(one) if isinstance(one, Finding | Endpoint) else f"{one.method} {one.path}"


def remarks(line: Line) -> list[str]:
    """What a reader needs beside the change's name. All but `asked` are flagdiff's own words."""
    first, found = line.findings[0], []
    if all(one.in_token for one in line.findings) and "token" not in line.cause.cause:
        found.append("inside a JWT")
    if first.accepted and first.accepted.expired:
        found.append(f"its acceptance expired after {first.accepted.until}")
    if first.score is not None:
        found.append(f"similarity {first.score}")
    return found


def is_in_its_name(line: Line) -> bool:
    """Whether the example would only repeat what the change is called."""
    return f"{line.before} → {line.after}" in line.cause.cause.split(", ")


def asked(line: Line) -> str:
    """Where the change holds for some requests of its route and not for others: what the first of them asked."""
    first = line.findings[0]
    return shortened(first.asked, 100) if first.reach == "place" and line.cause.routes == 1 else ""


def resolved(comparison: Comparison) -> list[str]:
    """Weaknesses that the later run no longer has, each once."""
    routes: dict[str, set[str]] = {}
    for one in comparison.resolved:
        routes.setdefault(f"{one.field} {one.cause}", set()).add(where(one))
    return [f"{what}, on {min(some) if len(some) == 1 else count(len(some), 'route')}" for what, some in routes.items()]


def absent(entries: list[Fixed]) -> list[list[Fixed]]:
    """Fixed or stale entries, by their id."""
    found: dict[tuple[str, str], list[Fixed]] = {}
    for one in entries:
        found.setdefault((one.id, one.why), []).append(one)
    return list(found.values())


def filtered(comparison: Comparison) -> list[Filtered]:
    """The noise by reason, what is only assumed apart; each with its fields and its commonest evidence."""
    fields: dict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
    evidence: dict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
    for noise in comparison.noise:
        fields[noise.assumed, noise.reason][noise.field or f"{noise.method} {noise.path}"] += noise.count
        evidence[noise.assumed, noise.reason][noise.evidence or REASONS.get(noise.reason, "")] += noise.count
    found = [
        Filtered(
            key[1], evidence[key].most_common(1)[0][0], some.total(), [name for name, _ in some.most_common()], key[0]
        )
        for key, some in fields.items()
    ]
    return sorted(found, key=lambda one: (one.assumed, -one.values, one.reason))


def not_taken_in(report: Report, comparison: Comparison) -> list[str]:
    """What was recorded and not compared, a phrase each."""
    phrases = [f"{why}: {count(calls, 'call')}" for why, calls in comparison.left_out.items()]
    for run in report.runs:
        if run.label in (comparison.before, comparison.after):
            phrases += [f"{why}: {number:,} in {run.label}" for why, number in run.skipped.items()]
    return phrases


def latency(stats: Stats) -> str:
    if stats.p50 is None:
        return "not recorded"
    return f"p50 {stats.p50:g} ms, p95 {stats.p95:g} ms, p99 {stats.p99:g} ms ({count(stats.samples, 'sample')})"


def error_rate(stats: Stats) -> str:
    return f"{stats.error_rate:.1%} ({stats.errors:,} of {stats.calls:,})"


def percent_matching(*comparisons: Comparison) -> str:
    """Rounded down, so that 100 means every endpoint."""
    matching = sum(one.summary.match for one in comparisons)
    return f"{matching * 1000 // max(sum(one.summary.endpoints for one in comparisons), 1) / 10:g}"


def share_matching(comparison: Comparison) -> str:
    return f"{percent_matching(comparison)}%"


def has_undecided(report: Report) -> bool:
    """Without a verdict, the changes may be of the wrong recordings."""
    return report.verdict != "error" and bool(changes(report)[0])


def accept_command(report_path: str, baseline_path: str, change: str = "ID") -> str:
    """As it stands it accepts nothing: which change is intended, only its reader knows."""
    words = ["flagdiff", "accept", report_path, change, "--baseline", baseline_path]
    return f'{shlex.join(words)} --reason "why this is intended"'
