"""What an answer hands its client for later requests, and what the fresh answer hands over in its place."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from msgspec.structs import replace

from flagdiff.comparison.observe.entities import is_outermost
from flagdiff.comparison.observe.observation import place_of
from flagdiff.comparison.observe.observer import Observer
from flagdiff.comparison.options import Options
from flagdiff.model.exchange import Exchange, Recording
from flagdiff.model.values import Place, Text, last_key, leaves, spelled
from flagdiff.recording.origins import writes
from flagdiff.shapes import ids, times
from flagdiff.shapes.names import folded, name_of

ANYWHERE = ""

_LINK = re.compile(r"(?:https?://[^/\s<>\"]*|(?<![^\s<\"])(?=[/?]))([^?\s<>\"]*)\??([^#\s<>\"]*)")
_WORD = re.compile(r"[\w+/.~-]{8,}=*", re.ASCII)
_TOLD_BY_HEADERS = re.compile(r"(?!set-cookie$|date$|content-(length|type|encoding)$|server$).*").fullmatch
TELLING = 6  # characters from which an id means one thing only


class Value(NamedTuple):
    """A text that is its own proof stands ANYWHERE. A short number or a cursor counts only under its name."""

    under: str
    text: str


def under(key: str, resource: str = "") -> str:
    """`id`, `orderId`, `order` and the segment after `/orders/` may all name one thing."""
    name = name_of(key)
    return name_of(resource).entity or "id" if name.own_id else "cursor" if name.passing else name.entity or folded(key)


def resource_of(url: str) -> str:
    segments = url.partition("?")[0].split("/")[3:]
    return next(
        (name for part in reversed(segments) if re.fullmatch(r"[A-Za-z_-]+", name := part.partition(".")[0])), ""
    )


def minted(exchange: Exchange, options: Options) -> Iterator[tuple[Value, Place]]:
    """By look alone, for an answer that has no counterpart to tell. A header's place is its name."""
    resource = resource_of(exchange.url)
    told = [((name,), value) for name, value in exchange.headers.items() if _TOLD_BY_HEADERS(name)]
    body = options.decoder.response(exchange)
    for place, value in (*leaves(body), *told):
        name = name_of(last_key(place))
        if writes(exchange) and name.own_id and type(value) in (str, int) and is_outermost(body, place):
            yield _value(spelled(value), under("id", resource)), place
        for text in value.lines if type(value) is Text else [value] if type(value) is str else ():
            words = {text, *_WORD.findall(text), *re.split(r"[/?&=]", text)} if len(text) < 5000 else ()
            generated = (word for word in words if ids.looks_generated(word) and "/" not in word)
            yield from ((Value(ANYWHERE, word), place) for word in generated)


def counterparts(old: Exchange, new: Exchange, options: Options) -> Iterator[tuple[Value, str]]:
    """The comparison lines the two answers up, and says which values were generated."""
    observer = Observer(
        "", [Recording([replace(one, role="api")], one.started, one.started) for one in (old, new)], options
    )
    resource, body = resource_of(old.url), options.decoder.response(old)
    yield from ((_value(x, ""), y) for x, y in observer.renaming.forward.items() if "://" not in x)
    for pair in observer.observation.pairs:
        yield from ((_value(x, entity), y) for (x, y), entity, _ in pair.created)
        for one in pair.differences:
            key = last_key(one.steps)
            holder = last_key(one.steps[:-1]) if name_of(key).own_id else ""
            if not holder or is_outermost(body, place_of(one.at)):
                if writes(old) and name_of(key).own_id and type(one.before) is type(one.after) is str:
                    yield _value(one.before, under(key, resource)), one.after  # however it looks
                yield from _within(one.before, one.after, key, resource)
            if holder:
                yield from _within(one.before, one.after, key, holder)
    for name in filter(_TOLD_BY_HEADERS, old.headers.keys() & new.headers.keys()):
        yield from _within(old.headers[name], new.headers[name], name, resource)


def _value(text: str, name: str) -> Value:
    is_long = len(text) >= TELLING and (any(map(str.isdigit, text)) or ids.looks_generated(text))
    is_telling = is_long or not (name or text.isdecimal())
    return Value(ANYWHERE if is_telling else name, text)


def _within(before: Any, after: Any, key: str, resource: str) -> Iterator[tuple[Value, str]]:
    """The comparison would know these from the two requests that send them, and the fresh one is still to be made.

    A plain value is never among them: to send it would make a change look like a renaming.
    """
    if type(before) not in (str, int) or type(after) not in (str, int) or not before or not after:
        return
    x, y, name = spelled(before), spelled(after), name_of(key)
    if x == y:
        return
    is_an_id = name.id and (any(map(str.isdigit, x)) or ids.same_generator(x, y, evidence=True))
    links = _LINK.findall(x[:5000]), _LINK.findall(y[:5000])
    if links[0] and len(links[0]) == len(links[1]):
        for (path, query), (other_path, other_query) in zip(*links, strict=True):
            yield from _of_links(path.split("/"), other_path.split("/"), query, other_query)
    elif times.of_value(before) and times.of_value(after) and not name.id:
        yield Value(ANYWHERE if len(x) > 10 else under(key), x), y
    elif name.passing or is_an_id or (ids.looks_generated(x) and ids.could_answer(x, y)):
        yield _value(x, under(key, resource)), y
    words = _WORD.findall(x[:100_000]), _WORD.findall(y[:100_000])
    for a, b in (*(zip(*words, strict=True) if len(words[0]) == len(words[1]) else ()), *ids.differing_parts(x, y)):
        if a != b and len(a) >= TELLING and ids.same_generator(a, b, evidence=True):
            yield Value(ANYWHERE, a), b


def _of_links(left: list[str], right: list[str], query: str, other_query: str) -> Iterator[tuple[Value, str]]:
    for before, x, y in zip(left, left[1:], right[1:], strict=False) if len(left) == len(right) else ():
        if x != y and (ids.looks_generated(x) or any(map(str.isdigit, x))) and ids.could_answer(x, y):
            yield _value(unquote(x), under("id", before)), unquote(y)
    theirs = dict(parse_qsl(other_query))
    for key, x in parse_qsl(query):
        if (y := theirs.get(key, x)) != x:
            yield _value(x, under(key)), y
