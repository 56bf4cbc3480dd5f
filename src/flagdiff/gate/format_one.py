"""Entries of format 1, which keep covering what they covered.

Their ids hashed what the judge of that time made of the values. Where those are plain, the digest is made again; where
they move, an entry is matched by its place, its kind and the values that it stores.
"""

import re
from collections import defaultdict
from datetime import date
from typing import Any

from flagdiff.model.baseline import Entry
from flagdiff.model.kinds import family
from flagdiff.model.report import AcceptedAs, Endpoint, Finding
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import name_of
from flagdiff.shapes.secrets import MASKED

_COPIED = ("id", "test", "method", "path", "host", "field", "kind", "before", "after", "values_digest")
_WITHOUT_VALUES = ("field_added", "field_removed", "slower", "security")


def route(one: Entry | Finding | Endpoint) -> tuple[str, ...]:
    return one.method, one.path, one.host, one.direction


def entry(
    finding: Finding, reason: str, until: date | None, as_: AcceptedAs, *, any_value: bool, any_test: bool
) -> Entry:
    """For a finding in a report of the first release."""
    return Entry(
        **{name: getattr(finding, name) for name in _COPIED},
        direction="out" if finding.direction == "out" else "in",  # the constant itself, so the default is left out
        any_value=any_value,
        any_test=any_test,
        reason=reason,
        until=until,
        as_=as_,
    )


class Index:
    def __init__(self, entries: list[Entry]) -> None:
        self._by_place: dict[object, list[Entry]] = defaultdict(list)
        for one in entries:
            self._by_place[route(one), one.field, family(one.kind), None if one.any_test else one.test].append(one)

    def covering(self, finding: Finding) -> list[Entry]:
        places = [(route(finding), finding.field, family(finding.kind), test) for test in (finding.test, None)]
        return [one for place in places for one in self._by_place.get(place, ())[:100] if _covers(one, finding)]


def _covers(entry: Entry, finding: Finding) -> bool:
    if (
        entry.id == finding.id
        or entry.any_value
        or (finding.values_digest and entry.values_digest == finding.values_digest)
    ):
        return True
    if not finding.places:  # it is of the first release too
        return False
    if entry.kind in _WITHOUT_VALUES or MASKED in (entry.after, finding.after):
        return True
    stored = entry.before, entry.after
    if entry.field is None:  # calls: a route that one side lacks altogether, or so many more or fewer
        return stored == (finding.before, finding.after) or (0 in stored and 0 in (finding.before, finding.after))
    if finding.values_digest and finding.kind != "status_changed" and len(finding.pins) > 1:
        return False  # it stores one value, and the others may be new
    shown = [(one.before, one.after) for one in finding.examples]
    return stored in shown or (
        not finding.values_digest and any(_are_alike(list(stored), list(both)) for both in shown)
    )


def _are_alike(old: Any, new: Any, key: str = "") -> bool:
    """Equal but for what differs between two recordings."""
    if type(old) is dict and type(new) is dict:
        return len(old) == len(new) and all(name not in new or _are_alike(old[name], new[name], name) for name in old)
    if type(old) is list and type(new) is list:
        return len(old) == len(new) and all(_are_alike(x, y, key) for x, y in zip(old, new, strict=True))
    if old == new or type(old) is not type(new):
        return bool(old == new)
    if (left := times.of_value(old)) and (right := times.of_value(new)):
        return (left[0].spelling, left[0].zone) == (right[0].spelling, right[0].zone)
    if type(old) is not str:
        return name_of(key).id
    old, new = (times.WITHIN_TEXT.sub("*", re.sub(r":\d{4,5}\b", "", side)) for side in (old, new))
    parts = ids.differing_parts(old, new)
    drawn = bool(parts) and all(ids.may_be_drawn(x, y) or min(len(x), len(y)) > 8 for x, y in parts)
    return old == new or drawn or ids.same_generator(old, new, evidence=True)
