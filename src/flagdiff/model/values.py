"""What a body becomes once it is decoded: JSON's values, and a few more."""

from collections.abc import Iterator, Sequence
from enum import Enum
from operator import itemgetter
from typing import Any, NamedTuple


class Nothing(Enum):
    ABSENT = "absent"  # no such field or item
    EMPTY = "empty"  # a response without a body

    __hash__ = object.__hash__


ABSENT, EMPTY = Nothing.ABSENT, Nothing.EMPTY


class Text(NamedTuple):
    """A body that is compared line by line."""

    lines: tuple[str, ...]


class Binary(NamedTuple):
    size: int
    sha256: str


class Unreadable(NamedTuple):
    """A body that starts as its media type says, and then breaks off. One that is whole and does not parse is Text."""

    reason: str
    start: str


Place = tuple[str | int, ...]

_TYPE_NAMES = {
    dict: "object",
    list: "list",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
    Text: "text",
    Binary: "binary",
    Unreadable: "unparsable",
    Nothing: "empty",
}


def type_name(value: object) -> str:
    return _TYPE_NAMES[type(value)]


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Every value that is neither a list nor an object, with its keys and positions."""
    if type(value) is dict:
        for key, inner in value.items():
            yield from leaves(inner, (*place, key))
    elif type(value) is list:
        for index, inner in enumerate(value):
            yield from leaves(inner, (*place, index))
    else:
        yield place, value


def columns_of(rows: Sequence[Any]) -> dict[str, list[Any]] | None:
    """The values by key, if all rows are objects with the same keys. Much quicker than a look at each row."""
    if {*map(type, rows)} != {dict} or len({*map(len, rows)}) > 1:
        return None
    try:
        return {key: list(map(itemgetter(key), rows)) for key in rows[0]}
    except KeyError:
        return None


def last_key(place: tuple[object, ...]) -> str:
    """The key that names a value: the list's own, for an item."""
    for step in reversed(place):
        if isinstance(step, str):
            return step
    return ""


def shared_start(x: str, y: str) -> int:
    """How many characters two texts start with alike."""
    least, most = 0, min(len(x), len(y))
    while least < most:
        middle = (least + most + 1) // 2
        least, most = (middle, most) if x[least:middle] == y[least:middle] else (least, middle - 1)
    return least


def near_differences(x: str, y: str, margin: int) -> tuple[str, str]:
    """Without the words that both start and end with, but for at least `margin` characters on either side."""
    if min(len(x), len(y)) <= margin:
        return x, y
    start = shared_start(x, y)
    end = shared_start(x[start:][::-1], y[start:][::-1])
    first, last = x.rfind(" ", 0, max(start - margin, 0)) + 1, x.find(" ", len(x) - end + margin)
    cut = last - len(x) if last >= 0 else None
    return x[first:cut], y[first:cut]


def spelled(value: Any) -> str:
    """A number in a body and the same number in a URL are one value."""
    return value if type(value) is str else repr(value)
