"""One test's own renaming: what is equal within one run is equal within the other, and what is apart stays apart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter

from flagdiff.comparison.observe.observation import VALUE, Both, Difference, Pair
from flagdiff.comparison.pairing.renaming import Renaming
from flagdiff.comparison.profile.flow import Flow
from flagdiff.model.fields import Step
from flagdiff.model.values import last_key, spelled
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import name_of

SHORT = (3, 4, 5, 6, 7, 8, 10, 12)  # characters

Made = tuple[Both, tuple[Both, ...]]  # a new entity's id, and the headers in which its requests differed


def renaming(pairs: list[Pair]) -> Renaming:
    """Where sightings disagree, an object's own id outranks a request, and a request any other place."""
    ranked: list[tuple[int, str, str]] = []
    for pair in pairs:
        ranked += [(1, sent.before, sent.after) for sent in pair.sent]
        for one in pair.differences:
            if type(one.before) is type(one.after) in (str, int) and one.before != one.after and one.kind == VALUE:
                rank = 0 if name_of(last_key(one.steps)).own_id else 3 - pair.writes
                ranked.append((rank, spelled(one.before), spelled(one.after)))
    found = Renaming()
    for _, x, y in sorted(ranked, key=itemgetter(0)):
        if len(x) >= 4 and abs(len(x) - len(y)) <= len(x) // 5:
            found.learn(x, y)
        for inner in ids.inner_ids(x, y):
            found.learn(*inner)
    return found


def allows(known: Renaming, x: str, y: str) -> bool:
    """Both as whole texts, and in the ids that they hold."""
    return known.allows(x, y) and all(known.allows(*both) for both in ids.inner_ids(x, y))


def shortened(known: Renaming, flow: Flow) -> dict[str, set[str]]:
    """The starts and ends of the earlier run's long ids and keys -> the later run's. A start may be a time instead."""
    found = defaultdict(set)
    for x, y in known.forward.items():
        a, b = (side.removeprefix(ids.prefix_of(side)).replace("-", "") for side in (x, y))
        is_a_code = len(a) > SHORT[-1] and (ids.is_uuid(x) or x[-SHORT[-1] :].isalnum())
        if is_a_code and (y in flow.partners.get(x, ()) or ids.same_generator(x, y, evidence=False)):
            for length in (*SHORT, *[len(a)] * (a != x)):
                found[a[-length:]].add(b[-length:])
                if a[:3] != b[:3]:
                    found[a[:length]].add(b[:length])
    return found


def second_numbers(pairs: Iterable[Pair]) -> set[Difference]:
    """Where one route answers its writes with one id in one run, and with two in the other."""
    seen: dict[object, tuple[dict[str, str], dict[str, str]]] = defaultdict(lambda: ({}, {}))
    found = set()
    for pair in pairs:
        created = {both for both, _, _ in pair.created} if pair.writes else ()
        for one in pair.differences if created else ():
            x, y = spelled(one.before), spelled(one.after)
            forward, backward = seen[pair.route, one.steps]
            if (x, y) in created and (forward.setdefault(x, y) != y or backward.setdefault(y, x) != x):
                found.add(one)
    return found


def made(pair: Pair) -> Iterator[Made]:
    """The ids of what a write says that it created. Those of its owner, say, may be another worker's."""
    own = [
        one
        for one in (pair.differences if pair.before.status == 201 == pair.after.status else ())
        if type(one.before) is type(one.after) is str and one.before == one.entity and Step.ITEM not in one.steps
        if name_of(last_key(one.steps)).own_id and not one.in_token and ids.looks_generated(one.before)
    ]
    for one in sorted(own, key=lambda one: len(one.steps))[:1]:
        yield (one.before, one.after), tuple((sent.before, sent.after) for sent in pair.sent if sent.part == "header")


def made_twice(made: set[Made]) -> set[Both]:
    """Ids that one run gave out once and the other twice, in whichever tests, unless their callers changed too."""
    twice = _not_one_to_one({both for both, _ in made})
    callers = _not_one_to_one({both for _, headers in made for both in headers})
    return {both for both, headers in made if both in twice and callers.isdisjoint(headers)}


def _not_one_to_one(some: set[Both]) -> set[Both]:
    ours, theirs = Counter(x for x, _ in some), Counter(y for _, y in some)
    return {(x, y) for x, y in some if ours[x] > 1 or theirs[y] > 1}


def crossed(pairs: list[Pair], shared: set[str]) -> set[Difference]:
    """All differences of whole values that the test's own renaming does not allow."""
    own = renaming(pairs)
    return second_numbers(pairs) | {
        one
        for pair in pairs
        for one in pair.differences
        if type(one.before) is type(one.after) is str
        and not (allows(own, one.before, one.after) and shared.isdisjoint((one.before, one.after)))
        and not times.of_value(one.before)
        and _are_references(one.before, one.after)
    }


def _are_references(x: str, y: str) -> bool:
    return ids.are_codes(x, y) or ids.same_generator(x, y, evidence=True) or ids.blur(x) != x
