"""`id` and `token`: generated values, which keep their sort and, for ids, their references."""

import re
from functools import lru_cache
from typing import Any

from flagdiff.comparison.noise import entities
from flagdiff.comparison.noise.creation import is_generated
from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.fields import Step
from flagdiff.model.values import last_key, leaves, spelled
from flagdiff.shapes import ids

ID, TOKEN = Outcome("id"), Outcome("token")
MOVED, REFORMATTED = Outcome("reference_changed"), Outcome("format_changed")

_NUMBERINGS = {"number", "iid", "index", "no", "seq", "sequence"}
DIGITS_BEYOND_CHANCE = 4  # from here on, two numbers that equal a pair of ids are those ids


def check(x: Any, y: Any, spot: Spot) -> Outcome | None:
    if type(x) is str and not (x.isdecimal() and y.isdecimal()):
        return _string(x, y, spot)
    return _number(spelled(x), spelled(y), spot) if type(x) is not float and type(y) is not float else None


def _string(x: str, y: str, spot: Spot) -> Outcome | None:
    evidence, field = spot.evidence, spot.field
    sort_x, sort_y = ids.sort_of(x), ids.sort_of(y)
    known = (x, y) in evidence.entities or (evidence.partners.get(x) == y and (x, y) not in evidence.sent)
    if not is_generated(x, y, field, spot.pair):
        if _another_sort(x, y, sort_x, sort_y):
            return REFORMATTED
        if field.name.per_request and not spot.inside and _of_one_pattern(x, y):
            return TOKEN
        if not known:
            return MOVED if not sort_x and _is_entity(x, y, spot) else None
    is_token = _is_token(x, sort_x, spot)
    if (x, y) not in evidence.created and not _on_one_side_each(x, y, spot):
        return Outcome("value_changed" if is_token else "reference_changed", exact=True)
    if is_token and not field.name.digest:
        return TOKEN
    evidence.bind(x, y, firm=False)
    if evidence.partners[x] == y and evidence.backward[y] == x and not _is_crossed(x, spot):
        return TOKEN if is_token else ID
    return MOVED


def _is_crossed(x: str, spot: Spot) -> bool:
    """Items that only their own ids tell apart are lined up by position, so those ids prove nothing."""
    steps = spot.field.steps
    is_an_items_own = Step.ID in steps[-1:] or Step.ITEM in steps[-2 if spot.field.name.own_id else -1 :]
    return x in spot.evidence.crossed and not is_an_items_own


def _on_one_side_each(x: str, y: str, spot: Spot) -> bool:
    evidence = spot.evidence
    return not (x in evidence.steady or y in evidence.steady or x in evidence.backward or y in evidence.partners)


def _another_sort(x: str, y: str, sort_x: str | None, sort_y: str | None) -> bool:
    if sort_x != sort_y:
        return True
    prefixes = ids.prefix_of(x), ids.prefix_of(y)
    tails = x[len(prefixes[0]) :], y[len(prefixes[1]) :]
    return prefixes[0] != prefixes[1] and all(tail.isalnum() and ids.looks_generated(tail) for tail in tails)


def _of_one_pattern(x: str, y: str) -> bool:
    """Servers build a request's id from a connection, a time and a counter, and little of it is random."""
    has_letters_and_digits = all(re.search(r"\d[A-Za-z]+\d", side) for side in (x, y))
    same_layout = re.sub(r"[^\W_]", "x", x) == re.sub(r"[^\W_]", "x", y)
    return len(x) >= 12 and has_letters_and_digits and same_layout


def _is_entity(x: str, y: str, spot: Spot) -> bool:
    """Each is an id that the test created, but they are not each other's."""
    created = spot.evidence.created
    return (x, spot.evidence.partners.get(x)) in created and (spot.evidence.backward.get(y), y) in created


def _is_token(x: str, sort: str | None, spot: Spot) -> bool:
    name = spot.field.name
    if sort == "JWT" or (name.opaque and not spot.inside):
        return True
    if name.id or name.role or (sort and not sort.endswith("hex")) or len(x) == 24:
        return False
    return sort is not None or len(x) > 40


def _number(x: str, y: str, spot: Spot) -> Outcome | None:
    """Small numbers are many things at once, so their key must also say that they are ids."""
    evidence, name = spot.evidence, spot.field.name
    if of := evidence.entities.get((x, y)):
        asked_alike = any(evidence.asked_alike.get((one, x), -1) >= spot.pair.before.index for one in of)
        if name.own_id and asked_alike and not _has_own_numbering(x, spot):
            return MOVED  # both sides go on to ask for the same number, so one of them was told another
        if name.id and is_agreed_on(x, y, spot):
            return MOVED
        if spot.inside or name.id or name.role or name.entity in of or min(len(x), len(y)) >= DIGITS_BEYOND_CHANCE:
            return ID
    if (name.id or name.role) and not spot.inside and any(value in evidence.made_up for value in (x, y)):
        return MOVED
    return None


def is_agreed_on(x: str, y: str, spot: Spot) -> bool:
    """Whether the test also has one of these numbers on both sides, as the id of such an entity."""
    entity = entities.surely(spot.field.steps, spot.pair)
    return bool(entity) and not spot.evidence.agreed.isdisjoint(((entity, x), (entity, y)))


def _has_own_numbering(number: str, spot: Spot) -> bool:
    """An issue has an id, and also the number within its project that URLs use."""
    return (len(spot.field.steps), number) in _numberings(spot.pair.after)


@lru_cache(maxsize=1)
def _numberings(call: Call) -> set[tuple[int, str]]:
    return {(len(at), spelled(value)) for at, value in leaves(call.response()) if last_key(at) in _NUMBERINGS}
