"""Variation: only the old backend can show that something moves by itself, and it excuses only what it showed."""

import re
from decimal import Decimal
from typing import Any

from flagdiff.comparison.judge import clock, frame, look, numbers, pages
from flagdiff.comparison.judge.grounds import Breach, Case, Evidence
from flagdiff.comparison.observe.observation import VALUE, At, Lone, Pair
from flagdiff.comparison.profile.profile import Profile
from flagdiff.comparison.profile.variation import (
    CALLS,
    ITEMS,
    ORDER,
    REFERENCES,
    TIMELINE,
    TYPES,
    Movement,
    family,
    sort_of_list,
)
from flagdiff.model.fields import Step
from flagdiff.model.values import ABSENT, type_name
from flagdiff.shapes import times
from flagdiff.shapes.names import own_id_key

_HERE = Evidence("control", "differs in the control too")
_ELSEWHERE = Evidence("control", "differs in the control of another call")
_BETWEEN_READS = Evidence("varies", "differs between identical reads")
_WAITING = Evidence("varies", "moves until its poll ends")

_FEW = 3  # items, whose order a control repeats by chance


def explain(case: Case, breach: Breach) -> Evidence | None:
    one, pair = case.difference, case.pair
    if any(one.steps[: len(steps)] == steps for steps in pair.waiting if one.steps[:1] != (Step.HEADER,)):
        return _WAITING
    if breach.family in (REFERENCES, TIMELINE):
        return _ELSEWHERE if case.movement(breach.family) else None
    name = family(one)
    movement = case.movement(name) or _of_the_same_list(case, name)
    is_short = name == ORDER and len(one.before) <= _FEW and not re.search("sort|order", pair.asked, re.IGNORECASE)
    if is_short and not movement and sort_of_list(one) in case.test.profile.variation.shuffled:
        return _ELSEWHERE
    if not movement:
        return None
    found = _shown_here(case, movement, name)
    return found if found and _is_alike(case, movement, name) else None


def _of_the_same_list(case: Case, name: str) -> Movement | None:
    """In a list of numbers, one that changed and one that came for another that went are the same."""
    one, own = case.difference, case.test.profile.variation.own
    if name != ITEMS or {type(one.before), type(one.after)}.isdisjoint((int, float)):
        return None
    found = case.pair.listings[one.at[0]].alignment
    return (
        own.get((case.pair.route, (*one.steps, Step.ITEM), VALUE)) if len(found.added) == len(found.removed) else None
    )


def _shown_here(case: Case, movement: Movement, name: str) -> Evidence | None:
    one, pair = case.difference, case.pair
    if (one.steps, one.at) in pair.repeats:
        return _BETWEEN_READS
    here = any(
        other.steps == one.steps and family(other) == name
        for control in pair.controls
        for other in case.test.at(control, one.at)
    )
    if here:
        return _HERE
    if case.moves_in_another_test(movement) and (name != TYPES or _is_as_frequent(case, movement, name)):
        return _ELSEWHERE
    covered = any(control.walked for control in pair.controls) if name != VALUE else bool(case.controls)
    if not covered and one.steps != (Step.STATUS,):
        return _ELSEWHERE if one.row in movement.rows and movement.in_a_control else None
    if name == ITEMS and any(asked == pair.asked for asked, _ in movement.places):
        return _ELSEWHERE
    # The control agrees here, and may do so by chance: a few values come again and again, and a few items in one order.
    # A request that asks more than those that shuffle may ask for that order.
    by_chance = (
        len(one.before) <= _FEW and any(asked.count("=") >= pair.asked.count("=") for asked, _ in movement.places)
        if name == ORDER
        else (name == VALUE and type(one.before) is not bool and one.before in movement.pool)
    )
    return _ELSEWHERE if by_chance and _is_as_frequent(case, movement, name) else None


def _is_as_frequent(case: Case, movement: Movement, name: str) -> bool:
    between = case.test.profile.variation.between.get((case.pair.route, case.difference.steps, name))
    return between is None or between.count <= 2 * movement.count + (name == TYPES)


def _is_alike(case: Case, movement: Movement, name: str) -> bool:
    x, y = case.difference.before, case.difference.after
    if name == ITEMS:
        return _as_many_items(case, movement)
    if name == TYPES:
        return (type_name(x), type_name(y)) in movement.values or (type_name(y), type_name(x)) in movement.values
    if name != VALUE:
        return True
    if case.difference.steps == (Step.STATUS,):
        return x in movement.pool and y in movement.pool
    if (left := times.of_value(x)) and (right := times.of_value(y)):
        here = max((_drift(control) + clock.SLACK for control in case.in_the_controls()), default=movement.drift)
        is_as_near = _drift(case) <= 10 * min(here, movement.drift)  # one field may hold times of several sorts
        return left[0].spelling == right[0].spelling and look.keeps_format(x, y) and is_as_near
    if _misses_its_step(case):
        return False
    if type(x) in (int, float):
        return _is_as_large(y, case, movement) and not _is_shifted(case, movement)
    if type(x) is not str:
        return True
    if y not in movement.pool and case.difference in case.test.crossed and not case.movement(REFERENCES):
        return False
    if (took := times.measured(x)) and (takes := times.measured(y)):
        return took.notation == takes.notation and took.seconds / 10 < takes.seconds < took.seconds * 10
    samples = [(x, other) for other in case.controls if type(other) is str and other != x]
    samples = samples or [both for both in movement.samples if x in both] or movement.samples[:8]
    return any(frame.is_kept(x, y, *both, case) for both in samples if type(both[0]) is type(both[1]) is str)


def _drift(case: Case) -> float:
    """The seconds by which a time's distance from its call differs."""
    left, right = times.of_value(case.difference.before), times.of_value(case.difference.after)
    between_runs = case.pair.after.started - case.pair.before.started
    return abs(right[0].instant - left[0].instant - between_runs) if left and right else 0


def _as_many_items(case: Case, movement: Movement) -> bool:
    """And no row that the controls hold unchanged is lost."""
    one, pair = case.difference, case.pair
    found = (listing := pair.listings[one.at[0]]).alignment
    if pages.is_a_broken_page(case, listing) or any(
        _only_seemed_to_move(control, one.at[0]) for control in pair.controls
    ):
        return False
    if len(found.removed) + len(found.added) > 2 * movement.most + 2 or (
        not found.pairs and not found.added and len(found.removed) > movement.most
    ):
        return False
    if one.after is not ABSENT or type(one.before) is not dict:
        return True
    own = str(one.before.get(own_id_key(one.before)))
    is_the_tests_own = own in case.flow.partners and own in case.test.written
    if is_the_tests_own and pair.controls and len(listing.before) != len(listing.after):  # a page has one length
        return bool(case.in_the_controls())
    return not pair.controls or any(
        case.test.at(control, one.at) or case.test.within(control, one.at) or control.id_columns or not control.walked
        for control in pair.controls
    )


def _only_seemed_to_move(control: Pair, at: At) -> bool:
    """The profile saw this list before the names that other tests made up had lined it up."""
    found = control.listings[at].alignment if at in control.lined_up_late and at in control.listings else None
    return found is not None and not (found.added or found.removed)


def _is_as_large(y: float, case: Case, movement: Movement) -> bool:
    """Two values say little of a range, so this only refuses what is tenfold off, or far off a narrow range."""
    low, high = movement.span
    if not movement.values:  # they were all times, or numbers as large as those
        return bool(case.difference.before / 10 < y < case.difference.before * 10)
    spread = high - low
    if not abs(y) < 1e300:
        return False
    beyond = max(low - y, y - high)
    same_scale = low / 10 < y < high * 10 if low >= 0 else low * 10 < y < high / 10
    return (beyond <= 3 * spread and (y > 0) >= (low > 0 and low > 3 * spread)) or (
        same_scale and beyond <= 100 * spread
    )


def _misses_its_step(case: Case) -> bool:
    """A write moved it by one amount in every old run, and now leaves it alone, moves it back, or moves it twice."""
    one = case.difference
    if not (case.controls and one in case.test.before_a_write):
        return False
    pair, then = case.test.before_a_write[one]
    held = zip(Case(case.test, pair, then, case.field).controls, case.controls, strict=False)
    old, new = _step(then.before, one.before), _step(then.after, one.after)
    if not old or {_step(*both) for both in held} != {old}:
        return False
    return new in (0, -old) or (new == 2 * old and abs(old) > 1)


def _step(first: Any, second: Any) -> Decimal | None:
    a, b = numbers.spelled_by(first), numbers.spelled_by(second)
    return None if a is None or b is None else b - a


def _is_shifted(case: Case, movement: Movement) -> bool:
    """A steady offset or factor between the runs is a finding, however much each run moves."""
    between = case.test.profile.variation.between.get((case.pair.route, case.difference.steps, VALUE))
    ours, theirs = _numbers(movement.samples), _numbers(between.samples if between else [])
    if len({x for x, _ in theirs}) < 3:
        return False
    ours = [both for both in ours if both in movement.from_run_to_run] or ours
    offsets = [y - x for x, y in ours]
    counts_on = len(offsets) > 1 and max(offsets) - min(offsets) < min(map(abs, offsets)) / 10  # from run to run
    if _shift(theirs) not in ("", _shift(ours), "offset" * counts_on):
        return True
    wavers = len(ours) > _FEW and min(offsets) < 0 < max(offsets)  # about its level, unlike a counter
    moves = [y - x for x, y in theirs]
    return wavers and max(min(moves), -max(moves)) > 2 * max(map(abs, offsets))


def _numbers(samples: list[tuple[Any, Any]]) -> list[tuple[float, float]]:
    return [(x, y) for x, y in samples if {type(x), type(y)} <= {int, float} and abs(x) < 1e300 > abs(y)]


def _shift(some: list[tuple[float, float]]) -> str:
    """Whether one offset, or else one factor, leads from each first number to its second."""
    befores = {x for x, _ in some}
    if len(befores) < 3:
        return ""
    offsets, factors = [y - x for x, y in some], [y / x for x, y in some if x]
    if (miss := max(offsets) - min(offsets)) <= (max(befores) - min(befores)) / 10**6:
        return "offset"
    fits = len(factors) == len(some) and (max(factors) - min(factors)) * max(map(abs, befores)) <= miss / 10
    return "factor" * fits


def comes_and_goes(lone: Lone, profile: Profile) -> Evidence | None:
    """A call without a counterpart, on a route where the controls have about as many."""
    where = lone.route, (), CALLS
    own, between = profile.variation.own.get(where), profile.variation.between.get(where)
    is_as_frequent = own and (not between or between.count <= 2 * own.count + (not lone.writes))
    return Evidence("control", "comes and goes in the control too") if is_as_frequent else None
