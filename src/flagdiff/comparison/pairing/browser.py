"""Calls that a browser makes as it sees fit. They prove nothing by their number."""

from collections import Counter

from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.result import Pairing
from flagdiff.comparison.pairing.routes import Sides
from flagdiff.model.exchange import NO_RESPONSE

_PERIOD = 3  # seconds between two equal writes, from which the second is a heartbeat and no double click


def wanted(calls: list[Call]) -> list[Call]:
    return [call for call in calls if call.exchange.incidental != "prefetch"]


def prefetches(calls: list[Call]) -> list[Call]:
    return [call for call in calls if call.exchange.incidental == "prefetch"]


def is_cut_off(call: Call) -> bool:
    exchange = call.exchange
    return bool(exchange.incidental) and (exchange.status == NO_RESPONSE or bool(exchange.lost))


def incidental(sides: Sides, pairing: Pairing) -> set[Call]:
    """Of one route's calls: prefetches, those that were cut off with their counterparts, heartbeats, and typing."""
    found = {call for calls in sides for call in calls if call.exchange.incidental}
    found.update(call for both in pairing.pairs if any(map(is_cut_off, both)) for call in both)
    for calls, others, lone in zip(sides, sides[::-1], (pairing.gone, pairing.new), strict=True):
        alone = {call for call in lone if _is_a_browsers(call)}
        theirs = Counter(call.exchange.status for call in others)
        for before, call, then in zip([None, *calls], calls, [*calls[1:], None], strict=False) if alone else ():
            if call in alone and (
                _is_typed_over(call, then) or _is_a_heartbeat(call, before, theirs[call.exchange.status])
            ):
                found.add(call)
    return found


def _is_a_browsers(call: Call) -> bool:
    return not call.exchange.request_headers.keys().isdisjoint(("sec-fetch-mode", "referer"))


def _is_typed_over(call: Call, then: Call | None) -> bool:
    """A search for the first letters of what the next call searches for."""
    if not (then and call.reads and call.asked.keys() == then.asked.keys()):
        return False
    grown = [(value, then.asked[place]) for place, value in call.asked.items() if value != then.asked[place]]
    return any(type(x) is type(y) is str and y.startswith(x) and not x.isdecimal() for x, y in grown)


def _is_a_heartbeat(call: Call, before: Call | None, on_the_other_side: int) -> bool:
    """The same write again, after a pause, or where the other run repeats it too."""
    if not (before and on_the_other_side and (before.path, before.asked) == (call.path, call.asked)):
        return False
    return on_the_other_side > 1 or call.exchange.started - before.exchange.started >= _PERIOD
