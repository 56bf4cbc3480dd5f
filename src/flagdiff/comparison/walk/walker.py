"""Walks two decoded bodies side by side. This is the hot loop of a comparison."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from flagdiff.bodies import json_text
from flagdiff.comparison import sequence
from flagdiff.comparison.field import Field
from flagdiff.comparison.walk.lists import Alignment, align
from flagdiff.model.fields import Step
from flagdiff.model.values import ABSENT, Text
from flagdiff.shapes import ids
from flagdiff.shapes.moving import blurred, moves_by_itself

At = tuple[Any, ...]  # (), or (the parent's At, a key or position on the earlier side)
Change = tuple[Field, Any, Any, At]  # two unequal values; a plain tuple, since there is one for each id

_NESTED = ("{", "[", "eyJ")  # how JSON and JWTs start
_TABLE = 4  # items

_encode = msgspec.json.Encoder().encode


class Shape(NamedTuple):
    """A difference in what there is, rather than in a value."""

    kind: str
    field: Field
    before: Any
    after: Any
    at: At


class IdColumn(NamedTuple):
    """One key of a list's items, holding a new UUID in every item on both sides: the commonest difference by far."""

    field: Field
    before: tuple[str, ...]
    after: tuple[str, ...]
    at: At  # the list's
    key: str


def place_of(at: At) -> tuple[str | int, ...]:
    steps: list[str | int] = []
    while at:
        at, step = at
        steps.append(step)
    return tuple(reversed(steps))


def value_at(body: Any, at: At) -> Any:
    """What the earlier side's body holds there. ABSENT inside a string, or a lone item walked as a list."""
    for step in place_of(at):
        fits = type(body) is (list if type(step) is int else dict)
        body = body[step] if fits else ABSENT
    return body


def _shorten(entries: dict[At, Any], size: int) -> None:
    while len(entries) > size:
        entries.popitem()


class Walker:
    """Collects the differences of one pair of responses."""

    def __init__(
        self, translate: Callable[[Any, Field], Any], partners: dict[str, str], equal: list[bytes], same: set[str]
    ) -> None:
        """`equal` and `same` gather what both sides hold, as JSON and as strings, for the whole test."""
        self.changes: list[Change] = []
        self.id_columns: list[IdColumn] = []  # changes that are settled in bulk, unless they are spelled out
        self.shapes: list[Shape] = []
        self.alignments: dict[At, Alignment] = {}  # where items did not simply pair by position
        self.renamed_keys: dict[At, dict[str, str]] = {}
        self._deferred: list[tuple[list[Any], list[Any], Field, At]] | None = []
        self._translate, self._partners, self._equal, self._same = translate, partners, equal, same

    def walk(self, x: Any, y: Any, field: Field, at: At = ()) -> None:
        kind = type(x)
        if kind is not type(y):
            if x != y or kind is bool or type(y) is bool:
                self.changes.append((field, x, y, at))
        elif kind is str:
            if x == y:
                self._same.add(x)
            elif not (x.startswith(_NESTED) and self._within_strings(x, y, field, at)):
                self.changes.append((field, x, y, at))
        elif kind is dict:
            self._object(x, y, field, at)
        elif kind is list:
            self._list(x, y, field, at)
        elif x != y and (x == x or y == y):  # NaN equals NaN
            if kind is Text:
                self._text(x.lines, y.lines, field)
            else:
                self.changes.append((field, x, y, at))

    def spelled_out(self) -> list[Change]:
        """Every change, those of the id columns included. These are ordinary changes from here on."""
        for field, xs, ys, at, key in self.id_columns:
            self.changes += [(field, x, ys[index], ((at, index), key)) for index, x in enumerate(xs)]
        self.id_columns.clear()
        return self.changes

    def finish(self) -> bool:
        """Lines up any lists of bare ids, now that the rest of the test has said which id is which."""
        deferred, self._deferred = self._deferred or [], None
        for a, b, field, at in deferred:
            self._aligned(a, b, field, at)
        return bool(deferred)

    def _object(self, a: dict[str, Any], b: dict[str, Any], field: Field, at: At) -> None:
        other, keep = b.get, self._same.add
        lacks = False
        for key, x in a.items():
            y = other(key, ABSENT)
            if x == y:
                kind = type(x)
                if kind is str:
                    keep(x)
                    continue
                if self._identical(x, y) if kind is dict or kind is list else kind is type(y):
                    continue
            elif y is ABSENT:
                lacks = True
                continue
            self.walk(x, y, field.children.get(key) or field.child(key), (at, key))
        if lacks or len(a) != len(b):
            self._keys(a, b, field, at)

    def _identical(self, x: Any, y: Any) -> bool:
        """For values that Python holds equal, which is not enough: it holds that true == 1, at any depth."""
        try:
            if (spelled := _encode(x)) != _encode(y):
                return False
        except (TypeError, ValueError):
            return False
        self._equal.append(spelled)
        return True

    def _table(self, a: list[Any], b: list[Any], item: Field, at: At) -> bool:
        """Walks objects that all have the same keys column by column, which settles most columns in one step."""
        if len(a) < _TABLE or {*map(type, a), *map(type, b)} != {dict} or len(keys := tuple(a[0])) < 2:
            return False
        if {*map(len, a), *map(len, b)} != {len(keys)}:
            return False
        try:
            left, right = (zip(*map(itemgetter(*keys), side), strict=True) for side in (a, b))
        except KeyError:
            return False
        for key, xs, ys in zip(keys, left, right, strict=True):
            if xs == ys:
                if type(xs[0]) is str and set(map(type, xs)) == {str}:
                    self._same.update(xs)
                    continue
                if self._identical(xs, ys):
                    continue
            column, walk = item.child(key), self.walk
            only_ids = column.name.id and not (column.rules or column.name.names_entity)
            if only_ids and ids.are_new_uuids(xs, ys, self._partners):
                self.id_columns.append(IdColumn(column, xs, ys, at, key))
                continue
            for index, x in enumerate(xs):
                walk(x, ys[index], column, ((at, index), key))
        return True

    def _keys(self, a: dict[str, Any], b: dict[str, Any], field: Field, at: At) -> None:
        gone, new = [key for key in a if key not in b], {key: None for key in b if key not in a}
        renamed = {} if field.exact else self._generated_keys(gone, new, a, b, field)
        if renamed:
            self.renamed_keys[at] = renamed
        generated = field.child(Step.ID)
        for key, other in renamed.items():
            self.changes.append((generated, key, other, (at, key)))
            self.walk(a[key], b[other], generated, (at, key))
            del new[other]
        for key in gone:
            if key not in renamed:
                named = generated if ids.looks_generated(key) else field.child(key)
                self.shapes.append(Shape("field_removed", named, a[key], ABSENT, (at, key)))
        for key in new:
            named = generated if ids.looks_generated(key) else field.child(key)
            self.shapes.append(Shape("field_added", named, ABSENT, b[key], (at, key)))

    def _generated_keys(self, gone: list[str], new: dict[str, None], a: Any, b: Any, field: Field) -> dict[str, str]:
        """A map keyed by ids or times: its entries pair by known ids, and else as a list's items would."""
        generated = field.child(Step.ID)
        renamed: dict[str, str] = {}
        taken: set[str] = set()
        for key in gone:
            if (other := self._partners.get(key) or self._translate(key, generated)) in new and other not in taken:
                renamed[key] = other
                taken.add(other)
        left, right = [key for key in gone if key not in renamed], [key for key in new if key not in taken]
        pairs = list(zip(left, right, strict=False))
        if not (pairs and all(ids.same_generator(x, y, evidence=False) for x, y in pairs[:3])):
            left, right = ([key for key in side if moves_by_itself(key)] for side in (left, right))
        if left and right:
            found = align([a[key] for key in left], [b[key] for key in right], generated, self._translate)
            for i, j in (*found.pairs, *zip(found.removed, found.added, strict=False)):
                renamed[left[i]] = right[j]
        return renamed

    def _list(self, a: list[Any], b: list[Any], field: Field, at: At) -> None:
        """Most lists pair by position. That is tried first, and undone if a value turns up in another item."""
        if len(a) == len(b) and not field.keyed_by:
            changes, shapes, waiting = len(self.changes), len(self.shapes), len(self._deferred or ())
            alignments, renamed, columns = len(self.alignments), len(self.renamed_keys), len(self.id_columns)
            if not self._table(a, b, field.item, at):
                for index, x in enumerate(a):
                    self.walk(x, b[index], field.item, (at, index))
            if len(a) < 2 and len(self.changes) - changes < 2:
                return
            if len(self.shapes) == shapes and (len(self.changes) == changes or self._stayed(changes, a)):
                return
            if type(a[0]) is not str or self._deferred is None:
                found = align(a, b, field, self._translate)
                if not (found.removed or found.reordered):
                    return
            del self.changes[changes:], self.shapes[shapes:], self.id_columns[columns:]
            del (self._deferred or [])[waiting:]
            _shorten(self.alignments, alignments)
            _shorten(self.renamed_keys, renamed)
        if a and b and type(a[0]) is str and self._deferred is not None:
            self._deferred.append((a, b, field, at))
        else:
            self._aligned(a, b, field, at)

    def _stayed(self, since: int, items: list[Any]) -> bool:
        """Whether the changes since then are all of values that no other item has, and none is an item's name."""
        if type(items[0]) is not dict:
            return False
        fields, before, after, _ = zip(*self.changes[since:], strict=True)
        try:
            if not set(before).isdisjoint(after):
                return False
        except TypeError:  # an object or a list changed its type
            return False
        if not self._partners.keys().isdisjoint(before) and tuple(map(self._partners.get, before, after)) != after:
            return False
        samples = dict(zip(fields, before, strict=True))
        return all(not field.name.label or field.name.id or moves_by_itself(x) for field, x in samples.items()) and all(
            type(x) is str and len(x) >= 8 for field, x in samples.items() if field.name.id
        )

    def _aligned(self, a: list[Any], b: list[Any], field: Field, at: At) -> None:
        found = self.alignments[at] = align(a, b, field, self._translate)
        for i, j in found.pairs:
            self.walk(a[i], b[j], field.item, (at, i))
        self.shapes += [Shape("item_removed", field, a[i], ABSENT, (at, i)) for i in found.removed]
        self.shapes += [Shape("item_added", field, ABSENT, b[j], (at, j)) for j in found.added]
        if found.reordered:
            self.shapes.append(Shape("order_changed", field, a, b, at))

    def _within_strings(self, x: str, y: str, field: Field, at: At) -> bool:
        """JSON inside a string is compared as JSON. A JWT's claims are too, and the token is still a change."""
        if x.startswith("eyJ"):
            if (a := ids.jwt_claims(x)) and (b := ids.jwt_claims(y)):
                self.walk(a, b, field, at)
            return False
        a, b = json_text.container(x), json_text.container(y)
        if a is ABSENT or type(a) is not type(b) or field.exact:
            return False
        self.walk(a, b, field, at)
        return True

    def _text(self, a: tuple[str, ...], b: tuple[str, ...], field: Field) -> None:
        shared = set(a) & set(b)
        keys_a, keys_b = ([line if line in shared else blurred(line) for line in side] for side in (a, b))
        pairs = sequence.in_order(keys_a, keys_b)
        removed: list[int] = []
        added: list[int] = []
        for left, right in sequence.gaps(pairs, len(a), len(b)):
            pairs += zip(left, right, strict=False)
            removed += left[len(right) :]
            added += right[len(left) :]
        self.alignments[()] = Alignment(sorted(pairs), removed, added)
        self.changes += [(field, a[i], b[j], ((), i)) for i, j in sorted(pairs) if a[i] != b[j]]
        self.shapes += [Shape("value_changed", field, a[i], ABSENT, ((), i)) for i in removed]
        self.shapes += [Shape("value_changed", field, ABSENT, b[j], ((), j)) for j in added]
