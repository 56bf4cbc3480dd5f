"""`id` and `echo` on the evidence of another test or a hook of the same run."""

from typing import Any

from flagdiff.comparison.noise.echo import ECHO, is_distinctive
from flagdiff.comparison.noise.evidence import spelled
from flagdiff.comparison.noise.identity import DIGITS_BEYOND_CHANCE, ID
from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.model.fields import Step
from flagdiff.model.values import last_key
from flagdiff.shapes.names import name_of, singular

_PEOPLE = set(map(singular, ("user", "account", "member", "customer", "person", "signup", "register", "profile", "me")))
_WRAPPERS = {"", "data", "items", "results", "result", "records", "rows", "content", "entries", "docs", "node", "nodes"}


def check(x: Any, y: Any, spot: Spot) -> Outcome | None:
    """What the test's own traffic says of a value comes first."""
    evidence, both = spot.evidence, (spelled(x), spelled(y))
    if (origin := evidence.elsewhere.get(both)) is None or both in evidence.sent or both in evidence.entities:
        return None
    if not origin.entities:
        return ECHO if origin.started <= spot.pair.before.exchange.started and is_distinctive(both, spot) else None
    if any((a == both[0] or b == both[1]) and of & origin.entities for (a, b), of in evidence.entities.items()):
        return None
    beyond_chance = min(map(len, both)) >= DIGITS_BEYOND_CHANCE
    return ID if beyond_chance or not origin.entities.isdisjoint(_may_hold(spot, origin.entities)) else None


def _may_hold(spot: Spot, any_entity: frozenset[str]) -> set[str] | frozenset[str]:
    """The entities whose ids belong in this field. A run creates many things with one small number."""
    field, name = spot.field, spot.field.name
    if spot.inside and name.link:
        return any_entity
    resource = singular(next((part for part in reversed(spot.pair.before.segments) if part.isalpha()), ""))
    if name.own_id or field.steps[-1:] == (Step.ID,):
        owner = last_key(field.steps[:-1])
        if owner in _WRAPPERS:
            return _PEOPLE if resource in _PEOPLE else {resource}
        name = name_of(owner)
    if name.entity == "parent":
        return {resource}
    return {name.entity} | _PEOPLE if name.role or name.entity in _PEOPLE else {name.entity}
