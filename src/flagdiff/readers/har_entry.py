"""A HAR entry as an exchange. Playwright's traces hold the same entries."""

import base64
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlencode

import orjson
from msgspec import Struct, field

from flagdiff.bodies import json_text
from flagdiff.model.exchange import NO_RESPONSE, Exchange, Role
from flagdiff.model.values import ABSENT
from flagdiff.readers.files import File, Store
from flagdiff.readers.survey import instant, span

NOT_HELD = "the recording does not hold the body"

_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_STARTED = re.compile(rb'"startedDateTime"\s*:\s*"([^"]{10,40})"')
_API_TYPES = {"fetch", "xhr", "empty", "eventsource", "websocket", "ping"}
_DOCUMENT_TYPES = {"document", "iframe", "frame"}
_ASSET_MEDIA = re.compile(r"^(image|font|audio|video)/|css|javascript|ecmascript|font|wasm")


class Pair(Struct, gc=False):
    name: str = ""
    value: Any = ""


class Content(Struct, gc=False):
    """A response's `content` or a request's `postData`."""

    text: str | None = None
    encoding: str | None = None
    size: float | None = None
    media: str | None = field(name="mimeType", default=None)
    params: list[Pair] | None = None
    file: str | None = field(name="_file", default=None)
    sha1: str | None = field(name="_sha1", default=None)
    binary: bool = field(name="_isBinary", default=False)


class Request(Struct, gc=False):
    method: str
    url: str
    headers: list[Pair] | None = None
    content: Content | None = field(name="postData", default=None)


class Response(Struct, gc=False):
    status: int | None = None
    headers: list[Pair] | None = None
    trailers: list[Pair] | None = field(name="_trailers", default=None)
    content: Content | None = None


class Entry(Struct, gc=False):
    request: Request
    response: Response | None = None
    started: Any = field(name="startedDateTime", default=None)  # some traces have {} here
    time: float | None = None
    pageref: Any = None
    monotonic: float = field(name="_monotonicTime", default=0)
    resource_type: str | None = field(name="_resourceType", default=None)
    api_mark: Any = field(name="_apiRequest", default=None)
    api_ref: Any = field(name="_apiRequestRef", default=None)
    fulfilled: bool = field(name="_wasFulfilled", default=False)
    polly_order: int | None = field(name="_order", default=None)


class Attachments:
    """Bodies that one recording keeps in files of their own."""

    def __init__(self, store: Store, recording: File, locate: Callable[[Content], File | None]) -> None:
        self._store, self._recording, self._locate = store, recording, locate
        self._total = 0

    def read(self, content: Content) -> bytes | None:
        if (file := self._locate(content)) is None:
            return None
        try:
            data = self._store.read(file, "body_mb")
        except OSError:
            return None
        self._total += len(data)
        self._store.check_size(self._recording, self._total, "file_mb")
        return data


def time_span(data: bytes) -> tuple[float, float]:
    return span(map(instant, _STARTED.findall(data)))


def has_no_body(method: str, status: int) -> bool:
    return method == "HEAD" or status < 200 or status in (204, 205) or 300 < status < 400


def cut_short(body: bytes, headers: dict[str, str]) -> str:
    """Only for bytes that were stored as they came: a recorder that stores text may have changed its length."""
    length = headers.get("content-length", "")
    if not (body and length.isdecimal() and len(body) < float(length)) or "content-encoding" in headers:
        return ""
    is_whole = json_text.container(body.decode(errors="replace")) is not ABSENT  # redacted or compacted, and so shorter
    return "" if is_whole else "the recorder cut the body off"


def from_base64(text: str) -> bytes:
    """Either alphabet, wrapped or not, padded or not. Raises ValueError, where a lenient decoder drops characters."""
    data = text.encode().translate(_URL_SAFE, b" \t\r\n").rstrip(b"=")
    try:
        return base64.b64decode(data + b"=" * (-len(data) % 4), validate=True)
    except ValueError:
        raise ValueError("a body is not valid base64") from None


def header_map(pairs: Iterable[Pair]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for pair in pairs:
        name, value = pair.name.lower(), pair.value
        joint = "\n" if name == "set-cookie" else ", "
        if type(value) is not str:
            value = joint.join(map(str, value)) if type(value) is list else str(value)
        headers[name] = headers[name] + joint + value if name in headers else value
    return headers


def to_exchange(entry: Entry, attachments: Attachments, source: str, *, assets: bool) -> Exchange:
    """Without `assets`, the bodies of page loads are not read."""
    request, response = entry.request, entry.response or Response()
    content, method, status = response.content or Content(), request.method.upper(), max(response.status or 0, 0)
    request_headers = header_map(request.headers or ())
    headers = header_map(response.headers or ())
    if response.trailers:
        headers.update(header_map(response.trailers))
    if content.media and "content-type" not in headers and "/" in content.media and not response.headers:
        headers["content-type"] = content.media
    role = _role(entry, request_headers, headers)
    body: bytes | None = b""
    as_text = False
    if status != NO_RESPONSE and not has_no_body(method, status) and (assets or role == "api"):
        if content.file or content.sha1:
            body, as_text = attachments.read(content), not _is_api_call(entry)
        elif content.text:
            body, as_text = _embedded(content, chunked=entry.polly_order is not None and "content-encoding" in headers)
        if body == b"" and not _known_empty(content, headers):
            body = None
    return Exchange(
        method=method,
        url=request.url,
        request_headers=request_headers,
        request_body=_sent(request.content, request_headers, attachments) if request.content else b"",
        status=status,
        headers=headers,
        body=body or b"",
        started=instant(entry.started),
        ms=entry.time if entry.time is not None and 0 <= entry.time < 1e9 else None,
        source=source,
        lost=NOT_HELD if body is None else "" if as_text else cut_short(body, headers),
        declared_size=int(content.size) if content.size and abs(content.size) < 1e15 else -1,
        transcoded=as_text,
        role=role,
    )


def _is_api_call(entry: Entry) -> bool:
    return bool(entry.api_mark or entry.api_ref)


def _role(entry: Entry, request_headers: dict[str, str], headers: dict[str, str]) -> Role:
    if entry.fulfilled:
        return "faked"
    if _is_api_call(entry):
        return "api"
    if entry.request.url.startswith(("data:", "blob:")) or "access-control-request-method" in request_headers:
        return "asset"
    media = headers.get("content-type", "").lower()
    if "json" in media and entry.resource_type != "manifest":
        return "api"
    kind = (entry.resource_type or "").lower()
    if kind in ("", "other"):
        kind = request_headers.get("sec-fetch-dest", "")
    if kind:
        return "api" if kind in _API_TYPES else "document" if kind in _DOCUMENT_TYPES else "asset"
    accepts = request_headers.get("accept", "")
    if entry.pageref and accepts.startswith("text/html,") and "x-requested-with" not in request_headers:
        return "document"
    return "asset" if entry.pageref and _ASSET_MEDIA.search(media or accepts) else "api"


def _known_empty(content: Content, headers: dict[str, str]) -> bool:
    """Recorders give a size of 0 for a body that they missed, too, so the headers come first."""
    if "content-length" in headers or headers.get("content-encoding", "identity") != "identity":
        return headers.get("content-length", "").strip() == "0"
    return content.size == 0 or (content.text == "" and (content.size or 0) <= 0)


def _embedded(content: Content, *, chunked: bool) -> tuple[bytes | None, bool]:
    """The body, and whether it was stored as text. Polly.js stores compressed bodies as a JSON list of chunks."""
    text, is_base64 = content.text or "", (content.encoding or "").lower() == "base64"
    if is_base64 or content.binary or chunked:
        try:
            chunks = orjson.loads(text) if text.startswith('["') else [text] if is_base64 or content.binary else None
            if chunks:
                return b"".join(from_base64(chunk) if is_base64 else bytes.fromhex(chunk) for chunk in chunks), False
        except (ValueError, TypeError, AttributeError):
            if is_base64:
                return None, False
    return text.encode(), True


def _sent(content: Content, headers: dict[str, str], attachments: Attachments) -> bytes:
    if content.media:
        headers.setdefault("content-type", content.media)
    if content.file or content.sha1:
        return attachments.read(content) or b""
    if content.text:
        return _embedded(content, chunked=False)[0] or b""
    return urlencode([(pair.name, pair.value) for pair in content.params or ()], errors="replace").encode()
