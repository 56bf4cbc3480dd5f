"""The outcome of pairing some calls."""

from dataclasses import dataclass, field

from flagdiff.comparison.pairing.call import Call


@dataclass
class Pairing:
    pairs: list[tuple[Call, Call]] = field(default_factory=list)
    gone: list[Call] = field(default_factory=list)
    new: list[Call] = field(default_factory=list)
    repeats: int = 0  # reads that one side repeated more often, with nothing new in the answer

    def add(self, other: "Pairing") -> None:
        self.pairs += other.pairs
        self.gone += other.gone
        self.new += other.new
        self.repeats += other.repeats


def in_turn(left: list[Call], right: list[Call]) -> Pairing:
    return Pairing(list(zip(left, right, strict=False)), left[len(right) :], right[len(left) :])
