"""What must hold between times that each follow the clock: a lifetime, a creation that stays, an update that moves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from flagdiff.comparison.field import Field
from flagdiff.comparison.noise import entities
from flagdiff.comparison.pair import Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.walk.walker import At, value_at
from flagdiff.model.values import spelled
from flagdiff.shapes import times
from flagdiff.shapes.names import own_id_key

Broken = dict[tuple[Pair, At], str]  # a time's place -> the cause, which is hashed into the finding's id

_UNITS = ((times.DAY, "d"), (times.HOUR, "h"), (60, "min"), (1, "s"))
_TICK = 0.0011  # seconds that rounding may take away
_ROUND = 30  # seconds; a lifetime is a multiple of this, give or take one


class _Time(NamedTuple):
    pair: Pair
    at: At
    field: Field
    before: float
    after: float


def broken(pairs: Iterable[Pair]) -> Broken:
    found = [
        _Time(pair, at, field, left[0].instant, right[0].instant)
        for pair in pairs
        for field, x, y, at in pair.walker.changes
        if (field.name.event or field.name.moment)
        and at
        and (left := times.of_value(x))
        and (right := times.of_value(y))
    ]
    return {(time.pair, time.at): cause for time, cause in (*_histories(found), *_within_objects(found))}


def _within_objects(found: list[_Time]) -> Iterator[tuple[_Time, str]]:
    """An end stays after its start. An expiry beside its start is exact, however long the run took."""
    events = {(time.pair, time.at[0], time.field.name.event): time for time in found if time.field.name.event}
    for end in events.values():
        if end.field.name.event == "ended" and (start := events.get((end.pair, end.at[0], "started"))):
            if end.before >= start.before and end.after < start.after - _TICK:
                yield end, "now ends before it starts"
        elif end.field.name.event == "expires" and (start := events.get((end.pair, end.at[0], "created"))):
            lifetimes = end.before - start.before, end.after - start.after
            rounded = [round(seconds / _ROUND) * _ROUND for seconds in lifetimes]
            if rounded[0] != rounded[1] and all(abs(a - b) <= 1 for a, b in zip(lifetimes, rounded, strict=True)):
                yield end, f"lifetime {_span(rounded[0])} → {_span(rounded[1])}"


def _span(seconds: int) -> str:
    size, unit = next(one for one in _UNITS if not seconds % one[0])
    return f"{seconds // size} {unit}"


def _histories(found: list[_Time]) -> Iterator[tuple[_Time, str]]:
    """One entity's time, from call to call. Only with fractions, since whole seconds are often equal by chance."""
    precise = sorted((time for time in found if time.before % 1 and time.after % 1), key=_order)
    telling = {time.field.key for time in precise if time.field.name.event in ("created", "updated")} | _going_back(
        precise
    )
    precise = [time for time in precise if time.field.key in telling]
    if len({time.pair for time in precise}) < 2:
        return
    histories: dict[tuple[str, Any], list[_Time]] = defaultdict(list)
    holders: dict[Pair, Any] = {}
    for time in precise:
        if time.pair not in holders:
            holders = {time.pair: time.pair.before.response()}
        if (entity := _id_beside(holders[time.pair], time)) is not None:
            histories[time.field.key, entity].append(time)
    for history in histories.values():
        for then, now in pairwise(history):
            if cause := _in_turn(then.pair, now.pair) and _step(then, now):
                yield now, cause


def _order(time: _Time) -> int:
    return time.pair.before.index


def _going_back(found: list[_Time]) -> set[str]:
    """Keys under which a later call has an earlier time. Most have none, and their bodies need no second look."""
    latest: dict[str, float] = {}
    keys = set()
    for time in found:
        if time.after < latest.get(time.field.key, 0):
            keys.add(time.field.key)
        latest[time.field.key] = max(time.after, latest.get(time.field.key, 0))
    return keys


def _step(then: _Time, now: _Time) -> str:
    before, after = now.before - then.before, now.after - then.after
    if now.field.name.event == "created" and not before and after:
        return "no longer stays the same"
    if now.field.name.event == "updated" and before > _TICK and after <= 0 and _edited(then.pair.after, now.pair.after):
        return "no longer moves on an update"
    return "went back in time" if before >= 0 and after < -_TICK else ""


def _in_turn(first: Pair, second: Pair) -> bool:
    one, two = first.after.exchange, second.after.exchange
    return one is not two and two.started + _TICK > one.started + (one.ms or 0) / 1000


def _edited(then: Call, now: Call) -> bool:
    return now.exchange.method in ("PUT", "PATCH") or now.writes_before > then.writes_before + (not then.reads)


def _id_beside(body: Any, time: _Time) -> object:
    """A small number is the id of many things, so what holds it is part of what names it."""
    holder = value_at(body, time.at[0])
    if (key := own_id_key(holder)) is None:
        return None
    own = spelled(holder[key])
    return (own, entities.of_holder(time.field, time.pair)) if own.isdecimal() else own
