"""What a body becomes once it is decoded: JSON's values, and a few more."""

from collections.abc import Iterator
from enum import Enum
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


def last_key(place: tuple[object, ...]) -> str:
    """The key that names a value: the list's own, for an item."""
    return next((step for step in reversed(place) if isinstance(step, str)), "")


def shared_start(x: str, y: str) -> int:
    """How many characters two texts start with alike."""
    return next((at for at, (a, b) in enumerate(zip(x, y, strict=False)) if a != b), min(len(x), len(y)))


def spelled(value: Any) -> str:
    """A number in a body and the same number in a URL are one value."""
    return value if type(value) is str else repr(value)
