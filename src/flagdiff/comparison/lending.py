"""What one test knows that may settle another's doubts: a hook creates a user, and a test sees that user's id."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from flagdiff.comparison.noise import entities
from flagdiff.comparison.noise.lent import Both, Provenance, Provenances, Seeded
from flagdiff.comparison.study import EndpointStudy, Study
from flagdiff.comparison.walk.walker import Change, value_at
from flagdiff.model.kinds import OF_CONTENT
from flagdiff.model.values import leaves, spelled
from flagdiff.shapes import times
from flagdiff.shapes.ids import could_answer
from flagdiff.shapes.names import name_of, own_id_key

Label = tuple[str, str, str]  # a key that tells that the run made an entity, and its value on each side

_MAY_BE_SETTLED = OF_CONTENT | {"item_added", "item_removed"}
_RUN_MADE = ("echo", "id", "clock", "token")
_WORDS, _JOINED_WORDS = re.compile(r"[^\W_]+"), re.compile(r"[\w-]+")
_TELLS_BY_ITSELF = 20  # characters, from which an id needs no evidence
_DISTINCT = 6  # characters, from which a value is lent even where its partner is not in sight
_LONGEST, _MOST_LEAVES, _MOST_IDS = 500, 200, 500


class Ledger:
    """For one pair of runs: the values that some tests made up, created or requested, and those they doubt."""

    def __init__(self) -> None:
        self._known: dict[str, dict[str, Provenance]] = defaultdict(dict)
        self._labelled: dict[Label, dict[Both, frozenset[str]]] = defaultdict(dict)  # the ids beside it, and of what
        self._ids_of: dict[str, list[Both]] = defaultdict(list)  # the numbers in `_known`, by entity
        self.seeded: Seeded = {}
        self.doubts: dict[str, tuple[set[str], set[str]]] = {}  # by test

    def add(self, study: Study) -> None:
        for both, provenance in _provenances(study):
            self._note(both, provenance)
        before: set[str] = set()
        after: set[str] = set()
        for endpoint in study.endpoints:
            for label, both, of in _labelled_ids(study, endpoint):
                self._note_labelled(label, both, of)
            for one in (*endpoint.judgement.differences, *endpoint.judgement.freed):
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
            for both, of in ids.items():
                self._note_labelled(label, both, of)
        self.seeded |= other.seeded
        other._known.clear()
        other._labelled.clear()

    def close(self) -> None:
        """Once the whole run is in. An entity with a made-up name, or born in the run, was made by it."""
        sightings = [sighting for ids in self._labelled.values() for sighting in ids.items()]
        agreed = {(x, entity) for (x, y), of in sightings if x == y for entity in of}
        for (key, _, _), ids in self._labelled.items():
            moved = all(x != y and could_answer(x, y) for x, y in ids)
            if moved and (_born_together(ids, agreed) if name_of(key).event else len(ids) == 1):
                for both, of in ids.items():
                    self._note(both, Provenance(0, of))
        for x, later in self._known.items():
            for y, provenance in later.items() if x.isdecimal() else ():
                for entity in provenance.entities:
                    self._ids_of[entity].append((x, y))

    def settling(self, other: "Ledger") -> dict[str, Provenances]:
        """By test, what is known here that bears on another ledger's doubts."""
        found = {test: self._bearing_on(*doubts) for test, doubts in other.doubts.items()}
        return {test: provenances for test, provenances in found.items() if provenances}

    def _bearing_on(self, before: set[str], after: set[str]) -> Provenances:
        """Shifted serial numbers overlap, so lining them up takes the other ids of that entity too."""
        known = [((x, y), one) for x in sorted(before) for y, one in self._known.get(x, {}).items()]
        found = {both: one for both, one in known if both[1] in after or len(both[0]) >= _DISTINCT}
        kinds = {entity for both, one in known if both[0].isdecimal() for entity in one.entities}
        for entity in sorted(kinds):
            ids = self._ids_of[entity][:_MOST_IDS]
            if any(y in after for _, y in ids):
                found.update(((x, y), self._known[x][y]) for x, y in ids)
        return found

    def _note_labelled(self, label: Label, both: Both, of: frozenset[str]) -> None:
        self._labelled[label][both] = self._labelled[label].get(both, of) | of

    def _note(self, both: Both, provenance: Provenance) -> None:
        known = self._known[both[0]].get(both[1], provenance)
        self._known[both[0]][both[1]] = Provenance(
            min(known.started, provenance.started), known.entities | provenance.entities
        )


def _born_together(ids: dict[Both, frozenset[str]], agreed: set[tuple[str, str]]) -> bool:
    """A time says less than a name: its ids must move alike, and be none that the runs agree on elsewhere."""
    if any((number, entity) in agreed for both, of in ids.items() for number in both for entity in of):
        return False
    shifts = {(of, int(y) - int(x)) for (x, y), of in ids.items() if y.isdecimal() and len(x + y) < 40}
    return len(shifts) == len(set(ids.values()))


def _provenances(study: Study) -> Iterator[tuple[Both, Provenance]]:
    evidence, calls = study.evidence, study.calls[0]
    for both, of in evidence.entities.items():
        if len(both[0]) < _TELLS_BY_ITSELF:
            claimed = evidence.claimed.get(both)  # the login that issued a wrong id is not excused by its later use
            yield both, Provenance(0 if claimed is None else calls[claimed].exchange.started, frozenset(of))
    for both, sent in evidence.sent.items():
        if not calls[sent.first].reads and both not in evidence.entities and len(both[0]) <= _LONGEST:
            yield both, Provenance(calls[sent.first].exchange.started, frozenset())


def _labelled_ids(study: Study, endpoint: EndpointStudy) -> Iterator[tuple[Label, Both, frozenset[str]]]:
    """The numeric id beside each name or time of birth that moved as noise. Where the sides agree, that counts too."""
    labels = {
        at
        for at, reason in endpoint.judgement.noise
        if at and reason in _RUN_MADE and (at.name.names_entity or at.name.event == "created")
    }
    if not labels:
        return
    doubted = {(one.pair, one.at) for one in endpoint.judgement.differences}
    for pair in endpoint.pairs:
        if named := [change for change in pair.walker.changes if change[0] in labels and _is_label(change, study)]:
            body, later = pair.before.response(), {at: y for _, _, y, at in pair.walker.changes}
            for field, x, y, at in named:
                holder = value_at(body, at[0]) if at and (pair, at) not in doubted else {}
                if (key := own_id_key(holder)) and spelled(holder[key]).isdecimal():
                    both = spelled(holder[key]), spelled(later.get((at[0], key), holder[key]))
                    yield (field.key, spelled(x), spelled(y)), both, entities.of_holder(field, pair)


def _is_label(change: Change, study: Study) -> bool:
    field, x, y, _ = change
    if not field.name.event:
        return type(x) is str
    born = [times.of_value(x), times.of_value(y)]
    return all(stamps and stamps[0].instant >= run.run_start - 1 for stamps, run in zip(born, study.runs, strict=True))


def _words(value: Any) -> list[str]:
    texts = [spelled(leaf) for _, leaf in islice(leaves(value), _MOST_LEAVES) if type(leaf) in (str, int)]
    texts = [text[: 4 * _LONGEST] for text in texts]
    return [word for text in texts for word in (text, *_WORDS.findall(text), *_JOINED_WORDS.findall(text))]
