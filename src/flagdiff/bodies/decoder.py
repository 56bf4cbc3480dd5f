"""Chooses how to read a body. Its bytes decide, and its label only where they leave a doubt."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from flagdiff.bodies import (
    archives,
    binary,
    components,
    forms,
    json_text,
    large_json,
    markup,
    messages,
    pages,
    pdf,
    tables,
)
from flagdiff.bodies.compression import TooLarge, decompress
from flagdiff.errors import FlagdiffError
from flagdiff.model.exchange import Exchange
from flagdiff.model.settings import Limits
from flagdiff.model.values import ABSENT, EMPTY, Text, Unreadable


class Format(NamedTuple):
    name: str
    label: re.Pattern[str]  # of the media type, or the ending of the file's name
    read: Callable[[str], Any]  # raises ValueError, and CutOff for a text that ends too early
    shows: Callable[[str], object] = lambda text: False  # whether a text is of this format, whatever its label
    loose: bool = False  # it cannot tell one item from a list of one


class _Body(NamedTuple):
    value: Any
    loose: bool = False


def _events(text: str) -> list[Any]:
    return messages.without_heartbeats(json_text.events(text))


def _json(text: str) -> Any:
    first, _, rest = text.strip().partition("\n")
    is_lines = rest and json_text.container(first) is not ABSENT
    return json_text.lines(text) if is_lines else json_text.whole(text)


def _html(text: str) -> Any:
    return pages.read(text) if "<" in text else markup.plain(text)


_JSON_LINES = Format("JSON lines", re.compile(r"nd-?json|jsonl|json-seq|json-?stream|stream\+json"), json_text.lines)
_HTML = Format("HTML", re.compile(r"html"), _html, pages.is_document)
_XML = Format("XML", re.compile(r"[/+]xml"), markup.xml, re.compile(r"\s*<[?!A-Za-z_]").match, loose=True)
FORMATS = (
    _JSON_LINES,
    Format("JSON", re.compile(r"json"), _json, re.compile(r'\s*(\[\s*)?\{\s*"').match),
    Format("event stream", re.compile(r"event-stream"), _events, re.compile(r"(event:.*+\s*+)?data: ?[{\[]").match),
    Format("server components", re.compile(r"x-component"), components.read, components.looks_like),
    _HTML,
    _XML,
    Format("form", re.compile(r"x-www-form-urlencoded"), forms.urlencoded, loose=True),
    Format("CSV", re.compile(r"[/.-][ct]sv\b|-separated-|ms-excel"), tables.separated, tables.looks_separated),
)

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_XML_CHARSET = re.compile(rb"""<\?xml[^>]{0,80}encoding=["']([\w-]+)""")
_FILE_NAME = re.compile(r"\.[ct]sv\b", re.IGNORECASE)
_TEXTUAL = re.compile(r"text/|.*(json|xml|form-urlencoded|[ct]sv|ms-excel)")
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_PLAIN_JSON = {"application/json", "application/json; charset=utf-8"}
_UPLOADS = (pdf.MAGIC, b"PK\x03\x04")  # a request's stay digests, so that no report or capture quotes them
_WORTH_KEEPING = 1 << 18
_NO_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape"}  # Python's own; two take quadratic time


class Decoder:
    """Reads bodies within limits, and gRPC messages with an optional descriptor set."""

    def __init__(self, limits: Limits, descriptors: bytes = b"") -> None:
        self._limits, self._most = limits, limits.body_mb << 20
        self._descriptors = descriptors
        self._kept: list[tuple[Exchange, Any]] = []  # the last two large responses, which a finding reads again

    def response(self, exchange: Exchange) -> Any:
        """The result must not be changed."""
        return self._response(exchange)[0]

    def request(self, exchange: Exchange) -> Any:
        return self._decode(exchange, exchange.request_body, exchange.request_headers, response=False)[0]

    def responses(self, before: Exchange, after: Exchange) -> tuple[Any, Any]:
        (a, loose), (b, also_loose) = self._response(before), self._response(after)
        if not (loose or also_loose):
            return a, b
        self.forget()  # they are about to be changed
        return _agree_on_lists(a, b)

    def forget(self) -> None:
        self._kept = []

    def _response(self, exchange: Exchange) -> tuple[Any, bool]:
        if len(exchange.body) < _WORTH_KEEPING:
            return self._decode(exchange, exchange.body, exchange.headers, response=True)
        found = next((one for one in self._kept if one[0] is exchange), None)
        self._kept = [one for one in self._kept if one is not found][-1:]
        value, loose = (
            (found[1], False) if found else self._decode(exchange, exchange.body, exchange.headers, response=True)
        )
        self._kept += [] if loose else [(exchange, value)]
        return value, loose

    def _decode(self, exchange: Exchange, data: bytes, headers: dict[str, str], *, response: bool) -> tuple[Any, bool]:
        if exchange.socket:
            return messages.unpack(data, exchange.url), False
        if not data:
            return EMPTY, False
        content_type = headers.get("content-type", "")
        if content_type in _PLAIN_JSON:  # most bodies: skip the general route
            with suppress(ValueError):
                return (large_json if len(data) > large_json.LARGE else json_text).parse(data), False
        try:
            data = decompress(data, headers.get("content-encoding", ""), self._most)
            if content_type.startswith("application/grpc") and "json" not in content_type:
                from flagdiff.bodies import grpc

                method = "/".join(exchange.url.partition("?")[0].split("/")[-2:])
                return grpc.messages(data, method, self._descriptors, response=response, most=self._most), True
            if content_type.lower().startswith("multipart/"):
                return forms.multipart(data, content_type, self._part if response else self._sent_part), True
            if not response and data.startswith(_UPLOADS):
                return binary.digest(data), False
            name = headers.get("content-disposition") or exchange.url.partition("?")[0][-4:] if response else ""
            return self._file(data, content_type, name, "utf-8" if response and exchange.transcoded else None)
        except ValueError as error:
            return Unreadable(str(error), ""), False
        except archives.TooMany:
            what = f"a body holds more than {self._limits.members} files"
            raise FlagdiffError(f"{exchange.source}: {what}; if that is expected, raise limits.members") from None
        except TooLarge:
            what = f"a body decompresses to more than {self._most >> 20} MB"
            raise FlagdiffError(f"{exchange.source}: {what}; if that is expected, raise limits.body_mb") from None

    def _file(self, data: bytes, content_type: str, name: str = "", charset: str | None = None) -> _Body:
        if data.startswith((pdf.MAGIC, *_ZIP)):
            try:
                is_zip = data.startswith(_ZIP)
                return _Body(archives.read(data, self._limits, self._member) if is_zip else pdf.read(data, self._most))
            except ValueError:
                return _Body(binary.digest(data))
        label = content_type.partition(";")[0].lower() + (" .csv" if _FILE_NAME.search(name) else "")
        errors = "surrogateescape" if _TEXTUAL.match(label) else "strict"  # either way, unequal bytes stay unequal
        try:
            charset = "utf-16" if data.startswith(_UTF16) else charset or _charset(data, content_type)
            text = data.decode(charset, errors).removeprefix("\ufeff")
        except (ValueError, LookupError):
            return _Body(binary.digest(data))
        return _Body(binary.digest(data)) if "\x00" in text else _read(text, label)

    def _member(self, data: bytes, name: str) -> Any:
        if data.startswith(_ZIP):
            return binary.digest(data)
        value = self._file(data, "", name).value
        return (
            "".join(value.lines)
            if isinstance(value, Text)
            else binary.digest(data)
            if type(value) is Unreadable
            else value
        )

    def _part(self, data: bytes, content_type: str) -> Any:
        value = self._file(data, content_type).value
        return "".join(value.lines) if isinstance(value, Text) else value

    def _sent_part(self, data: bytes, content_type: str) -> Any:
        return binary.digest(data) if data.startswith(_UPLOADS) else self._part(data, content_type)


def is_plain_json(exchange: Exchange) -> bool:
    return exchange.headers.get("content-type") in _PLAIN_JSON and not exchange.socket


def status(exchange: Exchange) -> int | str:
    """The HTTP status, or the gRPC status where a call failed under HTTP 200."""
    code = exchange.headers.get("grpc-status")
    if code is None and exchange.headers.get("content-type", "").startswith("application/grpc-web"):
        from flagdiff.bodies import grpc

        code = grpc.status_in_body(exchange.body)
    return f"gRPC {code}" if exchange.status == 200 and code and code.isdecimal() and code != "0" else exchange.status


def statuses(before: Exchange, after: Exchange) -> tuple[int | str, int | str]:
    """A 304 with its cached body stands for a 200, unless the test itself asked for a 304 on both sides."""
    if (before.status, after.status) in ((200, 304), (304, 200)) and (before if before.status == 304 else after).body:
        return (before.status, after.status) if _asks_for_304(before) and _asks_for_304(after) else (200, 200)
    return status(before), status(after)


def _asks_for_304(exchange: Exchange) -> bool:
    sent = exchange.request_headers
    return ("if-none-match" in sent or "if-modified-since" in sent) and "sec-fetch-dest" not in sent


def _charset(data: bytes, content_type: str) -> str:
    """What the header or an XML prolog declares, where that is a character set."""
    declared, prolog = _CHARSET.search(content_type), _XML_CHARSET.match(data)
    with suppress(LookupError):
        name = codecs.lookup(declared[1] if declared else prolog[1].decode() if prolog else "utf-8").name
        return "utf-8" if name in _NO_CHARSETS else name
    return "utf-8"


def _read(text: str, label: str) -> _Body:
    labelled = next((form for form in FORMATS if form.label.search(label)), None)
    if labelled is not _JSON_LINES and (value := json_text.container(text)) is not ABSENT:
        return _Body(value)
    for form in _candidates(text, labelled):
        try:
            return _Body(form.read(text), form.loose)
        except json_text.CutOff:
            if text.strip() and (form is labelled or form is not _XML or text.startswith("<?xml")):
                return _Body(Unreadable(f"it is cut off, or not valid {form.name}", text[:200]))
        except ValueError:
            continue
    return _Body(markup.tags(text) if labelled is _XML else markup.plain(text))


def _candidates(text: str, labelled: Format | None) -> list[Format]:
    """The formats to try, in order. Many a fragment is XML too, and there the label settles it."""
    shown = [form for form in FORMATS if form.shows(text)] if labelled is not _JSON_LINES else []
    if _XML in shown and pages.may_be_fragment(text) and labelled is not _XML:
        return [_HTML] if labelled is _HTML else [_XML, _HTML]
    return shown if labelled is None or labelled in shown else [*shown, labelled]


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
