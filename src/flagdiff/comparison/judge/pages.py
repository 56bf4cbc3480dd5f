"""A page cut from a list that is sorted by a generated value has no fixed members, but must still be a page."""

import re
from typing import Any

from flagdiff.comparison.judge import order
from flagdiff.comparison.judge.grounds import Case, Evidence
from flagdiff.comparison.observe.observation import Alignment, Listing, Pair
from flagdiff.model.fields import Step
from flagdiff.model.values import leaves
from flagdiff.shapes import ids
from flagdiff.shapes.names import own_id_key

_FULL_PAGE = 10  # items, from which a list may be cut without a request that says so
_LIMIT = re.compile(r"(?:limit|size|per_?page|max\w*|first|last|top|count|take|rows|\bn)\]?=(\d{1,6})\b", re.IGNORECASE)
_NO_PAGING = re.compile(r"(?<!\S)\S+=(?!(?:\d+|\*)(?!\S))\S*").findall


def of_a_page(case: Case, listing: Listing) -> Evidence | None:
    """For an item that came or went."""
    if type(listing.before) is not list or len(listing.before) != len(listing.after) or is_a_broken_page(case, listing):
        return None
    if len(listing.before) < _FULL_PAGE and not any(limit >= len(listing.before) for limit in _limits(case.pair)):
        return None
    if id(listing) not in (known := case.test.drawn_pages):
        whole = _whole(case, listing)
        known[id(listing)] = any(_is_by_a_generated_value(one, case) for one in (listing, whole) if one is not None)
    return Evidence("id", "a page of a list that is sorted by a generated value") if known[id(listing)] else None


def _whole(case: Case, page: Listing) -> Listing | None:
    """The pages of one query that no write parts, end to end."""
    known, query = case.test.wholes, _query(case.pair)
    if id(page) not in known:
        pages = [one for pair, one in case.test.pages[case.pair.route, page.steps] if _query(pair) == query]
        before, after = [row for one in pages for row in one.before], [row for one in pages for row in one.after]
        whole = Listing(page.steps, before, after, Alignment([], [], []))
        known.update(dict.fromkeys(map(id, pages), whole if len(before) >= order.BEYOND_CHANCE else None))
    return known.get(id(page))


def _query(pair: Pair) -> tuple[int, list[str]]:
    """The same for pages that ask alike but for numbers and cursors."""
    return pair.writes_before, _NO_PAGING(pair.asked)


def _is_by_a_generated_value(listing: Listing, case: Case) -> bool:
    for key in order.sort_keys(listing, case):
        known = all(str(value) in case.flow.values for value in key.before) and type(key.before[0]) is str
        drawn = all(type(value) is str and ids.looks_generated(value) for value in (*key.before, *key.after))
        is_generated = (known or drawn) and set(key.before).isdisjoint(key.after) and not key.has_ties
        shapes = {frozenset(item) if type(item) is dict else None for item in listing.before + listing.after}
        if is_generated and len(shapes) == 1 and order.is_sorted(key, listing, case):
            return True
    return False


def of_a_pages_end(case: Case) -> Evidence | None:
    """For a value beside a page that names its last item, as a cursor does."""
    one = case.difference
    for listing in case.pair.listings.values() if Step.ITEM not in one.steps else ():
        ends = zip((one.before, one.after), (listing.before, listing.after), strict=True)
        if all(type(side) is list and side and value in dict(leaves(side[-1])).values() for value, side in ends):
            return of_a_page(case, listing)
    return None


def is_a_broken_page(case: Case, listing: Listing) -> bool:
    """Whichever rows a page has: a full one stays full, and rows that came once, here or over the pages, still do."""
    if type(listing.before) is not list:
        return False
    if id(listing) not in case.test.broken_pages:
        limits = _limits(case.pair)
        pages = case.test.pages[case.pair.route, listing.steps] if limits else []
        is_short = bool(limits) and len(listing.after) < len(listing.before) in limits
        are_entities = bool(limits) or all(map(own_id_key, listing.after))
        case.test.broken_pages[id(listing)] = (
            is_short
            or (are_entities and _repeats(listing.after) and not _repeats(listing.before))
            or any(_shows_again(case.pair, listing, *page) for page in pages if page[1] is not listing)
        )
    return case.test.broken_pages[id(listing)]


def _repeats(items: list[Any]) -> bool:
    return len(set(map(repr, items))) < len(items)


def _shows_again(pair: Pair, listing: Listing, other_pair: Pair, other: Listing) -> bool:
    """Another page as a whole; or some of its rows, unless a write or another size of page may have moved them."""
    if len(other.after) > 1 and other.after == listing.after and other.before != listing.before:
        return True
    is_cut_alike = other_pair.writes_before == pair.writes_before and _limits(other_pair) == _limits(pair)
    return is_cut_alike and _overlap(other.after, listing.after) and not _overlap(other.before, listing.before)


def _overlap(ours: list[Any], theirs: list[Any]) -> bool:
    return min(len(ours), len(theirs)) > 1 and not set(map(repr, ours)).isdisjoint(map(repr, theirs))


def _limits(pair: Pair) -> list[int]:
    return [int(number) for number in _LIMIT.findall(pair.asked)]
