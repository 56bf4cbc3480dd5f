"""What a baseline holds and a report no longer shows. It is fixed only where the old answer is back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from flagdiff.gate import format_one
from flagdiff.model.baseline import Baseline
from flagdiff.model.kinds import KINDS
from flagdiff.model.report import Comparison, Endpoint, Fixed, Report, where

NOT_RUN, NOT_COMPARED, HIDDEN = "its test is gone, or did not run", "it was not compared", "a rule hides it"
BY_ITSELF, BY_CHANCE, PAIRED = (
    "it now moves in the control too",
    "it may come and go by chance",
    "the call is gone, or pairs",
)

_ANY_TEST: Sequence[str | None] = [None]


class _Held(NamedTuple):
    """One field of one route, as an entry holds it."""

    fixed: Fixed
    route: object
    tests: list[str] | None  # any, if None
    unsure: bool


def listed(report: Report, baseline: Baseline) -> Report:
    """The first comparison lists them. Every run is held against the first one, whose answers are the old ones."""
    if not report.comparisons:
        return report
    first, *others = report.comparisons
    entries = list(_held(baseline))
    sights = [_Sight(one) for one in report.comparisons if entries and one.before == first.before]
    fixed, stale = [], []
    for held in entries:
        if not any(sight.differs(held) for sight in sights):
            why = next(filter(None, (sight.doubt(held) for sight in sights)), "")
            found = [replace(held.fixed, test=test, why=why) for test in held.tests or [held.fixed.test]]
            fixed += [] if why else found
            stale += found[:1] if why else []
    rest = [replace(one, fixed=[], stale=[]) for one in others]
    return replace(report, comparisons=[replace(first, fixed=fixed, stale=stale), *rest])


def _held(baseline: Baseline) -> Iterator[_Held]:
    for one in baseline.accepted:
        fixed = Fixed(one.id, one.test, one.method, one.path, one.field, one.kind, one.reason)
        yield _Held(fixed, format_one.route(one), None if one.any_test else [one.test], False)
    for change in baseline.changes:
        for cover in change.covers:
            for route, seen in cover.routes.items():
                method, _, path = route.partition(" ")
                fixed = Fixed(change.id, "", method, path, cover.field, cover.kind, change.reason, change.change)
                yield _Held(fixed, route, seen.seen_in, change.unsure)


class _Sight:
    """One comparison, by route. Routes are named both as format 1 names them and as format 2 does."""

    def __init__(self, comparison: Comparison) -> None:
        self._tests = {one.test for one in comparison.endpoints}
        self._endpoints: dict[object, list[Endpoint]] = defaultdict(list)
        self._wrong: set[object] = set()
        for one in comparison.endpoints:
            for route in (where(one), format_one.route(one)):
                self._endpoints[route, one.test].append(one)
                self._endpoints[route, None].append(one)
        for found in comparison.findings:
            for route in (where(found), format_one.route(found)):
                self._wrong.update(
                    (route, test, found.field, found.kind in ("slower", "security")) for test in (found.test, None)
                )
        self._noise = {(one.method, one.path, one.field, one.reason) for one in comparison.noise}

    def differs(self, held: _Held) -> bool:
        """In any way: a worse value is no fix. A change holds in every test, so any test can show it."""
        tests: Sequence[str | None] = held.tests if held.tests and not held.fixed.change else [None]
        is_a_notice = held.fixed.kind in ("slower", "security")
        return any((held.route, test, held.fixed.field, is_a_notice) in self._wrong for test in tests)

    def doubt(self, held: _Held) -> str:
        fixed = held.fixed
        found = [one for test in held.tests or _ANY_TEST for one in self._endpoints.get((held.route, test), ())]
        if not found:
            ran = not self._tests.isdisjoint(held.tests or ())
            return NOT_RUN if not ran else "" if fixed.kind == "endpoint_new" else PAIRED
        for reason, why in (("rule", HIDDEN), ("control", BY_ITSELF), ("varies", BY_ITSELF)):
            if (found[0].method, found[0].path, fixed.field, reason) in self._noise:
                return why
        in_body = fixed.kind in KINDS and KINDS[fixed.kind].aspect in ("structure", "values")
        lost = any(
            one.verdict not in ("MATCH", "MISMATCH") or (in_body and "UNCOMPARED" in (one.structure, one.values))
            for one in found
        )
        above = (
            [fixed.field[:end] for end in range(1, len(fixed.field)) if fixed.field[end] in ".["] if fixed.field else []
        )
        is_out_of_sight = in_body and any(
            (held.route, None, name, False) in self._wrong for name in (*above, ":body", ":status")
        )
        return NOT_COMPARED if lost or is_out_of_sight else BY_CHANCE if held.unsure else ""
