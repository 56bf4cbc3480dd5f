"""Where a pair of values stands, and what a check makes of them."""

from typing import NamedTuple

from flagdiff.comparison.field import Field
from flagdiff.comparison.noise.evidence import Evidence
from flagdiff.comparison.pair import Pair
from flagdiff.model.exchange import Recording
from flagdiff.model.kinds import REASONS


class Spot(NamedTuple):
    field: Field
    pair: Pair
    evidence: Evidence
    runs: tuple[Recording, Recording]
    inside: bool = False  # the values are pieces of a longer text


class Outcome(NamedTuple):
    name: str  # a reason for noise, or a kind of finding
    notice: bool = False
    exact: bool = False
    score: float | None = None

    @property
    def is_noise(self) -> bool:
        return self.name in REASONS
