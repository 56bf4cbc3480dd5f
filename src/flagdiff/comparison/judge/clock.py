"""Clock: a time is measured from the call that first showed it. Ages and durations are times seen from the call."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import chain, islice, product
from typing import Any

from flagdiff.comparison.judge.grounds import Breach, Case, Evidence, Grounds
from flagdiff.comparison.observe.observation import Answered
from flagdiff.comparison.profile.variation import TIMELINE
from flagdiff.model.values import spelled
from flagdiff.shapes import times
from flagdiff.shapes.times import DAY, HOUR, Length, Stamp

SLACK = 5  # seconds

NOW = Evidence("clock", "within the hour before its call, and in order")
_AS_FAR = Evidence("clock", "as far from the call that first showed it")
_NEXT = Evidence("clock", "the next time on a grid of minutes")
_TOOK = Evidence("clock", "a measured time that fits within its call")
_GAP = Evidence("clock", "the gap between the call and a time in its answer, or between two of those")
_COUNTS_DOWN = Evidence("clock", "a lifetime of whole minutes, counting down")
_FROM_A_FIXED_MOMENT = Evidence("clock", "moved by the time between the runs")
_FROM_A_WRITE = Evidence("clock", "a lifetime of whole minutes, counting down from a write")
_AGE = Evidence("clock", "an age, by its name", assumed=True)
BEYOND_CHANCE = _FROM_A_WRITE, _FROM_A_FIXED_MOMENT

_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]{1,12})?").fullmatch
_HEX = re.compile(r"[0-9a-fA-F]{8}").fullmatch
_SETTING_UP = 300  # seconds before its first call at which a run's data may have been seeded
_FAR = 400 * DAY  # beyond this, a past time is data, and so is a number that is no whole days ahead
_GRIDS = (60, 300, 600, 900, 1800, HOUR)  # seconds, of a schedule
_MEASURED = 5  # decimals of a second, which no duration has that is data


def explain(x: Any, y: Any, case: Case, inside: bool) -> Grounds:
    left, right = times.of_value(x), times.of_value(y)
    if not (left and right):
        if found := _duration(x, y, case, inside):
            return found
        one_side = left or right
        return Breach("format_changed") if one_side and not _is_number(one_side[0]) and not inside else None
    alike = [(a, b) for a in left for b in right if a.spelling == b.spelling and a.zone == b.zone]
    for a, b in alike:
        if found := follows(a, b, (spelled(x), spelled(y)), case):
            if cause := case.test.out_of_step.get(case.difference):
                return Breach("value_changed", cause, family=TIMELINE)
            return Breach("value_changed") if found is not _NEXT and _stands_still(x, a, case) else found
    a, b = left[0], right[0]
    if not (a.dated or b.dated) and type(took := _duration(x, y, case, inside)) is Evidence:  # 00:44:58
        return took
    if (
        _is_number(a)
        and _is_number(b)
        and (alike or max(abs(one.instant - case.pair.before.started) for one in (a, b)) > _FAR)
    ):
        return None  # they may be no times at all
    if alike and a.instant != b.instant:
        return Breach(
            "value_changed", chance=abs(b.instant - case.pair.after.started - a.instant + case.pair.before.started) < 60
        )
    provable = bool(a.zone and b.zone) or (
        a.zone == b.zone and a.spelling.replace("T", " ") == b.spelling.replace("T", " ")
    )
    return Breach("format_changed", notice=provable and a.instant == b.instant, holds=holds(x, y, case))


def holds(x: Any, y: Any, case: Case) -> bool:
    """Whether two times that are spelled differently are the same, or follow the clock alike."""
    both = product(times.of_value(x), times.of_value(y))
    if case.difference in case.test.out_of_step:
        return False
    return any(
        abs(a.instant - b.instant) < max(a.resolution, b.resolution) or follows(a, b, (spelled(x), spelled(y)), case)
        for a, b in both
    )


def follows(a: Stamp, b: Stamp, both: tuple[str, str], case: Case) -> Evidence | None:
    one, two = case.pair.before, case.pair.after
    starts = case.test.observation.run_starts
    if not (one.started and two.started):
        return None
    ahead_a, ahead_b = a.instant - one.started, b.instant - two.started
    slack = SLACK + max(_took(one), _took(two)) + max(a.resolution, b.resolution)
    if not a.dated:  # a time of day, in whichever zone
        give = slack + max(_running(case))
        return NOW if _off_by(ahead_a - ahead_b, DAY) <= give and _off_by(ahead_a, HOUR / 2) <= give else None
    if a.instant % DAY == 0 == b.instant % DAY:  # a date: as many days from each run's own
        days = [
            {(stamp.instant - at) // DAY for at in (start, call.started)}
            for stamp, start, call in zip((a, b), starts, (one, two), strict=True)
        ]
        return _AS_FAR if days[0] & days[1] and ahead_a > -_FAR else None
    if _is_recent(a, one, starts[0], slack) and _is_recent(b, two, starts[1], slack):
        # The time of this very call is no seeded one, and neither is it "now" in the zone next door.
        fresh = [-stamp.resolution <= ahead for stamp, ahead in ((a, ahead_a), (b, ahead_b))]
        seeded = [
            stamp.instant < (_told(call) - 60 - slack if one.status == 201 else start - _SETTING_UP)
            for stamp, call, start in zip((a, b), (one, two), starts, strict=True)
        ]
        return (
            None
            if (fresh[0] and seeded[1]) or (fresh[1] and seeded[0]) or abs(abs(ahead_a - ahead_b) - HOUR) < 60
            else NOW
        )
    if any(_is_the_next_on(grid, a, one, slack) and _is_the_next_on(grid, b, two, slack) for grid in _GRIDS):
        return _NEXT
    running = min(max(_running(case)) + _SETTING_UP, HOUR - 120)
    if (ahead_a < -HOUR or (_is_number(a) and ahead_a > _FAR)) and (
        ahead_a < -_FAR or _off_by(ahead_a, HOUR / 2 if ahead_a < 0 else DAY) > running
    ):
        return None
    anchors: Iterable[tuple[float, float]] = _anchors(both, case)
    if a.instant % 60 == 0 == b.instant % 60:  # cut to the minute, whatever its spelling could show
        anchors = chain(anchors, ((x - x % 60, y - y % 60) for x, y in _anchors(both, case)))
    is_as_far = any(abs(a.instant - from_a - b.instant + from_b) <= slack for from_a, from_b in anchors)
    return _AS_FAR if is_as_far else None


def _is_the_next_on(grid: int, stamp: Stamp, call: Answered, slack: float) -> bool:
    return not stamp.instant % grid and 0 < stamp.instant - call.started <= grid + slack


def _anchors(both: tuple[str, str], case: Case) -> Iterator[tuple[float, float]]:
    """The moments, one in each run, from which a time may have been set."""
    one, two = case.pair.before, case.pair.after
    yield case.flow.first_shown.get(both, (one.started, two.started))
    yield one.started, two.started
    if (left := times.of_value(one.date)) and (right := times.of_value(two.date)):  # a server's clock may be off
        yield left[0].instant, right[0].instant
    for a, b in _beside(case):
        if -HOUR < a.instant - one.started <= SLACK and -HOUR < b.instant - two.started <= SLACK:
            yield a.instant, b.instant


def _beside(case: Case, levels: int = 1) -> Iterator[tuple[Stamp, Stamp]]:
    """The other times that moved in the same object, or in the ones above it."""
    at = case.difference.at
    for _ in range(levels):
        at = at and at[0]
        for other in islice(case.test.within(case.pair, at), 24):
            if (
                other is not case.difference
                and (a := times.of_value(other.before))
                and (b := times.of_value(other.after))
            ):
                yield a[0], b[0]


def _told(call: Answered) -> float:
    """When a call was made, by the server's clock if that is behind."""
    return min([call.started, *(stamp.instant for stamp in times.of_value(call.date)[:1])])


def _is_recent(stamp: Stamp, call: Answered, run_start: float, slack: float) -> bool:
    if stamp.instant > call.started + slack:
        return bool(told := times.of_value(call.date)) and stamp.instant <= told[0].instant + SLACK
    return stamp.instant > min(call.started - HOUR, run_start - _SETTING_UP)


def _stands_still(x: Any, stamp: Stamp, case: Case) -> bool:
    """The controls hold this very time, although they were recorded at another."""
    apart = (abs(control.after.started - case.pair.before.started) for control in case.pair.controls)
    return (
        bool(case.pair.controls) and case.is_steady(x) and min(apart) > 2 * stamp.resolution and stamp.resolution < 60
    )


def _duration(x: Any, y: Any, case: Case, inside: bool) -> Grounds:
    one, two, name = case.pair.before, case.pair.after, case.name
    if inside and all(_is_now_in_hex(*both) for both in ((x, one), (y, two))):
        return NOW
    if type(x) is str and _NUMBER(x) and _NUMBER(y):  # as headers, URLs and XML have them
        x, y = (float(side) if "." in side else int(side) for side in (x, y))
    if is_a_length := type(x) is str:
        if times.is_recent(x) and times.is_recent(y):
            return NOW
        if not (left := times.measured(x)):
            return None
        if not (right := times.measured(y)) or left.notation != right.notation:
            return None if inside else Breach("format_changed")
        if found := _spelled_duration(left, right, case):
            return found
        x, y = left.seconds, right.seconds
    if type(x) not in (int, float) or not (0 <= x < 1e12 and 0 <= y < 1e12):
        return None
    if "nano" in case.field.key or case.field.key == "2":  # as protobuf splits a time, with or without its schema
        whole = (a.spelling == "epoch s" and follows(a, b, ("", ""), case) for a, b in _beside(case))
        return NOW if 0 < x < 1e9 and 0 < y < 1e9 and any(whole) else None
    fits = x <= (one.ms or 0) + 1 and y <= (two.ms or 0) + 1
    if fits and (name.stopwatch or (name.duration and (round(x, 2) != x or round(y, 2) != y))):
        return _TOOK
    if (name.duration or name.age or name.countdown or (case.movement() and not inside)) and _is_a_gap(x, y, case):
        return _GAP
    apart, near = (two.started - one.started) * (name.age - name.countdown), 1 + _took(one) + _took(two)
    if abs(apart) > 10 * near and any(abs((y - x) / unit - apart) <= near for unit in (1, 1000)):
        return _FROM_A_FIXED_MOMENT
    if name.age and not is_a_length and _is_an_age(x, y, case):
        return _AGE
    units = (1,) if is_a_length else (1, 1000)
    return _counts_down(x, y, case, units) if name.countdown else None


def _is_now_in_hex(text: Any, call: Answered) -> bool:
    """As trace ids hold it."""
    return bool(_HEX(str(text))) and abs(int(str(text), 16) - call.started) <= SLACK + _took(call)


def _running(case: Case) -> list[float]:
    """The seconds for which each run had gone on."""
    calls = case.pair.before, case.pair.after
    return [call.started - start for call, start in zip(calls, case.test.observation.run_starts, strict=True)]


def _is_an_age(x: float, y: float, case: Case) -> bool:
    """In seconds or milliseconds, of something from this run or the hour before. A setting is round."""
    is_long = (min(x, y) <= 150 and case.name.entity == "ag") or re.search(
        "day|week|month|year", case.field.key.lower()
    )
    fits = all(age <= 1000 * (running + HOUR) for age, running in zip((x, y), _running(case), strict=True))
    return fits and not is_long and bool(x % 10 or y % 10)


def _counts_down(x: float, y: float, case: Case, units: tuple[int, ...]) -> Evidence | None:
    """From whole minutes, and from moments between the same two calls or before the test."""
    pairs = case.test.observation.pairs
    for unit in units:
        lifetime = -(-max(x, y) // (60 * unit)) * 60 * unit
        give = min(SLACK + max(_running(case)), 30 + 10 * (lifetime - max(x, y)) / unit)  # one run may be slower
        if not (min(x, y) % (60 * unit) and lifetime - min(x, y) <= min(give * unit, lifetime / 4)):
            continue
        ours, theirs = case.pair.before.started - (lifetime - x) / unit, case.pair.after.started - (lifetime - y) / unit
        first, at = (bisect(pairs, ours + side, key=lambda pair: pair.before.started) for side in (-1, 1))
        is_a_time = unit == units[-1]  # and no quota of calls, as a plain number of seconds may be
        if is_a_time and any(pair.writes and abs(pair.after.started - theirs) <= 1 for pair in pairs[first:at]):
            return _FROM_A_WRITE
        around = [pair.after.started for pair in pairs[max(first - 1, 0) : at + 1]]
        return _COUNTS_DOWN if not at or min(around) - SLACK <= theirs <= max(around) + SLACK else None
    return None


def _spelled_duration(left: Length, right: Length, case: Case) -> Evidence | None:
    calls = case.pair.before, case.pair.after
    fits = all(one.seconds <= _took(call) + 0.001 for one, call in zip((left, right), calls, strict=True))
    if fits and (left.decimals or right.decimals or case.field.name.stopwatch):
        return _TOOK
    if max(left.seconds, right.seconds) >= HOUR:
        return None
    if case.name.age:
        return _AGE
    is_measured = any(len(one.decimals.removesuffix("000")) >= _MEASURED for one in (left, right))
    return Evidence("clock", "a time measured to the microsecond", True) if is_measured else None  # a job's, say


def _is_a_gap(x: float, y: float, case: Case) -> bool:
    calls = case.pair.before, case.pair.after
    stamps = list(_beside(case, 2))
    ends = [((a.instant, b.instant), (a.resolution, b.resolution)) for a, b in stamps]
    middles = [call.started + _took(call) / 2 for call in calls]
    now = (middles[0], middles[1]), (_took(calls[0]) / 2 + 0.005, _took(calls[1]) / 2 + 0.005)
    return any(
        all(
            abs(abs(end[side] - start[side]) - value / unit) <= near[side] + also[side] + (type(value) is int) / unit
            for side, value in enumerate((x, y))
        )
        for (start, near), (end, also), unit in product(ends, [*ends, now], (1, 1000))
        if start is not end and max(x, y) / unit > max(near) - 1 / unit
    )


def _took(call: Answered) -> float:
    return (call.ms or 0) / 1000


def _is_number(stamp: Stamp) -> bool:
    return stamp.spelling == "9" or stamp.spelling.startswith("epoch")


def _off_by(seconds: float, unit: float) -> float:
    """The distance to the nearest whole number of units."""
    return abs(seconds - round(seconds / unit) * unit)
