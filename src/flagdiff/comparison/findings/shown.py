"""Recorded values and calls as a report shows them: masked, and of bounded size."""

import json
import math
import re
import shlex
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from flagdiff.comparison.pairing.call import Call
from flagdiff.comparison.study import Study
from flagdiff.model.exchange import Exchange
from flagdiff.model.fields import Step, Steps
from flagdiff.model.report import CallInfo
from flagdiff.model.values import ABSENT, EMPTY, Binary, Text, Unreadable, last_key, leaves, shared_start
from flagdiff.shapes.secrets import MASKED, Mask

_MOST_CHARS, _LEAD = 240, 40
_MOST_ENTRIES, _MOST_DEPTH = 12, 3
_MOST_BODY = 4000
_MOST_KNOWN = 200
_REQUEST_ID = re.compile(r"(request|correlation|trace)-?id|^traceparent$|^cf-ray$")
_COOKIE_VALUE = re.compile(r"(?:^|[;\n] ?)(?!(?i: ?domain| ?path| ?expires))[^=;\n]+=([^;\s]{10,})")
_SET_COOKIE = re.compile(r"^([^=;\n]*)=[^;\n]*", re.MULTILINE)
_JSON_KEY = re.compile(rb'"([^"]*)"\s*:')
_NOT_FOR_CURL = re.compile(r":|sec-|(host|content-length|connection|accept-encoding|user-agent|transfer-encoding)$")


class Masks:
    """Masks for one test. They know its credentials by value too, in case a response repeats one under another key."""

    def __init__(self, study: Study) -> None:
        self._names, self._calls = study.options.settings.mask, study.calls
        self._plain = Mask(self._names)

    def showing(self, calls: Iterable[Call]) -> Mask:
        known = list(self._of_the_test)
        for call in calls:
            known += self._sent_or_set(call)
            keys = {key.decode(errors="replace") for key in set(_JSON_KEY.findall(call.exchange.body))}
            if not keys or "value" in keys or any(map(self._plain.is_secret, keys)):  # else there is no need to parse
                known += islice(self._plain.secrets_in(call.response()), _MOST_KNOWN)
        return Mask(self._names, known)

    @cached_property
    def _of_the_test(self) -> list[str]:
        found = (secret for calls in self._calls for call in calls[:_MOST_KNOWN] for secret in self._sent_or_set(call))
        return list(dict.fromkeys(found))[:_MOST_KNOWN]

    def _sent_or_set(self, call: Call) -> Iterator[str]:
        for name, value in (*call.exchange.request_headers.items(), *call.exchange.headers.items()):
            if "cookie" in name:
                yield from _COOKIE_VALUE.findall(value)
            elif self._plain.is_secret(name) and not name.startswith("access-control"):
                yield value.rpartition(" ")[2]
        for place, value in call.asked.items():
            if type(value) is str and self._plain.is_secret(last_key(place)):
                yield value


@lru_cache(maxsize=1 << 12)
def path(text: str, names: tuple[str, ...]) -> str:
    """A normalised path or a field's name, the same wherever it is shown."""
    return Mask(names).text(text)


def is_secret(steps: Steps, mask: Mask, *values: Any) -> bool:
    """By its own key or one above it. The claims of a JWT are fields below its key, but no secret."""
    keys = [step for step in steps if isinstance(step, str)]
    above = [key for key in keys[:-1] if not re.search(r"token|jwt|authorization", key, re.IGNORECASE)]
    scalar = not any(type(value) is dict for value in values)
    return any(mask.is_secret(key, scalar=False) for key in above) or any(
        mask.is_secret(key, scalar=scalar) for key in keys[-1:]
    )


def values(x: Any, y: Any, steps: Steps, mask: Mask) -> tuple[Any, Any]:
    """Long texts are cut around the place where they first differ."""
    secret = is_secret(steps, mask, x, y)
    if steps == (Step.HEADER, "set-cookie"):
        x, y = (_SET_COOKIE.sub(rf"\1={MASKED}", side) if type(side) is str else side for side in (x, y))
        secret = False
    x, y = (mask.value(plain(side), secret=secret) for side in (x, y))
    if type(x) is type(y) is str and max(len(x), len(y)) > _MOST_CHARS and x != y:
        shared = shared_start(x, y)
        if shared > _LEAD:
            x, y = "…" + x[shared - _LEAD :], "…" + y[shared - _LEAD :]
    return _bounded(x), _bounded(y)


def plain(value: Any, depth: int = 0) -> Any:
    """As JSON can hold it, and with no more entries than are shown."""
    if type(value) in (dict, list) and depth >= _MOST_DEPTH and value:
        return "…"
    if type(value) is dict:
        kept = {key: plain(inner, depth + 1) for key, inner in islice(value.items(), _MOST_ENTRIES)}
        return kept | {"…": f"{len(value) - len(kept)} more"} if len(value) > len(kept) else kept
    if type(value) is list:
        items = [plain(inner, depth + 1) for inner in value[:_MOST_ENTRIES]]
        return [*items, f"… {len(value) - len(items)} more"] if len(value) > len(items) else items
    if type(value) is Text:
        return "".join(value.lines[:_MOST_ENTRIES])
    if type(value) is Binary:
        return f"{value.size} bytes, sha256 {value.sha256[:16]}"
    if type(value) is Unreadable:
        return value.start or f"({value.reason})"
    if type(value) is float and not math.isfinite(value):
        return json.dumps(value)
    return None if value is ABSENT else "" if value is EMPTY else value


def _bounded(value: Any) -> Any:
    if type(value) is dict:
        return {_bounded(key): _bounded(inner) for key, inner in value.items()}
    if type(value) is list:
        return [_bounded(inner) for inner in value]
    return value[:_MOST_CHARS] + "…" if type(value) is str and len(value) > _MOST_CHARS else value


def call_info(call: Call, mask: Mask) -> CallInfo:
    exchange = call.exchange
    headers = (*exchange.headers.items(), *exchange.request_headers.items())
    request_id = next((mask.text(value)[:200] for name, value in headers if _REQUEST_ID.search(name)), None)
    url = mask.text(exchange.url)[:_MOST_BODY]
    ms = None if exchange.ms is None else round(exchange.ms, 1)
    return CallInfo(url, exchange.status, request_id, ms, mask.text(exchange.source), _curl(call, url, mask))


def _curl(call: Call, url: str, mask: Mask) -> str:
    exchange: Exchange = call.exchange
    words = ["curl", "--globoff"]
    if exchange.method != "GET":
        words += ["--head"] if exchange.method == "HEAD" else ["-X", mask.text(exchange.method)]
    words += ["--url", url]
    for name, value in exchange.request_headers.items():
        if not _NOT_FOR_CURL.match(name) and re.fullmatch(r"[\w.-]+", name):  # curl reads "@name" as a file
            words += ["-H", f"{name}: {MASKED if mask.is_secret(name) else mask.text(value)[:1000]}"]
    remark = ""
    if exchange.request_body:
        if (body := _request_text(call, mask)) is None:
            remark = "  # its body is binary or too long to show"
        else:
            words += ["--data-raw", body]
    return " ".join(map(_quoted, words)) + remark


def _request_text(call: Call, mask: Mask) -> str | None:
    exchange = call.exchange
    content_type = exchange.request_headers.get("content-type", "")
    if len(exchange.request_body) > _MOST_BODY or re.match(r"multipart/|application/grpc", content_type):
        return None
    if exchange.request_body.lstrip()[:1] in (b"{", b"[") and type(call.sent) in (dict, list):
        return json.dumps(mask.value(call.sent), ensure_ascii=False, separators=(",", ":"))
    if (
        any(type(value) in (Binary, Unreadable) for _, value in leaves(call.sent))
        or "content-encoding" in exchange.request_headers
    ):
        return None
    return mask.text(exchange.request_body.decode(errors="replace"))


def _quoted(word: str) -> str:
    """One line that a shell reads back as this word; control characters are spelled as bash and zsh take them."""
    if word.isprintable():
        return shlex.quote(word).replace("##[", "#''#[")  # a runner reads ##[ in its log as a command
    return (
        "$'"
        + "".join(
            char if char.isprintable() and char not in "\\'#" else "".join(f"\\x{byte:02x}" for byte in char.encode())
            for char in word
        )
        + "'"
    )
