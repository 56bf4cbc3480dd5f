"""Groups calls by route: a method, a path with `{id}` for its generated segments, and an operation."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from flagdiff.comparison.pairing.call import Call
from flagdiff.model.exchange import Direction
from flagdiff.shapes import ids

ID = "{id}"

_NUMBERED = re.compile(r"\d+|\d{4}-\d\d-\d\d(T.*)?|[A-Za-z]+[-_]\d{4,}|.*\d{9}.*", re.ASCII)
_EXTENSION = re.compile(r"\.[a-z]{2,5}\d?$")
_LONGEST_PREFIX = 3  # segments


class Route(NamedTuple):
    path: str
    method: str
    operation: str
    host: str
    direction: Direction

    def __str__(self) -> str:
        return f"{self.method} {self.path} {self.operation}".rstrip()


_route = lru_cache(maxsize=1 << 10)(Route)  # three times as quick as making one

Sides = tuple[list[Call], list[Call]]
Segments = list[str]


@lru_cache(maxsize=1 << 12)
def looks_like_an_id(segment: str) -> bool:
    return bool(
        ids.is_uuid(segment) or _NUMBERED.fullmatch(_EXTENSION.sub("", segment)) or ids.looks_generated(segment)
    )


def segments_of(call: Call, patterns: tuple[str, ...]) -> Segments:
    """By the user's patterns, or else by look."""
    if patterns and (found := _any_of(patterns).fullmatch(written(call.segments))):
        return patterns[(found.lastindex or 0) - 1].split("/")
    return [ID if looks_like_an_id(segment) else segment for segment in call.segments]


@lru_cache(maxsize=4)
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """One group for each. An OpenAPI document brings hundreds."""
    each = ("/".join("[^/]+" if part[:1] == "{" else re.escape(part) for part in one.split("/")) for one in patterns)
    return re.compile("|".join(f"({one})" for one in each))


def written(segments: Segments) -> str:
    plain = "/".join(segments)
    return plain if plain.count("/") < len(segments) else "/".join([part.replace("/", "%2F") for part in segments])


def group(sides: Sides, named: dict[Call, Segments]) -> dict[Route, Sides]:
    """In the order in which the routes were first called.

    A segment that only one run has may be generated, whatever it looks like, so its calls are grouped as if it were.
    So are calls whose paths differ only in how they start. The judge decides whether such pairs stand.
    """
    own = [{segment for call in calls for segment in named[call]} for calls in sides]
    strange = {segment for segment in own[0] ^ own[1] if segment and not re.fullmatch(r"\{\w+\}", segment)}
    groups: dict[Route, Sides] = defaultdict(lambda: ([], []))
    for side, calls in enumerate(sides):
        for call in calls:
            path = written(
                [ID if segment in strange else segment for segment in named[call]] if strange else named[call]
            )
            groups[_route(path, call.exchange.method, call.operation, "", call.exchange.direction)][side].append(call)
    _join_moved(groups, named)
    if all(len({call.host for call in calls}) <= 1 for calls in sides):
        return groups
    return {apart: calls for route, both in groups.items() for apart, calls in _by_host(route, both).items()}


def _join_moved(groups: dict[Route, Sides], named: dict[Call, Segments]) -> None:
    """Joins each route that only the later run has to one that only the earlier has, by their longest common end."""
    ends: dict[Route, list[Route]] = defaultdict(list)
    for side in (0, 1):
        for route in [route for route, calls in groups.items() if not calls[1 - side]]:
            segments = named[groups[route][side][0]]
            for start in range(1, min(len(segments), _LONGEST_PREFIX + 2)):
                end = route._replace(path=written(segments[start:]))
                if not side:
                    ends[end].append(route)
                elif end.path.replace(ID, "").strip("/") and ends[end] and not groups[ends[end][-1]][1]:
                    groups[ends[end].pop()][1].extend(groups.pop(route)[1])
                    break


def prefixes(before: str, after: str) -> tuple[str, str] | None:
    """How two paths start, if they end alike in more than an id."""
    left, right = before.split("/"), after.split("/")
    end: list[str] = []
    while len(left) > 1 and len(right) > 1 and left[-1] == right[-1]:
        end.append(left.pop())
        right.pop()
    return ("/".join(left), "/".join(right)) if set(end) - {ID, ""} and left != right else None


def _by_host(route: Route, calls: Sides) -> dict[Route, Sides]:
    """Hosts that both runs call keep their names; the others are numbered in order of their first call."""
    if all(len({call.host for call in side}) <= 1 for side in calls):
        return {route: calls}
    shared = {call.host for call in calls[0]} & {call.host for call in calls[1]}
    groups: dict[Route, Sides] = defaultdict(lambda: ([], []))
    for side in (0, 1):
        own: dict[str, str] = {}
        for call in calls[side]:
            host = call.host if call.host in shared else own.setdefault(call.host, f"host {len(own) + 1}")
            groups[route._replace(host=host)][side].append(call)
    return groups
