"""Settles the large members of two JSON bodies by their bytes, so that they are never parsed.

That is a member that is equal, or a list whose rows are equal but for their own UUIDs. Most of a run is such members.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter, itemgetter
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

_members = msgspec.json.Decoder(dict[str, Raw]).decode


def rest(one: Exchange, two: Exchange, walker: Walker, root: Field) -> tuple[Any, Any] | None:
    """Both bodies with null for each member that is settled; nothing where they must be read the usual way."""
    if not (len(one.body) in _WORTH_IT and decoder.is_plain_json(one) and decoder.is_plain_json(two)):
        return None
    if one.body.startswith(b"["):
        may_settle = one.body != two.body and not one.request_body  # equal bytes may be cut off alike
        return (None, None) if may_settle and _settles(one.body, two.body, walker, root, ()) else None
    try:
        a, b = _members(one.body), _members(two.body)
        small = {key for key, value in a.items() if len(value) not in _WORTH_IT}
        if a.keys() != b.keys() or len(small) == len(a):
            return None
        x, y = dict.fromkeys(a), dict.fromkeys(b)
        for key in a:
            ours, theirs = bytes(a[key]), bytes(b[key])
            if key in small or not _settles(ours, theirs, walker, root.child(key), ((), key)):
                x[key], y[key] = json_text.parse(ours), json_text.parse(theirs)
    except ValueError:
        walker.id_columns.clear()
        return None
    return x, y


def _settles(ours: bytes, theirs: bytes, walker: Walker, field: Field, at: At) -> bool:
    if ours == theirs:
        walker.equal.add(ours)
        return True
    with suppress(ValueError):
        if len(ours) != len(theirs) or field.keyed_by or not (first := _FIRST_ID.search(text := ours.decode(), 0, 500)):
            return False
        (start, *left), (other, *right) = text.split(first[0]), theirs.decode().split(first[0])
        if len(left) <= 3 or start != other or (kept := list(map(_REST, left))) != list(map(_REST, right)):
            return False
        column = Column(first[1], field.item.child(first[1]), tuple(map(_ID, left)), tuple(map(_ID, right)))
        is_of_the_rows = tuple(map(attrgetter("id"), _rows(column.key)(ours))) == column.before
        if is_of_the_rows and are_own_ids(column) and walker.renaming.agrees(column.before, column.after):
            walker.id_columns.append((at, column))
            walker.equal.add("".join([start, *kept]).encode())
            return True
    return False


@lru_cache(maxsize=16)
def _rows(key: str) -> Callable[[bytes], Any]:
    """Reads only this key of each row. Raises ValueError for anything but a list of such rows."""
    row: Any = msgspec.defstruct("Row", [("id", str)], rename={"id": key}, gc=False)
    return msgspec.json.Decoder(list[row]).decode
