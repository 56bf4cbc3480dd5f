"""A row that the runs show on different pages of one list is still one row."""

from typing import Any

from flagdiff.comparison.observe.observation import Difference, Pair
from flagdiff.comparison.observe.walker import Walker
from flagdiff.comparison.options import Options
from flagdiff.shapes.names import own_id_key


def compare_moved_rows(walkers: list[Walker], options: Options) -> None:
    """What differs in such a row is added to the earlier run's page."""
    rows = [(walker, one) for walker in walkers if walker.pair.listings for one in walker.pair.differences]
    came = {_row(walker.pair, one, _id(one.after)): one.after for walker, one in rows if one.kind == "item_added"}
    for walker, one in rows if came else ():
        later_id = walker.renaming.forward.get(_id(one.before)) if one.kind == "item_removed" else None
        if later_id and (later := came.get(_row(walker.pair, one, later_id))) and later.keys() == one.before.keys():
            walker.row(one.before, later, options.root(walker.pair.rules).at(one.steps), one.at)


def _id(item: Any) -> str:
    return str(item[key]) if (key := own_id_key(item)) else ""


def _row(pair: Pair, one: Difference, own_id: str) -> object:
    return pair.route, pair.writes_before, one.steps, own_id
