"""The summary, the causes and the verdict, all derived from what a report already holds."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from msgspec.structs import replace

from flagdiff.gate import changes, progress
from flagdiff.model.kinds import MOVED
from flagdiff.model.left_out import CHAOS, ONE_SIDED, ONLY_THE_STATUS, OUTSIDE, PAGE_ASSETS
from flagdiff.model.report import Comparison, FailOn, Finding, Report, Summary

PAIRING_HINT = (
    'If they differ in a generated segment, `paths = ["/users/{name}"]` in the settings pairs them; '
    'if in how they start, `moved = { "/v1" = "/v2" }`'
)


def fails(finding: Finding, fail_on: FailOn) -> bool:
    is_open = finding.state == "new" or fail_on == "any" or (fail_on == "bugs" and finding.is_bug)
    return finding.blocking and is_open and fail_on != "never"


def decide(report: Report) -> Report:
    report = replace(report, comparisons=[_summarised(comparison) for comparison in report.comparisons])
    failing = any(fails(finding, report.gate.fail_on) for finding in report.findings)
    errors, thin = [*_faults(report), *_shortfalls(report)], list(_too_little(report))
    if not failing:  # a finding that fails the gate is a verdict, however little else was compared
        errors, thin = errors or thin, []
    verdict = "error" if errors else "fail" if failing else "pass"
    return replace(report, verdict=verdict, errors=errors, warnings=[*thin, *dict.fromkeys(_warnings(report))])


def refuse(report: Report, why: str) -> Report:
    """The report without a verdict, for a reason that its caller knows."""
    return replace(report, verdict="error", errors=[*report.errors, why])


def standing_errors(shard: Report) -> list[str]:
    """Those that other shards cannot make up for: all but the ones about totals, which are judged on the whole."""
    totals = {*_shortfalls(shard), *_too_little(shard)}
    return [error for error in shard.errors if error not in totals]


def same_recordings(report: Report) -> Iterator[str]:
    digests = {run.label: run.digest for run in report.runs}
    for comparison in report.comparisons:
        if digests[comparison.before] == digests[comparison.after] and not report.is_empty:
            yield f"{comparison.before} and {comparison.after} are the same recording, so nothing can differ"


def _faults(report: Report) -> Iterator[str]:
    if report.is_empty:
        return
    runs = (*report.runs, *report.controls)
    yield from dict.fromkeys(problem for run in runs for problem in run.problems)
    if silent := [run.label for run in runs if not (run.responses or run.problems)]:
        yield f"{' and '.join(silent)}: the recording holds no responses"
    if not all(run.responses for run in runs):
        return
    for control, run in product(report.controls, report.runs[1:]):
        if control.digest == run.digest != report.runs[0].digest:
            yield f"the control {control.label} is the same recording as {run.label}, and would excuse every difference"


def _shortfalls(report: Report) -> Iterator[str]:
    if report.is_empty:
        yield "Playwright passed and left no trace: it ran without `--trace on`, or this shard got no tests"
    if not all(run.responses for run in (*report.runs, *report.controls)):
        return
    for comparison in report.comparisons:
        pair = f"{comparison.before} and {comparison.after}"
        if comparison.summary.missing == comparison.summary.endpoints:
            yield f"{pair}: {_why_nothing_pairs(comparison)}"
        elif report.gate.flag and not comparison.flag_differs:
            yield (
                f"{pair}: {report.gate.flag} differs in no response, so the flag may not have taken effect. "
                "Generated values, times, and what differs in the control too do not count"
            )


def _why_nothing_pairs(comparison: Comparison) -> str:
    left_out = "; ".join(f"{count} {why}" for why, count in comparison.left_out.items())
    if CHAOS in comparison.left_out:
        return f"nothing is left to compare ({left_out}); --include-chaos-affected takes those in"
    if comparison.summary.missing:
        return "no call of one run pairs with a call of the other; are they recordings of the same tests?"
    if PAGE_ASSETS in comparison.left_out:
        return "there are only a page's assets, and no API calls; `page_assets = true` in the settings compares those"
    return f"nothing is left to compare ({left_out})"


def _too_little(report: Report) -> Iterator[str]:
    for one in report.comparisons:
        lone = [
            found for found in one.findings if found.field is None and found.cause != MOVED and found.state == "new"
        ]
        unpaired = sum(found.count for found in lone)
        if one.compared and one.compared / one.paired >= report.gate.min_compared > one.compared / (
            one.paired + unpaired / 2
        ):
            yield (
                f"{one.before} and {one.after}: {unpaired} calls have no counterpart, "
                f"beside {one.compared} compared pairs, and min_compared is {report.gate.min_compared:g}. "
                f"{PAIRING_HINT}"
            )
        elif one.paired and (one.compared / one.paired < report.gate.min_compared or not one.compared):
            notes = Counter(endpoint.note for endpoint in one.endpoints if endpoint.verdict == "UNCOMPARED")
            why = "".join(f": {note}" for note, _ in notes.most_common(1))
            yield (
                f"{one.before} and {one.after}: only {one.compared} of {one.paired} bodies could be compared, "
                f"and min_compared is {report.gate.min_compared:g}{why}"
            )


def _warnings(report: Report) -> Iterator[str]:
    yield from same_recordings(report)
    for control in report.controls:
        if control.digest == (first := report.runs[0]).digest and not report.is_empty:
            yield f"the control {control.label} is the same recording as {first.label}; record that run again"
    for run in report.runs:
        yield from (f"{run.label}: skipped {count} {why}" for why, count in run.skipped.items() if why == OUTSIDE)
    matched = {use.rule for comparison in report.comparisons for use in comparison.rules if use.matched}
    for comparison in report.comparisons:
        yield from comparison.notes
        has_page_loads = any(one.note == ONLY_THE_STATUS for one in comparison.endpoints)
        if has_page_loads and not comparison.paired and not comparison.summary.mismatch:
            yield "there are no bodies to compare, so only the statuses of page loads were"
        yield from (f"a rule matched nothing: {use.rule}" for use in comparison.rules if use.rule not in matched)
        yield from (
            f"left out {count} {why}" for why, count in comparison.left_out.items() if why in ONE_SIDED.values()
        )


def _summarised(comparison: Comparison) -> Comparison:
    verdicts = Counter(endpoint.verdict for endpoint in comparison.endpoints)
    states = Counter(finding.state if finding.blocking else "notice" for finding in comparison.findings)
    causes, routes = changes.of(comparison.findings), progress.of(comparison)
    rows = Counter("bug" if row.bug else row.state for row in causes if row.blocking)
    summary = Summary(
        endpoints=len(comparison.endpoints),
        match=verdicts["MATCH"],
        mismatch=verdicts["MISMATCH"],
        missing=verdicts["MISSING"],
        uncompared=verdicts["UNCOMPARED"],
        new=states["new"],
        known=states["known"],
        fixed=len(comparison.fixed),
        notices=states["notice"],
        new_changes=rows["new"],
        intended=rows["known"],
        bugs=rows["bug"],
        routes=dict(Counter(one.standing for one in routes)),
    )
    return replace(comparison, summary=summary, causes=causes, progress=routes)
