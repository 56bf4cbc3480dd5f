"""How changes get into a baseline, as wide as their evidence, and out of it again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from flagdiff.errors import FlagdiffError
from flagdiff.gate import changes, format_one, progress
from flagdiff.gate.baseline import apply
from flagdiff.model.baseline import Baseline, Change, Cover, OnRoute
from flagdiff.model.kinds import family
from flagdiff.model.report import AcceptedAs, Finding, Fixed, Report, where

_MOST_SUBJECTS = 4


class Terms(NamedTuple):
    reason: str
    since: date
    until: date | None = None
    as_: AcceptedAs = "intended"
    any_value: bool = False
    any_test: bool = False


class Choice(NamedTuple):
    """A change, or a finding alone."""

    id: str
    title: str
    findings: list[Finding]
    alone: bool = False


def choices(report: Report) -> dict[str, Choice]:
    """Every change of a report, over all its pairs of runs."""
    found: dict[str, Choice] = {}
    for comparison in report.comparisons:
        by_id = {finding.id: finding for finding in comparison.findings}
        for row in changes.of(comparison.findings):
            subjects = ", ".join(row.subjects[:_MOST_SUBJECTS]) + ", …" * (len(row.subjects) > _MOST_SUBJECTS)
            choice = found.setdefault(row.id, Choice(row.id, f"{subjects}: {row.cause}", []))
            choice.findings.extend(by_id[name] for name in row.findings)
    return found


def blocking(report: Report) -> list[Choice]:
    """The changes that fail the gate."""
    some = choices(report).values()
    return [choice for choice in some if any(one.blocking and one.state == "new" for one in choice.findings)]


def named(report: Report, ids: Iterable[str], source: str) -> list[Choice]:
    alone: dict[str, Choice] = {}
    for finding in report.findings:
        choice = Choice(finding.id, f"{finding.subject}: {finding.cause}", [], alone=True)
        alone.setdefault(finding.id, choice).findings.append(finding)
    known = choices(report) | alone
    return [known[name] for name in dict.fromkeys(in_full(given, known, source, "change or finding") for given in ids)]


def in_full(given: str, known: Iterable[str], source: str, what: str) -> str:
    """An id may be shortened, as long as it stays unique."""
    fits = {name for name in known if name == given or (len(given) >= 4 and name.startswith(given))}
    if len(fits) != 1:
        hint = "; give at least four characters" * (len(given) < 4)
        raise FlagdiffError(f"{source}: has {'more than one' if fits else 'no'} {what} with the id {given}{hint}")
    return fits.pop()


def accept(baseline: Baseline, chosen: Iterable[Choice], terms: Terms) -> Baseline:
    """An entry of the same id takes the new terms, and keeps the routes that these findings say nothing of."""
    entries = {entry.id: entry for entry in baseline.accepted}
    stored = {change.id: change for change in baseline.changes}
    for choice in chosen:
        for old in (one for one in choice.findings if not one.places):
            entries[old.id] = format_one.entry(
                old, terms.reason, terms.until, terms.as_, any_value=terms.any_value, any_test=terms.any_test
            )
        if findings := [one for one in choice.findings if one.places]:
            again = {(one.field, family(one.kind), where(one)) for one in findings}
            kept = _without(stored[choice.id], again).covers if choice.id in stored else []
            stored[choice.id] = Change(
                version=2,
                id=choice.id,
                change=choice.title,
                as_=terms.as_,
                reason=terms.reason,
                since=stored[choice.id].since
                if choice.id in stored and stored[choice.id].as_ == terms.as_
                else terms.since,
                until=terms.until,
                test=findings[0].test if choice.alone and not terms.any_test else None,
                any_value=terms.any_value,
                unsure=all(one.unsure for one in findings),
                covers=sorted(
                    [*kept, *_covers(findings, choice.alone)], key=lambda one: (one.field or "", one.kind, one.how)
                ),
            )
    return Baseline(
        accepted=sorted(entries.values(), key=lambda one: (one.path, one.method, one.field or "", one.test, one.id)),
        changes=sorted(stored.values(), key=lambda change: change.id),
    )


def of_a_report(report: Report, today: date, reason: str, written: Baseline) -> Baseline:
    """An earlier report is a baseline that holds all of its changes, and its open bugs as bugs.

    What the written baseline holds of them, or held until it expired, is left to that.
    """
    held = {one.id for one in apply(report, written, today).findings if one.accepted}
    found = Baseline()
    for as_ in ("intended", "bug"):
        some = [
            one for one in choices(report).values() if any(found.is_bug for found in one.findings) == (as_ == "bug")
        ]
        some = [one._replace(findings=[found for found in one.findings if found.id not in held]) for one in some]
        found = accept(found, some, Terms(reason, today, as_=as_))
    both = Baseline(accepted=written.accepted + found.accepted, changes=written.changes + found.changes)
    standings = {one.route: one.standing for comparison in report.comparisons[:1] for one in comparison.progress}
    for comparison in apply(report, both, today).comparisons[:1]:  # that its new changes are now known is no progress
        as_known = progress.of(comparison)
        standings |= {one.route: one.standing for one in as_known if standings.get(one.route) == "new changes"}
    return replace(both, standings=standings)


def _covers(findings: list[Finding], alone: bool) -> Iterator[Cover]:
    groups: dict[object, list[Finding]] = defaultdict(list)
    for one in findings:  # a new call, or a status, has a body of its own on each route
        is_a_body = one.pins and one.field in (None, ":status")
        groups[one.field, family(one.kind), one.how, where(one) if is_a_body else ""].append(one)
    for group in groups.values():
        first, routes = group[0], defaultdict(list)
        for one in group:
            routes[where(one)].append(one)
        yield Cover(
            field=first.field,
            kind=first.kind,
            how=first.how,
            before=first.before,
            after=first.after,
            pins=sorted({pin for one in group for pin in one.pins}),
            everywhere=not alone and all(one.reach == "everywhere" for one in group),
            routes={route: _on_route(some) for route, some in sorted(routes.items())},
        )


def _on_route(findings: list[Finding]) -> OnRoute:
    is_narrow = any(one.reach == "place" for one in findings)
    places = {place for one in findings for place in one.places} if is_narrow else ()
    spared = max(one.spared for one in findings)
    times = sum(one.count for one in findings) if spared else 0
    return OnRoute(seen_in=sorted({one.test for one in findings}), only=sorted(places), times=times, spared=spared)


def prune(baseline: Baseline, gone: Iterable[Fixed]) -> Baseline:
    """The baseline without these. A change that is left on some routes no longer holds everywhere."""
    routes: dict[str, set[tuple[str | None, str, str]]] = defaultdict(set)
    for one in gone:
        routes[one.id].add((one.field, family(one.kind), f"{one.method} {one.path}"))
    left = [_without(change, routes[change.id]) if change.id in routes else change for change in baseline.changes]
    return Baseline(
        accepted=[entry for entry in baseline.accepted if entry.id not in routes],
        changes=[change for change in left if change.covers],
    )


def _without(change: Change, gone: set[tuple[str | None, str, str]]) -> Change:
    covers = []
    for cover in change.covers:
        left = {
            route: one for route, one in cover.routes.items() if (cover.field, family(cover.kind), route) not in gone
        }
        covers += [cover if left == cover.routes else replace(cover, routes=left, everywhere=False)] * bool(left)
    return replace(change, covers=covers)
