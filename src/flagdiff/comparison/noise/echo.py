"""`echo`: what the test made up and sent, coming back."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from flagdiff.comparison.noise.lent import Both
from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.comparison.pair import Difference, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.walk.walker import At
from flagdiff.model.fields import Step, words
from flagdiff.model.kinds import NOT_RETURNED
from flagdiff.model.values import leaves, spelled
from flagdiff.shapes import times

ECHO = Outcome("echo")

_STATES_OF_A_FLAG = {"true", "false", "yes", "off", "enabled", "disabled", "old", "new"}


def check(x: Any, y: Any, spot: Spot) -> Outcome | None:
    """A value that a response showed before any request did is the server's, and no echo."""
    both = spelled(x), spelled(y)
    sent = spot.evidence.sent.get(both)
    if sent is None or sent.first > spot.pair.before.index:
        return None
    if both in spot.evidence.entities and (both[0].isdecimal() or spot.evidence.partners.get(both[0]) == both[1]):
        return None  # an id, which has conditions of its own
    return ECHO if is_distinctive(both, spot) or words(spot.field.key) in map(words, sent.keys) else None


def expected(x: Any, spot: Spot) -> Any:
    """Where the earlier run got back what it sent under this key: what the later run sent in its place. Else None."""
    evidence, old = spot.evidence, spelled(x)
    if old not in evidence.sent_instead and evidence.sent_times and (stamps := times.of_value(x)):
        old = evidence.sent_times.get(round(stamps[0].instant, 3), old)
    instead = evidence.sent_instead.get(old, ())
    if len(instead) != 1 or (old, instead[0]) in evidence.entities:
        return None
    sent = evidence.sent[old, instead[0]]
    if sent.first > spot.pair.before.index or words(spot.field.key) not in map(words, sent.keys):
        return None
    with suppress(ValueError):
        return type(x)(instead[0])
    return None


def is_another_time(wanted: Any, x: Any, y: Any, spot: Spot) -> bool:
    """A server's own clock often hits the very second that a test sent, but hardly its fraction."""
    if not ((sent := times.of_value(wanted)) and (got := times.of_value(y)) and (old := times.of_value(x))):
        return False
    by_chance = abs(old[0].instant - spot.pair.before.exchange.started) < times.HOUR and not old[0].instant % 1
    return not by_chance and abs(sent[0].instant - got[0].instant) > 0.002


def is_distinctive(both: Both, spot: Spot) -> bool:
    """Whether these values would not turn up by chance under another key."""
    long_enough = min(map(len, both)) >= (3 if spot.inside or not both[0].isdecimal() else 4)
    return long_enough and both[0].lower() not in _STATES_OF_A_FLAG


def not_returned(pair: Pair) -> Iterator[Difference]:
    """The sides sent different values, and both answer with one side's: the other did not take what it was sent."""
    a, b = pair.before, pair.after
    if a.exchange.request_body == b.exchange.request_body or a.reads or not pair.walked:
        return
    sent = {place[1:]: (x, y) for place, x in a.asked.items() if (y := b.asked.get(place, x)) != x and type(x) is str}
    if not any(all(_holds(call, value) for call in (a, b)) for both in sent.values() for value in both):
        return
    answer = dict(leaves(b.response()))
    for place, value in leaves(a.response()):
        if value in sent.get(place, ()) and answer.get(place) == value:
            field = pair.root
            at: At = ()
            for step in place:
                field, at = field.child(Step.ITEM if isinstance(step, int) else step), (at, step)
            x, y = sent[place]
            yield Difference("value_changed", field, y if value == x else x, value, at, pair, cause=NOT_RETURNED)


def _holds(call: Call, value: Any) -> bool:
    """A quick look, to spare most writes a second parse. Escapes can hide any text that is not plain ASCII."""
    return not (type(value) is str and value.isascii() and value.isalnum()) or value.encode() in call.exchange.body
