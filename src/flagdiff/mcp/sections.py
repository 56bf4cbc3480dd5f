"""A report cut into lists that an agent can page through."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec.structs import asdict

from flagdiff.gate import accepting, progress
from flagdiff.model.report import Comparison, Finding, Report
from flagdiff.render import wording

Section = Literal["findings", "changes", "routes", "endpoints", "noise", "latency", "fixed", "stale", "causes"]

_BRIEF = ("id", "kind", "method", "path", "field", "before", "after", "cause", "count", "state", "blocking", "test")
_WHERE_SET = ("operation", "host", "score", "unsure", "asked")


def head(report: Report) -> dict[str, Any]:
    return {
        **wording.lead(report),
        "comparisons": [
            {"before": one.before, "after": one.after, **asdict(one.summary), "left_out": one.left_out}
            for one in report.comparisons
        ],
    }


def in_short(report: Report) -> list[str]:
    """The new blocking changes, the riskiest first."""
    return [f"{choice.id}  {choice.title}" for choice in accepting.blocking(report)]


def items(report: Report, section: Section) -> list[dict[str, Any]]:
    """With three runs or more, each item says which two it is about."""
    several = len(report.comparisons) > 1
    return [
        {"runs": [comparison.before, comparison.after], **item} if several else item
        for comparison in report.comparisons
        for item in _items(comparison, section)
    ]


def _items(comparison: Comparison, section: Section) -> Iterator[dict[str, Any]]:
    if section == "changes":
        yield from map(_change, wording.lines(comparison))
    elif section == "routes":
        yield from map(asdict, comparison.progress or progress.of(comparison))
        yield from ({"route": route, "standing": "never called", "was": None} for route in comparison.never_called)
    elif section == "findings":
        changes = {name: row.id for row in comparison.causes for name in row.findings}
        for finding in comparison.findings:
            brief = {name: getattr(finding, name) for name in _BRIEF} | {"change": changes.get(finding.id)}
            yield brief | {name: value for name in _WHERE_SET if (value := getattr(finding, name)) not in ("", None)}
    elif section == "latency":
        for route in comparison.routes:
            before, after = (_without(side, "durations") for side in (route.before, route.after))
            yield {**asdict(route), "before": before, "after": after}
    elif section == "endpoints":
        yield from map(asdict, sorted(comparison.endpoints, key=lambda endpoint: endpoint.verdict == "MATCH"))
    else:
        yield from map(asdict, getattr(comparison, section))


def _change(line: wording.Line) -> dict[str, Any]:
    first = line.findings[0]
    return {
        **asdict(line.cause),
        "before": line.before,
        "after": line.after,
        "accepted": first.accepted,
        "unsure": first.unsure if line.cause.risk == "unsure" else "",
    }


def find(report: Report, given: str) -> tuple[Comparison, Finding]:
    """A change's id stands for its first finding. Of several pairs of runs, the first that has it."""
    known: dict[str, tuple[Comparison, Finding]] = {}
    for comparison in reversed(report.comparisons):
        known |= {line.cause.id: (comparison, line.findings[0]) for line in reversed(wording.lines(comparison))}
        known |= {finding.id: (comparison, finding) for finding in comparison.findings}
    return known[accepting.in_full(given, known, "the report", "finding or change")]


def details(finding: Finding) -> dict[str, Any]:
    return _without(finding, "view", "values_digest", "subject", "pins", "places")


def diff(comparison: Comparison, finding: Finding) -> list[str]:
    """The report's two responses side by side, as the lines of a unified diff."""
    lines = []
    for row in comparison.views.get(finding.view or "", ()):
        if row.mark == "fold":
            lines.append(f"  … {row.note}")
        elif row.mark == "same":
            lines.append(f"  {row.before}")
        elif row.mark == "noise":
            lines.append(f"~ {row.after if row.before is None else row.before}  (noise: {row.note})")
        else:
            lines += [f"{sign} {side}" for sign, side in (("-", row.before), ("+", row.after)) if side is not None]
    return lines


def _without(value: Any, *names: str) -> dict[str, Any]:
    return {name: inner for name, inner in asdict(value).items() if name not in names}
