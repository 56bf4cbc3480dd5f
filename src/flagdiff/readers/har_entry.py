"""A HAR entry as an exchange. Playwright's traces hold the same entries."""

import base64
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import orjson
from msgspec import Struct, field

from flagdiff.bodies import json_text, messages
from flagdiff.model.exchange import NO_RESPONSE, Exchange, Incidental, Role
from flagdiff.model.values import ABSENT
from flagdiff.readers import jsonl
from flagdiff.readers.files import File, Store
from flagdiff.readers.survey import instant

_REMEDY = "; to keep it, record through `flagdiff record`"
NOT_HELD = "the recording does not hold the body" + _REMEDY
NO_DOWNLOAD = "a browser keeps no body for a download" + _REMEDY
STREAMED = "the recorder did not keep the streamed body" + _REMEDY
MANGLED = "the recorder stored a binary body as text" + _REMEDY
NO_MESSAGES = "the recording holds no messages of the socket; Playwright 1.66 records them"

_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_STARTED = re.compile(rb'DateTime"(?<="startedDateTime")\s*:\s*"([^"]{10,40})"')  # a rare first letter is found sooner
_NEXT_COOKIE = re.compile(r", (?=[^\s;,=]+=)")
_API_TYPES = {"fetch", "xhr", "empty", "eventsource", "websocket", "ping"}
_DOCUMENT_TYPES = {"document", "iframe", "frame"}
_ASSET_MEDIA = re.compile(r"^(image|font|audio|video)/|css|javascript|ecmascript|font|wasm")
_CODE_MEDIA = re.compile(r"text/css|javascript|ecmascript|wasm")
_BINARY_MEDIA = re.compile(r"^(image/(?!svg)|font/|audio/|video/)|octet-stream|pdf|zip|officedocument|protobuf|msgpack")
_PREFETCH = ("sec-purpose", "purpose", "x-purpose", "x-moz", "x-sec-purpose")
_FRAMEWORK_PREFETCH = ("next-router-prefetch", "next-router-segment-prefetch", "x-middleware-prefetch")
_ABORTED = re.compile(r"ERR_ABORTED|NS_BINDING_ABORTED|cancell?ed", re.IGNORECASE)  # Chromium, Firefox, WebKit
_TEXT_FRAME, _BINARY_FRAME = 1, 2


class Pair(Struct, gc=False):
    name: str = ""
    value: Any = ""


class Content(Struct, gc=False):
    """A response's `content` or a request's `postData`."""

    text: str | None = None
    encoding: str | None = None
    size: float | None = None
    compression: float | None = None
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
    failure: Any = field(name="_failureText", default=None)
    error: Any = field(name="_error", default=None)


class Frame(Struct, gc=False):
    type: str = ""
    opcode: int = _TEXT_FRAME
    data: str = ""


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
    origin: Any = field(name="_origin", default="")
    polly_order: int | None = field(name="_order", default=None)
    frames: list[Frame] | None = field(name="_webSocketMessages", default=None)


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


def starts(data: bytes) -> list[float]:
    """When each entry started, found without parsing it."""
    return list(map(instant, _STARTED.findall(data)))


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
        if name == "set-cookie":  # some clients join cookies with commas, as they do other headers
            value = _NEXT_COOKIE.sub(joint, value)
        headers[name] = headers[name] + joint + value if name in headers else value
    return headers


def to_exchange(entry: Entry, attachments: Attachments, source: str, *, assets: bool) -> Exchange:
    """Without `assets`, the bodies of scripts, styles, images and fonts are not read."""
    request, response = entry.request, entry.response or Response()
    content, method, status = response.content or Content(), request.method.upper(), max(response.status or 0, 0)
    request_headers = header_map(request.headers or ())
    headers = header_map(response.headers or ())
    if response.trailers:
        headers.update(header_map(response.trailers))
    if (
        content.media
        and "content-type" not in headers
        and "/" in content.media
        and (status == 304 or not response.headers)
    ):
        headers["content-type"] = content.media
    role = _role(entry, status, request_headers, headers)
    sent = _sent(request.content, request_headers, attachments) if request.content else b""
    body, as_text, lost = b"", False, ""
    if is_socket := status == 101 or bool(entry.frames):
        sent, body, lost = _messages(entry, content, attachments)
    elif (status == 304 or not has_no_body(method, status)) and (assets or role in ("api", "document")):
        body, as_text, lost = _received(entry, content, headers, attachments)
        lost = "" if status == 304 else lost  # only a browser has the cached body to store
        if role == "api" and method == "GET" and _is_code(entry, request_headers, headers, body):
            role = "asset"
    return Exchange(
        method=method,
        url=request.url,
        request_headers=request_headers,
        request_body=sent,
        status=status,
        headers=headers,
        body=body,
        started=instant(entry.started),
        ms=entry.time if entry.time is not None and 0 <= entry.time < 1e9 and not is_socket else None,
        source=source,
        lost=lost,
        declared_size=int(content.size) if content.size and abs(content.size) < 1e15 else -1,
        transcoded=as_text,
        role=role,
        origin=entry.origin if type(entry.origin) is str else "",
        socket=is_socket,
        incidental="prefetch" if is_prefetch(request_headers) else _cut_off(entry, response, status, lost),
    )


def is_prefetch(sent: dict[str, str]) -> bool:
    if sent.keys().isdisjoint(_PREFETCH):
        return not sent.keys().isdisjoint(_FRAMEWORK_PREFETCH)
    return any("prefetch" in sent.get(name, "") for name in _PREFETCH)


def _cut_off(entry: Entry, response: Response, status: int, lost: str) -> Incidental:
    """A write that was answered did happen, whatever became of the answer."""
    if status != NO_RESPONSE and not (lost in (NOT_HELD, STREAMED) and entry.request.method.upper() == "GET"):
        return ""
    if failure := response.failure or response.error:
        return "cut off" if _ABORTED.search(str(failure)) else ""
    is_still_open = entry.pageref and not _is_api_call(entry) and -1 in (response.status, entry.time)
    return "cut off" if is_still_open else ""


def _received(
    entry: Entry, content: Content, headers: dict[str, str], attachments: Attachments
) -> tuple[bytes, bool, str]:
    """The body, whether it was stored as text, and why it is lost."""
    body: bytes | None = b""
    as_text = False
    if content.file or content.sha1:
        body, as_text = attachments.read(content), not _is_api_call(entry)
    elif content.text:
        body, as_text = _embedded(content, chunked=entry.polly_order is not None and "content-encoding" in headers)
        if as_text and not content.text.isascii() and _is_binary(content.text, headers):
            if "\ufffd" in content.text:
                return b"", False, MANGLED
            if len(content.text) == (content.size or 0) + (content.compression or 0):  # a byte for each character
                with suppress(UnicodeEncodeError):
                    body, as_text = content.text.encode("latin-1"), False
    elif "chunked" in headers.get("transfer-encoding", "") and "content-type" in headers and not _is_api_call(entry):
        body = None
    if body or (body is not None and _known_empty(content, headers)):
        return body, as_text, "" if as_text else cut_short(body, headers)
    if _kind(entry, {}) in _DOCUMENT_TYPES and _is_download(headers):
        return b"", False, NO_DOWNLOAD
    return b"", False, STREAMED if "transfer-encoding" in headers else NOT_HELD


def _is_binary(text: str, headers: dict[str, str]) -> bool:
    return text.startswith(("%PDF-", "PK\x03\x04")) or _BINARY_MEDIA.search(headers.get("content-type", "")) is not None


def _messages(entry: Entry, content: Content, attachments: Attachments) -> tuple[bytes, bytes, str]:
    """What a socket sent and received, and why that is lost. Ping, pong and close frames are the transport's."""
    frames = entry.frames
    if frames is None and (content.file or content.sha1) and (stored := attachments.read(content)) is not None:
        frames = list(jsonl.each(stored, Frame, content.file or content.sha1 or ""))
    sides: dict[bool, list[str | bytes]] = {True: [], False: []}
    for frame in frames or ():
        if frame.opcode in (_TEXT_FRAME, _BINARY_FRAME):
            sides[frame.type == "send"].append(frame.data if frame.opcode == _TEXT_FRAME else from_base64(frame.data))
    return messages.pack(sides[True]), messages.pack(sides[False]), NO_MESSAGES if frames is None else ""


def _is_api_call(entry: Entry) -> bool:
    return bool(entry.api_mark or entry.api_ref)


def _kind(entry: Entry, request_headers: dict[str, str]) -> str:
    """What a browser wanted the response for."""
    kind = (entry.resource_type or "").lower()
    return request_headers.get("sec-fetch-dest", "") if kind in ("", "other", "prefetch") else kind


def _is_download(headers: dict[str, str]) -> bool:
    return "attachment" in headers.get("content-disposition", "") or "html" not in headers.get("content-type", "html")


def _is_code(entry: Entry, request_headers: dict[str, str], headers: dict[str, str], body: bytes) -> bool:
    """A script or a style that a page fetched for itself. Some servers label their JSON as a script."""
    in_a_page = (entry.pageref or _kind(entry, request_headers)) and not _is_api_call(entry)
    if not (in_a_page and _CODE_MEDIA.search(headers.get("content-type", ""))):
        return False
    return json_text.container(body.decode(errors="replace")) is ABSENT


def _role(entry: Entry, status: int, request_headers: dict[str, str], headers: dict[str, str]) -> Role:
    if entry.fulfilled:
        return "faked"
    if _is_api_call(entry):
        return "api"
    if entry.request.url.startswith(("data:", "blob:")) or "access-control-request-method" in request_headers:
        return "asset"
    media = headers.get("content-type", "").lower()
    if "json" in media and entry.resource_type != "manifest":
        return "api"
    document: Role = "api" if 200 <= status < 300 and _is_download(headers) else "document"
    if kind := _kind(entry, request_headers):
        return "api" if kind in _API_TYPES else document if kind in _DOCUMENT_TYPES else "asset"
    accepts = request_headers.get("accept", "")
    if entry.pageref and accepts.startswith("text/html,") and "x-requested-with" not in request_headers:
        return document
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
