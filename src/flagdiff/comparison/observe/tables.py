"""Two lists of like objects, column by column. That settles most columns in one step, and most lists unaligned."""

from collections.abc import Callable
from contextlib import suppress
from operator import eq, itemgetter, lt
from typing import Any, NamedTuple

from flagdiff.comparison.field import Field
from flagdiff.comparison.pairing.renaming import Renaming
from flagdiff.model.values import ABSENT, columns_of
from flagdiff.shapes import ids
from flagdiff.shapes.moving import moves_by_itself

_AT_ONCE = 1000  # rows; more are copied a column at a time


class Column(NamedTuple):
    key: str  # of the item; a column of objects is taken apart into more columns under this key
    field: Field
    before: tuple[Any, ...]
    after: tuple[Any, ...]

    @property
    def rises(self) -> bool:
        return all(map(lt, self.before, self.before[1:])) and all(map(lt, self.after, self.after[1:]))

    @property
    def mostly_equal(self) -> bool:
        return sum(map(eq, self.before, self.after)) > max(len(self.before) // 2, 2)


class Table(NamedTuple):
    ids: list[Column]  # the items' own ids, where each is a UUID that no other item has
    others: list[Column]  # the other columns that are not equal
    by_place_alone: bool = False  # no equal column tells the rows apart


def in_place(a: list[Any], b: list[Any], item: Field, renaming: Renaming, equal: Callable[..., bool]) -> Table | None:
    """The unequal columns, if each item plainly answers to the one in its place. `equal` compares two columns."""
    names: list[list[Any]] = []
    unequal = _as_in_the_first_row(a, b, item, names, equal)
    if not (unequal or _split(a, b, item, None, unequal, names, equal)):
        return None
    table = Table([], [])
    for column in unequal:
        _, field, xs, ys = column
        if field.parent is item and are_own_ids(column):
            table.ids.append(column)
        elif not {dict, list}.isdisjoint(map(type, xs + ys)):
            if len(a) > 1 and not _are_named(names):
                return None
            table.others.append(column)
            continue
        elif _stays(column) or (len(a) > _AT_ONCE and not field.name.label and _are_named(names)):
            table.others.append(column)
        else:
            return None
        if not renaming.agrees(xs, ys):
            return None
    return table._replace(by_place_alone=1 < len(a) <= _AT_ONCE and not table.ids and not _are_named(names))


def _are_named(equal_columns: list[list[Any]]) -> bool:
    return any(len(set(map(str, column))) == len(column) for column in equal_columns)


def are_own_ids(column: Column) -> bool:
    return column.field.name.own_id and not column.field.rules and ids.are_new_uuids(column.before, column.after)


def _as_in_the_first_row(
    a: list[Any], b: list[Any], item: Field, names: list[Any], equal: Callable[..., bool]
) -> list[Column]:
    """The unequal columns, where they are the texts in which the first rows differ. All others compare in one step."""
    rows = a + b
    if len(a) > _AT_ONCE or {*map(type, rows)} != {dict} or len({*map(len, rows)}) > 1:
        return []
    moving = [key for key, x in a[0].items() if b[0].get(key, ABSENT) != x]
    with suppress(KeyError, TypeError):
        columns = [(key, tuple(map(itemgetter(key), rows))) for key in moving]
        if columns and all({*map(type, both)} == {str} for _, both in columns):
            rest = list(map(itemgetter(*[key for key in a[0] if key not in moving]), rows))
            if (xs := rest[: len(a)]) == (ys := rest[len(a) :]) and equal(xs, ys):
                names.append(xs)
                return [Column(key, item.child(key), both[: len(a)], both[len(a) :]) for key, both in columns]
    return []


def _split(
    a: Any, b: Any, at: Field, top: str | None, unequal: list[Column], names: list[Any], equal: Callable[..., bool]
) -> bool:
    if not ((left := columns_of(a)) and (right := columns_of(b)) and left.keys() == right.keys()):
        return False
    for key, xs in left.items():
        ys = right[key]
        if xs == ys and equal(xs, ys):
            if type(xs[0]) is str and type(xs[-1]) is str:
                names.append(xs)
        elif not (
            type(xs[0]) is dict and _split(xs, ys, at.child(key), key if top is None else top, unequal, names, equal)
        ):
            unequal.append(Column(key if top is None else top, at.child(key), tuple(xs), tuple(ys)))
    return True


def _stays(column: Column) -> bool:
    """Whether no value has turned up in another item, and none that changed is an item's name."""
    xs, ys = zip(
        *([(x, y) for x, y in zip(column.before, column.after, strict=True) if x != y] or [(0, 1)]), strict=True
    )
    if not set(xs).isdisjoint(ys):
        return False
    if column.field.name.id:
        return type(xs[0]) is str and len(xs[0]) >= 8
    return not column.field.name.label or moves_by_itself(xs[0])
