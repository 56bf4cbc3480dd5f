"""How widely a change held: an acceptance is as wide as its evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from flagdiff.comparison.field import values_at
from flagdiff.comparison.observe.observation import VALUE, Difference, Observation, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.routes import Route
from flagdiff.model.fields import Step, Steps
from flagdiff.model.report import Reach
from flagdiff.model.values import ABSENT, type_name


class Chance(NamedTuple):
    """Where a change could happen: the places of a field at which the earlier run has this value, type or key."""

    steps: Steps
    test: str  # is, type, has or lacks
    value: Any
    in_error: bool

    def within(self, steps: Steps, body: Any) -> int:
        found = values_at(steps, body)
        if self.test in ("has", "lacks"):
            return sum(type(one) is dict and (self.value in one) == (self.test == "has") for one in found)
        return sum((type_name(one) if self.test == "type" else repr(one)) == self.value for one in found)


class Claim(NamedTuple):
    route: Route
    chance: Chance
    change: str
    times: int


def chance_of(one: Difference, pair: Pair, *, by_type: bool) -> Chance:
    if one.kind != VALUE:
        return Chance(one.steps[:-1], "has" if one.after is ABSENT else "lacks", one.steps[-1], is_error(pair))
    test, value = ("type", type_name(one.before)) if by_type else ("is", repr(one.before))
    return Chance(one.steps, test, value, is_error(pair) and one.steps != (Step.STATUS,))


def is_error(pair: Pair) -> bool:
    return isinstance(pair.before.status, int) and pair.before.status >= 400


def count(
    chances: Iterable[Chance], observation: Observation, calls: Mapping[int, Call]
) -> Counter[tuple[Chance, Route]]:
    """In one test. What lies below an item or a field that went had no chance."""
    by_start: dict[object, list[Chance]] = defaultdict(list)
    for chance in chances:
        by_start[chance.steps[:1]].append(chance)
    found: Counter[tuple[Chance, Route]] = Counter()
    for pair in observation.pairs:
        call = calls[pair.before.index]
        for chance in by_start[Step.STATUS,]:
            found[chance, pair.route] += chance.value == repr(pair.before.status)
        body = call.response() if pair.walked else None
        starts = [(), (Step.ITEM,), (Step.ID,), *((key,) for key in (body if type(body) is dict else ()))]
        gone = [
            one
            for one in pair.differences
            if type(one.before) in (dict, list) and one.kind != "order_changed" and not one.moved
        ]
        for chance in (chance for start in starts * pair.walked for chance in by_start.get(start, ())):
            if chance.in_error == is_error(pair):
                found[chance, pair.route] += chance.within(chance.steps, body)
                for one in gone:
                    above = (*one.steps, Step.ITEM) if one.kind == "item_removed" else one.steps
                    if chance.steps[: len(above)] == above and (
                        chance.steps != above or chance.test in ("has", "lacks")
                    ):
                        found[chance, pair.route] -= chance.within(chance.steps[len(above) :], one.before)
        for chance in by_start[Step.HEADER,]:
            found[chance, pair.route] += chance.within(chance.steps[1:], call.exchange.headers)
    return +found


def of(claims: Mapping[str, Claim], counts: Mapping[tuple[Chance, Route], int]) -> dict[str, tuple[Reach, int]]:
    """For each finding, with the places of its route that the change spared.

    A change that held on every route that it could, and on several, holds for new routes too.
    """
    held: dict[tuple[Chance, str], Counter[Route]] = defaultdict(Counter)
    for claim in claims.values():
        held[claim.chance, claim.change][claim.route] += claim.times
    could: dict[Chance, Counter[Route]] = defaultdict(Counter)
    for (chance, route), number in counts.items():
        could[chance][route] = number
    spared = {key: could[key[0]] - routes for key, routes in held.items()}
    found: dict[str, tuple[Reach, int]] = {}
    for name, claim in claims.items():
        key = claim.chance, claim.change
        is_general = not spared[key] and len(held[key]) > 1 and claim.chance.steps != (Step.STATUS,)
        here = spared[key][claim.route]
        found[name] = "place" if here else "everywhere" if is_general else "route", here
    return found
