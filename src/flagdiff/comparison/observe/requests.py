"""What two paired requests differ in, and what they have in common."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from flagdiff.comparison.observe.observation import Sent
from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.pairing.matching import request_of
from flagdiff.model import fields
from flagdiff.model.values import Place, last_key, spelled
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import folded, stem
from flagdiff.shapes.secrets import Mask

_TRANSPORT = re.compile(r"host|content-(length|type)|user-agent|accept(-\w+)?|referer|origin|sec-.*|:.*").fullmatch
_SCALARS = (str, int, float, bool)
_MOST_ASKED, _LONGEST_ASKED = 40, 60

_is_secret = Mask().is_secret_in_url


def sent(a: Call, b: Call) -> list[Sent]:
    from_the_end = zip(a.segments[-2::-1], a.segments[::-1], b.segments[::-1], strict=False) if a.path != b.path else ()
    found = [Sent(x, y, stem(before), "path") for before, x, y in from_the_end if x != y]
    if (a.scheme, a.host) != (b.scheme, b.host):
        found.append(Sent(a.scheme + a.host, b.scheme + b.host, "", "origin"))
    if a.query != b.query or a.exchange.request_body != b.exchange.request_body:
        found += _asked(a, b)
    if (headers := a.exchange.request_headers) != b.exchange.request_headers:
        for name, x in headers.items():
            y = b.exchange.request_headers.get(name, x)
            least = 4 if x.isdecimal() else 6  # shorter ones are the flag itself
            if x != y and min(len(x), len(y)) >= least and not _TRANSPORT(name):
                found += _header(name, x, y)
    return found


def _asked(a: Call, b: Call) -> Iterator[Sent]:
    """Values that only changed places, as in a set, are no other values."""
    held = [{(last_key(place), value) for place, value in call.asked.items()} for call in (a, b)]
    for place, x in a.asked.items():
        y, key = b.asked.get(place, x), last_key(place)
        if x != y and type(x) in _SCALARS and type(y) in _SCALARS and not ((key, x) in held[1] and (key, y) in held[0]):
            yield Sent(spelled(x), spelled(y), folded(key), str(place[0]))
    if len(a.asked) == len(b.asked) and a.asked.keys() != b.asked.keys():  # a map keyed by what the test made up
        steps = {
            (x, y) for left, right in zip(a.asked, b.asked, strict=True) for x, y in zip(left, right, strict=False)
        }
        names = [{step for place in call.asked for step in place} for call in (a, b)]
        yield from (
            Sent(str(x), str(y), "", "body")
            for x, y in sorted(steps, key=str)
            if x not in names[1] and y not in names[0]
        )


def _header(name: str, x: str, y: str) -> Iterator[Sent]:
    if name == "cookie":
        theirs = dict(re.findall(r"([^=; ]+)=([^;]+)", y))
        for key, value in re.findall(r"([^=; ]+)=([^;]+)", x):
            if len(value) >= 6 and (other := theirs.get(key, value)) != value:
                yield Sent(unquote(value), unquote(other), folded(key), "header")
        return
    tokens = x.rpartition(" ")[2], y.rpartition(" ")[2]
    yield Sent(*tokens, folded(name), "header")
    if name == "authorization":  # a login that no recording shows still tells who is calling
        before, after = (
            {"username": (ids.from_base64(token) or "").partition(":")[0]}
            if header.startswith("Basic ")
            else ids.jwt_claims(token) or {}
            for header, token in zip((x, y), tokens, strict=True)
        )
        for key, old in before.items():
            if old != (new := after.get(key)) and type(old) is type(new) in (str, int) and not times.of_value(old):
                yield Sent(spelled(old), spelled(new), folded(key), "claim")


def asked(a: Call, b: Call | None, path: list[str], created: set[str]) -> str:
    """What tells this request from the others to its route, in any recording. Prose, and what differs, is `*`.

    `path` is the route's, and `created` holds the numbers that the test's writes answered with.
    """
    alone, b, found = b is None, b or a, []
    for at in range(-min(len(path), len(a.segments)), 0):
        if path[at][:1] == "{":
            steady = b.segments[at:][:1] == [value := a.segments[at]] and _tells(("path", at), value, created, alone)
            found.append(value if steady else "*")
    theirs = request_of(b) if a.asked else {}
    for place, value in request_of(a).items() if theirs else ():
        if place[0] != "path" and place in theirs:
            name = fields.write(place[1:2] if place[0] == "query" else place[1:])
            steady = theirs[place] == value and _tells(place, value, created, alone)
            found.append(f"{name}={spelled(value) if steady else '*'}")
    return " ".join(sorted(found[:_MOST_ASKED], key=_name) if found[1:] else found)


def _name(asked: str) -> str:
    return asked.partition("=")[0] if "=" in asked else ""


def _tells(place: Place, value: Any, created: set[str], alone: bool) -> bool:
    text, key = spelled(value), last_key(place)
    if not text:
        return True
    may_be_an_id = place[0] == "path" or folded(key).endswith("id")
    is_prose = len(text) > _LONGEST_ASKED or (" " in text and place[0] == "body")
    moves = (may_be_an_id and text in created) or times.of_value(value) or (alone and ids.looks_generated(text))
    return not (is_prose or moves or (place[0] != "path" and _is_secret(key)))
