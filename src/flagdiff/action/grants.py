"""What one baseline lets through that another does not, in words for a reviewer. Pure.

An entry's `change` text and its example values decide nothing, so none of them is shown. The findings that it holds
speak for it, and else the keys that the gate goes by.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from flagdiff.gate import changes
from flagdiff.gate.baseline import apply
from flagdiff.model.baseline import Baseline, Change, Cover, Entry, OnRoute
from flagdiff.model.kinds import KINDS, family
from flagdiff.model.report import Finding, Report, where
from flagdiff.render.markdown import PolicyChange

_ACCEPTS, _WIDENS, _CLOSES = "Accepts", "Widens", "Turns from a bug into intended:"
_EVERY_ROUTE = "every route"
_LINE_CHARS = 100  # of subjects; the others go on a further line, so that none is out of sight


class _Grant(NamedTuple):
    """One field of one entry, of either format."""

    entry: Change | Entry
    cover: Cover
    test: str | None

    @property
    def key(self) -> object:
        return type(self.entry), self.cover.field, family(self.cover.kind)


class _Line(NamedTuple):
    does: str
    change: str
    terms: str
    reason: str


def between(base: Baseline, head: Baseline, report: Report, today: date) -> Iterator[PolicyChange]:
    before, after = (apply(report, side, today).findings for side in (base, head))
    rows = {name: row for row in changes.of(after) for name in row.findings}
    held: dict[object, list[Finding]] = defaultdict(list)
    for one in after:
        held[one.accepted and one.accepted.id, one.field, family(one.kind)].append(one)
    lines: dict[_Line, tuple[dict[str, None], set[str]]] = defaultdict(lambda: ({}, set()))

    def add(line: _Line, subjects: list[str], routes: set[str]) -> None:
        lines[line][0].update(dict.fromkeys(subjects))
        lines[line][1].update(routes)

    said: set[str] = set()
    for does, grant, routes, terms in _wider(base, head):
        entry, cover = grant.entry, grant.cover
        found = [one for one in held[entry.id, cover.field, family(cover.kind)] if _is_on(one, grant, routes)]
        has_more = isinstance(entry, Change) and _steady(cover.pins) - _steady(pin for one in found for pin in one.pins)
        terms += ["also values that this run does not have"] * bool(found and has_more and not entry.any_value)
        for row in {rows[one.id].id: rows[one.id] for one in found}.values():
            subjects = [one.subject for one in found if rows[one.id] is row] or row.subjects
            add(_Line(does, row.id, ", ".join([row.cause, *terms]), entry.reason), subjects, routes)
        if not found:
            terms = [_phrase(grant), *terms, "not seen in this run"]
            add(
                _Line(does, "", ", ".join(terms), entry.reason),
                [cover.field] if cover.field else sorted(routes),
                routes,
            )
        said.update(one.id for one in found if does == _CLOSES)
    for old, new in zip(before, after, strict=True):  # also where a bug's entry goes, and another takes over
        if old.is_bug and new.state == "known" and new.accepted and not new.is_bug and new.id not in said:
            add(_Line(_CLOSES, rows[new.id].id, rows[new.id].cause, new.accepted.reason), [new.subject], {where(new)})
    risks = {row.id: at for at, row in enumerate(rows.values())}  # what this run does not show comes first
    for line in sorted(lines, key=lambda line: (line.does == _ACCEPTS, risks.get(line.change, -1))):
        names, routes = lines[line]
        for subject in _in_lines(list(names)):
            yield PolicyChange(line.does, subject, line.terms + _scope(subject, routes), line.reason)


def _wider(base: Baseline, head: Baseline) -> Iterator[tuple[str, _Grant, set[str], list[str]]]:
    """Each grant that the base does not hold in full, with the routes where it does not, and its terms."""
    earlier: dict[object, list[_Grant]] = defaultdict(list)
    for grant in _grants(base):
        earlier[grant.key].append(grant)
    entries = {grant.entry.id: grant.entry for grant in _grants(base)}
    for grant in _grants(head):
        entry, cover = grant.entry, grant.cover
        fitting = [old for old in earlier[grant.key] if _has_its_terms(old, grant)]
        routes = set(cover.routes)
        if cover.everywhere:
            routes.update([_EVERY_ROUTE], *(old.cover.routes for old in fitting))
        holders = {route: {old.entry.as_ for old in fitting if _reaches(old, grant, route)} for route in routes}
        was = entries.get(entry.id)
        terms = ["as a bug"] * (entry.as_ == "bug") + ["any value"] * entry.any_value
        terms += ["any test"] * (
            grant.test is None and (isinstance(entry, Entry) or (was is not None and was.test is not None))
        )
        terms += [f"until {entry.until}"] if entry.until else ["with no end date"] * bool(was and was.until)
        if new := {route for route in routes if not holders[route]}:
            yield _WIDENS if was else _ACCEPTS, grant, new, [*terms]
        was_a_bug = was is not None and was.as_ == "bug"
        closed = {route for route in routes if holders[route] == {"bug"} or (was_a_bug and not holders[route])}
        if closed and entry.as_ != "bug":
            yield _CLOSES, grant, closed, []


def _grants(baseline: Baseline) -> Iterator[_Grant]:
    for change in baseline.changes:
        yield from (_Grant(change, cover, change.test) for cover in change.covers)
    for one in baseline.accepted:  # format 1 may go by any of these values
        pins = [repr((one.id, one.values_digest, one.before, one.after))]
        cover = Cover(field=one.field, kind=one.kind, pins=pins, routes={_route(one): OnRoute(seen_in=[])})
        yield _Grant(one, cover, None if one.any_test else one.test)


def _route(one: Entry | Finding) -> str:
    """As format 1 knows it: whatever the operation."""
    return " ".join(
        filter(None, [one.method, one.path, one.host and f"at {one.host}", "(outbound)" * (one.direction == "out")])
    )


def _has_its_terms(old: _Grant, new: _Grant) -> bool:
    same_values = not new.entry.any_value and old.cover.how == new.cover.how
    return (
        old.test in (None, new.test)
        and (old.entry.until or date.max) >= (new.entry.until or date.max)
        and (old.entry.any_value or (same_values and set(new.cover.pins) <= set(old.cover.pins)))
    )


def _reaches(old: _Grant, new: _Grant, route: str) -> bool:
    theirs, ours = ({*on.only} if (on := one.cover.routes.get(route)) else set() for one in (old, new))
    has_route = old.cover.everywhere or route in old.cover.routes
    was, now = (one.cover.routes.get(route) for one in (old, new))
    has_spread = bool(was and now and now.times > was.times and now.spared < was.spared)
    return has_route and (old.entry.any_value or not theirs or (set() < ours <= theirs and not has_spread))


def _is_on(finding: Finding, grant: _Grant, routes: set[str]) -> bool:
    route = _route(finding) if isinstance(grant.entry, Entry) else where(finding)
    takes_any_how = isinstance(grant.entry, Entry) or (not grant.cover.how and finding.kind.startswith("field_"))
    is_of_its_kind = grant.entry.any_value or takes_any_how or grant.cover.how == finding.how
    return is_of_its_kind and (_EVERY_ROUTE in routes or route in routes)


def _steady(pins: Iterable[str]) -> set[str]:
    """A distance from the clock is measured anew in each recording."""
    return {re.sub(r" ~-?\d+s$", "", pin) for pin in pins}


def _phrase(grant: _Grant) -> str:
    """The gate does not tell the kinds of a wrong value apart, so a mild one would be no promise."""
    kind = KINDS.get("value_changed" if family(grant.cover.kind) == "value" else grant.cover.kind)
    phrase = kind.phrase if kind else grant.cover.kind
    return f"{phrase} ({grant.cover.how[:60]})" if grant.cover.how and not grant.entry.any_value else phrase


def _scope(subject: str, routes: set[str]) -> str:
    if _EVERY_ROUTE in routes:
        return f", on {_EVERY_ROUTE}"
    return f", on {len(routes):,} routes" if len(routes) > 1 else "".join(f", on {one}" for one in routes - {subject})


def _in_lines(subjects: list[str]) -> list[str]:
    lines = subjects[:1]
    for subject in subjects[1:]:
        joined = f"{lines[-1]}, {subject}"
        lines[-1:] = [joined] if len(joined) <= _LINE_CHARS else [lines[-1], subject]
    return lines
