"""Pairs the calls within one endpoint."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from flagdiff.comparison.pairing import polls
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.polls import Answer
from flagdiff.comparison.pairing.result import Pairing, in_turn
from flagdiff.model.values import Place
from flagdiff.shapes.moving import moves_by_itself
from flagdiff.shapes.names import ANY_ENTITY, stem

_CACHE_BUSTER = re.compile(r"_+t?|cb|no_?cache|cache_?bust\w*|bust|rand(om)?|rnd", re.IGNORECASE)
_CREDENTIAL: Place = ("header", "authorization")

Request = dict[Place, Any]
Translate = Callable[[Any, str], Any]  # a value of the earlier run, and what it is an id of -> the later run's


def request_of(call: Call) -> Request:
    """What a call asked, without the values that are there only to differ."""
    request: Request = {("path", at): segment for at, segment in enumerate(call.segments)}
    rpc = ("body", "jsonrpc") in call.asked
    for place, value in call.asked.items():
        if not (place[0] == "query" and _CACHE_BUSTER.fullmatch(str(place[1]))) and not (
            rpc and place == ("body", "id")
        ):
            request[place] = value
    return request


def pair(before: list[Call], after: list[Call], translate: Translate, answer: Answer) -> Pairing:
    """By origin, then by who asked what, then by what was asked; what is left pairs in order of time."""
    if len(before) == len(after) == 1 and before[0].operation == after[0].operation:
        return Pairing([(before[0], after[0])])
    pairing = Pairing(gone=before, new=after)
    _pair_by(pairing, lambda call: call.exchange.origin or call, in_turn)
    if pairing.gone and pairing.new:
        requests = {call: _translated(call, translate) for call in pairing.gone}
        requests.update((call, _translated(call, None)) for call in pairing.new)
        shared = set.intersection(
            *({item for call in side for item in requests[call].items()} for side in (pairing.gone, pairing.new))
        )

        def key(call: Call, *without: Place) -> Hashable:  # a value that only one side has is taken as generated
            items = (item for item in requests[call].items() if item[0] not in without)
            return call.operation, frozenset(item if item in shared else item[:1] for item in items)

        def same_request(left: list[Call], right: list[Call]) -> Pairing:
            if len(left) == len(right) == 1 or not all(call.reads for call in (*left, *right)):
                return in_turn(left, right)
            if all(_repeats(side, requests, shared) for side in (left, right)):
                return polls.pair(left, right, answer)
            return _by_path(left, right, answer, same_request)

        _pair_by(pairing, key, lambda left, right: same_request(left, right) if len(left) == len(right) else None)
        _pair_by(pairing, lambda call: key(call, _CREDENTIAL), same_request)
        _pair_by(pairing, lambda call: (call.operation, frozenset(requests[call])), in_turn)
        _pair_by(pairing, lambda call: call.operation, in_turn)
    pairing.pairs.sort(key=lambda both: both[0].index)
    return pairing


def _translated(call: Call, translate: Translate | None) -> Request:
    request = request_of(call)
    if credential := call.exchange.request_headers.get("authorization"):
        request[_CREDENTIAL] = credential.rpartition(" ")[2]
    if translate is None:
        return request
    return {place: translate(value, _entity(call, place, value)) for place, value in request.items()}


def _entity(call: Call, place: Place, value: Any) -> str:
    """GraphQL sends its ids as text, under any name."""
    if place[0] == "path":
        return stem(call.segments[int(place[1]) - 1])
    return ANY_ENTITY if place[0] == "body" and type(value) is str else ""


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
    pairing.gone, pairing.new = _by_time(pairing.gone), _by_time(pairing.new)


def _by_path(
    left: list[Call], right: list[Call], answer: Answer, match: Callable[[list[Call], list[Call]], Pairing]
) -> Pairing:
    """Reads of several ids that nothing has tied together yet: their last answers tell which is which."""
    series: tuple[dict[str, list[Call]], dict[str, list[Call]]] = (defaultdict(list), defaultdict(list))
    for by_path, calls in zip(series, (left, right), strict=True):
        for call in calls:
            by_path[call.path].append(call)
    if min(map(len, series)) == 1:
        return in_turn(left, right)
    firsts = Pairing(gone=[calls[0] for calls in series[0].values()], new=[calls[0] for calls in series[1].values()])
    last = {calls[0]: calls[-1] for by_path in series for calls in by_path.values()}
    _pair_by(firsts, lambda call: answer(last[call]), in_turn)
    _pair_by(firsts, lambda call: None, in_turn)
    found = Pairing()
    found.gone = [call for first in firsts.gone for call in series[0][first.path]]
    found.new = [call for first in firsts.new for call in series[1][first.path]]
    for a, b in firsts.pairs:
        found.add(match(series[0][a.path], series[1][b.path]))
    return found


def _by_time(calls: Iterable[Call]) -> list[Call]:
    return sorted(calls, key=lambda call: call.index)


def _repeats(calls: list[Call], requests: dict[Call, Request], shared: set[tuple[Place, Any]]) -> bool:
    """Whether these calls are one read, made again and again."""
    first = requests[calls[0]]
    return all(
        call.path == calls[0].path
        and all(
            item in shared or item[0] == _CREDENTIAL or first.get(item[0]) == item[1] or moves_by_itself(item[1])
            for item in requests[call].items()
        )
        for call in calls
    )
