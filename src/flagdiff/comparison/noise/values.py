"""Judges one pair of unequal values by themselves."""

from typing import Any

from flagdiff.comparison.noise import clock, echo, elsewhere, embedded, identity, numbers
from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.model.values import EMPTY, type_name
from flagdiff.shapes import ids, times

# Each takes two strings or two numbers, and says nothing of values that it does not recognise.
CHECKS = (echo.check, clock.check, elsewhere.check, identity.check)

UNEXPLAINED = Outcome("value_changed")


def plainly(x: Any, y: Any) -> Outcome:
    """The kind of a difference, with no thought of noise."""
    if type_name(x) != type_name(y):
        return Outcome("null_flip" if (x is None or y is None) and EMPTY not in (x, y) else "type_change")
    return Outcome(numbers.kind_of_change(x, y)) if type_name(x) == "number" else UNEXPLAINED


def explain(x: Any, y: Any, spot: Spot) -> Outcome:
    kind = type_name(x)
    if kind != type_name(y) or kind not in ("string", "number"):
        return plainly(x, y)
    outcome = _whole(x, y, spot)
    if outcome is None and kind == "string":
        outcome = embedded.check(x, y, spot, _whole)
        if outcome and outcome.name in ("id", "token") and not spot.evidence.steady.isdisjoint((x, y)):
            return Outcome("value_changed", exact=True)  # both runs hold this very text elsewhere
    return outcome or plainly(x, y)


def keeps_format(x: Any, y: Any) -> bool:
    """What must hold of a value that is allowed to move."""
    if type_name(x) != type_name(y):
        return False
    if type(x) is not str:
        return True
    left, right = ({(stamp.spelling, stamp.zone) for stamp in times.readings(side)} for side in (x, y))
    same_sort = ids.sort_of(x) == ids.sort_of(y) or ids.same_generator(x, y, evidence=True)
    same_sort = same_sort and bool(times.measured(x)) == bool(times.measured(y))
    return bool(x) == bool(y) and same_sort and (left == right or not left.isdisjoint(right))


def _whole(x: Any, y: Any, spot: Spot) -> Outcome | None:
    for check in CHECKS:
        if outcome := check(x, y, spot):
            return outcome
    return None
