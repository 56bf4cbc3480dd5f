"""Newman's JSON report. Each request of the collection is a test, named after its folders."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

import msgspec
from msgspec import Meta, Raw, Struct, field

from flagdiff import text
from flagdiff.model.exchange import NO_RESPONSE, Exchange
from flagdiff.readers import har_entry
from flagdiff.readers.files import File, Store
from flagdiff.readers.survey import Candidate, Part, Survey

_OPENING = re.compile(r'\{\s*"collection"\s*:\s*\{')
_EXECUTIONS = re.compile(rb'"executions"\s*:\s*\[')

_Milliseconds = Annotated[float, Meta(ge=0, lt=1e14)]


class _Pair(Struct):
    key: str | None = None
    value: Any = None
    src: Any = None  # the name of a file that a form sent
    disabled: bool = False


class _Url(Struct):
    protocol: str = "http"
    host: list[str] = []
    port: str = ""
    path: list[str] = []
    query: list[_Pair] = []


class _Sent(Struct):
    mode: str = ""
    raw: str = ""
    urlencoded: list[_Pair] = []
    formdata: list[_Pair] = []
    graphql: dict[str, Any] = {}
    disabled: bool = False


class _Request(Struct):
    url: _Url = field(default_factory=_Url)
    method: str = "GET"
    header: list[_Pair] = []
    body: _Sent | None = None


class _Buffer(Struct):
    data: list[int]


class _Response(Struct, rename="camel"):
    code: int = NO_RESPONSE
    header: list[_Pair] = []
    stream: _Buffer | None = None
    response_time: _Milliseconds | None = None


class _Item(Struct):
    id: str = ""
    name: str = ""
    item: "list[_Item]" = []


class _Cursor(Struct):
    ref: str = ""


class _Execution(Struct):
    item: _Item
    cursor: _Cursor = field(default_factory=_Cursor)
    request: _Request | None = None
    response: _Response | None = None


class _Timings(Struct):
    started: _Milliseconds = 0
    completed: _Milliseconds = 0


class _Run(Struct):
    executions: list[Raw]  # a body is a list of numbers, so only one is parsed at a time
    timings: _Timings = field(default_factory=_Timings)


class _Collection(Struct):
    info: _Item = field(default_factory=_Item)
    item: list[_Item] = []


class _Report(Struct):
    collection: _Collection
    run: _Run


def survey(candidate: Candidate) -> Survey | None:
    if not _OPENING.match(candidate.opening):
        return None
    if not _EXECUTIONS.search(candidate.data):
        text.load_json(candidate.data, Raw)  # whole, it is an exported collection; else a report that is cut off
        return None
    digest = zlib.crc32(candidate.data)
    tests = _tests(candidate.data, candidate.file)
    part = partial(Part, format="newman", file=candidate.file, digest=digest)
    return Survey(
        parts=[part(title=name, start=calls[0].started, end=calls[-1].started) for name, calls in tests.items()]
    )


def read(store: Store, part: Part, assets: bool) -> list[Exchange]:
    tests = store.parsed(part.file, lambda data: _tests(text.as_utf8(data), part.file))
    return list(tests.get(part.title or "", ()))


def _tests(data: bytes, file: File) -> dict[str, list[Exchange]]:
    report = text.load_json(data, _Report)
    root, timings = report.collection.info.name, report.run.timings
    titles = dict(_titles(report.collection.item, (root,) if root else ()))
    tests: dict[str, list[Exchange]] = {}
    seen, clock = set(), timings.started / 1000
    for number, stored in enumerate(report.run.executions, 1):
        try:
            one = text.load_json(stored, _Execution)
            if one.request is None or (one.cursor.ref and one.cursor.ref in seen):
                continue  # a script's own request is listed as a copy of the one that it belongs to
            seen.add(one.cursor.ref)
            exchange = _exchange(one.request, one.response or _Response(), clock, timings.completed / 1000, file.source)
        except ValueError as error:
            raise ValueError(f"execution {number}: {text.explain(error)}") from None
        clock = clock and exchange.started + (exchange.ms or 0) / 1000
        tests.setdefault(titles.get(one.item.id, one.item.name), []).append(exchange)
    return tests


def _titles(items: list[_Item], above: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for item in items:
        yield item.id, " › ".join((*above, item.name))
        yield from _titles(item.item, (*above, item.name))


def _exchange(request: _Request, response: _Response, earliest: float, latest: float, source: str) -> Exchange:
    url, method, status = request.url, request.method.upper(), max(response.code, NO_RESPONSE)
    query = "&".join(
        f"{pair.key or ''}{'' if pair.value is None else f'={pair.value}'}" for pair in _enabled(url.query)
    )
    host = ".".join(url.host) + (url.port and f":{url.port}")
    sent, headers = _headers(request.header), _headers(response.header)
    is_empty = har_entry.has_no_body(method, status)
    return Exchange(
        method=method,
        url=f"{url.protocol}://{host}/{'/'.join(url.path)}{query and '?'}{query}",
        request_body=_sent(request.body, sent) if request.body and not request.body.disabled else b"",
        request_headers=sent,
        status=status,
        headers=headers,
        body=bytes(response.stream.data) if response.stream and not is_empty else b"",
        started=_started(headers, earliest, latest),
        ms=response.response_time,
        source=source,
        lost="" if response.stream or is_empty else har_entry.NOT_HELD,
    )


def _started(headers: dict[str, str], earliest: float, latest: float) -> float:
    """The report times only the whole run. The server's clock accounts for the pauses, where it fits into that."""
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        if earliest < (told := parsedate_to_datetime(headers.get("date", "")).timestamp()) <= latest:
            return told
    return earliest


def _enabled(pairs: list[_Pair]) -> list[_Pair]:
    return [pair for pair in pairs if not pair.disabled]


def _headers(pairs: list[_Pair]) -> dict[str, str]:
    return har_entry.header_map(har_entry.Pair(pair.key or "", pair.value) for pair in _enabled(pairs))


def _sent(body: _Sent, headers: dict[str, str]) -> bytes:
    """The report keeps a form's fields, and not its bytes."""
    if body.mode == "graphql":
        asked = dict(body.graphql)
        with suppress(ValueError, TypeError):
            asked["variables"] = msgspec.json.decode(asked.get("variables", ""))
        return msgspec.json.encode(asked)
    if body.mode not in ("urlencoded", "formdata"):
        return body.raw.encode()
    headers["content-type"] = "application/x-www-form-urlencoded"
    fields = _enabled(body.urlencoded if body.mode == "urlencoded" else body.formdata)
    return urlencode(
        [(pair.key or "", pair.src or "" if pair.value is None else pair.value) for pair in fields]
    ).encode()
