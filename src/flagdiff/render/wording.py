"""The sentences and groupings that every format shares."""

import shlex
from collections import Counter
from typing import NamedTuple
from unicodedata import normalize

from flagdiff.model.kinds import REASONS
from flagdiff.model.report import Cause, Comparison, Endpoint, Finding, Fixed, Report, Stats
from flagdiff.model.values import shared_start
from flagdiff.render.escape import as_json

NOTHING = "(none)"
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


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def headline(report: Report) -> str:
    """The verdict with its counts."""
    summaries = [comparison.summary for comparison in report.comparisons]
    total: Counter[str] = Counter()
    for summary in summaries:
        total.update({name: getattr(summary, name) for name in summary.__struct_fields__})
    verdict = {"pass": "passed", "fail": "failed", "error": "has no verdict"}[report.verdict]
    counts = [count(total["new"], "new mismatch", "new mismatches") if total["new"] else "no new mismatch"]
    counts += [f"{total[name]:,} {name}" for name in ("known", "fixed") if total[name]]
    endpoints = f"{total['match']:,} of {total['endpoints']:,} endpoints match"
    if total["uncompared"]:
        endpoints += f", {total['uncompared']:,} not compared"
    if report.verdict == "error" and not total["new"]:
        return f"{verdict}, because of {count(len(report.errors), 'error')}"
    against_the_counts = report.verdict == ("pass" if total["new"] else "fail")
    terms = f" (fail-on is {report.gate.fail_on})" if against_the_counts else ""
    return f"{verdict}{terms}: {', '.join(counts)}; {endpoints}"


def lines(comparison: Comparison) -> list[Line]:
    by_id = {finding.id: finding for finding in comparison.findings}
    found = []
    for cause in comparison.causes:
        if findings := [by_id[name] for name in cause.findings if name in by_id]:
            added = next(
                (one for one in findings if one.kind == "field_added" and one.subject == findings[0].subject),
                findings[0],
            )
            found.append(Line(cause, findings, sides(findings[0])[0], sides(added)[1]))  # a rename has one of each
    return found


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
    shared = shared_start(x, y)
    if shared > 2 * _LEAD and max(len(x), len(y)) > 3 * _LEAD and x != y:
        x, y = "…" + x[shared - _LEAD :], "…" + y[shared - _LEAD :]
    look_alike = x != y and normalize("NFKC", x) == normalize("NFKC", y)
    return as_json(x, escaped=look_alike), as_json(y, escaped=look_alike)


def where(one: Finding | Endpoint | Fixed) -> str:
    host, outbound = getattr(one, "host", ""), getattr(one, "direction", "in") == "out"
    return f"{one.method} {one.path}{f' at {host}' if host else ''}{' (outbound)' if outbound else ''}"


def filtered(comparison: Comparison) -> list[Filtered]:
    """The noise by reason, each with its fields, the most frequent first."""
    fields: dict[str, Counter[str]] = {}
    for noise in comparison.noise:
        fields.setdefault(noise.reason, Counter())[noise.field or f"{noise.method} {noise.path}"] += noise.count
    found = [
        Filtered(reason, REASONS.get(reason, ""), some.total(), [name for name, _ in some.most_common()])
        for reason, some in fields.items()
    ]
    return sorted(found, key=lambda one: (-one.values, one.reason))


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


def first_to_accept(report: Report) -> Finding | None:
    """Without a verdict, the findings may be of the wrong recordings."""
    if report.verdict == "error":
        return None
    return next((finding for finding in report.findings if finding.state == "new" and finding.blocking), None)


def accept_command(ids: list[str], report_path: str, baseline_path: str) -> str:
    words = ["flagdiff", "accept", report_path, *ids, "--baseline", baseline_path]
    return f'{shlex.join(words)} --reason "why this is intended"'
