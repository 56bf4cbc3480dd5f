"""The one-to-one renaming of generated values, from the earlier run's to the later run's."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Container, MutableMapping, Sequence
from copy import copy
from typing import Any

from flagdiff.shapes.names import stem

_NUMBER_IN_PATH = re.compile(r"/([A-Za-z_-]+)/(\d{1,18})\b")
_WORDS = re.compile(r"[\w.+@-]{6,}"), re.compile(r"[\w-]{6,}"), re.compile(r"[^\W_]{6,}")
_ORIGIN = re.compile(r"\w+://[^/\s]+")
_LONGEST = 2000

ONE_THING = 7  # digits, from which a number is as telling as a text


class Renaming:
    """Texts are renamed wherever they stand. A small number is many things, so it is kept with what it is an id of."""

    def __init__(self) -> None:
        self.forward: MutableMapping[str, str] = {}
        self.backward: MutableMapping[str, str] = {}
        self.contested: set[str] = set()  # texts that were seen with more than one partner
        self.singly: list[str] = []  # the texts that were not learnt as a column of UUIDs
        self.numbers: dict[str, dict[str, str]] = defaultdict(dict)

    def learn(self, x: str, y: str, entity: str = "") -> None:
        """The first partner stands. `entity` is the stem of what a number is an id of."""
        if x.isdecimal() and y.isdecimal():
            self.numbers[x].setdefault(entity, y)
            if len(x) < ONE_THING:
                return
        if x not in self.forward and y not in self.backward:
            self.forward[x], self.backward[y] = y, x
            self.singly += x, y
        elif self.forward.get(x) != y:
            self.contested.update((x, y))

    def learn_uuids(self, xs: Sequence[str], ys: Sequence[str]) -> None:
        if self.forward.keys().isdisjoint(xs) and self.backward.keys().isdisjoint(ys):
            self.forward.update(zip(xs, ys, strict=True))
            self.backward.update(zip(ys, xs, strict=True))
        else:
            for x, y in zip(xs, ys, strict=True):
                self.learn(x, y)

    def over(self, other: "Renaming") -> "Renaming":
        """With the other's texts too, where this one has no partner for them. For reading only."""
        both = copy(self)
        both.forward, both.backward = ChainMap(self.forward, other.forward), ChainMap(self.backward, other.backward)
        return both

    def allows(self, x: str, y: str) -> bool:
        """Whether neither already answers to another value."""
        return self.forward.get(x, y) == y and self.backward.get(y, x) == x

    def agrees(self, xs: tuple[Any, ...], ys: tuple[Any, ...]) -> bool:
        """Whether none of the earlier values is known to answer to another than the one in its place."""
        return self.forward.keys().isdisjoint(xs) or tuple(map(self.forward.get, xs, ys)) == ys

    def translate(self, value: Any, entity: str = "", among: Container[str] = ()) -> Any:
        """The later run's value for this one. A number of an unknown entity takes a partner only from `among`."""
        if type(value) is int or (type(value) is str and value.isdecimal()):
            known = self.numbers.get(str(value), {})
            partner = known.get(entity) if entity else None
            partner = partner or next((y for y in known.values() if y in among), None)
            return type(value)(partner) if partner and len(partner) < 100 else value
        if type(value) is not str or len(value) > _LONGEST:
            return value
        return self.forward.get(value) or self._within(value)

    def _within(self, text: str) -> str:
        if "/" in text:
            text = _NUMBER_IN_PATH.sub(lambda found: f"/{found[1]}/{self.translate(found[2], stem(found[1]))}", text)
        for pattern in (_ORIGIN, *_WORDS) if self.forward and len(text) > 6 and not text.isalnum() else ():
            text = pattern.sub(lambda found: self.forward.get(found[0], found[0]), text)
        return text
