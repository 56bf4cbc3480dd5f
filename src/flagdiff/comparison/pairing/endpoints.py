"""Groups calls by method and normalised path."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import NamedTuple

from flagdiff.comparison.pairing.call import Call
from flagdiff.model.exchange import Direction
from flagdiff.model.values import last_key, leaves
from flagdiff.shapes import ids
from flagdiff.shapes.names import name_of

ID = "{id}"

_NUMBERED = re.compile(r"\d+|\d{4}-\d\d-\d\d(T.*)?|[A-Za-z]+[-_]\d{4,}|.*\d{9}.*", re.ASCII)
_VERSION = re.compile(r"v\d[\w.]*", re.IGNORECASE)
_EXTENSION = re.compile(r"\.[a-z]{2,5}\d?$")


class Key(NamedTuple):
    path: str
    method: str
    host: str
    direction: Direction


Sides = tuple[list[Call], list[Call]]


@lru_cache(maxsize=1 << 12)
def _is_id(segment: str) -> bool:
    return bool(_NUMBERED.fullmatch(_EXTENSION.sub("", segment))) or ids.looks_generated(segment)


def group(before: list[Call], after: list[Call], patterns: tuple[str, ...]) -> dict[Key, Sides]:
    """In the order in which the endpoints were first called."""
    own = [pattern.split("/") for pattern in patterns]
    sides = (before, after)
    shapes = [[_normalised(call, own) for call in calls] for calls in sides]
    if (left := set(shapes[0])) != (right := set(shapes[1])):
        shapes = _with_evidence(sides, shapes, left & right)
    groups: dict[Key, Sides] = defaultdict(lambda: ([], []))
    for side in (0, 1):
        for call, shape in zip(sides[side], shapes[side], strict=True):
            path = "/".join([part.replace("/", "%2F") for part in shape] if "%" in call.path else shape)
            groups[Key(path, call.exchange.method, "", call.exchange.direction)][side].append(call)
    if all(len({call.host for call in calls}) <= 1 for calls in sides):
        return groups
    return {apart: calls for key, both in groups.items() for apart, calls in _by_host(key, both).items()}


def _normalised(call: Call, patterns: list[list[str]]) -> tuple[str, ...]:
    for pattern in patterns:
        if len(pattern) == len(call.segments) and all(
            part == segment or (part[:1] == "{" and segment)
            for part, segment in zip(pattern, call.segments, strict=True)
        ):
            return tuple(pattern)
    return tuple([ID if ids.is_uuid(segment) or _is_id(segment) else segment for segment in call.segments])


class _Handed:
    """Values that one side was handed, or made up, before it put them in a path."""

    def __init__(self, calls: list[Call]) -> None:
        self._calls = calls

    @cached_property
    def values(self) -> set[str]:
        found: set[str] = set()
        for call in self._calls:
            for place, value in call.asked.items():
                if place[0] == "body" and isinstance(value, str):
                    found.update(value.split("/"))
            for place, value in leaves(call.response()):
                if isinstance(value, str) and (name_of(last_key(place)).id or re.search(r"\d", value[:100])):
                    found.add(value)
            if not call.reads:
                found.add(call.exchange.headers.get("location", "").rstrip("/").rpartition("/")[2])
        return found


def _with_evidence(
    sides: Sides, shapes: list[list[tuple[str, ...]]], shared: set[tuple[str, ...]]
) -> list[list[tuple[str, ...]]]:
    """A segment that only one side has is an id too, if that side came by it as one or the other has its like."""
    segments = [{segment for call in calls for segment in call.segments} for calls in sides]
    strange = [
        {segment for shape in set(shapes[side]) - shared for segment in shape if not _VERSION.fullmatch(segment)}
        - segments[1 - side]
        - {ID, ""}
        for side in (0, 1)
    ]
    renamed = []
    for side in (0, 1):
        handed, others = _Handed(sides[side]), _by_length(segments[1 - side] - segments[side])
        generated = {
            segment
            for segment in strange[side]
            if segment[:1] != "{"
            and (segment in handed.values or any(_twins(segment, other) for other in others.get(len(segment), ())))
        }
        renamed.append([tuple(ID if part in generated else part for part in shape) for shape in shapes[side]])
    return renamed


def _by_length(segments: set[str]) -> dict[int, list[str]]:
    """A few of each length are enough to tell."""
    found: dict[int, list[str]] = defaultdict(list)
    for segment in sorted(segments):
        found[len(segment)].append(segment)
    return {length: some[:8] for length, some in found.items()}


def _twins(a: str, b: str) -> bool:
    """Equal but for parts that one generator made."""
    left, right = re.split(r"[\W_]", a), re.split(r"[\W_]", b)
    return ids.same_generator(a, b, evidence=_is_id(b)) or (
        len(left) == len(right) > 1
        and all(
            x == y or (len(x) > 5 and ids.same_generator(x, y, evidence=True)) for x, y in zip(left, right, strict=True)
        )
    )


def _by_host(key: Key, calls: Sides) -> dict[Key, Sides]:
    """Hosts that both runs call keep their names; the others are numbered in order of their first call."""
    if all(len({call.host for call in side}) <= 1 for side in calls):
        return {key: calls}
    shared = {call.host for call in calls[0]} & {call.host for call in calls[1]}
    groups: dict[Key, Sides] = defaultdict(lambda: ([], []))
    for side in (0, 1):
        own = list(dict.fromkeys(call.host for call in calls[side] if call.host not in shared))
        for call in calls[side]:
            host = call.host if call.host in shared else f"host {own.index(call.host) + 1}"
            groups[key._replace(host=host)][side].append(call)
    return groups
