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
_CHAOS = "x-speedscale-chaos"


class _Message(Struct, rename="camel"):
    method: str = "GET"
    absolute_url: str = ""
    url: str = "/"
    uri: str = ""
    host: str = ""
    query_params: dict[str, list[str]] = {}
    status_code: int = 0
    content_type: str = ""
    headers: dict[str, Any] = {}
    trailers: dict[str, Any] = {}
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
    duration: float = 0
    elapsed: str = ""
    uuid: str = ""
    direction: str = "IN"
    tls: bool = field(name="isTls", default=False)
    tags: dict[str, str] = {}
    incomplete: bool = False


def survey(candidate: Candidate) -> Survey | None:
    is_json = candidate.opening.startswith("{") and _MARK.search(candidate.data)
    if not (is_json or _is_markdown(candidate.opening)):
        return None
    pairs = list(_pairs(candidate.data))
    skipped = Counter(f"{pair.l7protocol[:20] or 'non-HTTP'} pairs" for pair in pairs if pair.http is None)
    start, end = span(instant(pair.ts) for pair in pairs)
    part = Part(format="rrpair", file=candidate.file, title="", start=start, end=end, digest=zlib.crc32(candidate.data))
    return Survey(parts=[part] if skipped.total() < len(pairs) else [], skipped=dict(skipped))


def read(store: Store, part: Part, assets: bool) -> list[Exchange]:
    pairs = _pairs(Candidate(store, part.file).data)
    return [_to_exchange(pair, pair.http, part.file.source) for pair in pairs if pair.http]


def _is_markdown(opening: str) -> bool:
    return opening.startswith(("### REQUEST", "### RESPONSE", "SPEEDSCALE GRPC RECORDING"))


def _pairs(data: bytes) -> Iterator[_Pair]:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not data.startswith(b"{"):
        yield msgspec.convert(rrpair_markdown.parse(text.decode(data)), _Pair, strict=False)
    elif re.match(rb"\{\s*\n", data):
        yield text.load_json(data, _Pair)
    else:
        yield from jsonl.each(data, _Pair)


def _to_exchange(pair: _Pair, http: _Http, source: str) -> Exchange:
    request, response = http.req, http.res
    headers = _headers({**response.headers, **response.trailers})
    if response.content_type:
        headers.setdefault("content-type", response.content_type)
    tags = {name.lower(): value for name, value in pair.tags.items()}
    chaos = headers.get(_CHAOS) or tags.get(_CHAOS, "none")
    sent_status = re.search(r"(?:^|;)\s*status=(\d{3})", chaos)  # the stored status is the one from before the chaos
    status = int(sent_status[1]) if sent_status else max(response.status_code, 0)
    empty = har_entry.has_no_body(request.method, status)
    body, as_text = (b"", False) if empty else _body(response)
    dropped = tags.get("responsepayloaddropped") == "true" or headers.get("content-length", "0") != "0"
    lost = "the recording does not hold the body" if dropped and not (body or empty) else ""
    return Exchange(
        method=request.method.upper(),
        url=_url(pair, request),
        request_headers=_headers(request.headers),
        request_body=_body(request)[0],
        status=status,
        headers=headers,
        body=body,
        started=instant(pair.ts),
        ms=float(pair.elapsed[:-1]) * 1000 if re.fullmatch(r"\d{1,6}(\.\d+)?s", pair.elapsed) else _ms(pair.duration),
        source=source,
        lost="the stream was not recorded to its end" if pair.incomplete else lost,
        transcoded=as_text,
        role="api" if chaos.strip() in ("none", "effect=none") else "chaos",
        direction="out" if pair.direction.upper() == "OUT" else "in",
        origin=tags.get("refuuid") or _dashed(pair.uuid),
    )


def _ms(duration: float) -> float | None:
    return duration if 0 <= duration < 1e9 else None


def _headers(headers: dict[str, Any]) -> dict[str, str]:
    return har_entry.header_map(har_entry.Pair(name, values) for name, values in headers.items())


def _url(pair: _Pair, request: _Message) -> str:
    query = urlencode(request.query_params, doseq=True, errors="replace")
    target = request.uri or request.url + (query and "?") + query
    url = request.absolute_url or f"{'https' if pair.tls else 'http'}://{request.host}{target}"
    return re.sub(r"^(\w+://[^/]*?:\d+):\d+", r"\1", url)  # some versions write the proxy's port and the app's


def _body(message: _Message) -> tuple[bytes, bool]:
    if message.messages is not None:
        return msgspec.json.encode(message.messages), True
    if message.body_base64:
        return base64.b64decode(message.body_base64), False
    return (message.body or message.body_string).encode(errors="backslashreplace"), True


def _dashed(identifier: str) -> str:
    """The JSON form spells a uuid in base64, and the tags that refer to it spell it with dashes."""
    with suppress(ValueError):
        return str(uuid.UUID(bytes=base64.b64decode(identifier, validate=True)))
    return identifier
