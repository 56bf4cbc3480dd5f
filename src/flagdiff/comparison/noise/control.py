"""`control`: what a second recording of the first run's world shows to move, and to stand still."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from flagdiff.comparison.field import values_at
from flagdiff.comparison.noise.evidence import Evidence
from flagdiff.comparison.noise.spot import Spot
from flagdiff.comparison.noise.values import keeps_format
from flagdiff.comparison.pair import Difference, Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.fields import Steps
from flagdiff.model.kinds import OF_CONTENT
from flagdiff.model.values import Text

_SERIAL = re.compile(r"(?<![\w:])(\d{1,18})\b")
_RACE = 100
_ALIKE = {"item_added": "item_removed", "field_added": "field_removed"}


def _family(kind: str) -> str:
    return "value" if kind in OF_CONTENT else _ALIKE.get(kind, kind)


def _hashable(value: Any) -> object:
    return None if type(value) in (dict, list) else (type(value), value)


def _of_one_counter(x: str, y: str, evidence: Evidence) -> bool:
    """Two fresh databases hand out the same serial numbers, and workers that race for them often agree by chance."""
    left, right = (_SERIAL.split(re.sub(r"//[^/]*", "", side)) for side in (x, y))
    serials = zip(left[1::2], right[1::2], strict=False)
    apart = [(a, b) for a, b in serials if abs(int(a) - int(b)) > _RACE]
    return left[::2] == right[::2] and all(
        both in evidence.created or both in evidence.lent.provenances for both in apart
    )


class Control:
    """One endpoint of the first run, as it compared with the controls."""

    def __init__(self) -> None:
        self.unsteady_calls = False  # a control made more of these calls, or fewer
        self._calls: dict[int, Call] = {}
        self._moved: dict[Steps, set[object]] = defaultdict(set)
        self._unexplained: dict[Steps, set[str]] = defaultdict(set)
        self._statuses: set[frozenset[object]] = set()
        self._steady_segments: dict[tuple[Steps, str], list[str | None]] = {}  # of a path that moved unexplained
        self._held: dict[Steps, set[object]] = {}

    def add(self, pairs: Iterable[Pair], differences: Iterable[Difference]) -> None:
        for pair in pairs:
            if not pair.uncompared and pair.statuses[0] == pair.statuses[1]:
                self._calls[pair.before.index] = pair.before
            self._statuses.add(frozenset(pair.statuses))
            for field, x, *_ in (*pair.walker.spelled_out(), *(shape[1:] for shape in pair.walker.shapes)):
                self._moved[field.steps].add(_hashable(x))
        for difference in differences:
            self._unexplained[difference.field.steps].add(_family(difference.kind))
            x, y = difference.before, difference.after
            if type(x) is type(y) is str and x.count("/") == y.count("/") > 0:
                parts = zip(x.split("/"), y.split("/"), strict=True)
                steady = [a if a == b and a.isalpha() and len(a) > 2 else None for a, b in parts]
                self._steady_segments[difference.field.steps, x] = steady

    def pins(self, x: Any, y: Any, spot: Spot) -> bool:
        """Whether the control had this very value too. The pair's earlier call must be of the first run."""
        field, pair = spot.field, spot.pair
        return (
            _hashable(x) not in self._moved.get(field.steps, ())
            and pair.before.index in self._calls
            and not _of_one_counter(str(x), str(y), spot.evidence)
            and not any(above.steps in self._unexplained for above in field.ancestors())
        )

    def frees(self, difference: Difference, evidence: Evidence) -> bool:
        """Only a movement that nothing else explained frees a field, so a control never weakens another check."""
        kind, field, x, y = difference.kind, difference.field, difference.before, difference.after
        if _family(kind) not in self._unexplained.get(field.steps, ()):
            return False
        if kind == "status_changed":
            return frozenset((x, y)) in self._statuses
        if kind not in OF_CONTENT:
            return True
        if not keeps_format(x, y) or (type(x) is str and evidence.lent.texts.get(x, y) != y):
            return False
        if steady := self._steady_segments.get((field.steps, x)):
            return all(part in (None, other) for part, other in zip_longest(steady, y.split("/")))
        # In a list, or a text, where most entries stand still, only those that moved are free.
        held = self._held_at(field.steps)
        return _hashable(x) not in held or len(held) <= len(self._moved[field.steps])

    def _held_at(self, steps: Steps) -> set[object]:
        if steps not in self._held:
            found = [value for call in self._calls.values() for value in values_at(steps, call.response())]
            flat = [line for value in found for line in (value.lines if type(value) is Text else [value])]
            self._held[steps] = set(map(_hashable, flat)) - self._moved[steps]
        return self._held[steps]
