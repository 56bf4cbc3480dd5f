"""Where each value came from, and where it went."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from math import inf
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import quote, quote_plus

from flagdiff.comparison.observe.observation import VALUE, Both, Observation, Pair, Sent
from flagdiff.model.values import last_key, spelled
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import folded

_LONGEST, _MOST_PHRASES = 2000, 20
_WORD = re.compile(r"[^\W_]+")
_AHEAD = 10  # seconds, from which a time is one in the future


class Use(NamedTuple):
    """How requests sent two values in one place."""

    started: float  # the first time
    route: str
    made_up: float  # the first time at which no control sent the earlier value too
    keys: frozenset[str]
    parts: frozenset[str]

    def join(self, other: "Use") -> "Use":
        first = min(self[:2], other[:2])
        return Use(*first, min(self.made_up, other.made_up), self.keys | other.keys, self.parts | other.parts)


class Origin(NamedTuple):
    """How a write answered with two values in one place, or a read showed them to be a new entity's."""

    started: float
    route: str
    keys: frozenset[str]
    entities: frozenset[str] = frozenset()  # what a number may be the id of
    surely: bool = False  # the answer says that it created this

    def join(self, other: "Origin") -> "Origin":
        first = min(self[:2], other[:2])
        return Origin(*first, self.keys | other.keys, self.entities | other.entities, self.surely or other.surely)


class Flow:
    """The cached properties are for the judge, once every test is in."""

    def __init__(self) -> None:
        self.started = inf  # the earlier run
        self.uses: dict[Both, Use] = {}
        self.origins: dict[Both, Origin] = {}
        self.first_shown: dict[Both, tuple[float, float]] = {}  # times in the future -> when each run first had them

    def add(self, observation: Observation) -> None:
        self.started = min(self.started, observation.run_starts[0])
        answered = {one.before for pair in observation.pairs for one in pair.differences if type(one.before) is str}
        told: set[object] = set()
        for pair in observation.pairs:
            for sent in pair.sent:
                if sent.before in answered or not ids.are_uuids(sent.before, sent.after):  # others explain nothing
                    self._sent(sent, pair, is_handed_back=sent.before in told)
            told.update(one.before for one in pair.differences if type(one.before) is str)
            for both, entity, surely in pair.created:
                self._origin(
                    both, Origin(pair.before.started, str(pair.route), frozenset(), frozenset([entity]), surely)
                )
            for one in pair.differences:
                x, y = one.before, one.after
                if one.kind != VALUE or type(x) not in (str, int) or type(y) not in (str, int) or x == y:
                    continue
                if (type(x) is int or len(x) != 36) and (stamps := times.of_value(x)):
                    if stamps[0].instant > pair.before.started + _AHEAD:
                        self._shown((spelled(x), spelled(y)), (pair.before.started, pair.after.started))
                elif pair.writes and len(spelled(x)) <= _LONGEST:
                    keys = frozenset([folded(last_key(one.steps))])
                    self._origin((spelled(x), spelled(y)), Origin(pair.before.started, str(pair.route), keys))

    def update(self, other: "Flow") -> None:
        self.started = min(self.started, other.started)
        for both, use in other.uses.items():
            self._use(both, use)
        for both, origin in other.origins.items():
            self._origin(both, origin)
        for both, started in other.first_shown.items():
            self._shown(both, started)

    def _sent(self, sent: Sent, pair: Pair, *, is_handed_back: bool) -> None:
        started, is_origin = pair.before.started, sent.part == "origin"
        made_up = 0 if is_origin else inf if sent.steady else started
        use = Use(started, "" if is_origin else str(pair.route), made_up, frozenset([sent.key]), frozenset([sent.part]))
        if len(sent.before) <= _LONGEST and sent.before not in ("true", "false"):  # those say nothing of other places
            for both in dict.fromkeys([(sent.before, sent.after)] if is_handed_back else _spellings(sent)):
                self._use(both, use._replace(keys=frozenset(["port"])) if is_origin else use)

    def _use(self, both: Both, use: Use) -> None:
        self.uses[both] = known.join(use) if (known := self.uses.get(both)) else use

    def _origin(self, both: Both, origin: Origin) -> None:
        self.origins[both] = known.join(origin) if (known := self.origins.get(both)) else origin

    def _shown(self, both: Both, started: tuple[float, float]) -> None:
        self.first_shown[both] = min(self.first_shown.get(both, started), started)

    def is_id(self, both: Both) -> bool:
        """Of two numbers: a write made them and a request sent them, or they may be a new entity's."""
        origin, use = self.origins.get(both), self.uses.get(both)
        if origin is None or origin.entities or use is None:
            return bool(origin and origin.entities)
        addressed = "path" in use.parts or any(key.endswith("id") for key in use.keys | origin.keys)
        return origin.started < use.started and use.parts != {"claim"} and (addressed or use.made_up < inf)

    @cached_property
    def partners(self) -> dict[str, set[str]]:
        """A value that the earlier run made up or was given -> those that the later run has in its place."""
        found: dict[str, set[str]] = defaultdict(set)
        for x, y in self.origins:
            if self.is_id((x, y)) if x.isdecimal() else ids.look_drawn(x, y) or self.origins[x, y].entities:
                found[x].add(y)
        for (x, y), use in self.uses.items():
            if use.made_up < inf and len(x) > 3:
                found[x].add(y)
        return dict(found)

    @cached_property
    def coded(self) -> set[tuple[str, int]]:
        """The keys under which writes returned several codes that requests then sent, with their length."""
        counts = Counter(
            (key, len(x))
            for (x, y), origin in self.origins.items()
            if (use := self.uses.get((x, y))) and origin.started < use.started and ids.are_codes(x, y)
            for key in origin.keys
        )
        return {sort for sort, count in counts.items() if count > 1}

    @cached_property
    def values(self) -> set[str]:
        return set().union(*self.uses, *self.origins)

    @cached_property
    def later(self) -> set[str]:
        return set().union(*self.partners.values())

    @cached_property
    def earlier(self) -> dict[str, set[str]]:
        """A value that a write of the later run answered with -> those that the earlier run has in its place."""
        found: dict[str, set[str]] = defaultdict(set)
        for x, y in self.origins:
            found[y].add(x)
        return dict(found)

    @cached_property
    def entities(self) -> set[str]:
        """The sorts of thing that the run created."""
        return {entity for origin in self.origins.values() for entity in origin.entities if origin.surely}

    @cached_property
    def id_keys(self) -> set[str]:
        """The keys under which requests sent the ids of new entities."""
        return {key for both, use in self.uses.items() if both[0].isdecimal() and self.is_id(both) for key in use.keys}

    def phrases_in(self, text: str) -> list[Both]:
        """The sent values of several words that a text of the earlier run holds."""
        words = dict.fromkeys(_WORD.findall(text)) if self._phrases else ()
        return [both for word in words for both in self._phrases.get(word, [])[:_MOST_PHRASES] if both[0] in text]

    @cached_property
    def _phrases(self) -> dict[str, list[Both]]:
        """Sent values of several words, the longest first, by the first word that only the earlier run's has."""
        found: dict[str, list[Both]] = defaultdict(list)
        for x, y in sorted(self.uses, key=lambda both: (-len(both[0]), both)):
            if not (x + y).isalnum() and len(x) > 3:
                theirs = set(_WORD.findall(y))
                found[next((word for word in _WORD.findall(x) if word not in theirs), "")].append((x, y))
        return dict(found)


def _spellings(sent: Sent) -> Iterator[Both]:
    """What a server may make of two sent values, so long as both sides do alike."""
    yield (x := sent.before), (y := sent.after)
    if sent.part == "origin":
        hosts = x.partition("://")[2], y.partition("://")[2]
        names, _, ports = zip(hosts[0].partition(":"), hosts[1].partition(":"), strict=True)
        found = (hosts, (quote(hosts[0], "", errors="replace"), quote(hosts[1], "", errors="replace")), names, ports)
        yield from ((a, b) for a, b in found if a != b and a and b)
    elif not (x.isdecimal() or ids.is_uuid(x) or len(x) > 200 or times.readings(x)):
        wholes = [(x, y), *ids.differing_parts(x, y) * (sent.part != "header")]
        if " " in x + y:
            plain = [normalize("NFKD", side).encode("ascii", "ignore").decode() for side in (x, y)]
            for ours, theirs in (map(_WORD.findall, sides) for sides in ((x, y), plain)):
                wholes += [(joint.join(ours), joint.join(theirs)) for joint in ("-", "_", "") if ours and theirs]
            wholes += [(spell(x, errors="replace"), spell(y, errors="replace")) for spell in (quote, quote_plus)]
        yield from ((case(a), case(b)) for a, b in wholes for case in (str, str.lower, str.upper) if case(a) != case(b))
