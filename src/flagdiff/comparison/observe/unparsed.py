"""Settles the large members of two JSON bodies by their bytes, so that they are never parsed.

That is a member that is equal, or a list whose rows are equal but for their own UUIDs. Most of a run is such members.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from operator import add, attrgetter, itemgetter
from typing import Any

import msgspec
from msgspec import Raw

from flagdiff.bodies import decoder, json_text
from flagdiff.comparison.field import Field
from flagdiff.comparison.observe.observation import At
from flagdiff.comparison.observe.tables import Column, are_own_ids
from flagdiff.comparison.observe.walker import Walker
from flagdiff.model.exchange import Exchange
from flagdiff.shapes import ids

_WORTH_IT = range(512, 1 << 20)  # bytes
_FIRST_ID = re.compile(rf'"(\w{{2,4}})": ?"(?={ids.UUID}")')
_ID, _REST = itemgetter(slice(len(ids.NIL))), itemgetter(slice(len(ids.NIL), None))
_SETTLED = -7.18281828e-300  # no body holds this, so it shows where a member was cut out
_GAP = repr(_SETTLED).encode()

_members = msgspec.json.Decoder(dict[str, Raw]).decode


def rest(one: Exchange, two: Exchange, walker: Walker, root: Field) -> tuple[Any, Any] | None:
    """Both bodies with a number for each member that is settled; nothing where they must be read the usual way."""
    a, b = one.body, two.body
    if not (len(a) in _WORTH_IT and decoder.is_plain_json(one) and decoder.is_plain_json(two)):
        return None
    if a.startswith(b"["):  # equal bytes may be cut off alike
        return (None, None) if a != b and not one.request_body and _settles(a, b, walker, root, ()) else None
    try:
        found = _without_settled_members(a, b, walker, root)
    except ValueError:
        found = None
    if not found:
        walker.id_columns.clear()
    return found


def _without_settled_members(a: bytes, b: bytes, walker: Walker, root: Field) -> tuple[Any, Any] | None:
    """A member is looked for after its name. If that was the wrong place, what is left does not parse as expected."""
    settled, left, right = [], [], []
    i = j = cut_i = cut_j = 0
    for key, member in _members(a).items():
        if (size := len(member)) in _WORTH_IT:
            ours, name = bytes(member), f'"{key}"'.encode()
            i, j = a.index(ours[:1], a.index(name, i) + len(name)), b.index(ours[:1], b.index(name, j) + len(name))
            if a.startswith(ours, i) and _settles(ours, b[j : j + size], walker, root.child(key), ((), key)):
                settled.append(key)
                left.append(a[cut_i:i])
                right.append(b[cut_j:j])
                i, j = cut_i, cut_j = i + size, j + size
    if not settled:
        return None
    x, y = json_text.parse(_GAP.join([*left, a[cut_i:]])), json_text.parse(_GAP.join([*right, b[cut_j:]]))
    is_sound = type(y) is dict and x.keys() == y.keys() and all(x[key] == y[key] == _SETTLED for key in settled)
    return (x, y) if is_sound else None


def _settles(ours: bytes, theirs: bytes, walker: Walker, field: Field, at: At) -> bool:
    if ours == theirs:
        walker.equal.add(ours)
        return True
    try:
        if len(ours) != len(theirs) or field.keyed_by or not (first := _FIRST_ID.search(text := ours.decode(), 0, 500)):
            return False
        start, *rows = theirs.decode().split(first[0])
        xs, kept = tuple(map(attrgetter("id"), _rows(first[1])(ours))), list(map(_REST, rows))
    except ValueError:
        return False
    if not (3 < len(xs) == len(rows) and text == first[0].join([start, *map(add, xs, kept)])):
        return False
    column = Column(first[1], field.item.child(first[1]), xs, tuple(map(_ID, rows)))
    if is_settled := are_own_ids(column) and walker.renaming.agrees(xs, column.after):
        walker.id_columns.append((at, column))
        walker.equal.add("".join([start, *kept]).encode())
    return is_settled


@lru_cache(maxsize=16)
def _rows(key: str) -> Callable[[bytes], Any]:
    """Reads only this key of each row. Raises ValueError for anything but a list of such rows."""
    row: Any = msgspec.defstruct("Row", [("id", str)], rename={"id": key}, gc=False)
    return msgspec.json.Decoder(list[row]).decode
