"""Pairs the calls within one endpoint."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Protocol

from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.sequence import in_order
from flagdiff.model.values import Place
from flagdiff.shapes.moving import moves_by_itself

_CACHE_BUSTER = re.compile(r"_+t?|cb|no_?cache|cache_?bust\w*|bust|rand(om)?|rnd", re.IGNORECASE)
_CREDENTIAL: Place = ("header", "authorization")

Request = dict[Place, Any]
Translate = Callable[[Any, str], Any]  # a value of the earlier run, and what it is an id of -> the later run's


class Answer(Protocol):
    def __call__(self, call: Call, /, *, numbers: bool = True) -> Hashable:
        """Equal for responses that differ in nothing but what looks like noise, or with `numbers` off, a number."""


@dataclass
class Pairing:
    pairs: list[tuple[Call, Call]] = field(default_factory=list)
    gone: list[Call] = field(default_factory=list)
    new: list[Call] = field(default_factory=list)
    repeats: int = 0  # reads that one side repeated more often, with nothing new in the answer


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
    _stage(pairing, lambda call: call.exchange.origin or call, _in_turn)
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
            if len(left) != len(right) and all(_repeats(side, requests, shared) for side in (left, right)):
                return _poll(left, right, answer)
            if left[0].reads and all(len({call.path for call in side}) == len(side) > 1 for side in (left, right)):
                found = Pairing(gone=left, new=right)  # ids that nothing has tied together yet: the answers tell
                _stage(found, answer, _in_turn)
                _stage(found, lambda call: None, _in_turn)
                return found
            return _in_turn(left, right)

        _stage(pairing, key, lambda left, right: same_request(left, right) if len(left) == len(right) else None)
        _stage(pairing, lambda call: key(call, _CREDENTIAL), same_request)
        _stage(pairing, lambda call: (call.operation, frozenset(requests[call])), _in_turn)
        _stage(pairing, lambda call: call.operation, _in_turn)
    pairing.pairs.sort(key=lambda both: both[0].index)
    return pairing


def _translated(call: Call, translate: Translate | None) -> Request:
    request = request_of(call)
    if credential := call.exchange.request_headers.get("authorization"):
        request[_CREDENTIAL] = credential.rpartition(" ")[2]
    if translate is None:
        return request
    return {
        place: translate(value, call.segments[int(place[1]) - 1] if place[0] == "path" else "")
        for place, value in request.items()
    }


def _stage(
    pairing: Pairing, key: Callable[[Call], Hashable], match: Callable[[list[Call], list[Call]], Pairing | None]
) -> None:
    """Sorts the calls that are still unpaired by `key`, and lets `match` pair those that share one."""
    buckets: dict[Hashable, tuple[list[Call], list[Call]]] = defaultdict(lambda: ([], []))
    for side, calls in enumerate((pairing.gone, pairing.new)):
        for call in calls:
            buckets[key(call)][side].append(call)
    gone, new = [], []
    for left, right in buckets.values():
        found = (match(left, right) if left and right else None) or Pairing(gone=left, new=right)
        pairing.pairs += found.pairs
        pairing.repeats += found.repeats
        gone += found.gone
        new += found.new
    pairing.gone, pairing.new = _by_time(gone), _by_time(new)


def _by_time(calls: Iterable[Call]) -> list[Call]:
    return sorted(calls, key=lambda call: call.index)


def _in_turn(left: list[Call], right: list[Call]) -> Pairing:
    return Pairing(list(zip(left, right, strict=False)), left[len(right) :], right[len(left) :])


def _repeats(calls: list[Call], requests: dict[Call, Request], shared: set[tuple[Place, Any]]) -> bool:
    """Whether these calls are one read, made again and again."""
    first = requests[calls[0]]
    return all(
        call.reads
        and call.path == calls[0].path
        and all(
            item in shared or item[0] == _CREDENTIAL or first.get(item[0]) == item[1] or moves_by_itself(item[1])
            for item in requests[call].items()
        )
        for call in calls
    )


def _poll(left: list[Call], right: list[Call], answer: Answer) -> Pairing:
    """Equal answers in a row count once."""
    answers = {call: answer(call) for call in (*left, *right)}
    a, b = ([next(same) for _, same in groupby(side, answers.get)] for side in (left, right))
    if _same_course(a, b, answer):
        found = _in_turn(a[-1:], b[-1:])
    elif len(a) == len(b):
        found = _in_turn(a, b)
    elif _joined_late(a, b, answers) or _joined_late(b, a, answers):
        rounds = min(len(a), len(b))
        found = _in_turn(a[-rounds:], b[-rounds:])
    else:
        matched = dict(in_order([answers[call] for call in a], [answers[call] for call in b]))
        taken = set(matched.values())
        found = _in_turn(
            [x for i, x in enumerate(a) if i not in matched], [y for j, y in enumerate(b) if j not in taken]
        )
        found.pairs += [(a[i], b[j]) for i, j in matched.items()]
    found.repeats = len(left) + len(right) - 2 * len(found.pairs) - len(found.gone) - len(found.new)
    return found


def _same_course(a: list[Call], b: list[Call], answer: Answer) -> bool:
    """Both sides wait in one state, with only a number moving, until that state ends. Then only the ends compare."""
    if (
        len(a) == len(b)
        or min(len(a), len(b)) < 2
        or any(side[0].writes_before != side[-1].writes_before for side in (a, b))
    ):
        return False
    waiting = {answer(call, numbers=False) for call in (*a[:-1], *b[:-1])}
    return len(waiting) == 1 and all(answer(side[-1], numbers=False) not in waiting for side in (a, b))


def _joined_late(longer: list[Call], shorter: list[Call], answers: dict[Call, Hashable]) -> bool:
    """The quicker side missed the first rounds of a poll, and saw the same from there on."""
    if (early := len(longer) - len(shorter)) <= 0:
        return False
    return [answers[call] for call in longer[early:]] == [answers[call] for call in shorter] and all(
        call.exchange.status < 400 and call.writes_before == longer[early].writes_before for call in longer[:early]
    )
