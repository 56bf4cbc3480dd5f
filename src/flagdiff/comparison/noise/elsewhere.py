"""`id` and `echo` on the evidence of another test or a hook of the same run."""

from typing import Any

from flagdiff.comparison.noise import entities
from flagdiff.comparison.noise.echo import ECHO, is_distinctive
from flagdiff.comparison.noise.identity import DIGITS_BEYOND_CHANCE, ID, is_agreed_on
from flagdiff.comparison.noise.spot import Outcome, Spot
from flagdiff.model.values import spelled


def check(x: Any, y: Any, spot: Spot) -> Outcome | None:
    """What the test's own traffic says of a value comes first."""
    evidence, both = spot.evidence, (spelled(x), spelled(y))
    if (provenance := evidence.lent.provenances.get(both)) is None or both in evidence.entities:
        return None
    if provenance.started > spot.pair.before.exchange.started:
        return None
    if not provenance.entities:
        return ECHO if both not in evidence.sent and is_distinctive(both, spot) else None
    fitting = provenance.entities & entities.of_value(spot.field, spot.pair)
    if any((side, both[side], of) in evidence.own_entities for of in fitting or provenance.entities for side in (0, 1)):
        return None
    if any((entity, both[0]) in evidence.asked_alike for entity in provenance.entities):
        return None
    if spot.field.name.id and is_agreed_on(*both, spot):
        return None
    if min(map(len, both)) >= DIGITS_BEYOND_CHANCE or (spot.inside and spot.field.name.link):
        return ID
    return ID if fitting else None
