"""What the principles are asked, what they answer, and the verdict that follows."""

from bisect import bisect_right
from collections import defaultdict
from copy import copy
from functools import cached_property
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from flagdiff.comparison.field import Field
from flagdiff.comparison.judge import numbers
from flagdiff.comparison.observe.observation import VALUE, At, Difference, Listing, Observation, Pair, Sent
from flagdiff.comparison.pairing.routes import Route
from flagdiff.comparison.profile import references, timeline
from flagdiff.comparison.profile.profile import Profile
from flagdiff.comparison.profile.variation import Movement
from flagdiff.model.fields import Steps
from flagdiff.model.settings import Rule
from flagdiff.model.values import ABSENT
from flagdiff.shapes.names import name_of

_MOST_SENT = _MOST_PAGES = 20


class Evidence(NamedTuple):
    """Why a difference is noise."""

    reason: str
    words: str
    assumed: bool = False  # by look or by name alone, so that a control confirms or overturns it
    rule: Rule | None = None


class Breach(NamedTuple):
    """Why a difference is a finding, where a principle knows more than the two values tell."""

    kind: str
    cause: str = ""
    notice: bool = False  # shown, but harmless in this instance
    holds: bool = False  # the type or the spelling changed, and the value underneath did not
    family: str = VALUE  # the movement in a control that would excuse it
    chance: bool = False  # it may well be noise that two runs cannot explain
    score: float | None = None
    expected: Any = None  # what the later run sent, and should have got back


Grounds = Evidence | Breach | None


class Verdict(NamedTuple):
    grade: Literal["explained", "assumed", "unsure", "changed"]
    grounds: Evidence | Breach


class Test:
    """An observation with the profile, and what follows from the test as a whole."""

    def __init__(self, observation: Observation, profile: Profile, *, is_a_control: bool = False) -> None:
        self.observation, self.profile, self.is_a_control = observation, profile, is_a_control
        self.renaming = references.renaming(observation.pairs)
        self.second_numbers = references.second_numbers(observation.pairs)
        self.out_of_step = timeline.out_of_step(observation)
        self.routes = {pair.route for pair in observation.pairs}
        self.has_sent = any(sent.part == "body" for pair in observation.pairs for sent in pair.sent)
        self.tied = observation.shared.union(value for _, value in observation.sent_alike)
        self.sort_keys: dict[int, list[Any]] = {}  # by listing, once they are worked out
        self.broken_pages: dict[int, bool] = {}
        self.drawn_pages: dict[int, bool] = {}
        self.wholes: dict[int, Listing | None] = {}
        self._requests: dict[Pair, dict[str, list[Sent]]] = {}
        self._places: dict[Pair, dict[At, list[Difference]]] = {}
        self._holders: dict[Pair, dict[At, list[Difference]]] = {}

    @cached_property
    def on_another_worker(self) -> bool:
        """It sends what belongs to another worker than in the earlier run, so it sees that worker's entities too."""
        partners = self.profile.flow.partners
        return any(len(partners.get(sent.before, ())) > 1 for pair in self.observation.pairs for sent in pair.sent)

    @cached_property
    def shortened(self) -> dict[str, set[str]]:
        return references.shortened(self.renaming, self.profile.flow)

    @cached_property
    def written(self) -> set[str]:
        """What the earlier run's writes answered with, where the later run has something else."""
        writes = [pair for pair in self.observation.pairs if pair.writes]
        created = {both[0] for pair in writes for both, _, _ in pair.created}
        return created.union(str(one.before) for pair in writes for one in pair.differences)

    @cached_property
    def crossed(self) -> set[Difference]:
        return references.crossed(self.observation.pairs, self.observation.shared)

    @cached_property
    def controls(self) -> dict[Pair, "Test"]:
        """For each pair of each control, that control as a test of its own."""
        tests = [
            Test(control, self.profile.of_the_controls, is_a_control=True) for control in self.observation.controls
        ]
        return {pair: test for test in tests for pair in test.observation.pairs}

    @cached_property
    def moving_rows(self) -> dict[tuple[Pair, Steps, str], set[At]]:
        """By pair, field and row: the places in which a control has another value."""
        found = defaultdict(set)
        for pair in self.observation.pairs:
            for one in (one for control in pair.controls for one in control.differences if one.kind == VALUE):
                found[pair, one.steps, one.row].add(one.at)
        return found

    @cached_property
    def before_a_write(self) -> dict[Difference, tuple[Pair, Difference]]:
        """For a number that differs: its last sighting, where the test has written something since."""
        found: dict[Difference, tuple[Pair, Difference]] = {}
        settled, latest = (dict[object, tuple[Pair, Difference]]() for _ in range(2))
        for pair in self.observation.pairs:
            if pair.writes:
                settled.update(latest)
                latest.clear()
            for one in pair.differences:
                if all(numbers.spelled_by(side) is not None for side in (one.before, one.after)):
                    places: list[object] = [(one.steps[-1:], one.entity)] * bool(one.entity)
                    places += [(pair.route, pair.asked, one.steps, one.row)] * (pair.writes or not one.entity)
                    found.update((one, settled[place]) for place in reversed(places) if place in settled)
                    latest.update(dict.fromkeys(places, (pair, one)))
        return found

    @cached_property
    def pages(self) -> dict[tuple[Route, Steps], list[tuple[Pair, Listing]]]:
        """The first few of each list that did not pair by position."""
        found: dict[tuple[Route, Steps], list[tuple[Pair, Listing]]] = defaultdict(list)
        for pair in self.observation.pairs:
            for listing in pair.listings.values():
                if len(some := found[pair.route, listing.steps]) < _MOST_PAGES and type(listing.after) is list:
                    some.append((pair, listing))
        return found

    def sent_under(self, key: str, index: int) -> list[Sent]:
        """What the latest bodies up to that call held under a key, the last first."""
        sent = self._sent.get(key, [])
        end = bisect_right(sent, index, key=itemgetter(0))
        return [one for _, one in reversed(sent[max(end - _MOST_SENT, 0) : end])]

    @cached_property
    def _sent(self) -> dict[str, list[tuple[int, Sent]]]:
        found: dict[str, list[tuple[int, Sent]]] = {}
        for pair in self.observation.pairs:
            for one in pair.sent:
                if one.part == "body" and not one.steady:
                    found.setdefault(one.key, []).append((pair.before.index, one))
        return found

    def sent_for(self, pair: Pair, value: str) -> list[Sent]:
        """Where the earlier request of a pair sent this value, and the later one another."""
        if pair not in self._requests:
            values = self._requests[pair] = {}
            for one in pair.sent:
                values.setdefault(one.before, []).append(one)
        return self._requests[pair].get(value, [])[:_MOST_SENT]

    def at(self, pair: Pair, at: At) -> list[Difference]:
        if pair not in self._places:
            places = self._places[pair] = {}
            for one in pair.differences:
                places.setdefault(one.at, []).append(one)
        return self._places[pair].get(at, [])

    def within(self, pair: Pair, at: At) -> list[Difference]:
        """The differences that are directly in one object or list of a pair."""
        if pair not in self._holders:
            holders = self._holders[pair] = {}
            for one in pair.differences:
                holders.setdefault(one.at and one.at[0], []).append(one)
        return self._holders[pair].get(at, [])


class Case:
    """One difference before the judge."""

    def __init__(self, test: Test, pair: Pair, difference: Difference, field: Field) -> None:
        self.test, self.pair, self.difference, self.field = test, pair, difference, field
        self.flow, self.name = test.profile.flow, field.name

    def named(self, key: str) -> "Case":
        """For a value that a text names, as in `?expires=300`."""
        inner = copy(self)
        inner.name = name_of(key)
        return inner

    def movement(self, family: str = VALUE) -> Movement | None:
        return self.test.profile.variation.own.get((self.pair.route, self.difference.steps, family))

    @cached_property
    def controls(self) -> list[Any]:
        """What each control that has this place holds there."""
        found = [self._held_by(control) for control in self.pair.controls]
        return [value for value in found if value is not ABSENT]

    def in_the_controls(self) -> list["Case"]:
        """The same difference, in each control that has it."""
        one = self.difference
        return [
            Case(self.test.controls[control], control, other, self.field)
            for control in self.pair.controls
            for other in self.test.at(control, one.at)
            if (other.steps, other.kind) == (one.steps, one.kind)
        ]

    def is_steady(self, part: Any) -> bool:
        """Whether the controls hold this value, or this part of a text, for this request and row in every test."""
        if not self.controls or not all(
            part == one or (type(one) is type(part) is str and part in one) for one in self.controls
        ):
            return False
        moved_here = any(one != self.difference.before for one in self.controls)
        return moved_here or not ((movement := self.movement()) and self.moves_in_another_test(movement))

    def moves_in_another_test(self, movement: Movement) -> bool:
        """For this request and row. Where rows share a name, one that moves in this very answer is another row."""
        one = self.difference
        is_a_namesake = any(at != one.at for at in self.test.moving_rows.get((self.pair, one.steps, one.row), ()))
        return (self.pair.asked, one.row) in movement.places and not is_a_namesake

    def _held_by(self, control: Pair) -> Any:
        one = self.difference
        same = [other for other in self.test.at(control, one.at) if other.steps == one.steps and other.kind == one.kind]
        if same:
            return same[0].after
        if (
            one.at
            and one.at[0]
            and any(steps == one.steps and at == one.at[0][0] for steps, at, _ in control.id_columns)
        ):
            return "another id"
        in_body = bool(one.at) or not one.steps
        return ABSENT if (in_body and not control.walked) or self._is_below_a_difference(control) else one.before

    def _is_below_a_difference(self, control: Pair) -> bool:
        at = self.difference.at
        while at:
            if any(
                one.kind.endswith("_removed") or (type(one.before) in (dict, list) and one.kind == VALUE)
                for one in self.test.at(control, at)
            ):
                return True
            at = at[0]
        return False
