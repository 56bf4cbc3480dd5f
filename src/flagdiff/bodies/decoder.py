"""Chooses how to read a body, from its bytes and its media type."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from flagdiff.bodies import binary, forms, json_text, markup
from flagdiff.bodies.compression import TooLarge, decompress
from flagdiff.errors import FlagdiffError
from flagdiff.model.exchange import Exchange
from flagdiff.model.settings import Limits
from flagdiff.model.values import ABSENT, EMPTY, Text, Unreadable


class Format(NamedTuple):
    name: str
    media: re.Pattern[str]
    read: Callable[[str], Any]  # raises ValueError
    starts: str = ""  # a text that starts with one of these characters and does not parse is broken, not plain text


FORMATS = (
    Format("JSON lines", re.compile(r"nd-?json|jsonl|json-seq|json-?stream|stream\+json"), json_text.lines, "{[\x1e"),
    Format("JSON", re.compile(r"json"), json_text.parse, '{["'),
    Format("event stream", re.compile(r"event-stream"), json_text.events, "deir:"),
    Format("form", re.compile(r"x-www-form-urlencoded"), forms.urlencoded),
    Format("HTML", re.compile(r"html"), markup.html),
    Format("XML", re.compile(r"[/+]xml"), markup.xml, "<"),
)

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_XML_CHARSET = re.compile(rb"""<\?xml[^>]{0,80}encoding=["']([\w-]+)""")
_REPEATS_AS_LIST = re.compile(r"[/+]xml$|form-urlencoded|^multipart/|^application/grpc")
_TEXTUAL = re.compile(r"text/|.*(json|xml|form-urlencoded)")
_PLAIN_JSON = {"application/json", "application/json; charset=utf-8"}
_NO_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape"}  # Python's own; two take quadratic time


class Decoder:
    """Reads bodies within limits, and gRPC messages with an optional descriptor set."""

    def __init__(self, limits: Limits, descriptors: bytes = b"") -> None:
        self._most = limits.body_mb << 20
        self._descriptors = descriptors

    def response(self, exchange: Exchange) -> Any:
        return self._decode(exchange, exchange.body, exchange.headers, response=True)

    def request(self, exchange: Exchange) -> Any:
        return self._decode(exchange, exchange.request_body, exchange.request_headers, response=False)

    def responses(self, before: Exchange, after: Exchange) -> tuple[Any, Any]:
        a, b = self.response(before), self.response(after)
        if "json" in before.headers.get("content-type", ""):
            return a, b
        return _agree_on_lists(a, b) if _REPEATS_AS_LIST.search(before.media_type) else (a, b)

    def _decode(self, exchange: Exchange, data: bytes, headers: dict[str, str], *, response: bool) -> Any:
        if not data:
            return EMPTY
        content_type = headers.get("content-type", "")
        if content_type in _PLAIN_JSON:  # most bodies: skip the general route
            with suppress(ValueError):
                return json_text.parse(data)
        try:
            data = decompress(data, headers.get("content-encoding", ""), self._most)
            if content_type.startswith("application/grpc") and "json" not in content_type:
                from flagdiff.bodies import grpc

                method = "/".join(exchange.url.partition("?")[0].split("/")[-2:])
                return grpc.messages(data, method, self._descriptors, response=response, most=self._most)
            if content_type.lower().startswith("multipart/"):
                return forms.multipart(data, content_type, _read_part)
        except ValueError as error:
            return Unreadable(str(error), "")
        except TooLarge:
            what = f"a body decompresses to more than {self._most >> 20} MB"
            raise FlagdiffError(f"{exchange.source}: {what}; if that is expected, raise limits.body_mb") from None
        return _read(data, content_type, "utf-8" if response and exchange.transcoded else None)


def status(exchange: Exchange) -> int | str:
    """The HTTP status, or the gRPC status where a call failed under HTTP 200."""
    code = exchange.headers.get("grpc-status")
    if code is None and exchange.headers.get("content-type", "").startswith("application/grpc-web"):
        from flagdiff.bodies import grpc

        code = grpc.status_in_body(exchange.body)
    return f"gRPC {code}" if exchange.status == 200 and code and code.isdecimal() and code != "0" else exchange.status


def _charset(data: bytes, content_type: str) -> str:
    """What the header or an XML prolog declares, where that is a character set."""
    declared, prolog = _CHARSET.search(content_type), _XML_CHARSET.match(data)
    with suppress(LookupError):
        name = codecs.lookup(declared[1] if declared else prolog[1].decode() if prolog else "utf-8").name
        return "utf-8" if name in _NO_CHARSETS else name
    return "utf-8"


def _read(data: bytes, content_type: str, charset: str | None = None) -> Any:
    media = content_type.partition(";")[0].lower()
    errors = "surrogateescape" if _TEXTUAL.match(media) else "strict"  # either way, unequal bytes stay unequal
    try:
        text = data.decode(charset or _charset(data, content_type), errors).removeprefix("\ufeff")
    except (ValueError, LookupError):
        return binary.digest(data)
    if "\x00" in text:
        return binary.digest(data)
    form = next((form for form in FORMATS if form.media.search(media)), None)
    if (form is None or form.name != "JSON lines") and (value := json_text.container(text)) is not ABSENT:
        return value
    if form is not None:
        with suppress(ValueError):
            return form.read(text)
        if form.name == "JSON" and text.strip():
            with suppress(ValueError):
                return json_text.lines(text)
        if (first := text.lstrip()[:1]) and first in form.starts:
            return Unreadable(f"it is cut off, or not valid {form.name}", text[:200])
    return markup.plain(text)


def _read_part(data: bytes, content_type: str) -> Any:
    value = _read(data, content_type)
    return "".join(value.lines) if isinstance(value, Text) else value


def _agree_on_lists(a: Any, b: Any) -> tuple[Any, Any]:
    """XML, forms and protobuf cannot tell one item from a list of one. Where either side has a list, both do."""
    if isinstance(a, Unreadable) or isinstance(b, Unreadable):
        return a, b
    if (type(a) is list) != (type(b) is list):
        a, b = ([] if side in (EMPTY, ABSENT) else side if type(side) is list else [side] for side in (a, b))
    if type(a) is type(b) is dict:
        for key in {**a, **b}:
            if (key in a and key in b) or type(a.get(key, b.get(key))) is list:
                a[key], b[key] = _agree_on_lists(a.get(key, ABSENT), b.get(key, ABSENT))
    elif type(a) is type(b) is list:
        _spread_lists([*a, *b])
    return a, b


def _spread_lists(items: list[Any]) -> None:
    """Within sibling items, a key that is a list in any of them is a list in all."""
    objects = [item for item in items if type(item) is dict]
    holders: dict[str, list[dict[str, Any]]] = {}
    for item in objects:
        for key in item:
            holders.setdefault(key, []).append(item)
    for key, having in holders.items():
        if any(type(item[key]) is list for item in having):
            for item in having:
                item[key] = item[key] if type(item[key]) is list else [item[key]]
            _spread_lists([inner for item in having for inner in item[key]])
        else:
            _spread_lists([item[key] for item in having])
