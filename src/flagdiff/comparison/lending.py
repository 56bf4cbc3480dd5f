"""What one test knows that may settle another's doubts: a hook creates a user, and a test sees that user's id."""

import re
from collections import defaultdict
from itertools import islice
from typing import Any

from flagdiff.comparison.noise.evidence import Both, Origin, Origins, spelled
from flagdiff.comparison.study import Study
from flagdiff.model.values import leaves

_MAY_BE_SETTLED = {"value_changed", "magnitude", "reference_changed", "header_changed", "item_added", "item_removed"}
_WORDS = re.compile(r"[^\W_]+")
_TELLS_BY_ITSELF = 20  # characters, from which an id needs no evidence
_LONGEST, _MOST_LEAVES, _MOST_DOUBTS = 500, 200, 20_000


class Ledger:
    """For one pair of runs: the values that some tests made up, created or requested, and those they doubt."""

    def __init__(self) -> None:
        self._origins: dict[str, dict[str, Origin]] = defaultdict(dict)
        self.doubts: dict[str, tuple[set[str], set[str]]] = {}  # by test

    def add(self, study: Study) -> None:
        evidence, calls = study.evidence, study.calls[0]
        for both, of in evidence.entities.items():
            if len(both[0]) < _TELLS_BY_ITSELF:
                self._note(both, Origin(0, frozenset(of)))
        for both, sent in evidence.sent.items():
            if not calls[sent.first].reads and both not in evidence.entities and len(both[0]) <= _LONGEST:
                self._note(both, Origin(calls[sent.first].exchange.started, frozenset()))
        before: set[str] = set()
        after: set[str] = set()
        for endpoint in study.endpoints:
            for one in endpoint.judgement.differences:
                if one.kind in _MAY_BE_SETTLED and len(before) < _MOST_DOUBTS:
                    before.update(_words(one.before))
                    after.update(_words(one.after))
        if before and after:
            self.doubts[study.test] = before, after

    def take_origins(self, other: "Ledger") -> None:
        for x, later in other._origins.items():
            for y, origin in later.items():
                self._note((x, y), origin)
        other._origins.clear()

    def settling(self, other: "Ledger") -> dict[str, Origins]:
        """By test, the origins that bear on another ledger's doubts."""
        found = {
            test: {(x, y): one for x in sorted(before) for y, one in self._origins.get(x, {}).items() if y in after}
            for test, (before, after) in other.doubts.items()
        }
        return {test: origins for test, origins in found.items() if origins}

    def _note(self, both: Both, origin: Origin) -> None:
        known = self._origins[both[0]].get(both[1], origin)
        self._origins[both[0]][both[1]] = Origin(min(known.started, origin.started), known.entities | origin.entities)


def _words(value: Any) -> list[str]:
    texts = [spelled(leaf) for _, leaf in islice(leaves(value), _MOST_LEAVES) if type(leaf) in (str, int)]
    return [word for text in texts for word in (text[:_LONGEST], *_WORDS.findall(text[: 4 * _LONGEST]))]
