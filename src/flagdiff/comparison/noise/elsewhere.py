"""`id` and `echo` on the evidence of another test or a hook of the same run."""

from typing import Any

from flagdiff.comparison.field import Field
from flagdiff.comparison.noise.echo import ECHO, is_distinctive
from flagdiff.comparison.noise.identity import DIGITS_BEYOND_CHANCE, ID
from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.comparison.pair import Pair
from flagdiff.model.fields import Step
from flagdiff.model.values import last_key, spelled
from flagdiff.shapes.names import Name, name_of, stem

_PEOPLE = set(map(stem, ("user", "account", "member", "customer", "person", "signup", "register", "profile", "me")))
_WRAPPERS = {"", "data", "items", "results", "result", "records", "rows", "content", "entries", "docs", "node", "nodes"}


def check(x: Any, y: Any, spot: Spot) -> Outcome | None:
    """What the test's own traffic says of a value comes first."""
    evidence, both = spot.evidence, (spelled(x), spelled(y))
    if (provenance := evidence.lent.get(both)) is None or both in evidence.sent or both in evidence.entities:
        return None
    if provenance.started > spot.pair.before.exchange.started:
        return None
    if not provenance.entities:
        return ECHO if is_distinctive(both, spot) else None
    if any((side, both[side], of) in evidence.own_entities for of in provenance.entities for side in (0, 1)):
        return None
    if any((entity, both[0]) in evidence.asked_alike for entity in provenance.entities):
        return None
    if min(map(len, both)) >= DIGITS_BEYOND_CHANCE or (spot.inside and spot.field.name.link):
        return ID
    field = spot.field  # a run creates many things with one small number
    is_own = field.name.own_id or field.steps[-1:] == (Step.ID,)
    fitting = owners(field, spot.pair) if is_own else _entities(field.name, spot.pair)
    return None if provenance.entities.isdisjoint(fitting) else ID


def owners(field: Field, pair: Pair) -> frozenset[str]:
    """What the object that holds this field may be."""
    owner = last_key(field.steps[:-1])
    return _entities(name_of(_resource(pair) if owner in _WRAPPERS else owner), pair)


def _entities(name: Name, pair: Pair) -> frozenset[str]:
    entity = stem(_resource(pair)) if name.entity == "parent" else name.entity
    is_person = entity in _PEOPLE or (name.role and name.entity != "parent")
    return frozenset({entity} | _PEOPLE if is_person else {entity})


def _resource(pair: Pair) -> str:
    return next((part for part in reversed(pair.before.segments) if part.isalpha()), "")
