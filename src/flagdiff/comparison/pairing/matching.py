"""Pairs the calls within one route."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

from flagdiff.comparison.field import Field
from flagdiff.comparison.pairing import polls
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.renaming import Renaming
from flagdiff.comparison.pairing.result import Pairing, in_turn
from flagdiff.model.values import Place, last_key, spelled
from flagdiff.shapes import times
from flagdiff.shapes.names import name_of, stem

_CACHE_BUSTER = re.compile(r"_+t?|cb|no_?cache|cache_?bust\w*|bust|rand(om)?|rnd", re.IGNORECASE)
_RANDOM_FRACTION = re.compile(r"0\.\d{8,}")
_SERIAL = re.compile(r"[0-9]{1,18}").fullmatch
_CREDENTIAL: Place = ("header", "authorization")

Request = dict[Place, Any]


def request_of(call: Call) -> Request:
    """What a call asked, without the values that are there only to differ."""
    request: Request = {("path", at - len(call.segments)): segment for at, segment in enumerate(call.segments)}
    rpc = ("body", "jsonrpc") in call.asked
    for place, value in call.asked.items():
        if not (_busts_a_cache(place, value, call) if place[0] == "query" else rpc and place == ("body", "id")):
            request[place] = value
    return request


def asking(call: Call) -> Hashable:
    """The same for calls that repeat one another. Reads of one URL that want different forms of it do not."""
    wants = map(call.exchange.request_headers.get, ("accept", "accept-language", "range", "prefer"))
    return frozenset(request_of(call).items()), *wants


def _busts_a_cache(place: Place, value: str, call: Call) -> bool:
    """The time of the call is one only in short spellings: `?before=2026-…` pages through a list."""
    if _CACHE_BUSTER.fullmatch(str(place[1])) or _RANDOM_FRACTION.fullmatch(value):
        return True
    is_now = value.isdecimal() and any(abs(one.instant - call.exchange.started) < 2 for one in times.of_value(value))
    return is_now and len(str(place[1])) <= 2


def pair(before: list[Call], after: list[Call], renaming: Renaming, root: Field) -> Pairing:
    """By origin, then by who asked what, then by what was asked; what is left pairs in order of time."""
    if len(before) == len(after) == 1 or _are_told_apart_by_path(before, after, renaming):
        return in_turn(before, after)
    pairing = Pairing(gone=before, new=after)
    _pair_by(pairing, lambda call: call.exchange.origin or call, in_turn)
    if pairing.gone and pairing.new:
        requests = _requests(pairing.gone, pairing.new, renaming)
        shared = set.intersection(
            *({item for call in side for item in requests[call].items()} for side in (pairing.gone, pairing.new))
        )

        def key(call: Call, *without: Place) -> Hashable:  # a value that only one side has is taken as generated
            items = (item for item in requests[call].items() if item[0] not in without)
            return frozenset(item if item in shared else item[:1] for item in items)

        def alike(left: list[Call], right: list[Call]) -> Pairing:
            may_repeat = len(left) != len(right) or all(call.reads for call in (*left, *right))
            return _series(left, right, root) if may_repeat else in_turn(left, right)

        _pair_by(pairing, key, lambda left, right: alike(left, right) if len(left) == len(right) else None)
        _pair_by(pairing, lambda call: key(call, _CREDENTIAL), alike)
        _pair_by(pairing, lambda call: frozenset(requests[call]), in_turn)
        _pair_by(pairing, lambda _: None, in_turn)
    pairing.pairs.sort(key=lambda both: both[0].index)
    return pairing


def _are_told_apart_by_path(before: list[Call], after: list[Call], renaming: Renaming) -> bool:
    paths = [call.path for call in before]
    return not renaming.numbers and paths == [call.path for call in after] and len(set(paths)) == len(paths)


def pair_exactly(before: list[Call], after: list[Call], renaming: Renaming) -> Pairing:
    """For calls that come in any order and number, and so must teach nothing by it."""
    pairing, requests = Pairing(gone=before, new=after), _requests(before, after, renaming)
    _pair_by(pairing, lambda call: frozenset(requests[call].items()), in_turn)
    return pairing


def _requests(before: list[Call], after: list[Call], renaming: Renaming) -> dict[Call, Request]:
    """All in the later run's values."""
    requests = {call: request_of(call) for call in (*before, *after)}
    seen: tuple[dict[Place, set[str]], ...] = (defaultdict(set), defaultdict(set))
    for values, calls in zip(seen, (before, after), strict=True):
        for call in calls:
            if credential := call.exchange.request_headers.get("authorization"):
                requests[call][_CREDENTIAL] = credential.rpartition(" ")[2]
            for place, value in requests[call].items():
                values[place].add(spelled(value))
    moved = {place: values for place, values in seen[1].items() if values != seen[0].get(place)}
    shifted = _shifted([requests[call] for call in before], [requests[call] for call in after])
    for call in before:
        for place, value in requests[call].items():
            in_path = place[0] == "path" and int(place[1]) > -len(call.segments)
            entity = stem(call.segments[int(place[1]) - 1]) if in_path else name_of(last_key(place)).entity
            known = renaming.translate(value, entity, moved.get(place, ()))
            requests[call][place] = shifted.get((place, value), value) if known == value else known
    return requests


def _shifted(ours: list[Request], theirs: list[Request]) -> dict[tuple[Place, Any], Any]:
    """Serial numbers that another test made. They overlap, and only their steady offset tells which is which."""
    found: dict[tuple[Place, Any], Any] = {}
    for place in ours[0] if len(ours) == len(theirs) > 0 else ():
        values = [(x.get(place), y.get(place)) for x, y in zip(ours, theirs, strict=True)]
        if all(_SERIAL(spelled(one)) for both in values for one in both):
            offsets = {int(spelled(y)) - int(spelled(x)) for x, y in values}
            found.update(((place, x), y) for x, y in values if len(offsets) == 1)
    return found


def _pair_by(
    pairing: Pairing, key: Callable[[Call], Hashable], match: Callable[[list[Call], list[Call]], Pairing | None]
) -> None:
    """Sorts the calls that are still unpaired by `key`, and lets `match` pair those that share one."""
    buckets: dict[Hashable, tuple[list[Call], list[Call]]] = defaultdict(lambda: ([], []))
    for side, calls in enumerate((pairing.gone, pairing.new)):
        for call in calls:
            buckets[key(call)][side].append(call)
    pairing.gone, pairing.new = [], []
    for left, right in buckets.values():
        pairing.add((match(left, right) if left and right else None) or Pairing(gone=left, new=right))
    pairing.gone.sort(key=lambda call: call.index)
    pairing.new.sort(key=lambda call: call.index)


def _series(left: list[Call], right: list[Call], root: Field) -> Pairing:
    """Calls that differ only in what one side has. Each that was made again and again pairs as a whole."""
    if len(left) == len(right) == 1:
        return in_turn(left, right)
    series: dict[Call, list[Call]] = {}
    firsts = Pairing()
    for calls, starts in ((left, firsts.gone), (right, firsts.new)):
        first: dict[Hashable, Call] = {}
        for call in calls:
            series.setdefault(first.setdefault(asking(call), call), []).append(call)
        starts += first.values()
    if len(firsts.gone) != len(firsts.new) and len(left) == len(right):
        return in_turn(left, right)
    if len({call.path for call in left}) > 1:  # ids that nothing has tied together: their answers tell which is which
        _pair_by(firsts, lambda call: polls.Answer(series[call][-1], root).whole, in_turn)
    _pair_by(firsts, lambda _: None, in_turn)
    found = Pairing(gone=[call for one in firsts.gone for call in series[one]])
    found.new = [call for one in firsts.new for call in series[one]]
    for a, b in firsts.pairs:
        found.add(polls.pair(series[a], series[b], root))
    return found
