"""What a test's own traffic says about its values: which were made up, created, asked for, or are the same id."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from flagdiff.comparison.field import Field
from flagdiff.comparison.noise import creation, entities
from flagdiff.comparison.noise.creation import is_generated
from flagdiff.comparison.noise.lent import Both, Lent
from flagdiff.comparison.pair import Pair
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.walk.walker import IdColumn
from flagdiff.model.fields import Step
from flagdiff.model.values import last_key, spelled
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import ANY_ENTITY, name_of, stem

_TWO_UUIDS = re.compile(rf"(?!0{{8}}|f{{8}}){ids.UUID}" * 2)  # not the nil UUID, or fixtures numbered like it
_WORDS = re.compile(r"[^\W_]+")
_LONG_WORDS = re.compile(r"[\w-]{6,}")
_NUMBER_IN_PATH = re.compile(r"/([A-Za-z_-]+)/(\d+)\b")
_QUOTED = re.compile(rb'"([\w.:/-]{6,})"')
_TRANSPORT = {"host", "content-length", "content-type", "user-agent", "accept", "accept-encoding", "referer", "origin"}
_HANDED_BACK = re.compile(
    r"after|before|page|next|match|authorization|state|version|continu|marker|start", re.IGNORECASE
)
_OF_THE_CALLER = ("sub", "id", "uid", "user_id", "userId", "username", "preferred_username", "email")
_MOST_PHRASES = 64


class Sent(NamedTuple):
    first: int  # the earliest call that sent it, on the earlier side
    keys: set[str]


class Evidence:
    def __init__(self, lent: Lent) -> None:
        self.lent = lent
        self.partners: dict[str, str] = {}  # a generated string of the earlier run -> the later run's
        self.backward: dict[str, str] = {}
        self.certain: set[str] = set()  # partners that are both plainly UUIDs
        self.sent: dict[Both, Sent] = {}
        self.phrases: dict[Both, None] = {}  # sent values that splitting a text into words would tear apart
        self.hosts: dict[Both, None] = {}
        self.entities: dict[Both, set[str]] = defaultdict(set)  # ids that were created or requested -> of what
        self.created: set[Both] = set()
        self.claimed: dict[Both, int] = {}  # the caller's id by a token's word -> the first call that sent it
        self.asked_alike: dict[Both, int] = {}  # (entity, number) in both sides' paths -> the last such call
        self.equal: list[bytes] = []  # JSON that both sides hold
        self.same: set[str] = set()  # strings that both sides hold
        self.pairs: list[Pair] = []  # only while they are judged, since they refer back to this
        self._provisional: set[str] = set()
        self._numbers: dict[tuple[str, str], str] = {}

    def translate(self, value: Any, entity: str) -> Any:
        """The later run's value for one of the earlier run. `entity` is the stem of what a number would be an id of."""
        if type(value) is int or (type(value) is str and value.isdecimal()):
            own = "" if entity == ANY_ENTITY else entity
            known = self._numbers.get((own, str(value))) or self.lent.numbers.get((entity, str(value)))
            return type(value)(known) if known and known.isdecimal() and len(known) < 100 else value
        if type(value) is not str:
            return value
        return self.partners.get(value) or self._translate_within(value)

    def translate_field(self, value: Any, field: Field) -> Any:
        """The same for a value in a response, where a number is an id only under a key that says so."""
        if type(value) is str and not value.isdecimal():
            known = self.partners.get(value) or self.lent.texts.get(value)
            return known or (self._translate_within(value) if "/" in value else value)
        if field.name.own_id or field.steps[-1:] == (Step.ID,):
            named = self.translate(value, name_of(field.holder).entity) if field.holder else value
            return named if named != value else self.translate(value, "" if field.holder else ANY_ENTITY)
        is_reference = field.name.id or field.steps[-1:] == (Step.ITEM,)
        return self.translate(value, field.name.entity) if is_reference and field.name.entity else value

    def _translate_within(self, text: str) -> str:
        for theirs, ours in self.hosts:
            if theirs in text:
                text = text.replace(theirs, ours)
                break
        text = _NUMBER_IN_PATH.sub(lambda found: f"/{found[1]}/{self.translate(found[2], stem(found[1]))}", text)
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
                self._entity(x, y, stem(a.segments[at - 1]))
                self._remember(x, y, "", a)
                self._learn_words(x, y, "", a)
            elif x.isdecimal():
                self.asked_alike[stem(a.segments[at - 1]), x] = a.index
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
                if x != y and name == "authorization":
                    self._learn_caller(x, y, a)
                if x != y and name not in _TRANSPORT and min(len(x), len(y)) >= 6:  # shorter ones are the flag itself
                    self._sent(x.rpartition(" ")[2], y.rpartition(" ")[2], name, a, whole=True)

    def learn_response(self, pair: Pair) -> None:
        creates = not pair.before.reads and pair.before.exchange.status < 300
        partners, backward, are_uuids = self.partners, self.backward, _TWO_UUIDS.fullmatch
        if creates or not all(map(self._bind_column, pair.walker.id_columns)):
            pair.walker.spelled_out()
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
            for x, y, kinds in creation.created_by(pair):
                self.created.add((x, y))
                for of in sorted(kinds):
                    self._entity(x, y, of)

    def _bind_column(self, column: IdColumn) -> bool:
        """False if one of its ids has been seen before."""
        xs, ys = column.before, column.after
        if not (self.partners.keys().isdisjoint(xs) and self.backward.keys().isdisjoint(ys)):
            return False
        self.partners.update(zip(xs, ys, strict=True))
        self.backward.update(zip(ys, xs, strict=True))
        self.certain.update(xs)
        if not column.field.name.own_id:
            self._provisional.update(xs)
        return True

    def holds(self, column: IdColumn) -> bool:
        """Whether, with the whole test seen, its ids still answer to each other and to nothing else."""
        xs, ys = column.before, column.after
        tied = tuple(map(self.partners.get, xs)) == ys and tuple(map(self.backward.get, ys)) == xs
        return tied and (not self.doubtful or self.doubtful.isdisjoint(xs + ys))

    @cached_property
    def steady(self) -> set[str]:
        """Strings that both sides hold. Ask only once every response has been walked."""
        found = {word.decode() for chunk in set(self.equal) for word in _QUOTED.findall(chunk)}
        return found | self.same

    @cached_property
    def doubtful(self) -> set[str]:
        """Generated-looking strings that moved somewhere, and yet occur in both runs; and those that are crossed."""
        left, right = self.partners.keys(), self.backward.keys()
        return (left & right) | (left & self.steady) | (right & self.steady) | self.crossed

    @cached_property
    def crossed(self) -> set[str]:
        """Ids of a hook's entities, in whose place the later run has another of the hooks' entities."""
        seen = [(x, self.partners[x]) for x in self.lent.seeded.keys() & self.partners.keys()]
        strays = [(x, y) for x, y in seen if y not in self.lent.seeded[x] and (x, y) not in self.sent]
        later = set().union(*self.lent.seeded.values()) if strays else ()
        return {x for x, y in strays if y in later}

    @cached_property
    def agreed(self) -> set[tuple[str, str]]:
        """(entity, number) for the ids that are the same in both runs, and so answer to no other number."""
        return {one for pair in self.pairs for one in entities.agreed_on(pair)}

    @cached_property
    def own_entities(self) -> set[tuple[int, str, str]]:
        """(side, id, of what), for every entity that this test created or requested."""
        return {(side, both[side], of) for both, some in self.entities.items() for of in some for side in (0, 1)}

    @cached_property
    def sent_instead(self) -> dict[str, list[str]]:
        """A value that the earlier run sent -> what the later one sent in its place."""
        found: dict[str, list[str]] = defaultdict(list)
        for x, y in self.sent:
            found[x].append(y)
        return dict(found)

    @cached_property
    def sent_times(self) -> dict[float, str]:
        """The times that the earlier run sent, by their millisecond: a server may spell them in its own way."""
        return {
            round(stamps[0].instant, 3): x
            for x, _ in reversed(self.sent)
            if len(x) != 36 and (stamps := times.of_value(x))  # most are UUIDs, and not worth parsing
        }

    @cached_property
    def made_up(self) -> set[str]:
        """Every value, in lower case, that one side sent, created or requested in place of another."""
        return {value.lower() for both in (*self.sent, *self.entities, *self.lent.texts.items()) for value in both}

    def _learn_hosts(self, a: Call, b: Call) -> None:
        origins = (a.scheme + a.host, b.scheme + b.host)
        names, _, ports = zip(a.host.partition(":"), b.host.partition(":"), strict=True)
        encoded = (quote(a.host, safe="", errors="replace"), quote(b.host, safe="", errors="replace"))
        for both in (origins, (a.host, b.host), encoded, names, (f":{ports[0]}", f":{ports[1]}")):
            if both[0] != both[1] and min(map(len, both)) > 3:
                self.hosts[both[0], both[1]] = None
        self.sent.setdefault((ports[0], ports[1]), Sent(0, {"port"}))

    def _learn_caller(self, x: str, y: str, call: Call) -> None:
        """A login that no trace shows still tells who is calling: by Basic's user name, or by a JWT's claims."""
        tokens = x.rpartition(" ")[2], y.rpartition(" ")[2]
        if tokens in self.sent or self.partners.get(tokens[0]) == tokens[1]:  # seen before, or issued in this test
            return
        before, after = (
            {"username": (ids.from_base64(token) or "").partition(":")[0]}
            if header.startswith("Basic ")
            else ids.jwt_claims(token) or {}
            for header, token in zip((x, y), tokens, strict=True)
        )
        for key in _OF_THE_CALLER:
            if (old := before.get(key)) != (new := after.get(key)) and type(old) is type(new) in (str, int):
                if spelled(old).isdecimal():
                    self._entity(spelled(old), spelled(new), "user")
                    self.claimed.setdefault((spelled(old), spelled(new)), call.index)
                else:
                    self._sent(spelled(old), spelled(new), key, call)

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
        for both in dict.fromkeys(((x, y), (x.lower(), y.lower()), (x.upper(), y.upper()))):
            known = self.sent.get(both)
            if known is None or call.index < known.first:
                known = self.sent[both] = Sent(call.index, known.keys if known else set())
            known.keys.add(key)

    def _entity(self, x: str, y: str, of: str) -> None:
        if not ids.could_answer(x, y):
            return
        self.entities[x, y].add(of)
        if x.isdecimal():
            self._numbers.setdefault((of, x), y)
            self._numbers.setdefault(("", x), y)
        else:
            self.bind(x, y, firm=True)
