"""`varies`: what identical requests within one run show to move by itself."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import pairwise

from flagdiff.comparison.field import Field
from flagdiff.comparison.noise.clock import SLACK
from flagdiff.comparison.noise.numbers import exactly
from flagdiff.comparison.pair import Difference, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.matching import request_of
from flagdiff.comparison.walk.walker import Walker
from flagdiff.model.fields import Steps
from flagdiff.model.kinds import OF_CONTENT
from flagdiff.model.values import ABSENT, type_name
from flagdiff.shapes import times

_ENOUGH = 3
_MOST_LOOKS = 20
_MAY_VARY = OF_CONTENT - {"reference_changed"}


def _identical(call: Call) -> Hashable:
    """Equal for reads of one thing, by one caller, with no write between them."""
    if not call.reads:
        return call
    request = request_of(call)
    asked = frozenset(item for item in request.items() if not (item[0][0] == "query" and _is_now(item[1], call)))
    return call.writes_before, asked, call.exchange.request_headers.get("authorization")


def _is_now(value: object, call: Call) -> bool:
    return any(abs(stamp.instant - call.exchange.started) < SLACK for stamp in times.of_value(value))


class Repeats:
    """The evidence of one endpoint's repeated calls."""

    def __init__(
        self,
        sides: Iterable[list[Call]],
        pairs: list[Pair],
        differences: list[Difference],
        walk: Callable[[Call, Call], Walker],
    ) -> None:
        self._sides, self._pairs, self._differences, self._walk = sides, pairs, differences, walk

    def explains(self, difference: Difference) -> bool:
        if difference.kind == "order_changed":
            return difference.field.steps in self._shuffled
        return difference.kind in _MAY_VARY and (difference.field, difference.at) in self._varying

    @cached_property
    def _varying(self) -> set[Hashable]:
        """By exact place: one list item or line that varies says nothing of its neighbours."""
        groups = {pair: (_identical(pair.before), _identical(pair.after)) for pair in self._pairs if pair.walked}
        sizes: dict[Hashable, int] = defaultdict(int)
        for group in groups.values():
            sizes[group] += 1
        series: dict[tuple[Hashable, Field, Hashable], list[Difference]] = defaultdict(list)
        for difference in self._differences:
            if difference.kind in _MAY_VARY and difference.pair in groups:
                series[groups[difference.pair], difference.field, difference.at].append(difference)
        return {
            (field, at)
            for (group, field, at), found in series.items()
            if len(found) == sizes[group] >= _ENOUGH and _varies(found)
        }

    @cached_property
    def _shuffled(self) -> set[Steps]:
        found: set[Steps] = set()
        for calls in self._sides:
            groups: dict[Hashable, list[Call]] = defaultdict(list)
            for call in calls:
                groups[_identical(call)].append(call)
            neighbours = [
                both
                for same in groups.values()
                for both in pairwise(same)
                if both[0].exchange.body != both[1].exchange.body
            ]
            for first, second in neighbours[:_MOST_LOOKS]:
                found.update(
                    shape.field.steps for shape in self._walk(first, second).shapes if shape.kind == "order_changed"
                )
        return found


def _varies(found: list[Difference]) -> bool:
    """The values move within each run, and no constant offset or factor leads from one run's to the other's."""
    left, right = [one.before for one in found], [one.after for one in found]
    if ABSENT in (*left, *right) or len(set(left)) < 2 or len(set(right)) < 2:
        return False
    if any(type_name(value) != "number" for value in (*left, *right)):
        return True
    exact = [(exactly(x), exactly(y)) for x, y in zip(left, right, strict=True)]
    if not all(x.is_finite() and y.is_finite() for x, y in exact):
        return False
    offsets, factors = [y - x for x, y in exact], [y / x for x, y in exact if x]
    steady_factor = len(factors) == len(exact) and max(factors) - min(factors) <= abs(factors[0]) / 500
    return max(offsets) - min(offsets) > abs(offsets[0]) / 10**6 and not steady_factor
