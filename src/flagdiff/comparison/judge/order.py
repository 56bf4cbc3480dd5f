"""A list sorted by a generated value has no order to keep. Rows that tie in their sort key have none either."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from math import factorial
from typing import Any, NamedTuple

from flagdiff.comparison.judge.grounds import Breach, Case, Evidence, Grounds
from flagdiff.comparison.observe.observation import Listing
from flagdiff.model.fields import Step
from flagdiff.model.values import Place, last_key, leaves, shared_start, type_name
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import folded

Explain = Callable[[Any, Any, int, Place], Grounds]  # two values of one item, by its position and their place in it

BEYOND_CHANCE = 3  # items; fewer random values are in order too often
_MOST_COLUMNS = 60
_SORTING = re.compile(r"(?:sort|order)(?:[^\s=]*=| by |:)(.*?)(?= \S+=|$)", re.IGNORECASE)


class _Key(NamedTuple):
    """A column by which both lists are sorted, in one direction."""

    place: Place
    before: list[Any]
    after: list[Any]
    direction: int
    asked_for: bool

    @property
    def has_ties(self) -> bool:
        return len(set(self.before)) < len(self.before) or len(set(self.after)) < len(self.after)


def of_a_new_order(case: Case, explain: Explain) -> Grounds:
    listing = case.pair.listings[case.difference.at]
    if listing.as_sent:
        return Evidence("echo", "in the order in which each run sent them")
    pairs, keys = listing.alignment.pairs, sort_keys(listing, case)
    for key in keys:
        found = [explain(key.before[i], key.after[j], i, key.place) for i, j in pairs if key.before[i] != key.after[j]]
        if found and all(type(one) is Evidence for one in found) and isinstance(first := found[0], Evidence):
            follows_creation = first.reason == "clock" or type(key.before[0]) is int
            if not key.has_ties and (follows_creation or is_sorted(key, listing, case)):
                return Evidence(first.reason, f"sorted by a generated value ({first.words})")
    ties = any(_swaps_only_ties(key, listing) for key in keys) and not _has_lost_a_second_key(listing, case)
    return Breach("order_changed", "only rows that tie swapped", notice=True) if ties else None


def is_sorted(key: _Key, listing: Listing, case: Case) -> bool:
    """On purpose. Two items must rise, and so must those of every other such list, the controls' included."""
    if _share_their_generated_word(key):
        return False
    if key.asked_for or len(key.before) >= BEYOND_CHANCE + (key.direction < 0):
        return True
    steps = (*listing.steps, Step.ITEM, *map(str, key.place))
    return (
        key.direction > 0
        and len(key.before) > 1
        and (case.pair.route, steps) not in case.test.profile.variation.unsorted
    )


def _share_their_generated_word(key: _Key) -> bool:
    """In `team-659ee2a2-api` and `team-659ee2a2-web` it is the plain word that decides the order."""
    if len(key.before) < 2 or type(key.before[0]) is not str or ids.is_uuid(key.before[0]):
        return False
    starts = [side[0][: shared_start(min(side), max(side))] for side in (key.before, key.after)]
    return len({re.sub(r"[^\W_]+$", "", start) for start in starts}) > 1 and not times.of_value(key.before[0])


def sort_keys(listing: Listing, case: Case) -> list[_Key]:
    """Where the request names some, only those. It may name one just to select it or filter by it, unless it sorts."""
    if (known := case.test.sort_keys.get(id(listing))) is None:
        columns = _columns(listing)
        sorted_by = _named(columns, _SORTING.findall(case.pair.asked))
        known = case.test.sort_keys[id(listing)] = []
        for place in sorted_by or _named(columns, re.findall(r"=(\S*)", case.pair.asked)) or columns:
            left, right = columns[place]
            directions = _directions(left) & _directions(right)
            if directions and type_name(left[0]) == type_name(right[0]):
                known.append(_Key(place, left, right, max(directions)[0], bool(sorted_by)))
    return list(known)


def _named(places: Iterable[Place], asked: list[str]) -> list[Place]:
    """Of `name` and `owner.name`, the second only if the request spells it out."""
    words = {folded(word) for word in re.findall(r"[A-Za-z]\w*", " ".join(asked))}
    named = [place for place in places if place and folded(last_key(place)) in words]
    spelled_out = [place for place in named if all(folded(str(step)) in words for step in place)]
    return [place for place in named if place in spelled_out or (place[-1],) not in spelled_out]


def _is_unmoved(column: list[Any], pairs: list[tuple[int, int]]) -> bool:
    """Whether a column of the later list reads the same with its rows in the earlier order."""
    return [column[j] for _, j in pairs] == [column[j] for j in sorted(j for _, j in pairs)]


def _has_lost_a_second_key(listing: Listing, case: Case) -> bool:
    """Rows tie only if they do in each column that the request sorts by. One that each run fills anew says nothing."""
    columns, pairs = _columns(listing), listing.alignment.pairs
    return any(
        [left[i] for i, _ in pairs] == [right[j] for _, j in pairs] and not _is_unmoved(right, pairs)
        for left, right in map(columns.__getitem__, _named(columns, _SORTING.findall(case.pair.asked)))
    )


def _columns(listing: Listing) -> dict[Place, tuple[list[Any], list[Any]]]:
    left, right = ([dict(leaves(item)) for item in side] for side in (listing.before, listing.after))
    return {
        place: ([item.get(place) for item in left], [item.get(place) for item in right])
        for place in (list(left[0])[:_MOST_COLUMNS] if left and right else ())
        if all(type(step) is str for step in place) or len(place) == 1
    }


def _directions(column: list[Any]) -> set[tuple[int, int]]:
    """Each with its collation: by code point, or whatever the case."""
    if len(set(map(type_name, column))) != 1 or type_name(column[0]) not in ("string", "number"):
        return set()
    collated = [column, [text.casefold() for text in column]] if type(column[0]) is str else [column]
    return {
        (sign, collation)
        for collation, values in enumerate(collated)
        for sign in (1, -1)
        if all(x <= y if sign > 0 else x >= y for x, y in pairwise(values))
    }


def _swaps_only_ties(key: _Key, listing: Listing) -> bool:
    """Unless it is a time or was asked for, a column of one value is no sort key, nor one of two in a short list."""
    pairs = listing.alignment.pairs
    values = min(len(set(key.before)), len(set(key.after)))
    is_a_key = key.asked_for or times.of_value(key.before[0]) or values > 1 + (len(pairs) < 2 * BEYOND_CHANCE)
    if not (is_a_key and key.has_ties and key.place):
        return False
    later = [i for i, _ in sorted(pairs, key=lambda pair: pair[1])]
    in_ours = [key.before[i] for i in later] == [key.before[i] for i, _ in pairs]
    in_theirs = _is_unmoved(key.after, pairs)
    return (in_ours or in_theirs) and (key.asked_for or not _has_a_second_key(key, listing))


def _has_a_second_key(key: _Key, listing: Listing) -> bool:
    """Whether another time orders the earlier list, or a text orders its ties beyond chance."""
    columns = [left for left, _ in _columns(listing).values()]
    tick = _resolution(key.before)
    tick = times.DAY if tick and len(key.before) > BEYOND_CHANCE else tick  # so many are not in order by chance
    if any(0 < _resolution(left) <= tick and _directions(left) and len(set(left)) == len(left) for left in columns):
        return True
    ways = 1
    for value in set(key.before):
        ways *= factorial(min(key.before.count(value), 5)) if ways < 6 else 1
    for left in columns if ways >= 6 else ():
        tied = [(x, y) for (a, x), (b, y) in pairwise(zip(key.before, left, strict=True)) if a == b]
        if all(type(x) is type(y) is str and x < y and not times.of_value(x) for x, y in tied):
            return True
    return False


def _resolution(column: list[Any]) -> float:
    """0 for a column without times."""
    return min((stamp.resolution for value in column for stamp in times.of_value(value)), default=0)
