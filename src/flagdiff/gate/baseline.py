"""Which findings a baseline holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from msgspec.structs import replace

from flagdiff.gate import fixes, format_one
from flagdiff.model import fields
from flagdiff.model.baseline import Baseline, Change, Cover, Entry
from flagdiff.model.kinds import RENAMED, family
from flagdiff.model.report import Acceptance, Finding, Progress, Report, where
from flagdiff.model.settings import Rule
from flagdiff.shapes.names import folded

_DISTANCE = re.compile(r"(.*) ~(-?\d+)s", re.DOTALL)


def apply(report: Report, baseline: Baseline, today: date) -> Report:
    """Sets every finding's state afresh, and lists what no longer occurs. The verdict is then to be decided again."""
    index = _Index(baseline, today)
    comparisons = [
        replace(
            comparison,
            findings=index.states(comparison.findings),
            progress=[Progress(route, was, was) for route, was in baseline.standings.items()],
        )
        for comparison in report.comparisons
    ]
    return fixes.listed(replace(report, comparisons=comparisons), baseline)


def renames(baseline: Baseline) -> tuple[Rule, ...]:
    """A rename is inferred from equal values. Once it is accepted, it must hold where they are wrong too."""
    found = []
    for cover in (cover for change in baseline.changes for cover in change.covers if cover.kind == "field_removed"):
        old, _, new = cover.how.removeprefix(RENAMED).partition(" → ")
        with suppress(ValueError):  # a part of its name is masked
            if new and folded(old) != folded(new) and fields.parse(cover.field or fields.BODY):
                found.append(Rule(field=cover.field, renamed=new))
    return tuple(dict.fromkeys(found))


class _Index:
    def __init__(self, baseline: Baseline, today: date) -> None:
        self._today, self._entries = today, format_one.Index(baseline.accepted)
        self._covers: dict[object, list[tuple[Change, Cover]]] = defaultdict(list)
        for change in baseline.changes:
            for cover in change.covers:
                for route in [None] if cover.everywhere else cover.routes:
                    self._covers[cover.field, family(cover.kind), route, change.test].append((change, cover))

    def states(self, findings: list[Finding]) -> list[Finding]:
        """A change has spread when it holds more often at the accepted places, and spares fewer."""
        fitting = [self._fitting(finding) for finding in findings]
        times: Counter[int] = Counter()
        for finding, some in zip(findings, fitting, strict=True):
            for _, cover in some:
                if (route := cover.routes.get(where(finding))) and set(finding.places) <= set(route.only):
                    times[id(route)] += finding.count

        def has_spread(finding: Finding, change: Change, cover: Cover) -> bool:
            route = None if change.any_value else cover.routes.get(where(finding))
            return route is not None and times[id(route)] > route.times and finding.spared < route.spared

        return [
            self._state(finding, [both for both in some if not has_spread(finding, *both)])
            for finding, some in zip(findings, fitting, strict=True)
        ]

    def _fitting(self, finding: Finding) -> list[tuple[Change, Cover]]:
        keys = [
            (finding.field, family(finding.kind), route, test)
            for route in (where(finding), None)
            for test in (finding.test, None)
        ]
        return [both for key in keys for both in self._covers.get(key, ()) if _is_of_its_kind(finding, *both)]

    def _state(self, finding: Finding, fitting: list[tuple[Change, Cover]]) -> Finding:
        holders: list[Change | Entry] = [*self._entries.covering(finding)]
        holders += _holding(finding, [both for both in fitting if not self._has_expired(both[0])]) or _holding(
            finding, fitting
        )
        if not holders:
            return replace(finding, state="new", accepted=None)
        # An open bug is not closed by another entry that calls it intended.
        one = min(holders, key=lambda one: (self._has_expired(one), one.as_ != "bug"))
        since = str(one.since) if isinstance(one, Change) else None
        accepted = Acceptance(
            one.id, one.reason, str(one.until) if one.until else None, self._has_expired(one), one.as_, since
        )
        return replace(finding, state="new" if accepted.expired else "known", accepted=accepted)

    def _has_expired(self, one: Change | Entry) -> bool:
        return one.until is not None and one.until < self._today


def _is_of_its_kind(finding: Finding, change: Change, cover: Cover) -> bool:
    """A field that was accepted as gone may turn out to be renamed."""
    return change.any_value or cover.how == finding.how or (not cover.how and finding.kind.startswith("field_"))


def _holding(finding: Finding, fitting: list[tuple[Change, Cover]]) -> list[Change]:
    """Those that together hold every pin and every place of the finding, if they do."""
    if not finding.places:  # a finding of the first release says too little
        return []
    pins, places, holders = set(finding.pins), set(finding.places), []
    for change, cover in fitting:
        only = route.only if (route := cover.routes.get(where(finding))) and not change.any_value else []
        held = set(finding.pins) if change.any_value else set(_held(finding.pins, cover.pins))
        if (held or not finding.pins) and (not only or not set(only).isdisjoint(finding.places)):
            holders.append(change)
            pins -= held
            places -= set(only or places)
    return [] if pins or places else holders


def _held(pins: list[str], accepted: list[str]) -> Iterable[str]:
    """A distance from the clock is measured anew in each recording."""
    known = set(accepted)
    distances = [(found[1], int(found[2])) for pin in accepted if (found := _DISTANCE.fullmatch(pin))]
    for pin in pins:
        found = None if pin in known else _DISTANCE.fullmatch(pin)
        near = (
            abs(int(found[2]) - seconds) <= 10 + min(abs(seconds) / 10, 600)
            for what, seconds in distances
            if found and what == found[1]
        )
        if pin in known or any(near):
            yield pin
