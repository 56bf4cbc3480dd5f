"""`clock`: times that follow each run's own clock."""

from itertools import islice, permutations
from typing import Any

from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.comparison.pair import Difference
from flagdiff.comparison.walk.walker import At
from flagdiff.model.exchange import Recording
from flagdiff.shapes import times
from flagdiff.shapes.times import DAY, HOUR, Stamp

Ticking = dict[At, dict[Any, tuple[Any, Any]]]  # an object's place -> its keys that follow the clock, with their values

CLOCK, CHANGED, REFORMATTED = Outcome("clock"), Outcome("value_changed"), Outcome("format_changed")

SLACK = 60  # seconds that a server's clock may be off, or a call may take
_MEASURED = 5  # decimals of a second, which no duration has that is data
_FAR = 400 * DAY  # beyond this, a past time is data, and a number is a time only if its key says so
# Protobuf's Timestamp is fields 1 and 2 where there is no schema.
_SECONDS_OF = {"nanos": "seconds", "nanoseconds": "seconds", "_nanoseconds": "_seconds", "2": "1"}


def check(x: Any, y: Any, spot: Spot) -> Outcome | None:
    left, right = times.of_value(x), times.of_value(y)
    if not (left and right):
        if (is_stopwatch(x, spot, 0) and is_stopwatch(y, spot, 1)) or _is_countdown(x, y, spot):
            return CLOCK
        if type(x) is str and is_stopwatch(x, spot, 0) and not times.measured(y):
            return REFORMATTED
        spelled = left or right
        return REFORMATTED if spelled and not _is_number(spelled[0]) and not spot.inside else None
    alike = [(a, b) for a in left for b in right if a.spelling == b.spelling and a.zone == b.zone]
    for a, b in alike:
        if _follows(a, b, spot):
            return CLOCK
    a, b = left[0], right[0]
    if _is_number(a) and _is_number(b):  # they may be no times at all
        return REFORMATTED if not alike and _is_near(a, spot.runs[0]) and _is_near(b, spot.runs[1]) else None
    if alike and a.instant != b.instant:
        return CHANGED
    provable = bool(a.zone and b.zone) or (
        a.zone == b.zone and a.spelling.replace("T", " ") == b.spelling.replace("T", " ")
    )
    return Outcome("format_changed", notice=provable and a.instant == b.instant)


def is_stopwatch(value: Any, spot: Spot, side: int) -> bool:
    """How long the server says it took: no longer than the call, and clearly named or measured to many digits."""
    ms, name = (spot.pair.after if side else spot.pair.before).exchange.ms, spot.field.name
    if type(value) is str and name.stopwatch and (took := times.measured(value)):  # of a job, which outlasts a call
        return took[1] >= _MEASURED and took[0] <= spot.runs[side].run_end - spot.runs[side].run_start + SLACK
    if type(value) not in (int, float) or ms is None or not name.stopwatch:
        return False
    return 0 <= value <= ms + 1 and (name.surely_stopwatch or round(value, 2) != value)


def _is_countdown(x: Any, y: Any, spot: Spot) -> bool:
    """A lifetime of whole minutes, of which a second had passed on one side."""
    return spot.field.name.countdown and type(x) is type(y) is int and max(x, y) % 60 == 0 and abs(x - y) == 1


def follows_its_neighbours(difference: Difference, ticking: Ticking) -> bool:
    """The nanoseconds of {"seconds": …, "nanos": …}, or a duration that is exactly the gap between two times."""
    x, y, field = difference.before, difference.after, difference.field
    beside = ticking.get(difference.at[0], {}) if difference.at else {}
    if not beside or type(x) not in (int, float) or type(y) not in (int, float):
        return False
    if _SECONDS_OF.get(field.key) in beside:
        return type(x) is type(y) is int and 0 < x < 1e9 and 0 < y < 1e9
    if not field.name.stopwatch or not (0 <= x < 1e9 and 0 <= y < 1e9):
        return False
    stamps = [(times.of_value(a), times.of_value(b)) for a, b in islice(beside.values(), 12)]
    instants = [(a[0].instant, b[0].instant) for a, b in stamps if a and b]
    return any(
        abs(end[0] - start[0] - x / unit) <= 0.002 and abs(end[1] - start[1] - y / unit) <= 0.002
        for start, end in permutations(instants, 2)
        for unit in (1, 1000)
    )


def _is_number(stamp: Stamp) -> bool:
    return stamp.spelling == "9" or stamp.spelling.startswith("epoch")


def _is_near(stamp: Stamp, run: Recording) -> bool:
    return abs(stamp.instant - run.run_start) < _FAR


def _follows(a: Stamp, b: Stamp, spot: Spot) -> bool:
    one, two = spot.runs
    if not (one.run_start and two.run_start):
        return False
    give = max(one.run_end - one.run_start, two.run_end - two.run_start) + SLACK
    ahead_a, ahead_b = a.instant - one.run_start, b.instant - two.run_start
    if not a.dated:  # a time of day, in whichever zone
        return _off_by(ahead_a - ahead_b, DAY) <= give and _off_by(ahead_a, HOUR / 2) <= give
    if a.instant % DAY == 0 == b.instant % DAY:  # a date: as many days from each run's own
        days_a, days_b = (
            {(stamp.instant - at) // DAY for at in (run.run_start, run.run_end)} for stamp, run in ((a, one), (b, two))
        )
        return not days_a.isdisjoint(days_b) and ahead_a > -_FAR
    if ahead_a >= -HOUR and ahead_b >= -HOUR and a.instant <= one.run_end + SLACK and b.instant <= two.run_end + SLACK:
        ages = spot.pair.before.exchange.started - a.instant, spot.pair.after.exchange.started - b.instant
        return not (abs(min(ages)) < SLACK and abs(max(ages) - HOUR) < SLACK)  # "now" in the wrong zone
    if abs(ahead_a - ahead_b) > give or (_is_number(a) and ahead_a > _FAR and not spot.field.name.moment):
        return False
    return ahead_a > 0 or (ahead_a > -_FAR and _off_by(ahead_a, HOUR) <= give)


def _off_by(seconds: float, unit: float) -> float:
    """The distance to the nearest whole number of units."""
    return abs(seconds - round(seconds / unit) * unit)
