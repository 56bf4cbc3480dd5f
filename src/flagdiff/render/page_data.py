"""A report as the page's scripts take it. Recorded values are already text, since JavaScript would round numbers."""

import json
import shlex
from typing import Any

from msgspec import to_builtins
from msgspec.structs import asdict

from flagdiff.model.kinds import KINDS, REASONS
from flagdiff.model.report import CallInfo, Comparison, Example, Finding, Report, Stats
from flagdiff.render import wording
from flagdiff.render.wording import count

Data = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False).encode


def of(report: Report, report_path: str, baseline_path: str) -> Data:
    start, _, end = wording.accept_command(["\0"], report_path, baseline_path).partition(shlex.quote("\0"))
    return {
        "verdict": report.verdict,
        "headline": _headline(report),
        "errors": report.errors,
        "warnings": report.warnings,
        "gate": asdict(report.gate),
        "runs": [asdict(run) for run in report.runs],
        "controls": [asdict(run) for run in report.controls],
        "comparisons": [_comparison(comparison) for comparison in report.comparisons],
        "kinds": {name: kind.phrase for name, kind in KINDS.items()},
        "reasons": REASONS,
        "accept": [start, end],  # the ids go between them
        "prune": shlex.join(["flagdiff", "accept", report_path, "--baseline", baseline_path, "--prune"]),
    }


def as_text(value: Any) -> str:
    """As JSON. Numbers are most of the values, and `repr` is many times quicker."""
    return repr(value) if type(value) in (int, float) else _encode(value)


def _headline(report: Report) -> str:
    new = sum(comparison.summary.new for comparison in report.comparisons)
    known = sum(comparison.summary.known for comparison in report.comparisons)
    causes = {
        (cause.cause, *cause.subjects)
        for comparison in report.comparisons
        for cause in comparison.causes
        if cause.blocking and cause.state == "new"
    }
    if not new and report.verdict == "error":
        return "These recordings cannot decide the gate"
    if not new and report.verdict == "fail":
        return f"{count(known, 'known mismatch', 'known mismatches')}, and fail-on is any"
    if not new:
        return f"No new mismatch; {known:,} known" if known else "No mismatch"
    text = count(new, "new mismatch", "new mismatches")
    if len(causes) < new:
        text += f" from {count(len(causes), 'cause')}"
    return f"{text}, but fail-on is never" if report.verdict == "pass" else text


def _comparison(comparison: Comparison) -> Data:
    calls: dict[CallInfo, int] = {}  # the findings of one response share its call
    findings = [_finding(finding, calls) for finding in comparison.findings]
    resolved = [_finding(finding, calls) for finding in comparison.resolved]
    return {
        "before": comparison.before,
        "after": comparison.after,
        "summary": asdict(comparison.summary),
        "causes": [{**asdict(line.cause), "sides": _sides(line)} for line in wording.lines(comparison)],
        "findings": findings,
        "resolved": resolved,
        "calls": [asdict(call) for call in calls],
        "fixed": [asdict(entry) for entry in comparison.fixed],
        "endpoints": [_without_blanks(asdict(endpoint)) for endpoint in comparison.endpoints],
        "noise": [asdict(noise) for noise in comparison.noise],
        "rules": [asdict(use) for use in comparison.rules],
        "left_out": list(comparison.left_out.items()),
        "paired": comparison.paired,
        "compared": comparison.compared,
        "flag_differs": comparison.flag_differs,
        "stats": [
            {**_stats(stats), "durations": list(stats.durations.items())}
            for stats in (comparison.before_stats, comparison.after_stats)
        ],
        "routes": [
            {
                "method": route.method,
                "path": route.path,
                "stats": [_stats(route.before), _stats(route.after)],
                "new_errors": route.new_errors,
            }
            for route in comparison.routes
        ],
        "views": comparison.views,
    }


def _sides(line: wording.Line) -> list[str | None]:
    return [None if side == wording.NOTHING else side for side in (line.before, line.after)]


def _finding(finding: Finding, calls: dict[CallInfo, int]) -> Data:
    both = (finding.before_call, finding.after_call)
    return _without_blanks(
        {
            "id": finding.id,
            "test": finding.test,
            "method": finding.method,
            "path": finding.path,
            "host": finding.host,
            "direction": finding.direction,
            "field": finding.field,
            "kind": finding.kind,
            "cause": finding.cause,
            "count": finding.count,
            "state": finding.state,
            "blocking": finding.blocking,
            "examples": _examples(finding),
            "calls": [None if call is None else calls.setdefault(call, len(calls)) for call in both],
            "rule": finding.rule,
            "score": finding.score,
            "view": finding.view,
            "accepted": finding.accepted and to_builtins(finding.accepted),
        }
    )


def _examples(finding: Finding) -> list[tuple[str, str | None, str | None]]:
    """(where, before, after), with None for a side that has nothing there."""
    kind = finding.kind
    if kind == "slower":
        return [("median", *wording.sides(finding))]

    def side(value: Any, absent: bool) -> str | None:
        return None if absent or (value is None and kind not in wording.NULL_IS_A_VALUE) else as_text(value)

    return [
        (one.at, side(one.before, kind.endswith("_added")), side(one.after, kind.endswith("_removed")))
        for one in finding.examples or [Example(finding.field or "", finding.before, finding.after)]
        if finding.examples or (one.before, one.after) != (None, None)
    ]


def _stats(stats: Stats) -> Data:
    return {
        "calls": stats.calls,
        "errors": stats.errors,
        "samples": stats.samples,
        "percentiles": [stats.p50, stats.p95, stats.p99],
        "statuses": stats.statuses,
    }


def _without_blanks(table: Data) -> Data:
    return {key: value for key, value in table.items() if value is not None and value != ""}
