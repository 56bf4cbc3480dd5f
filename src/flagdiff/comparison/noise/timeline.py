"""What must hold between times that each follow the clock: a lifetime, a creation that stays, an update that moves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from flagdiff.comparison.pair import Pair
from flagdiff.comparison.walk.walker import At, value_at
from flagdiff.model.values import spelled
from flagdiff.shapes import times
from flagdiff.shapes.names import own_id_key

Broken = dict[tuple[Pair, At], str]  # a time's place -> the cause, which is hashed into the finding's id

_UNITS = ((times.DAY, "d"), (times.HOUR, "h"), (60, "min"), (1, "s"))
_ROUND = 30  # seconds; a lifetime is a multiple of this, give or take one


class _Time(NamedTuple):
    pair: Pair
    at: At
    key: str
    event: str
    before: float
    after: float


def broken(pairs: Iterable[Pair]) -> Broken:
    found = [
        _Time(pair, at, field.key, field.name.event, left[0].instant, right[0].instant)
        for pair in pairs
        for field, x, y, at in pair.walker.changes
        if field.name.event and at and (left := times.of_value(x)) and (right := times.of_value(y))
    ]
    return {(time.pair, time.at): cause for time, cause in (*_lifetimes(found), *_histories(found))} if found else {}


def _lifetimes(found: list[_Time]) -> Iterator[tuple[_Time, str]]:
    """An expiry beside its start is exact, however long the run took."""
    starts = {(time.pair, time.at[0]): time for time in found if time.event == "created"}
    for end in found:
        if end.event == "expires" and (start := starts.get((end.pair, end.at[0]))):
            lifetimes = end.before - start.before, end.after - start.after
            rounded = [round(seconds / _ROUND) * _ROUND for seconds in lifetimes]
            if rounded[0] != rounded[1] and all(abs(a - b) <= 1 for a, b in zip(lifetimes, rounded, strict=True)):
                yield end, f"lifetime {_span(rounded[0])} → {_span(rounded[1])}"


def _span(seconds: int) -> str:
    size, unit = next(one for one in _UNITS if not seconds % one[0])
    return f"{seconds // size} {unit}"


def _histories(found: list[_Time]) -> Iterator[tuple[_Time, str]]:
    """One entity's time, from call to call. Only with fractions, since whole seconds are often equal by chance."""
    precise = [time for time in found if time.event != "expires" and time.before % 1 and time.after % 1]
    if len({time.pair for time in precise}) < 2:
        return
    histories: dict[tuple[str, Any], list[_Time]] = defaultdict(list)
    holders: dict[Pair, Any] = {}
    for time in sorted(precise, key=lambda time: time.pair.before.index):
        if time.pair not in holders:
            holders = {time.pair: time.pair.before.response()}
        if (entity := _id_beside(holders[time.pair], time.at)) is not None:
            histories[time.key, entity].append(time)
    for history in histories.values():
        for then, now in pairwise(history):
            moved = then.before != now.before, then.after != now.after
            if now.event == "created" and moved == (False, True):
                yield now, "no longer stays the same"
            elif now.event == "updated" and moved == (True, False) and _edits_after(now.pair, then.pair):
                yield now, "no longer moves on an update"


def _edits_after(pair: Pair, earlier: Pair) -> bool:
    edit, then = pair.after.exchange, earlier.after.exchange
    in_turn = edit is not then and edit.started + 0.001 > then.started + (then.ms or 0) / 1000
    return edit.method in ("PUT", "PATCH") and in_turn


def _id_beside(body: Any, at: At) -> object:
    """A small number is the id of many things, so the object's keys are part of what names it."""
    holder = value_at(body, at[0])
    if (key := own_id_key(holder)) is None:
        return None
    return (holder[key], frozenset(holder)) if spelled(holder[key]).isdecimal() else holder[key]
