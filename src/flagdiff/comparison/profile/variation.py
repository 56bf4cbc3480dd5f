"""What each field does by itself: in the controls, and between identical reads of the earlier run."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from flagdiff.comparison.observe.observation import VALUE, Difference, Observation, Pair
from flagdiff.comparison.pairing.routes import Route
from flagdiff.comparison.profile import references, timeline
from flagdiff.model.fields import Step, Steps
from flagdiff.model.values import ABSENT, last_key, type_name
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import folded
from flagdiff.shapes.randomness import alphabet

Where = tuple[Route, Steps, str]  # with a family of differences

CALLS, ITEMS, FIELDS, ORDER = "calls", "items", "fields", "order"
TYPES, REFERENCES, TIMELINE = "types", "references", "timeline"

SHORT_ID = 6  # characters, at least

_FAMILIES = {"item_added": ITEMS, "item_removed": ITEMS, "field_added": FIELDS, "field_removed": FIELDS}
_MOST_SAMPLES = 200


def family(one: Difference) -> str:
    """Movement of one family says nothing of another: a list that shuffles may still not lose an item."""
    if one.kind != VALUE:
        return _FAMILIES.get(one.kind, ORDER)
    if one.before is ABSENT or one.after is ABSENT:
        return ITEMS  # a line of a text
    return VALUE if type_name(one.before) == type_name(one.after) or one.steps == (Step.STATUS,) else TYPES


def sort_of_list(one: Difference) -> tuple[str, tuple[str, ...]]:
    """Its key, and those that all its items have. `items` or `data` alone names any list at all."""
    keys = [set(item) if type(item) is dict else set() for item in one.before]
    return last_key(one.steps), tuple(sorted(set.intersection(*keys)))


def last_keys(steps: Steps) -> Steps:
    return tuple(step for step in steps if type(step) is str)[-2:]


@dataclass
class Movement:
    """One family of differences in one field of one route."""

    count: int = 0
    places: set[tuple[str, str]] = field(default_factory=set)  # what was asked, and the row
    values: set[tuple[Any, Any]] = field(default_factory=set)
    in_a_control: bool = False  # and not only between identical reads
    from_run_to_run: set[tuple[Any, Any]] = field(default_factory=set)  # the numbers that controls gave
    most: int = 0  # in one response
    drift: float = 0  # seconds by which a time's distance from its call differed

    def update(self, other: "Movement") -> None:
        self.count += other.count
        self.in_a_control |= other.in_a_control
        self.places |= other.places
        self.values |= other.values
        self.from_run_to_run |= other.from_run_to_run
        self.most, self.drift = max(self.most, other.most), max(self.drift, other.drift)

    @cached_property
    def samples(self) -> list[tuple[Any, Any]]:
        return sorted(self.values, key=repr)[:_MOST_SAMPLES]

    @cached_property
    def pool(self) -> set[Any]:
        return {value for both in self.values for value in both}

    @cached_property
    def rows(self) -> set[str]:
        return {row for _, row in self.places}

    @cached_property
    def span(self) -> tuple[float, float]:
        """The least and the greatest of its numbers."""
        numbers = [value for value in self.pool if type(value) in (int, float) and abs(value) < 1e300]
        return min(numbers, default=0), max(numbers, default=0)


class Variation:
    def __init__(self) -> None:
        self.own: dict[Where, Movement] = defaultdict(Movement)  # the old backend against itself
        self.between: dict[Where, Movement] = defaultdict(Movement)  # run against run: counts and values only
        self.unsorted: set[tuple[Route, Steps]] = set()

    def add(self, observation: Observation) -> None:
        _note(self.between, observation, observation.pairs, in_full=False)
        _note(self.own, None, observation.repeated)
        self.unsorted.update((pair.route, steps) for pair in observation.pairs for steps in pair.unsorted)
        self.add_controls(observation)

    def add_controls(self, observation: Observation) -> None:
        for control in observation.controls:
            _note(self.own, control, control.pairs)
            crossed, late = references.crossed(control.pairs, control.shared), timeline.out_of_step(control)
            for pair in control.pairs if crossed or late else ():
                for one in pair.differences:
                    for name in [REFERENCES] * (one in crossed) + [TIMELINE] * (one in late):
                        self.own[pair.route, one.steps, name].count += 1
            self.unsorted.update((pair.route, steps) for pair in control.pairs for steps in pair.unsorted)

    def update(self, other: "Variation") -> None:
        for ours, theirs in ((self.own, other.own), (self.between, other.between)):
            for where, movement in theirs.items():
                ours[where].update(movement)
        self.unsorted |= other.unsorted

    @cached_property
    def by_last_keys(self) -> dict[Steps, list[tuple[Any, Any]]]:
        """The values in which the runs differ in a nested field, on any route. One key alone names too many things."""
        found: dict[Steps, Movement] = defaultdict(Movement)
        for (_, steps, name), movement in self.between.items():
            if name == VALUE and len(keys := last_keys(steps)) > 1:
                found[keys].values.update(movement.samples)
        return {keys: movement.samples for keys, movement in found.items()}

    @cached_property
    def shuffled(self) -> set[tuple[str, tuple[str, ...]]]:
        """The sorts of list that change their order by themselves, on any route."""
        return {
            sort for where, movement in self.own.items() if where[2] == ORDER for sort in movement.values if sort[0]
        }

    @cached_property
    def unsteady(self) -> set[str]:
        """The keys under which the later run has several values for one of the earlier run's, on any route."""
        return {
            last_key(steps)
            for (_, steps, name), movement in self.between.items()
            if name == VALUE and len({x for x, _ in movement.values}) < len(movement.values)
        }

    @cached_property
    def free_after(self) -> set[tuple[str, str]]:
        """By key, on any route: the words of a text after which the next one moves by itself."""
        found = set()
        for (_, steps, name), movement in self.own.items():
            for x, y in movement.samples if name == VALUE else ():
                if type(x) is type(y) is str and (moved := dict(ids.differing_parts(x, y))):
                    found |= {(last_key(steps), a) for a, b in pairwise(ids.PARTS.findall(x[:500])) if b in moved}
        return found

    @cached_property
    def starts(self) -> set[tuple[str, str]]:
        """How long generated values start in each run. A short id is cut from such a value."""
        moved = (movement.values for where, movement in self.between.items() if where[2] == VALUE)
        texts = (both for values in moved for both in values if type(both[0]) is str and len(both[0]) > 2 * SHORT_ID)
        return {(x[:SHORT_ID], y[:SHORT_ID]) for x, y in texts if ids.looks_generated(x) and x[:3] != y[:3]}

    @cached_property
    def random(self) -> dict[str, set[tuple[int, int]]]:
        """Folded keys under which most texts that differ look generated, with each draw's length and alphabet."""
        samples: dict[str, set[tuple[Any, Any]]] = defaultdict(set)
        for (_, steps, name), movement in (*self.between.items(), *self.own.items()):
            if name == VALUE:
                samples[folded(last_key(steps))].update(both for both in movement.samples if type(both[0]) is str)
        found = {}
        for key, some in samples.items():
            drawn = [both for both in some if ids.look_drawn(*both) or ids.are_coined(*both)]
            lengths = {len(x) for x, _ in drawn}  # a short draw has no digit now and then
            alike = {*drawn, *(both for both in some if len(both[0]) in lengths and ids.may_be_drawn(*both))}
            if key and len(drawn) >= 2 and 3 * len(alike) >= 2 * len(some) and 3 * len(drawn) >= len(some):
                found[key] = {(len(x), alphabet(x + y)) for both in drawn for x, y in ids.differing_parts(*both)}
        return found


def _note(
    movements: dict[Where, Movement], observation: Observation | None, pairs: list[Pair], *, in_full: bool = True
) -> None:
    for pair in pairs:
        counts: dict[Where, int] = {}
        for one in pair.differences:
            x, y = one.before, one.after
            if ids.are_uuids(x, y):  # their look and their own control say all that there is to say
                continue
            movement = movements[where := (pair.route, one.steps, family(one))]
            movement.count += 1
            if in_full:
                counts[where] = counts.get(where, 0) + 1
                movement.in_a_control |= observation is not None
                movement.most = max(movement.most, counts[where])
                movement.places.add((pair.asked, one.row))
            if where[2] == TYPES:
                movement.values.add((type_name(x), type_name(y)))
            elif where[2] == ORDER and in_full:
                movement.values.add(sort_of_list(one))
            elif where[2] != VALUE or ((left := times.of_value(x)) and not in_full):
                continue
            elif left and (right := times.of_value(y)):
                drift = right[0].instant - pair.after.started - left[0].instant + pair.before.started
                movement.drift = max(movement.drift, abs(drift))
            elif type(x) in (str, int, float, bool):
                movement.values.add((x, y))
                if in_full and observation and type(x) in (int, float):
                    movement.from_run_to_run.add((x, y))
    for lone in observation.lone if observation else ():
        if not lone.skipped:
            movements[lone.route, (), CALLS].count += 1
