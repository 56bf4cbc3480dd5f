"""What a key's name suggests. A name only breaks a tie that the run's own evidence leaves."""

import re
from functools import lru_cache
from typing import NamedTuple

from flagdiff.model.fields import words

_ID = {"id", "ids", "uuid", "uuids", "guid", "uid", "pk", "oid", "sid", "jti", "sub"}
_LABEL = {"key", "code", "slug", "name", "title", "email", "username", "login", "path", "url", "number", "label", "sku"}
_STOPWATCH = re.compile(r"\b(took|elapsed|latency|(processing|execution|query|search|render|response|q) time)\b")
_DURATION = re.compile(r"\b(duration|runtime|time|timing|ms|millis|secs?|seconds)\b")
_AGE = re.compile(r"\b(ago|uptime|idle|since)\b(?! timeout)|(?<!max )(?<!min )\bage\b")
_COUNTDOWN = re.compile(r"\b(ttl|remaining|left|expires?|expiry|lease|retry after|reset|max age)\b")
_PASSING = re.compile(r"\b((request|req|correlation|trace|span|host) id\w*|trace(parent)?|etag)$")
_CURSOR = re.compile(
    r"\b(cursor|marker|continuation|(page|next|prev) (token|batch)|(next|prev) (link|url))\b"
    r"|^(next|prev|previous|after)$"
)


class Name(NamedTuple):
    id: bool  # id, userId, order_ids
    own_id: bool  # the id of the object that holds it
    entity: str  # the last word that is not "id", as its stem
    label: bool  # may tell a list's items apart
    stopwatch: bool  # how long the server took
    duration: bool  # some length of time, measured or not
    age: bool
    countdown: bool
    passing: bool  # a cursor or a request id, which no caller keeps or looks into


@lru_cache(maxsize=1 << 12)
def stem(word: str) -> str:
    """The same for a noun's singular and its plural."""
    return re.sub(r"(ies|y|es|e|s)$", "", word.lower())


@lru_cache(maxsize=1 << 12)
def folded(key: str) -> str:
    """The same for `order_id`, `orderID` and `Order-Id`."""
    return "".join(words(key)) or key


@lru_cache(maxsize=1 << 12)
def name_of(key: str) -> Name:
    parts = words(key) or [""]
    rest, spaced = [part for part in parts if part not in _ID], " ".join(parts)
    is_id, stopwatch = parts[-1] in _ID, bool(_STOPWATCH.search(spaced))
    return Name(
        id=is_id,
        own_id=is_id and not rest,
        entity=stem(rest[-1]) if rest else "",
        label=is_id or parts[-1] in _LABEL,
        stopwatch=stopwatch,
        duration=stopwatch or bool(_DURATION.search(spaced)),
        age=bool(_AGE.search(spaced)),
        countdown=bool(_COUNTDOWN.search(spaced)),
        passing=bool(_PASSING.search(spaced) or _CURSOR.search(spaced)),
    )


def own_id_key(holder: object) -> str | None:
    """The key of an object's own id."""
    items = holder.items() if isinstance(holder, dict) else ()
    return next((key for key, value in items if type(value) in (str, int) and name_of(key).own_id), None)
