"""What one test knows that may settle another's doubts: a hook creates a user, and a test sees that user's id."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from flagdiff.comparison.noise import elsewhere
from flagdiff.comparison.noise.evidence import Both, Lent, Provenance
from flagdiff.comparison.study import EndpointStudy, Study
from flagdiff.comparison.walk.walker import value_at
from flagdiff.model.kinds import OF_CONTENT
from flagdiff.model.values import leaves, spelled
from flagdiff.shapes.ids import could_answer
from flagdiff.shapes.names import own_id_key

Label = tuple[str, str, str]  # a key that names an entity, and its made-up value on each side

_MAY_BE_SETTLED = OF_CONTENT | {"item_added", "item_removed"}
_RUN_MADE = ("echo", "id", "clock", "token")
_WORDS, _JOINED_WORDS = re.compile(r"[^\W_]+"), re.compile(r"[\w-]+")
_TELLS_BY_ITSELF = 20  # characters, from which an id needs no evidence
_LONGEST, _MOST_LEAVES = 500, 200


class Ledger:
    """For one pair of runs: the values that some tests made up, created or requested, and those they doubt."""

    def __init__(self) -> None:
        self._known: dict[str, dict[str, Provenance]] = defaultdict(dict)
        self._labelled: dict[Label, dict[Both, frozenset[str]]] = defaultdict(dict)  # the ids beside it, and of what
        self.seeded: dict[str, set[str]] = {}  # as in Elsewhere
        self.doubts: dict[str, tuple[set[str], set[str]]] = {}  # by test

    def add(self, study: Study) -> None:
        for both, provenance in _provenances(study):
            self._note(both, provenance)
        before: set[str] = set()
        after: set[str] = set()
        for endpoint in study.endpoints:
            for label, both, entities in _labelled_ids(endpoint):
                self._labelled[label][both] = self._labelled[label].get(both, entities) | entities
            for one in endpoint.judgement.differences:
                if one.kind in _MAY_BE_SETTLED:
                    before.update(_words(one.before))
                    after.update(_words(one.after))
        if before and after:
            self.doubts[study.test] = before, after

    def add_hook(self, study: Study) -> None:
        self.add(study)
        for x, y in study.evidence.created:
            if not x.isdecimal():
                self.seeded.setdefault(x, set()).add(y)

    def take_over(self, other: "Ledger") -> None:
        """Leaves the other only its doubts."""
        for x, later in other._known.items():
            for y, provenance in later.items():
                self._note((x, y), provenance)
        for label, ids in other._labelled.items():
            for both, entities in ids.items():
                self._labelled[label][both] = self._labelled[label].get(both, entities) | entities
        self.seeded |= other.seeded
        other._known.clear()
        other._labelled.clear()

    def close(self) -> None:
        """Once the whole run is in: an entity with a made-up name was made for it, even if no trace shows that."""
        for ids in self._labelled.values():
            (both, entities), *others = ids.items()
            if not others and both[0] != both[1] and could_answer(*both):
                self._note(both, Provenance(0, entities))

    def settling(self, other: "Ledger") -> dict[str, Lent]:
        """By test, what is known here that bears on another ledger's doubts."""
        found = {
            test: {(x, y): one for x in sorted(before) for y, one in self._known.get(x, {}).items() if y in after}
            for test, (before, after) in other.doubts.items()
        }
        return {test: lent for test, lent in found.items() if lent}

    def _note(self, both: Both, provenance: Provenance) -> None:
        known = self._known[both[0]].get(both[1], provenance)
        self._known[both[0]][both[1]] = Provenance(
            min(known.started, provenance.started), known.entities | provenance.entities
        )


def _provenances(study: Study) -> Iterator[tuple[Both, Provenance]]:
    evidence, calls = study.evidence, study.calls[0]
    for both, of in evidence.entities.items():
        if len(both[0]) < _TELLS_BY_ITSELF:
            claimed = evidence.claimed.get(both)  # the login that issued a wrong id is not excused by its later use
            yield both, Provenance(0 if claimed is None else calls[claimed].exchange.started, frozenset(of))
    for both, sent in evidence.sent.items():
        if not calls[sent.first].reads and both not in evidence.entities and len(both[0]) <= _LONGEST:
            yield both, Provenance(calls[sent.first].exchange.started, frozenset())


def _labelled_ids(endpoint: EndpointStudy) -> Iterator[tuple[Label, Both, frozenset[str]]]:
    """The numeric id of each object whose name moved as noise. Where the sides agree on the id, that counts too."""
    labels = {at for at, reason in endpoint.judgement.noise if at and at.name.names_entity and reason in _RUN_MADE}
    if not labels:
        return
    doubted = {(one.pair, one.at) for one in endpoint.judgement.differences}
    for pair in endpoint.pairs:
        if named := [change for change in pair.walker.changes if change[0] in labels and type(change[1]) is str]:
            body, later = pair.before.response(), {at: y for _, _, y, at in pair.walker.changes}
            for field, x, y, at in named:
                holder = value_at(body, at[0]) if at and (pair, at) not in doubted else {}
                if (key := own_id_key(holder)) and spelled(holder[key]).isdecimal():
                    both = spelled(holder[key]), spelled(later.get((at[0], key), holder[key]))
                    yield (field.key, x, spelled(y)), both, elsewhere.owners(field, pair)


def _words(value: Any) -> list[str]:
    texts = [spelled(leaf) for _, leaf in islice(leaves(value), _MOST_LEAVES) if type(leaf) in (str, int)]
    texts = [text[: 4 * _LONGEST] for text in texts]
    return [word for text in texts for word in (text, *_WORDS.findall(text), *_JOINED_WORDS.findall(text))]
