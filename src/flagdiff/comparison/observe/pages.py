"""A row that the runs show on different pages of one list is still one row."""

from collections import defaultdict
from typing import Any

from flagdiff.comparison.observe.observation import Difference, Pair
from flagdiff.comparison.observe.walker import Walker
from flagdiff.comparison.options import Options
from flagdiff.shapes.names import name_of, own_id_key


def compare_moved_rows(walkers: list[Walker], options: Options) -> None:
    """What differs in such a row is added to the earlier run's page."""
    rows = [(walker, one) for walker in walkers if walker.pair.listings for one in walker.pair.differences]
    came = {_row(walker.pair, one, name): one.after for walker, one, name in _named(rows, "item_added")}
    compared = set()
    for walker, one, name in _named(rows, "item_removed") if came else ():
        later = came.get(_row(walker.pair, one, walker.renaming.forward.get(name, "")))
        if later and later.keys() == one.before.keys() and one not in compared:
            compared.add(one)
            walker.row(one.before, later, options.root(walker.pair.rules).at(one.steps), one.at)


def _named(rows: list[tuple[Walker, Difference]], kind: str) -> list[tuple[Walker, Difference, str]]:
    """With each name that no other row has. A page may be read twice."""
    named = [
        (walker, one, _names(one.after if kind == "item_added" else one.before))
        for walker, one in rows
        if one.kind == kind
    ]
    holders: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for _, _, names in named:
        for name in names:
            holders[name].add(tuple(names))
    return [(walker, one, name) for walker, one, names in named for name in names if name and len(holders[name]) == 1]


def _names(item: Any) -> list[str]:
    """Its id; or, without one, its own code or name."""
    if key := own_id_key(item):
        return [str(item[key])]
    entries = item.items() if type(item) is dict else ()
    return [
        value for key, value in entries if type(value) is str and name_of(key).label and key.isalpha() and key.islower()
    ]


def _row(pair: Pair, one: Difference, name: str) -> object:
    return pair.route, pair.writes_before, one.steps, name
