"""What a key's name suggests about its value. A name is evidence beside the value's look, never enough alone."""

import re
from functools import lru_cache
from typing import NamedTuple

from flagdiff.model.fields import words

ANY_ENTITY = "*"
_WRAPPERS = {"data", "items", "results", "result", "records", "rows", "content", "entries"}
_WRAPPERS |= {"docs", "edges", "node", "nodes"}

_ID = {"id", "ids", "uuid", "uuids", "guid", "uid", "pk", "oid", "sid", "jti", "sub"}
_OPAQUE = {"token", "nonce", "etag", "hash", "secret", "signature", "sig", "cursor", "csrf", "xsrf", "salt", "digest"}
_OPAQUE |= {"trace", "span", "checksum", "session", "rev", "csrfmiddlewaretoken", "traceparent"}
_DATA = {"sku", "isbn", "asin", "ean", "gtin", "upc", "mpn", "iban", "bic", "swift", "vin", "isin", "cusip", "plate"}
_DATA |= {"color", "colour", "zip", "postcode", "postal", "phone", "model", "passport", "licence", "license"}
_LABEL = {"key", "code", "slug", "name", "title", "email", "username", "path", "url", "number", "label"}
_ROLE = {"owner", "author", "parent", "user", "creator", "assignee", "by", "member", "customer", "sender", "recipient"}
_NAMES_ENTITY = {"name", "title", "login", "username", "email", "slug", "handle", "sku", "identifier"}
_PROGRESS = {"progress", "percent", "percentage", "pct", "done", "completed", "processed", "current", "step", "eta"}
_PROGRESS |= {"attempt", "attempts", "retries", "elapsed", "duration", "remaining", "position"}
_PROGRESS |= {"loaded", "received", "indexed"}
_DIGEST = {"sha", "hash", "digest", "checksum", "commit"}
_EVENTS = {
    "created": re.compile(r"^(iat|timestamp|(date )?(created|creation|issued|inserted)( at| on| time| date)?)$"),
    "updated": re.compile(r"^(date |last )?(updated|modified)( at| on| time| date)?$"),
    "started": re.compile(r"^(start|started|begin)( at| time)$"),
    "ended": re.compile(r"^(end|ended|finished|completed|settled)( at| time)$"),
    "expires": re.compile(r"^(exp|expir(es|y|ation)( at| on| time| date)?|valid until)$"),
}
_LINK = {"url", "uri", "href", "link", "self", "path", "location"}
_MOMENT = re.compile(r"\b(at|on|time|times|date|ts|timestamp|exp|nbf|iat|until|expir\w+|deadline|due|reset)\b")
_STOPWATCH = re.compile(r"\b(took|elapsed|latency|duration|runtime|time|timing|ms|millis|secs?|seconds)\b")
_SURELY_STOPWATCH = re.compile(r"(processing|execution|query|search|render|q) time( in)?( ms| millis\w*)?")
_PER_REQUEST = re.compile(r"\b((request|req|correlation|trace|span) (id|identifier)|trace(parent)?)$")


class Name(NamedTuple):
    id: bool  # id, userId, order_ids
    own_id: bool  # the id of the object that holds it
    entity: str  # the word that says whose id it is, as its stem
    role: bool  # holds another entity's id without saying so: owner
    opaque: bool  # token, etag, traceId
    data: bool  # a code that only looks random: sku, iban
    label: bool  # may tell a list's items apart
    names_entity: bool  # tells the object that holds it from all others: login, email
    digest: bool  # follows from content: sha, checksum
    event: str  # of a time: one of _EVENTS, or none
    link: bool  # url, href
    moment: bool
    stopwatch: bool  # may be the time that the server took: took, elapsed
    surely_stopwatch: bool  # can be nothing else: processingTimeMs
    progress: bool  # may tell how far a job has come
    countdown: bool  # expires_in
    per_request: bool  # new with every call: requestId, traceId


@lru_cache(maxsize=1 << 12)
def stem(word: str) -> str:
    """The same for a noun's singular and its plural."""
    return re.sub(r"(ies|y|es|e|s)$", "", word.lower())


@lru_cache(maxsize=1 << 12)
def name_of(key: str) -> Name:
    parts = words(key) or [""]
    rest = [part for part in parts if part not in _ID]
    if "by" in parts[1:-1]:  # orderByCode
        rest = parts[: parts.index("by", 1)]
    is_id, spaced = parts[-1] in _ID, " ".join(parts)
    data = not _DATA.isdisjoint(parts) and not is_id
    return Name(
        id=is_id,
        own_id=is_id and not rest,
        entity=stem(rest[-1]) if rest else "",
        role=bool(rest) and rest[-1].removesuffix("s") in _ROLE,
        opaque=not _OPAQUE.isdisjoint(parts) and not (is_id and "session" in parts),
        data=data,
        label=is_id or parts[-1] in _LABEL or parts[-1] == "sku",
        names_entity=parts[-1] in _NAMES_ENTITY or spaced in ("uuid", "document id", "email address"),
        digest=parts[-1] in _DIGEST,
        event=next((event for event, pattern in _EVENTS.items() if pattern.search(spaced)), ""),
        link=parts[-1] in _LINK,
        moment=bool(_MOMENT.search(spaced)),
        stopwatch=bool(_STOPWATCH.search(spaced)),
        surely_stopwatch=bool(_SURELY_STOPWATCH.fullmatch(spaced)),
        progress=not _PROGRESS.isdisjoint(parts),
        countdown=spaced.endswith("expires in"),
        per_request=bool(_PER_REQUEST.search(spaced)),
    )


def own_id_key(holder: object) -> str | None:
    """The key of an object's own id."""
    items = holder.items() if isinstance(holder, dict) else ()
    return next((key for key, value in items if type(value) in (str, int) and name_of(key).own_id), None)


def holder_of(steps: tuple[object, ...]) -> str:
    """The key that names the object with this field: `orders` in data.orders.items[].id. It may have none."""
    return next((key for key in reversed(steps[:-1]) if isinstance(key, str) and key not in _WRAPPERS), "")
