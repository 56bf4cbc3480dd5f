"""Which findings a baseline holds, which of its entries are fixed, and how findings get into it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from msgspec.structs import replace

from flagdiff.model.baseline import Baseline, Entry
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Acceptance, Comparison, Endpoint, Finding, Fixed, Report

_COPIED = ("id", "test", "method", "path", "host", "field", "kind", "before", "after", "values_digest")


def _route(one: Entry | Finding | Endpoint) -> tuple[str, ...]:
    return one.method, one.path, one.host, one.direction


def _covers(entry: Entry, finding: Finding) -> bool:
    if entry.id == finding.id:
        return True
    return (
        (entry.any_value or entry.any_test)
        and (entry.any_test or entry.test == finding.test)
        and (entry.any_value or entry.values_digest == finding.values_digest)
    )


def _expired(entry: Entry, today: date) -> bool:
    return entry.until is not None and entry.until < today


def apply(report: Report, baseline: Baseline, today: date) -> Report:
    """Sets every finding's state afresh, and lists the fixed entries. The verdict is then to be decided again."""
    return replace(report, comparisons=[_apply(comparison, baseline, today) for comparison in report.comparisons])


def _apply(comparison: Comparison, baseline: Baseline, today: date) -> Comparison:
    by_id = {entry.id: entry for entry in baseline.accepted}
    wide: dict[object, list[Entry]] = defaultdict(list)
    for entry in baseline.accepted:
        if entry.any_value or entry.any_test:
            wide[_route(entry), entry.field, entry.kind].append(entry)
    findings = []
    occurring: set[str] = set()
    for finding in comparison.findings:
        candidates = [
            *filter(None, [by_id.get(finding.id)]),
            *wide.get((_route(finding), finding.field, finding.kind), ()),
        ]
        entries = [entry for entry in candidates if _covers(entry, finding)]
        occurring.update(entry.id for entry in entries)
        accepted = None
        if entries:
            entry = min(entries, key=lambda entry: _expired(entry, today))
            accepted = Acceptance(
                entry.id, entry.reason, str(entry.until) if entry.until else None, _expired(entry, today)
            )
        findings.append(
            replace(finding, state="known" if accepted and not accepted.expired else "new", accepted=accepted)
        )
    fixed = _fixed([entry for entry in baseline.accepted if entry.id not in occurring], comparison)
    return replace(comparison, findings=findings, fixed=fixed)


def _fixed(absent: list[Entry], comparison: Comparison) -> list[Fixed]:
    """An entry is fixed only where its part of the endpoint was compared, and is neither wrong otherwise nor hidden."""
    if not absent:
        return []
    endpoints: dict[object, list[Endpoint]] = defaultdict(list)
    for endpoint in comparison.endpoints:
        endpoints[_route(endpoint), endpoint.test].append(endpoint)
        endpoints[_route(endpoint), None].append(endpoint)
    still_wrong = {(_route(one), test, one.field, one.kind) for one in comparison.findings for test in (one.test, None)}
    tests = {endpoint.test for endpoint in comparison.endpoints}
    hidden = {(one.method, one.path, one.field) for one in comparison.noise if one.reason == "rule"}
    fixed = []
    for entry in absent:
        if (entry.method, entry.path, entry.field) in hidden:
            continue
        test = None if entry.any_test else entry.test
        found = endpoints.get((_route(entry), test), [])
        in_body = entry.kind in KINDS and KINDS[entry.kind].aspect in ("structure", "values")
        compared = any(
            endpoint.verdict in ("MATCH", "MISMATCH")
            and not (in_body and "UNCOMPARED" in (endpoint.structure, endpoint.values))
            for endpoint in found
        )
        no_longer_called = entry.kind == "endpoint_new" and not found and entry.test in tests
        if (compared or no_longer_called) and (_route(entry), test, entry.field, entry.kind) not in still_wrong:
            fixed.append(Fixed(entry.id, entry.test, entry.method, entry.path, entry.field, entry.kind, entry.reason))
    return fixed


def accept(
    baseline: Baseline,
    findings: Iterable[Finding],
    reason: str,
    *,
    until: date | None = None,
    any_value: bool = False,
    any_test: bool = False,
) -> Baseline:
    """The baseline with an entry for each finding, in place of any that has its id."""
    entries = {entry.id: entry for entry in baseline.accepted}
    for finding in findings:
        entries[finding.id] = Entry(
            **{name: getattr(finding, name) for name in _COPIED},
            direction="out" if finding.direction == "out" else "in",  # the constant itself, so the default is left out
            any_value=any_value,
            any_test=any_test,
            reason=reason,
            until=until,
        )
    return Baseline(
        accepted=sorted(entries.values(), key=lambda one: (one.path, one.method, one.field or "", one.test, one.id))
    )


def prune(baseline: Baseline, report: Report, today: date) -> Baseline:
    """The baseline without the entries that the report shows as fixed in every pair of runs that has them."""
    comparisons = apply(report, baseline, today).comparisons
    fixed = {entry.id for comparison in comparisons for entry in comparison.fixed}
    fixed -= {finding.accepted.id for comparison in comparisons for finding in comparison.findings if finding.accepted}
    return Baseline(accepted=[entry for entry in baseline.accepted if entry.id not in fixed])
