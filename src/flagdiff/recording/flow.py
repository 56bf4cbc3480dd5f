"""Carries values from a replay's answers into its later requests."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import unquote

from flagdiff.comparison.options import Options
from flagdiff.model.exchange import Exchange
from flagdiff.model.values import last_key
from flagdiff.recording import handed, rewriting
from flagdiff.recording.handed import ANYWHERE, Value
from flagdiff.recording.har_log import Headers
from flagdiff.recording.origins import writes
from flagdiff.shapes import ids

_PIECE = re.compile(r"[^\W_]+")
_CLEARED = re.compile(r'^([^=\n]+)=(?:"")?(?:;|$)', re.MULTILINE)


@dataclass(eq=False)
class Gap:
    """An answer that lacks what the recorded one handed over."""

    test: str
    origin: Exchange
    status: int
    key: str = ""  # under which the recorded answer had it
    unsent: int = 0  # calls that needed it, or needed one of those


class NeverAppeared(Exception):
    def __init__(self, gap: Gap) -> None:
        self.gap = gap


class Flow:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._fates: dict[Value, str | Gap] = {}  # a recorded value -> the fresh one, or why there is none
        self._firm: set[Value] = set()  # those that a write answered with
        self._by_piece: dict[str, set[tuple[int, int]]] = defaultdict(set)  # how values lie around their longest piece
        self._cookies: dict[str, list[str] | Gap] = {}  # as name=value
        self._new_cookies: dict[str, dict[str, str]] = defaultdict(dict)  # by test, those that answer to none
        self._last_ids: dict[tuple[str, str], Value] = {}  # by test and text

    def request(self, test: str, old: Exchange, path: str, headers: Headers) -> tuple[str, Headers, bytes]:
        """Raises NeverAppeared."""
        swap = partial(self._swap, test, handed.resource_of(old.url))
        sent = []
        for name, value in headers:
            if name == "cookie":
                sent += [(name, cookies)] if (cookies := self._with_cookies(test, value)) else []
            else:
                sent.append((name, value if name == "referer" else rewriting.header(name, value, swap)))
        media = old.request_headers.get("content-type", "").lower()
        return rewriting.target(path, swap), sent, rewriting.body(old.request_body, media, swap)

    def learn(self, test: str, old: Exchange, new: Exchange | None, gap: Gap) -> None:
        """`new` is None for a call that was not sent. A read never overrules a write: the read may be the bug."""
        alike = new is not None and new.status // 100 == old.status // 100
        found: dict[Value, str | Gap] = {
            value: replace(gap, key=last_key(place)) if alike else gap
            for value, place in handed.minted(old, self._options)
        }
        if new:
            same = {value for value, _ in handed.minted(new, self._options)}
            found.update((value, value.text) for value in found.keys() & same)
            found.update(reversed([*handed.counterparts(old, new, self._options)]) if alike else ())
        for value in _asked(old):  # an answer that repeats it otherwise is wrong, and renames nothing
            found.pop(value, None)
        for value, fate in found.items():
            if type(fate) is Gap:  # a serial number may be given out again
                stands = value in self._fates and not (value.under != ANYWHERE and old.method == "POST")
            else:
                stands = value in self._firm and not writes(old)
                self._firm.update([value] * writes(old))
            if not stands:
                self._set(value, fate)
            if value.under != ANYWHERE:
                self._last_ids[test, value.text] = value
        self._learn_cookies(test, old, new, None if alike else gap)

    def _set(self, value: Value, fate: str | Gap) -> None:
        self._fates[value] = fate
        pieces = _PIECE.finditer(value.text) if value.under == ANYWHERE and len(value.text) >= handed.TELLING else ()
        if longest := max(pieces, key=lambda piece: len(piece[0]), default=None):
            self._by_piece[longest[0]].add((longest.start(), len(value.text)))

    def _swap(self, test: str, resource: str, text: str, key: str) -> str:
        named = Value(handed.under(key, resource), text)
        if named not in self._fates and key.lower() == "id":  # the path does not say of what
            named = self._last_ids.get((test, text), named)
        for value in (named, Value(ANYWHERE, text)):
            if value in self._fates:
                return self._fresh(value)
        if ids.looks_generated(text) and len(text) < 200 and not self._known_in(text):
            self._set(Value(ANYWHERE, text), text)  # the test said it first, so no answer has to
        parts, done = [], 0
        for start, known in self._known_in(text):
            if start >= done:
                parts += [text[done:start], self._fresh(Value(ANYWHERE, known))]
                done = start + len(known)
        return "".join([*parts, text[done:]])

    def _known_in(self, text: str) -> list[tuple[int, str]]:
        """Where each starts. Of two that start alike, the longer comes first."""
        found = []
        for piece in _PIECE.finditer(text):
            for offset, length in self._by_piece.get(piece[0], ()):
                start = piece.start() - offset
                if start >= 0 and Value(ANYWHERE, known := text[start : start + length]) in self._fates:
                    found.append((start, known))
        return sorted(found, key=lambda one: (one[0], -len(one[1])))

    def _fresh(self, value: Value) -> str:
        if isinstance(fate := self._fates[value], Gap):
            raise NeverAppeared(fate)
        return fate

    def _learn_cookies(self, test: str, old: Exchange, new: Exchange | None, gap: Gap | None) -> None:
        """A cookie may have another name now, or be gone; the client sends what it is given."""
        before, after = _set_by(old), _set_by(new) if new else {}
        others = {name: value for name, value in after.items() if name not in before}
        for name, x in before.items():
            if name in after:
                self._cookies[f"{name}={x}"] = [f"{name}={after[name]}"]
                self._new_cookies[test].pop(name, None)
                for a, b in ((x, after[name]), (unquote(x), unquote(after[name]))):  # a script may copy it
                    if ids.looks_generated(a):
                        self._set(Value(ANYWHERE, a), b)
            else:
                self._cookies.setdefault(f"{name}={x}", gap or list(map("=".join, others.items())))
        if before.keys() <= after.keys():
            self._new_cookies[test].update(others)
        for name in _CLEARED.findall(new.headers.get("set-cookie", "")) if new else ():
            self._new_cookies[test].pop(name, None)

    def _with_cookies(self, test: str, header: str) -> str:
        jar = {}
        for cookie in re.split(r";\s*", header):
            if isinstance(fate := self._cookies.get(cookie), Gap):
                raise NeverAppeared(fate)
            for one in [self._swap(test, "", cookie, "")] if fate is None else fate:
                jar[one.partition("=")[0]] = one
        jar.update((name, f"{name}={value}") for name, value in self._new_cookies[test].items())
        return "; ".join(jar.values())


def _asked(exchange: Exchange) -> set[Value]:
    resource, asked = handed.resource_of(exchange.url), set[Value]()

    def note(text: str, key: str) -> str:
        asked.update((Value(ANYWHERE, text), Value(handed.under(key, resource), text)))
        return text

    rewriting.target(exchange.url, note)
    rewriting.body(exchange.request_body, exchange.request_headers.get("content-type", "").lower(), note)
    return asked


def _set_by(exchange: Exchange) -> dict[str, str]:
    cookies = (line.partition(";")[0].partition("=") for line in exchange.headers.get("set-cookie", "").split("\n"))
    return {name.strip(): value.strip() for name, _, value in cookies if value.strip(' "')}
