"""A report as the page's scripts take it. Recorded values are already text, since JavaScript would round numbers."""

import json
import re
import shlex
from typing import Any

from msgspec import to_builtins
from msgspec.structs import asdict

from flagdiff.gate import progress
from flagdiff.model import fields
from flagdiff.model.fields import Step
from flagdiff.model.kinds import KINDS, REASONS
from flagdiff.model.report import CallInfo, Comparison, Example, Finding, Report, Stats, where
from flagdiff.render import wording

Data = dict[str, Any]

_STEPS: dict[object, object] = {Step.ITEM: None, Step.ID: True}  # a list's item, and any key
_ROWS_OF_A_PAGE = re.compile(r"(^|[.#])((tables|sheets)\[\]\.rows|lists\[\]\.items)$")
_CURL_REMARK = re.compile(r"  # ([\w ]+)$")

_encode = json.JSONEncoder(ensure_ascii=False).encode


def of(report: Report, report_path: str, baseline_path: str, first: str = "") -> Data:
    """`first` is a command that writes the report's file, where that is still to be done."""
    start, _, end = wording.accept_command(report_path, baseline_path, "\0").partition(shlex.quote("\0"))
    start, target = f"{first}; " * bool(first) + start, f" --baseline {shlex.quote(baseline_path)}"
    return {
        **wording.lead(report),
        "gate": asdict(report.gate),
        "runs": [asdict(run) for run in report.runs],
        "controls": [asdict(run) for run in report.controls],
        "comparisons": [_comparison(comparison) for comparison in report.comparisons],
        "kinds": {name: kind.phrase for name, kind in KINDS.items()},
        "reasons": REASONS,
        "risks": wording.RISKS,
        "commands": {  # the ids go between the two parts
            "intended": [start, end],
            "bug": [start, f'{target} --as bug --reason "what is wrong"'],
            "prune": [start, f"{target} --prune"],
        },
    }


def as_text(value: Any) -> str:
    """As JSON. Numbers are most of the values, and `repr` is many times quicker."""
    return repr(value) if type(value) in (int, float) else _encode(value)


def _comparison(comparison: Comparison) -> Data:
    calls: dict[CallInfo, int] = {}  # the findings of one response share its call
    findings = [_finding(finding, calls) for finding in comparison.findings]
    resolved = [_finding(finding, calls) for finding in comparison.resolved]
    return {
        "before": comparison.before,
        "after": comparison.after,
        "summary": asdict(comparison.summary),
        "causes": [_change(line) for line in wording.lines(comparison)],
        "findings": findings,
        "resolved": resolved,
        "calls": [_call(call) for call in calls],
        "fixed": [asdict(entry) for entry in comparison.fixed],
        "stale": [asdict(entry) for entry in comparison.stale],
        "progress": [asdict(one) for one in comparison.progress or progress.of(comparison)],
        "never_called": comparison.never_called,
        "coverage": wording.coverage(comparison),
        "endpoints": [_without_blanks({**asdict(one), "route": where(one)}) for one in comparison.endpoints],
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


def _change(line: wording.Line) -> Data:
    sides = [None if side == wording.NOTHING else side for side in (line.before, line.after)]
    if (row := _as_a_row(line.findings[0], line.findings[0].before or line.findings[0].after)) and None in sides:
        sides = [side and row for side in sides]
    says_nothing = wording.is_in_its_name(line)
    return {**asdict(line.cause), "sides": [None, None] if says_nothing else sides, "asked": wording.asked(line)}


def _as_a_row(finding: Finding, value: Any) -> str:
    """A table's row, or an item of a page's list, as the text that it shows."""
    if type(value) is not dict or not _ROWS_OF_A_PAGE.search(finding.field or ""):
        return ""
    return " · ".join(str(cell) for cell in value.values() if type(cell) not in (dict, list) and cell != "")


def _call(call: CallInfo) -> Data:
    remark = _CURL_REMARK.search(call.curl)
    return {**asdict(call), "lacks": remark and remark[1]}


def _finding(finding: Finding, calls: dict[CallInfo, int]) -> Data:
    both = (finding.before_call, finding.after_call)
    return _without_blanks(
        {
            "id": finding.id,
            "test": finding.test,
            "method": finding.method,
            "path": finding.path,
            "operation": finding.operation,
            "route": where(finding),
            "host": finding.host,
            "direction": finding.direction,
            "field": finding.field,
            "steps": finding.field and finding.view and _steps(finding.field),
            "kind": finding.kind,
            "cause": finding.cause,
            "count": finding.count,
            "state": finding.state,
            "blocking": finding.blocking,
            "examples": _examples(finding),
            "calls": [None if call is None else calls.setdefault(call, len(calls)) for call in both],
            "rule": finding.rule,
            "score": finding.score,
            "unsure": finding.unsure,
            "asked": finding.asked,
            "in_token": finding.in_token or None,
            "view": finding.view,
            "accepted": finding.accepted and to_builtins(finding.accepted),
        }
    )


def _steps(field: str) -> list[object] | None:
    try:
        return [_STEPS.get(step, step.value if isinstance(step, Step) else step) for step in fields.parse(field)]
    except ValueError:  # a part of its name is masked
        return None


def _examples(finding: Finding) -> list[tuple[str, str | None, str | None]]:
    """(where, before, after), with None for a side that has nothing there."""
    kind = finding.kind
    if kind == "slower":
        return [("median", *wording.sides(finding))]

    def side(value: Any, absent: bool) -> str | None:
        is_there = not absent and (value is not None or kind in wording.NULL_IS_A_VALUE)
        return _as_a_row(finding, value) or as_text(value) if is_there else None

    found = (
        (one.at, side(one.before, kind.endswith("_added")), side(one.after, kind.endswith("_removed")))
        for one in finding.examples or [Example(finding.field or "", finding.before, finding.after)]
        if finding.examples or (one.before, one.after) != (None, None)
    )
    return list(dict.fromkeys(found))


def _stats(stats: Stats) -> Data:
    return {
        "calls": stats.calls,
        "errors": stats.errors,
        "refused": sum(calls for status, calls in stats.statuses.items() if status.startswith("4")),
        "samples": stats.samples,
        "percentiles": [stats.p50, stats.p95, stats.p99],
        "statuses": stats.statuses,
    }


def _without_blanks(table: Data) -> Data:
    return {key: value for key, value in table.items() if value is not None and value != ""}
