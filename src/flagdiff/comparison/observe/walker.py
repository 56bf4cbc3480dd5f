"""Walks two decoded bodies side by side. This is the hot loop of a comparison."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import msgspec

from flagdiff.bodies import json_text, pages
from flagdiff.comparison import sequence
from flagdiff.comparison.field import Field
from flagdiff.comparison.observe import keys, tables
from flagdiff.comparison.observe.lists import align
from flagdiff.comparison.observe.observation import VALUE, Alignment, At, Difference, Listing, Pair, is_within
from flagdiff.comparison.pairing.renaming import Renaming
from flagdiff.model.fields import Step
from flagdiff.model.kinds import RENAMED, UNWRAPPED, WRAPPED
from flagdiff.model.values import ABSENT, Text
from flagdiff.shapes import ids, times
from flagdiff.shapes.moving import blurred, moves_by_itself
from flagdiff.shapes.names import name_of

_NESTED = ("{", "[", "eyJ", "<", "\n")  # how JSON, JWTs and markup start
_LONGEST_LABEL, _LONGEST_QUOTED = 80, 200
_BLOCK = 1 << 20

_encode = msgspec.json.Encoder().encode


class Walker:
    """Adds what differs to a pair. `same` and `equal` gather what both sides hold, as texts and as JSON."""

    def __init__(self, pair: Pair, renaming: Renaming, same: set[str], equal: set[bytes]) -> None:
        self.pair, self._found = pair, pair.differences
        self.id_columns: list[tuple[At, tables.Column]] = []  # settled in bulk, unless the test contradicts one
        self.renaming, self._same, self.equal = renaming, same, equal

    def walk(self, x: Any, y: Any, field: Field, at: At = ()) -> None:
        kind = type(x)
        if kind is not type(y):
            if (x != y or kind is bool or type(y) is bool) and not self._through_a_wrapper(x, y, field, at):
                self._found.append(Difference(VALUE, field.steps, x, y, at))
        elif kind is str:
            if x == y:
                self._same.add(x)
            elif not (x.startswith(_NESTED) and self._within_strings(x, y, field, at)):
                self._found.append(Difference(VALUE, field.steps, x, y, at))
        elif kind is dict:
            if x.keys() == y.keys():
                self._object(x, y, field, at, x)
            elif not field.exact and keys.are_renumbered(x, y, field, self.renaming):
                self._keys(dict(x), dict(y), field, at)
            elif not self._through_a_wrapper(x, y, field, at):
                self._object(x, y, field, at, x)
        elif kind is list:
            self._list(x, y, field, at)
        elif x != y and (x == x or y == y):  # NaN equals NaN
            if kind is Text:
                self._text(x.lines, y.lines, field, at)
            else:
                self._found.append(Difference(VALUE, field.steps, x, y, at))

    def row(self, x: Any, y: Any, of_the_list: Field, at: At) -> None:
        start = len(self._found)
        self.walk(x, y, of_the_list.item, at)
        self._name_row(start, x, y, at[1])

    def line_up_again(self, root: Field) -> frozenset[At]:
        """Lists are lined up with the renaming as far as it is known. This mends those that it now tells more of."""
        pair, mended = self.pair, set()
        for at, listing in list(pair.listings.items()):
            if type(listing.before) is not list or pair.listings.get(at) is not listing or _is_nested(at, pair):
                continue
            field = root.at(listing.steps)
            if (found := align(listing.before, listing.after, field, self.renaming)) != listing.alignment:
                self._found[:] = [one for one in self._found if not is_within(one.at, at)]
                pair.listings = {place: one for place, one in pair.listings.items() if not is_within(place, at)}
                self._items(listing.before, listing.after, field, at, found)
                pair.listings[at].as_sent = listing.as_sent
                mended.add(at)
        return frozenset(mended)

    def _object(self, a: dict[str, Any], b: dict[str, Any], field: Field, at: At, some: Iterable[str]) -> None:
        other, start = b.get, len(self._found)
        lacks = False
        for key in some:
            x, y = a[key], other(key, ABSENT)
            if x == y:
                kind = type(x)
                if kind is str:
                    self._same.add(x)
                    continue
                if self._identical(x, y) if kind is dict or kind is list else kind is type(y):
                    continue
            elif y is ABSENT:
                lacks = True
                continue
            self.walk(x, y, field.children.get(key) or field.child(key), (at, key))
        if len(self._found) > start and (own := [one for one in self._found[start:] if one.at and one.at[0] is at]):
            entity = _identity(a)
            for one in own:
                one.entity = entity
        if lacks or len(a) != len(b):
            self._keys(
                {key: a[key] for key in a if key not in b}, {key: b[key] for key in b if key not in a}, field, at
            )

    def _identical(self, x: Any, y: Any) -> bool:
        """For values that Python holds equal, which is not enough: it holds that true == 1, at any depth."""
        try:
            if (spelled := _encode(x)) != _encode(y):
                return False
        except (TypeError, ValueError):
            return False
        self.equal.add(spelled)
        return True

    def _keys(self, gone: dict[str, Any], new: dict[str, Any], field: Field, at: At) -> None:
        if gone and new and not field.exact:
            paired = self.pair.renamed[at] = keys.generated(gone, new, field, self.renaming)
            for key, other in paired.items():
                self._found += [Difference(VALUE, field.child(Step.ID).steps, key, other, (at, key))] * (key != other)
                self.walk(gone.pop(key), new.pop(other), field.child(Step.ID), (at, key))
            for key, other in keys.renamed(gone, new, field).items():
                paired[key], moved = other, (RENAMED, f"{key} → {other}")
                self._came_or_went(field, at, {key: gone[key]}, {other: new[other]}, moved)
                self.walk(gone.pop(key), new.pop(other), field.child(key), (at, key))
        self._came_or_went(field, at, gone, new)

    def _came_or_went(
        self, field: Field, at: At, gone: dict[str, Any], new: dict[str, Any], moved: tuple[str, ...] = ()
    ) -> None:
        for kind, entries in (("field_removed", gone), ("field_added", new)):
            for key, value in entries.items():
                named = field.child(Step.ID if (key.isdecimal() and len(key) > 3) or blurred(key) != key else key)
                x, y = (value, ABSENT) if entries is gone else (ABSENT, value)
                self._found.append(Difference(kind, named.steps, x, y, (at, key), moved=moved))

    def _through_a_wrapper(self, x: Any, y: Any, field: Field, at: At) -> bool:
        if field.exact or not (found := keys.wrapper(x, y)):
            return False
        side, key = self.pair.wrapped[at] = found
        outer = y if side else x
        beside = {name: value for name, value in outer.items() if name != key}
        if side:
            self._came_or_went(field, at, {}, {key: y[key]}, (WRAPPED, key))
            self._came_or_went(field, at, {}, beside)
            self.walk(x, y[key], field, at)
        else:
            self._came_or_went(field, at, {key: x[key]}, {}, (UNWRAPPED, key))
            self._came_or_went(field, at, beside, {})
            self.walk(x[key], y, field.child(key), (at, key))
        return True

    def _list(self, a: list[Any], b: list[Any], field: Field, at: At) -> None:
        if a and type(a[0]) is int and not field.exact and times.from_parts(a) and times.from_parts(b):
            self._found += [Difference(VALUE, field.steps, a, b, at)] * (a != b)
        elif a == b and self._identical(a, b):
            return
        elif len(a) == len(b) == 1 and type(a[0]) is type(b[0]) is str:  # as the links of a page's row are
            self.row(a[0], b[0], field, (at, 0))
        elif len(a) != len(b) or field.keyed_by or not self._table(a, b, field, at):
            self._items(a, b, field, at, align(a, b, field, self.renaming))

    def _table(self, a: list[Any], b: list[Any], field: Field, at: At) -> bool:
        if not (table := tables.in_place(a, b, field.item, self.renaming, self._identical)):
            return False
        if table.by_place_alone:  # only the renaming tells which row is which, and another test may add to that
            if align(a, b, field, self.renaming).reordered:
                return False
            self.pair.listings[at] = Listing(field.steps, a, b, Alignment([(i, i) for i in range(len(a))], [], []))
        self.id_columns += [(at, column) for column in table.ids]
        for column in (*table.ids, *table.others):
            if len(a) <= 3 and {*map(type, column.before + column.after)} == {str} and not column.rises:
                self.pair.unsorted.add(column.field.steps)
        steady = {column.field.steps for column in table.others if column.mostly_equal}
        unequal = dict.fromkeys(column.key for column in table.others)
        for index, x in enumerate(a) if unequal else ():
            start, place = len(self._found), (at, index)
            self._object(x, b[index], field.item, place, unequal)
            self._name_row(start, x, b[index], index)
            if len(self._found) == start + 1 and not table.ids:
                self._found[-1].alone = self._found[-1].steps in steady
        return True

    def _items(self, a: list[Any], b: list[Any], field: Field, at: At, found: Alignment) -> None:
        self.pair.listings[at] = Listing(field.steps, a, b, found)
        for i, j in found.pairs:
            self.row(a[i], b[j], field, (at, i))
        self._found += [Difference("item_removed", field.steps, a[i], ABSENT, (at, i)) for i in found.removed]
        self._found += [Difference("item_added", field.steps, ABSENT, b[j], (at, j)) for j in found.added]
        if found.reordered:
            self._found.append(Difference("order_changed", field.steps, a, b, at))

    def _name_row(self, start: int, x: Any, y: Any, position: int) -> None:
        if len(self._found) > start:
            label = label_of(x, y) or f"#{position}"
            for one in self._found[start:]:
                one.row = f"{label} › {one.row}" if one.row else label

    def _within_strings(self, x: str, y: str, field: Field, at: At) -> bool:
        """JSON or HTML in a string is compared as such. So are a JWT's claims, and the token is still a difference."""
        if x.startswith("eyJ"):
            if (a := ids.jwt_claims(x)) and (b := ids.jwt_claims(y)):
                start = len(self._found)
                self.walk(a, b, field, at)
                for one in self._found[start:]:
                    one.in_token = True
            return False
        a, b = map(pages.embedded if x.lstrip()[:1] == "<" else json_text.container, (x, y))
        if a is ABSENT or a is None or type(a) is not type(b) or field.exact:
            return False
        self.walk(a, b, field, at)
        return True

    def _text(self, a: tuple[str, ...], b: tuple[str, ...], field: Field, at: At) -> None:
        shared = set(a) & set(b)
        keys_a, keys_b = ([line if line in shared else blurred(line) for line in side] for side in (a, b))
        pairs = sequence.in_order(keys_a, keys_b)
        removed: list[int] = []
        added: list[int] = []
        for left, right in sequence.gaps(pairs, len(a), len(b)):
            pairs += zip(left, right, strict=False)
            removed += left[len(right) :]
            added += right[len(left) :]
        pairs.sort()
        self.pair.listings[at] = Listing(field.steps, None, None, Alignment(pairs, removed, added))
        lines: list[tuple[Any, Any, int]] = [(a[i], b[j], i) for i, j in pairs if a[i] != b[j]]
        lines += [(a[i], ABSENT, i) for i in removed] + [(ABSENT, b[j], j) for j in added]
        self._found += [Difference(VALUE, field.steps, x, y, (at, line), f"line {line + 1}") for x, y, line in lines]


def quoted(chunks: Iterable[bytes], *, only_uuids: bool = False) -> set[str]:
    """The short texts between quotes. That is every string of JSON, and some punctuation, which does no harm."""
    found: set[str] = set()
    for chunk in chunks:
        for at in range(0, len(chunk), _BLOCK):
            block = chunk[at : at + _BLOCK + _LONGEST_QUOTED + 1]
            if not only_uuids or ids.holds_a_uuid(block):
                found.update(block.decode(errors="replace").split('"')[1:-1])
    return {text for text in found if 3 <= len(text) <= _LONGEST_QUOTED}


def _is_nested(at: At, pair: Pair) -> bool:
    """Deep down in other lists, where lining up again would make the time grow with the depth."""
    above = 0
    while at:
        at = at[0]
        above += at in pair.listings
    return above > 2


def label_of(x: Any, y: Any, depth: int = 2) -> str:
    """What names a list's item in any recording: a name, or else any short text or id, that both runs have."""
    if type(x) is not type(y) or type(x) not in (dict, list) or not depth:
        return ""
    entries = [(key, one, y.get(key)) for key, one in x.items()] if type(x) is dict else zip(x, x, y, strict=False)
    best, rank = "", 0
    for key, one, other in entries:
        name = name_of(key if type(x) is dict else "")
        if one == other and (type(one) is str or (type(one) is int and name.own_id)):
            text = str(one)
            mark = 1 if type(one) is int else 3 + name.label - 2 * (" " in text and not name.label)
            if mark > rank and 0 < len(text) <= _LONGEST_LABEL and not moves_by_itself(one):
                best, rank = text, mark
        elif not rank and (inner := label_of(one, other, depth - 1)):
            best, rank = inner, 1
    return best


def _identity(holder: dict[str, Any]) -> str:
    """A small number is the id of many things, so the object's keys are part of what it names."""
    for key in _labels(tuple(holder)):
        if type(value := holder[key]) in (str, int):
            return f"{value} {len(holder)} {min(holder)}" if len(text := str(value)) < 6 else text
    return ""


@lru_cache(maxsize=1 << 8)
def _labels(keys: tuple[str, ...]) -> list[str]:
    """The object's own id first, and other ids last."""
    return sorted(
        (key for key in keys if name_of(key).label), key=lambda key: (not name_of(key).own_id, name_of(key).id)
    )
