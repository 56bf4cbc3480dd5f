"""The outcome of pairing some calls."""

from dataclasses import dataclass, field

from flagdiff.comparison.pairing.call import Call
from flagdiff.model.fields import Steps


@dataclass(slots=True)
class Pairing:
    """A call that is in none of these is a round of a poll that only waited or repeated."""

    pairs: list[tuple[Call, Call]] = field(default_factory=list)
    gone: list[Call] = field(default_factory=list)
    new: list[Call] = field(default_factory=list)
    waiting: dict[Call, frozenset[Steps]] = field(default_factory=dict)  # a paired round -> what moves until the end

    def add(self, other: "Pairing") -> None:
        self.pairs += other.pairs
        self.gone += other.gone
        self.new += other.new
        self.waiting |= other.waiting


def in_turn(left: list[Call], right: list[Call]) -> Pairing:
    return Pairing(list(zip(left, right, strict=False)), left[len(right) :], right[len(left) :])
