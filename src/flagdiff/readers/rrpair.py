"""proxymock's RRPairs: markdown, JSON and JSON lines."""

import base64
import re
import uuid
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import msgspec
from msgspec import Struct, field

from flagdiff import text
from flagdiff.model.exchange import Exchange
from flagdiff.readers import har_entry, jsonl, rrpair_markdown
from flagdiff.readers.files import Store
from flagdiff.readers.survey import Candidate, Part, Survey, instant, span

_MARK = re.compile(rb'"msgType"\s*:\s*"rrpair"|"l7protocol"\s*:')
_ABSOLUTE = re.compile(r"https?://")  # as a client asks a proxy
_CHAOS = "x-speedscale-chaos"


class _Message(Struct, rename="camel"):
    method: str = "GET"
    absolute_url: str = ""
    url: str = "/"
    uri: str = ""
    host: str = ""
    query_params: dict[str, list[str]] | None = None  # protobuf's JSON may spell any empty value as null
    status_code: int = 0
    content_type: str = ""
    headers: dict[str, Any] | None = None
    trailers: dict[str, Any] | None = None
    body_base64: str = ""
    body: str = ""
    body_string: str = ""
    messages: list[Any] | None = None


class _Http(Struct):
    req: _Message
    res: _Message = field(default_factory=_Message)


class _Pair(Struct):
    http: _Http | None = None
    l7protocol: str = ""
    ts: str = ""
    duration: float | None = None
    elapsed: str = ""
    uuid: str = ""
    direction: str = "IN"
    tls: bool = field(name="isTls", default=False)
    tags: dict[str, str | None] | None = None
    incomplete: bool = False


def survey(candidate: Candidate) -> Survey | None:
    is_json = candidate.opening.startswith("{") and _MARK.search(candidate.data)
    if not (is_json or rrpair_markdown.START.match(candidate.opening)):
        return None
    pairs = [(pair.ts, None if pair.http else pair.l7protocol[:20] or "non-HTTP") for pair in _pairs(candidate)]
    skipped = Counter(f"{protocol} pairs" for _, protocol in pairs if protocol)
    start, end = span(instant(stamp) for stamp, _ in pairs)
    file, digest = candidate.file, zlib.crc32(candidate.data)
    part = Part(format="rrpair", file=file, title="", start=start, end=end, digest=digest, exchanges=len(pairs))
    return Survey(parts=[part] if skipped.total() < len(pairs) else [], skipped=dict(skipped))


def read(store: Store, part: Part, assets: bool) -> list[Exchange]:
    pairs = _pairs(Candidate(store, part.file))
    return [_to_exchange(pair, pair.http, part.file.source) for pair in pairs if pair.http]


def _pairs(candidate: Candidate) -> Iterator[_Pair]:
    is_json = candidate.opening.startswith("{")
    is_lines = is_json and not re.match(r"\{\s*\n", candidate.opening)
    data = candidate.data
    size = jsonl.longest(data) if is_lines else len(data)
    candidate.store.check_size(f"{candidate.file}: one exchange", size, "body_mb")
    if is_lines:
        yield from jsonl.each(data, _Pair)
    elif is_json:
        yield text.load_json(data, _Pair)
    else:
        yield msgspec.convert(rrpair_markdown.parse(data.decode()), _Pair, strict=False)


def _to_exchange(pair: _Pair, http: _Http, source: str) -> Exchange:
    request, response = http.req, http.res
    headers = _headers(response.headers) | _headers(response.trailers)
    if response.content_type:
        headers.setdefault("content-type", response.content_type)
    tags = {name.lower(): value or "" for name, value in (pair.tags or {}).items()}
    chaos = headers.get(_CHAOS) or tags.get(_CHAOS, "none")
    sent_status = re.search(r"(?:^|;)\s*status=(\d{3})", chaos)  # the stored status is the one from before the chaos
    status = int(sent_status[1]) if sent_status else max(response.status_code, 0)
    empty = har_entry.has_no_body(request.method.upper(), status)
    body, as_text = (b"", False) if empty else _body(response)
    dropped = tags.get("responsepayloaddropped") == "true" or headers.get("content-length", "0") != "0"
    lost = (
        har_entry.NOT_HELD if dropped and not (body or empty) else "" if as_text else har_entry.cut_short(body, headers)
    )
    return Exchange(
        method=request.method.upper(),
        url=_url(pair, request),
        request_headers=_headers(request.headers),
        request_body=_body(request)[0],
        status=status,
        headers=headers,
        body=body,
        started=instant(pair.ts),
        ms=float(pair.elapsed[:-1]) * 1000
        if re.fullmatch(r"\d{1,6}(\.\d+)?s", pair.elapsed)
        else _ms(pair.duration or 0),
        source=source,
        lost="the stream was not recorded to its end" if pair.incomplete else lost,
        transcoded=as_text,
        role="api" if chaos.strip() in ("", "none", "effect=none") else "chaos",
        direction="out" if pair.direction.upper() == "OUT" else "in",
        origin=tags.get("refuuid") or _dashed(pair.uuid),
    )


def _ms(duration: float) -> float | None:
    return duration if 0 <= duration < 1e9 else None


def _headers(headers: dict[str, Any] | None) -> dict[str, str]:
    return har_entry.header_map(har_entry.Pair(name, values) for name, values in (headers or {}).items())


def _url(pair: _Pair, request: _Message) -> str:
    query = urlencode(request.query_params or {}, doseq=True, errors="replace")
    target = request.uri or request.url + (query and "?") + query
    server = "" if _ABSOLUTE.match(target) else f"{'https' if pair.tls else 'http'}://{request.host}"
    url = request.absolute_url or server + target
    return re.sub(r"^(\w+://[^/]*?:\d+):\d+", r"\1", url)  # some versions write the proxy's port and the app's


def _body(message: _Message) -> tuple[bytes, bool]:
    if message.messages is not None:
        return msgspec.json.encode(message.messages), True
    if message.body_base64:
        return har_entry.from_base64(message.body_base64), False
    return (message.body or message.body_string).encode(), True


def _dashed(identifier: str) -> str:
    """The JSON form spells a uuid in base64, and the tags that refer to it spell it with dashes."""
    with suppress(ValueError):
        return str(uuid.UUID(bytes=base64.b64decode(identifier, validate=True)))
    return identifier
