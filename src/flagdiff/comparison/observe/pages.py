"""A row that the runs show on different pages of one list is still one row."""

from typing import Any

from flagdiff.comparison.observe.observation import Difference, Pair
from flagdiff.comparison.observe.walker import Walker
from flagdiff.comparison.options import Options
from flagdiff.shapes.names import name_of, own_id_key


def compare_moved_rows(walkers: list[Walker], options: Options) -> None:
    """What differs in such a row is added to the earlier run's page."""
    rows = [(walker, one) for walker in walkers if walker.pair.listings for one in walker.pair.differences]
    added = [(walker, one) for walker, one in rows if one.kind == "item_added"]
    came = {_row(walker.pair, one, name): one.after for walker, one in added for name in _names(one.after)}
    for walker, one in rows if came else ():
        names = map(walker.renaming.forward.get, _names(one.before)) if one.kind == "item_removed" else ()
        later = next((came.get(_row(walker.pair, one, name)) for name in names if name), None)
        if later and later.keys() == one.before.keys():
            walker.row(one.before, later, options.root(walker.pair.rules).at(one.steps), one.at)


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
