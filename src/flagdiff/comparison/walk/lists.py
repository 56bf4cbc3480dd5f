"""Lines up the items of two lists, so that one inserted item is one difference.

An item is the set of its (field, value) features. Features that only one list has tell nothing about which item is
which, so ids and times drop out without being recognised.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from flagdiff.comparison import sequence
from flagdiff.comparison.field import Field, values_at
from flagdiff.comparison.sequence import Pairs
from flagdiff.model import fields
from flagdiff.shapes.moving import moves_by_itself

Feature = tuple[Field, Hashable]
Features = frozenset[Feature]

_RARE = 8  # a feature that more items than this share is not looked up


class Alignment(NamedTuple):
    pairs: Pairs  # in the order of the earlier list
    removed: list[int]
    added: list[int]

    @property
    def reordered(self) -> bool:
        return any(first[1] > second[1] for first, second in pairwise(self.pairs))


def align(a: list[Any], b: list[Any], field: Field, translate: Callable[[Any, Field], Any]) -> Alignment:
    """`translate` gives the later run's value for one that is known to have another there."""
    left = [_features(item, field.item, translate) for item in a]
    right = [_features(item, field.item, lambda value, _: value) for item in b]
    matcher = _Matcher(left, right, scalars=not any(type(item) in (dict, list) for item in (*a, *b)))
    if key := field.keyed_by:
        steps = fields.parse(key)
        keys_a = [repr([translate(value, field.item) for value in values_at(steps, item)]) for item in a]
        matcher.by_equal(keys_a, [repr(list(values_at(steps, item))) for item in b])
    else:
        prints_a, prints_b = matcher.prints()
        matcher.pairs.update(sequence.in_order(prints_a, prints_b))
        matcher.by_equal(prints_a, prints_b)
        matcher.by_likeness()
        if field.unordered_by:
            matcher.by_place(_numbers_sorted(matcher.free(0), a), _numbers_sorted(matcher.free(1), b))
        else:
            matcher.by_gaps()
    return Alignment(sorted(matcher.pairs.items()), matcher.free(0), matcher.free(1))


def _numbers_sorted(positions: list[int], items: list[Any]) -> list[int]:
    return sorted(positions, key=lambda at: items[at] if type(items[at]) in (int, float) else 0)


def _features(item: Any, field: Field, translate: Callable[[Any, Field], Any]) -> Features:
    found: list[Feature] = []
    pending = [(item, field)]
    while pending:
        value, at = pending.pop()
        if type(value) is dict:
            pending += [(inner, at.child(key)) for key, inner in value.items()]
        elif type(value) is list:
            pending += [(inner, at.item) for inner in value]
        elif not at.loose:
            if type(value) is float and not value.is_integer():
                found.append((at, f"{value:.2f}"))
            else:
                found.append((at, (value,) if type(value) is bool else translate(value, at)))  # true is not 1
    return frozenset(found)


def _weight(feature: Feature) -> int:
    """Names and ids say more about which item this is than numbers and flags do."""
    field, value = feature
    return 1 + 2 * field.name.label + (type(value) is str)


class _Matcher:
    def __init__(self, left: list[Features], right: list[Features], *, scalars: bool) -> None:
        self.sides, self.scalars = (left, right), scalars
        self.pairs: dict[int, int] = {}
        everything = [frozenset().union(*side) for side in self.sides]
        self.shared = everything[0] & everything[1]
        telling = {field for field, _ in self.shared}
        self._top = min((len(field.steps) for field in telling), default=0)  # the depth of an item's own keys
        # A value without a match is ignored if it looks generated, or if no value of its field has a match.
        self.unmatched = {
            feature
            for feature in everything[0] ^ everything[1]
            if (feature[0] in telling or not telling) and not (moves_by_itself(feature[1]) and not feature[0].exact)
        }

    def free(self, side: int) -> list[int]:
        taken = set(self.pairs.values()) if side else self.pairs
        return [at for at in range(len(self.sides[side])) if at not in taken]

    def prints(self) -> tuple[list[Features], list[Features]]:
        counts = self.shared | self.unmatched
        return [item & counts for item in self.sides[0]], [item & counts for item in self.sides[1]]

    def by_equal(self, keys_a: Iterable[Hashable], keys_b: Iterable[Hashable]) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        taken = set(self.pairs.values())
        for j, key in enumerate(keys_b):
            if j not in taken:
                waiting[key].append(j)
        for i, key in enumerate(keys_a):
            if i not in self.pairs and waiting.get(key):
                self.pairs[i] = waiting[key].popleft()

    def by_likeness(self) -> None:
        """Best matches first, among the items that share a rare feature."""
        left, right = self.sides
        holders: dict[Feature, list[int]] = defaultdict(list)
        for j in self.free(1):
            for feature in right[j] & self.shared:
                holders[feature].append(j)
        free = self.free(0)
        seekers = Counter(feature for i in free for feature in left[i])
        candidates = []
        for i in free:
            rare = (feature for feature in left[i] if max(len(holders.get(feature, ())), seekers[feature]) <= _RARE)
            for j in {j for feature in rare for j in holders.get(feature, ())}:
                if likeness := self._likeness(i, j):
                    candidates.append((-likeness, abs(i - j), i, j))
        taken = set(self.pairs.values())
        for _, _, i, j in sorted(candidates):
            if i not in self.pairs and j not in taken:
                self.pairs[i] = j
                taken.add(j)

    def by_gaps(self) -> None:
        """What is left between the same two neighbours is the same item, changed."""
        free_a, free_b = set(self.free(0)), set(self.free(1))
        for left, right in sequence.gaps(sequence.rising(sorted(self.pairs.items())), *map(len, self.sides)):
            self.by_place([i for i in left if i in free_a], [j for j in right if j in free_b])

    def by_place(self, left: list[int], right: list[int]) -> None:
        if len(left) == len(right) or not self.shared:
            self.pairs.update(
                (i, j) for i, j in zip(left, right, strict=False) if not self._another(i, j, len(left) == len(right))
            )

    def _likeness(self, i: int, j: int) -> float:
        """The weight that two items have in common, or 0 if that is too little for them to be one item."""
        x, y = self.sides[0][i], self.sides[1][j]
        common = sum(map(_weight, x & y))
        apart = min(
            sum(_weight(one) for one in own if one in self.shared or one in self.unmatched) for own in (x - y, y - x)
        )
        named = any(field.name.label and len(field.steps) <= self._top for field, _ in x & y)
        return common / (common + apart) if common and (common > apart or (named and 2 * common >= apart)) else 0

    def _another(self, i: int, j: int, evenly: bool) -> bool:
        """Whether the item in this place is a different one, rather than the same one with other values."""
        x, y = self.sides[0][i], self.sides[1][j]
        if self.scalars:
            return not evenly and bool((x | y) & self.unmatched)
        renamed = {field for field, _ in (x - y) & self.unmatched if field.name.label}
        return (
            bool(renamed & {field for field, _ in y - x})
            and len(x) > 1
            and 2 * len(x & y) < len(x & (self.shared | self.unmatched))
        )
