"""A list that is sorted by a generated value changes its order along with that value."""

from itertools import pairwise
from typing import Any

from flagdiff.comparison.noise import values
from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.comparison.walk.walker import Shape
from flagdiff.model.values import type_name

_BEYOND_CHANCE = 3  # random values are in order by chance too often in fewer items than this


def sorted_by_noise(shape: Shape, spot: Spot) -> Outcome | None:
    """The reason of a field by which both lists are strictly sorted, if that field's differences are all noise."""
    a, b = shape.before, shape.after
    pairs = spot.pair.walker.alignments[shape.at].pairs
    if all(type(item) is dict for item in (*a, *b)):
        columns = {key: ([item.get(key) for item in a], [item.get(key) for item in b]) for key in a[0]}
    else:
        columns = {"": (a, b)}
    for key, (left, right) in columns.items():
        if not (direction := _direction(left)) or direction != _direction(right) or type(left[0]) is not type(right[0]):
            continue
        inner = spot._replace(field=shape.field.item.child(key) if key else shape.field.item)
        found = [values.explain(left[i], right[j], inner) for i, j in pairs if left[i] != right[j]]
        if found and all(outcome.is_noise for outcome in found):
            asked_for = (
                any(str(value).strip("+- ").startswith(key) for value in spot.pair.before.asked.values()) and key
            )
            follows_creation = found[0].name == "clock" or type(left[0]) is int
            if asked_for or follows_creation or len(pairs) >= _BEYOND_CHANCE + (direction < 0):
                return found[0]
    return None


def _direction(column: list[Any]) -> int:
    if len(set(map(type_name, column))) != 1 or type_name(column[0]) not in ("string", "number"):
        return 0
    if all(x < y for x, y in pairwise(column)):
        return 1
    return -1 if all(x > y for x, y in pairwise(column)) else 0
