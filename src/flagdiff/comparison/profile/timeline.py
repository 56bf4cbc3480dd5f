"""Times keep their order, and an entity's time stands still or moves where the earlier run's did."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise

from msgspec import Struct

from flagdiff.comparison.observe.observation import VALUE, Difference, Observation, Pair
from flagdiff.model.values import last_key
from flagdiff.shapes import times

_JITTER = 0.05  # seconds; a server sets the times of one event in any order
_TICK = 0.004  # seconds; of a coarse system clock
_SEEDING = 5  # seconds, within which a script may make its rows in any order
_MOST_BESIDE = 8


class _Time(Struct, gc=False):
    pair: Pair
    difference: Difference
    before: float
    after: float
    resolution: float  # the coarser side's; a gap within it says nothing


def out_of_step(observation: Observation) -> dict[Difference, str]:
    """With the cause for each."""
    objects: dict[object, list[_Time]] = defaultdict(list)
    histories: dict[object, list[_Time]] = defaultdict(list)
    seeded: dict[object, list[_Time]] = defaultdict(list)  # what tests make comes in the order in which they ran
    for pair in observation.pairs:
        for one in pair.differences:
            if (
                one.kind == VALUE
                and one.at
                and (left := times.of_value(one.before))
                and (right := times.of_value(one.after))
            ):
                resolution = max(left[0].resolution, right[0].resolution, _TICK)
                objects[pair, one.at[0]].append(time := _Time(pair, one, left[0].instant, right[0].instant, resolution))
                if abs(time.after - pair.after.started - time.before + pair.before.started) > times.HOUR / 2:
                    continue  # it is wrong by itself
                if one.entity and not one.in_token and not pair.waiting:
                    histories[last_key(one.steps), one.entity].append(time)
                if max(time.before - observation.run_starts[0], time.after - observation.run_starts[1]) < -resolution:
                    seeded[pair, one.steps].append(time)
    found = {time.difference: cause for some in histories.values() if some[1:] for time, cause in _history(some)}
    for first, second in (both for column in seeded.values() for both in pairwise(column)):
        old, new = second.before - first.before, second.after - first.after
        if old * new < 0 and min(abs(old), abs(new)) > max(first.resolution, _SEEDING):
            found.setdefault(second.difference, "out of order with the row before it")
    for beside in objects.values():
        for first, second in combinations(beside[:_MOST_BESIDE], 2):
            old, new = second.before - first.before, second.after - first.after
            least = max(first.resolution, second.resolution, _JITTER)
            if old * new < 0 and min(abs(old), abs(new)) > least:
                found.setdefault(second.difference, "out of order with a time beside it")
            elif not new and abs(old) > least == _JITTER and not first.pair.waiting:
                earlier, later = (first, second) if old > 0 else (second, first)
                if earlier.difference not in found:  # else that is the one that went wrong
                    found.setdefault(later.difference, "now equal to an earlier time beside it")
    return found


def _history(history: list[_Time]) -> Iterator[tuple[_Time, str]]:
    """A time that has gone wrong stays wrong for as long as it is shown."""
    cause = ""
    for then, now in pairwise(history):
        old, new, resolution = now.before - then.before, now.after - then.after, max(then.resolution, now.resolution)
        ours, theirs, least = now.pair.before.started, now.pair.after.started, max(resolution, _JITTER)
        if then.pair is now.pair or theirs + _JITTER < then.pair.after.started + (then.pair.after.ms or 0) / 1000:
            continue
        if not old and new > least and ours - then.before > least:
            cause = "no longer stays the same"
        elif old > resolution and -least <= new <= 0 and now.pair.writes and theirs - then.after > resolution:
            cause = "no longer moves on an update"
        elif old >= 0 and new < -least:
            cause = "went back in time"
        elif old or new:
            cause = ""
        if cause:
            yield now, cause
