"""Lines up the items of two lists, so that one inserted item is one difference.

An item is the set of its (field, value) features. Features that only one list has tell nothing about which item is
which, so ids and times drop out without being recognised.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable
from typing import Any

from flagdiff.comparison import sequence
from flagdiff.comparison.field import Field, values_at
from flagdiff.comparison.observe.observation import Alignment
from flagdiff.comparison.pairing.renaming import Renaming
from flagdiff.model import fields
from flagdiff.model.fields import Step
from flagdiff.shapes.moving import moves_by_itself

Feature = tuple[Field, Hashable]
Features = frozenset[Feature]

_RARE = 8  # a feature that more items than this share is not looked up
_DEEPEST = 6  # levels of an item that say which item it is; without a bound, nested lists would be read at each level


def align(a: list[Any], b: list[Any], field: Field, renaming: Renaming) -> Alignment:
    left, right = ([_features(item, field.item) for item in side] for side in (a, b))
    renamed = _renamed(left, right, renaming)
    if renamed:
        left = [frozenset(renamed.get(feature, feature) for feature in item) for item in left]
    scalars = not any(type(item) in (dict, list) for item in (*a, *b))
    known = {*renamed.values(), *(one for item in right for one in item if one[1] in renaming.backward)}
    matcher = _Matcher(left, right, known, scalars=scalars)
    if key := field.keyed_by:
        steps, values = fields.parse(key), {old[1]: new[1] for old, new in renamed.items()}
        keys_a = [[values.get(one, one) if type(one) in (str, int) else one for one in values_at(steps, x)] for x in a]
        matcher.by_equal(map(repr, keys_a), [repr(list(values_at(steps, item))) for item in b])
    else:
        if matcher.shared or len(a) != len(b):  # else nothing tells that an item has moved
            prints_a, prints_b = matcher.prints()
            matcher.pairs.update(sequence.in_order(prints_a, prints_b))
            matcher.by_equal(prints_a, prints_b)
            matcher.by_likeness()
        if field.unordered_by:
            matcher.by_place(_numbers_sorted(matcher.free(0), a), _numbers_sorted(matcher.free(1), b))
        else:
            matcher.by_gaps()
    return Alignment(sorted(matcher.pairs.items()), matcher.free(0), matcher.free(1))


def _renamed(left: list[Features], right: list[Features], renaming: Renaming) -> dict[Feature, Feature]:
    """The later run's features for those of the earlier that are known to have another value there."""
    columns: tuple[dict[Field, set[Any]], ...] = (defaultdict(set), defaultdict(set))
    for values, items in zip(columns, (left, right), strict=True):
        for field, value in frozenset().union(*items):
            values[field].add(value)
    found = {}
    for field, own in columns[0].items():
        holds_ids = field.name.id or field.steps[-1] is Step.ITEM
        if own != columns[1].get(field):
            among = set(map(str, columns[1].get(field, ()))) if holds_ids else ()
            for value in own:
                is_text = type(value) is str and not value.isdecimal()
                if (is_text or holds_ids) and (other := renaming.translate(value, field.name.entity, among)) != value:
                    found[field, value] = field, other
    return found


def _numbers_sorted(positions: list[int], items: list[Any]) -> list[int]:
    return sorted(positions, key=lambda at: items[at] if type(items[at]) in (int, float) else 0)


def _features(item: Any, field: Field) -> Features:
    found: list[Feature] = []
    pending = [(item, field)]
    while pending:
        value, at = pending.pop()
        if len(at.steps) > len(field.steps) + _DEEPEST:
            continue
        if type(value) is dict:
            pending += [(inner, at.child(key)) for key, inner in value.items()]
        elif type(value) is list:
            pending += [(inner, at.item) for inner in value]
        elif not at.loose:
            if type(value) is float and not value.is_integer():
                found.append((at, f"{value:.2f}"))
            else:
                found.append((at, (value,) if type(value) is bool else value))  # true is not 1
    return frozenset(found)


def _weight(feature: Feature) -> int:
    """Names and ids say more about which item this is than numbers and flags do."""
    field, value = feature
    return 1 + 2 * field.name.label + (type(value) is str)


class _Matcher:
    def __init__(self, left: list[Features], right: list[Features], known: set[Feature], *, scalars: bool) -> None:
        self.sides, self.scalars = (left, right), scalars
        self.pairs: dict[int, int] = {}
        everything = [frozenset().union(*side) for side in self.sides]
        self.shared = everything[0] & everything[1]
        self._in_all = frozenset.intersection(*left, *right) if min(len(left), len(right)) > 2 else frozenset()
        telling = {field for field, _ in self.shared}
        self._top = min((len(field.steps) for field in telling), default=0)  # the depth of an item's own keys
        # A value without a match is ignored if it looks generated, or if no value of its field has a match.
        self.unmatched = {
            feature
            for feature in everything[0] ^ everything[1]
            if (feature[0] in telling or not telling) and not (moves_by_itself(feature[1]) and not feature[0].exact)
        }
        self._elsewhere = {  # the ids and names of known entities that the other list does not hold
            feature
            for feature in known - self.shared
            if feature[0].name.label and type(feature[1]) is str and (not telling or len(feature[0].steps) <= self._top)
        }
        self.unmatched |= self._elsewhere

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
        common = 0 if self._are_two(x, y) else sum(map(_weight, (x & y) - self._in_all))
        apart = min(
            sum(_weight(one) for one in own if one in self.shared or one in self.unmatched) for own in (x - y, y - x)
        )
        named = any(field.name.label and len(field.steps) <= self._top for field, _ in (x & y) - self._in_all)
        return common / (common + apart) if common and (common > apart or (named and 2 * common >= apart)) else 0

    def _are_two(self, x: Features, y: Features) -> bool:
        """Each is known, as another entity. Where only one name differs, it is more likely that name that is wrong."""
        both = {field for field, _ in x & self._elsewhere} & {field for field, _ in y & self._elsewhere}
        if any(field.name.own_id for field in both) or sum(not field.name.id for field in both) > 1:
            return True
        return any(not field.name.id for field in both) and sum(not moves_by_itself(value) for _, value in x - y) > 2

    def _another(self, i: int, j: int, evenly: bool) -> bool:
        """Whether the item in this place is a different one, rather than the same one with other values."""
        x, y = self.sides[0][i], self.sides[1][j]
        if self.scalars:
            return not evenly and bool((x | y) & self.unmatched)
        if self._are_two(x, y):
            return True
        renamed = {field for field, _ in (x - y) & self.unmatched if field.name.label}
        return (
            bool(renamed & {field for field, _ in y - x})
            and len(x) > 1
            and 2 * len(x & y) < len(x & (self.shared | self.unmatched))
        )
