"""A report cut into lists that an agent can page through."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec.structs import asdict

from flagdiff.errors import FlagdiffError
from flagdiff.model.report import Comparison, Finding, Report
from flagdiff.render import wording

Section = Literal["findings", "causes", "endpoints", "noise", "latency", "fixed"]

_BRIEF = ("id", "kind", "method", "path", "field", "before", "after", "cause", "count", "state", "blocking", "test")
_WHERE_SET = ("host", "score")


def head(report: Report) -> dict[str, Any]:
    return {
        "verdict": report.verdict,
        "headline": wording.headline(report),
        "errors": report.errors,
        "warnings": report.warnings,
        "comparisons": [
            {"before": one.before, "after": one.after, **asdict(one.summary), "left_out": one.left_out}
            for one in report.comparisons
        ],
    }


def items(report: Report, section: Section) -> list[dict[str, Any]]:
    """With three runs or more, each item says which two it is about."""
    several = len(report.comparisons) > 1
    return [
        {"runs": [comparison.before, comparison.after], **item} if several else item
        for comparison in report.comparisons
        for item in _items(comparison, section)
    ]


def _items(comparison: Comparison, section: Section) -> Iterator[dict[str, Any]]:
    if section == "findings":
        for finding in comparison.findings:
            brief = {name: getattr(finding, name) for name in _BRIEF}
            yield brief | {name: value for name in _WHERE_SET if (value := getattr(finding, name)) not in ("", None)}
    elif section == "latency":
        for route in comparison.routes:
            before, after = (_without(side, "durations") for side in (route.before, route.after))
            yield {**asdict(route), "before": before, "after": after}
    elif section == "endpoints":
        yield from map(asdict, sorted(comparison.endpoints, key=lambda endpoint: endpoint.verdict == "MATCH"))
    else:
        yield from map(asdict, getattr(comparison, section))


def find(report: Report, given: str) -> tuple[Comparison, Finding]:
    """An id may be shortened, as long as it stays unique. Of several pairs of runs, the first that has it."""
    fits = [(one, finding) for one in report.comparisons for finding in one.findings if finding.id.startswith(given)]
    if len({finding.id for _, finding in fits}) != 1 or len(given) < 4:
        raise FlagdiffError(f'the report has {"no one finding" if fits else "no finding"} with the id "{given}"')
    return fits[0]


def details(finding: Finding) -> dict[str, Any]:
    return _without(finding, "view", "values_digest", "subject")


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
