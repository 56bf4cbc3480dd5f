"""What a test's own traffic says about its values: which were made up, created, asked for, or are the same id."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from flagdiff.comparison.field import Field
from flagdiff.comparison.pair import Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.model.fields import Step
from flagdiff.model.values import last_key
from flagdiff.shapes import ids
from flagdiff.shapes.names import name_of, singular

Both = tuple[str, str]

_TWO_UUIDS = re.compile(rf"(?!0{{8}}|f{{8}}){ids.UUID}" * 2)  # not the nil UUID, or fixtures numbered like it
_WORDS = re.compile(r"[^\W_]+")
_LONG_WORDS = re.compile(r"[\w-]{6,}")
_NUMBER_IN_PATH = re.compile(r"/([A-Za-z_-]+)/(\d+)\b")
_QUOTED = re.compile(rb'"([\w.-]{6,})"')
_TRANSPORT = {"host", "content-length", "content-type", "user-agent", "accept", "accept-encoding", "referer", "origin"}
_HANDED_BACK = re.compile(
    r"after|before|page|next|match|authorization|state|version|continu|marker|start", re.IGNORECASE
)
_MOST_PHRASES = 64


class Sent(NamedTuple):
    first: int  # the earliest call that sent it, on the earlier side
    keys: set[str]


class Origin(NamedTuple):
    """Where two values that answer to each other came from, in some test of the run."""

    started: float  # when the earlier run first sent its value
    entities: frozenset[str]  # what they are ids of; none for what a test made up


Origins = dict[Both, Origin]


def spelled(value: Any) -> str:
    """A number in a body and the same number in a URL are one value."""
    return value if type(value) is str else repr(value)


class Evidence:
    def __init__(self, elsewhere: Origins) -> None:
        self.elsewhere = elsewhere
        self._lent = {x: y for x, y in elsewhere if len(x) > 3}
        self.partners: dict[str, str] = {}  # a generated string of the earlier run -> the later run's
        self.backward: dict[str, str] = {}
        self.certain: set[str] = set()  # partners that are both plainly UUIDs
        self.sent: dict[Both, Sent] = {}
        self.phrases: dict[Both, None] = {}  # sent values that splitting a text into words would tear apart
        self.hosts: dict[Both, None] = {}
        self.entities: dict[Both, set[str]] = defaultdict(set)  # ids that were created or requested -> of what
        self.created: set[Both] = set()
        self.asked_alike: dict[Both, int] = {}  # (entity, number) in both sides' paths -> the last such call
        self.equal: list[bytes] = []  # JSON that both sides hold
        self.same: set[str] = set()  # strings that both sides hold
        self._provisional: set[str] = set()
        self._numbers: dict[tuple[str, str], str] = {}

    def translate(self, value: Any, entity: str) -> Any:
        """The later run's value for one that a request of the earlier run holds."""
        if type(value) is int or (type(value) is str and value.isdecimal()):
            known = self._numbers.get((singular(entity), str(value)))
            return type(value)(known) if known and known.isdecimal() and len(known) < 100 else value
        if type(value) is not str:
            return value
        return self.partners.get(value) or self._translate_within(value)

    def translate_field(self, value: Any, field: Field) -> Any:
        """The same for a value in a response, where a number is an id only under a key that says so."""
        if type(value) is str and not value.isdecimal():
            known = self.partners.get(value) or self._lent.get(value)
            return known or (self._translate_within(value) if "/" in value else value)
        if field.name.own_id or field.steps[-1:] == (Step.ID,):
            return self.translate(value, "")
        return self.translate(value, field.name.entity) if field.name.id else value

    def _translate_within(self, text: str) -> str:
        for theirs, ours in self.hosts:
            if theirs in text:
                text = text.replace(theirs, ours)
                break
        text = _NUMBER_IN_PATH.sub(lambda found: f"/{found[1]}/{self.translate(found[2], found[1])}", text)
        return _LONG_WORDS.sub(lambda word: self.partners.get(word[0], word[0]), text)

    def bind(self, x: str, y: str, *, firm: bool) -> None:
        """The first sighting of an id stands, unless a later one is firm: a request, or an object's own id."""
        rival = self.backward.get(y, x)
        open_to_change = (x not in self.partners or x in self._provisional) and (
            rival == x or rival in self._provisional or self.partners[rival] != y
        )
        if firm and open_to_change:
            self._provisional.discard(x)
            if self.partners.get(x, y) != y:
                self.certain.discard(x)
            self.partners[x], self.backward[y] = y, x
        else:
            if x not in self.partners:
                self._provisional.add(x)
            self.partners.setdefault(x, y)
            self.backward.setdefault(y, x)

    def learn_request(self, a: Call, b: Call) -> None:
        if (a.host, a.scheme) != (b.host, b.scheme) and (a.scheme + a.host, b.scheme + b.host) not in self.hosts:
            self._learn_hosts(a, b)
        for at, (x, y) in enumerate(zip(a.segments, b.segments, strict=True)):
            if x != y:
                self._entity(x, y, a.segments[at - 1])
                self._remember(x, y, "", a)
                self._learn_words(x, y, "", a)
            elif x.isdecimal():
                self.asked_alike[singular(a.segments[at - 1]), x] = a.index
            else:
                self.same.add(x)
        if a.query != b.query or a.exchange.request_body != b.exchange.request_body:
            for place, x in a.asked.items():
                y = b.asked.get(place, x)
                if x != y and type(x) in (str, int, float) and type(y) in (str, int, float):
                    self._sent(spelled(x), spelled(y), last_key(place), a)
        if (headers := a.exchange.request_headers) != b.exchange.request_headers:
            for name, x in headers.items():
                y = b.exchange.request_headers.get(name, x)
                if x != y and name not in _TRANSPORT and min(len(x), len(y)) >= 6:  # shorter ones are the flag itself
                    self._sent(x.rpartition(" ")[2], y.rpartition(" ")[2], name, a, whole=True)

    def learn_response(self, pair: Pair) -> None:
        creates = not pair.before.reads and pair.before.exchange.status < 300
        partners, backward, are_uuids = self.partners, self.backward, _TWO_UUIDS.fullmatch
        for field, x, y, _ in pair.walker.changes:
            if type(x) is str and type(y) is str:
                if len(x) == 36 and x[:3] != y[:3] and are_uuids(x + y):
                    if x not in partners and y not in backward:
                        partners[x], backward[y] = y, x
                        self.certain.add(x)
                        if not field.name.own_id:
                            self._provisional.add(x)
                    else:
                        self.bind(x, y, firm=field.name.own_id)
                elif partners.get(x) != y and is_generated(x, y, field, pair):
                    field.generated = True
                    self.bind(x, y, firm=field.name.own_id)
        if creates:
            self._learn_created(pair)

    @cached_property
    def steady(self) -> set[str]:
        """Strings that both sides hold. Ask only once every response has been walked."""
        found = {word.decode() for chunk in set(self.equal) for word in _QUOTED.findall(chunk)}
        return found | self.same

    @cached_property
    def on_both_sides(self) -> set[str]:
        """Generated-looking strings that moved somewhere, and yet occur in both runs."""
        left, right = self.partners.keys(), self.backward.keys()
        return (left & right) | (left & self.steady) | (right & self.steady)

    @cached_property
    def made_up(self) -> set[str]:
        """Every value, in lower case, that one side sent, created or requested in place of another."""
        return {value.lower() for both in (*self.sent, *self.entities, *self._lent.items()) for value in both}

    def _learn_hosts(self, a: Call, b: Call) -> None:
        origins = (a.scheme + a.host, b.scheme + b.host)
        names, _, ports = zip(a.host.partition(":"), b.host.partition(":"), strict=True)
        encoded = (quote(a.host, safe="", errors="replace"), quote(b.host, safe="", errors="replace"))
        for both in (origins, (a.host, b.host), encoded, names, (f":{ports[0]}", f":{ports[1]}")):
            if both[0] != both[1] and min(map(len, both)) > 3:
                self.hosts[both[0], both[1]] = None
        self.sent.setdefault((ports[0], ports[1]), Sent(0, {"port"}))

    def _sent(self, x: str, y: str, key: str, call: Call, *, whole: bool = False) -> None:
        name = name_of(key)
        self._remember(x, y, key, call)
        if name.id or ((name.opaque or _HANDED_BACK.search(key)) and not x.isdecimal() and len(x) >= 6):
            self._entity(x, y, name.entity)
        elif len(x) >= 6 and not x.isdecimal():
            self.bind(x, y, firm=True)
        if not whole:
            self._learn_words(x, y, key, call)

    def _learn_words(self, x: str, y: str, key: str, call: Call) -> None:
        if x.isalnum() or len(x) > 500 or ids.is_uuid(x):
            return
        self.phrases[x, y] = None
        if len(self.phrases) > _MOST_PHRASES:
            del self.phrases[next(iter(self.phrases))]
        if len(left := _WORDS.findall(x)) == len(right := _WORDS.findall(y)):
            for both in zip(left, right, strict=True):
                if both[0] != both[1]:
                    self._remember(*both, key, call)

    def _remember(self, x: str, y: str, key: str, call: Call) -> None:
        """Servers change the case of what they are sent; both sides must then do it alike."""
        for both in {(x, y), (x.lower(), y.lower()), (x.upper(), y.upper())}:
            known = self.sent.get(both)
            if known is None or call.index < known.first:
                known = self.sent[both] = Sent(call.index, known.keys if known else set())
            known.keys.add(key)

    def _entity(self, x: str, y: str, of: str) -> None:
        self.entities[x, y].add(singular(of))
        if x.isdecimal():
            self._numbers.setdefault((singular(of), x), y)
            self._numbers.setdefault(("", x), y)
        else:
            self.bind(x, y, firm=True)

    def _learn_created(self, pair: Pair) -> None:
        """The outermost id in the answer to a write is the new entity's. So are those of the items that it lists."""
        call = pair.before
        entity = next((part for part in reversed(call.segments) if part.isalpha()), "")
        found = [
            (field, spelled(x), spelled(y))
            for field, x, y, _ in pair.walker.changes
            if type(x) is type(y)
            and type(x) in (int, str)
            and x != "" != y
            and (any(map(str.isdigit, f"{x}{y}")) or is_generated(x, y, field, pair))
            and (field.name.own_id or (field.name.id and field.name.entity in singular(entity + call.operation)))
        ]
        if call.exchange.method in ("POST", "PUT") and found:
            outermost = min((field for field, _, _ in found), key=lambda field: len(field.steps))
            top = len(outermost.steps)
            anew = call.exchange.status in (201, 202) or _makes(outermost, call)
            anew = anew and not _has_id_above(outermost, call)
            for field, x, y in found:
                if anew and (len(field.steps) == top or Step.ITEM in field.steps[top - 1 :]):
                    owner = field.name.entity or last_key(field.steps[:-1])
                    for of in {owner, entity if len(field.steps) == top else owner}:
                        self._entity(x, y, of)
                    self.created.add((x, y))
        places = [side.exchange.headers.get("location", "").rstrip("/").split("/") for side in (call, pair.after)]
        if len(places[0]) == len(places[1]) > 1 and (both := (places[0][-1], places[1][-1]))[0] != both[1]:
            self._entity(*both, places[0][-2])
            self.created.add(both)


def _has_id_above(field: Field, call: Call) -> bool:
    """In {"id": 7, "category": {"id": 3}} the category was not made, even where both sides have the 7."""
    if Step.ITEM in field.steps or len(field.steps) < 2:
        return False
    value = call.response()
    for step in field.steps[:-1]:
        if type(value) is not dict:
            return False
        if "jsonrpc" not in value and any(name_of(key).own_id for key in value):
            return True
        value = value.get(step)
    return False


def _makes(field: Field, call: Call) -> bool:
    """A POST that answers 200 may be a search. It made a list's items only if they repeat what it sent."""
    if Step.ITEM not in field.steps:
        return True
    sent = [value for value in call.asked.values() if type(value) is str and len(value) > 2]
    return len(sent) > 1 and all(f'"{value}"'.encode(errors="replace") in call.exchange.body for value in sent[:20])


def is_generated(x: str, y: str, field: Field, pair: Pair) -> bool:
    """By look, with more doubt or less according to the key, the field's other values and the kind of call."""
    name = field.name
    if name.data:
        return bool(ids.sort_of(x)) and ids.same_generator(x, y, evidence=False)
    hinted = name.id or name.opaque or field.generated or (not pair.before.reads and len(x) >= 6)
    return ids.same_generator(x, y, evidence=hinted)
