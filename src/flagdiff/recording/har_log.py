"""Writes calls as HAR 1.2, one file for each test. A file is whole after every call."""

import base64
import hashlib
import json
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from flagdiff import text
from flagdiff.bodies.compression import TooLarge, decompress
from flagdiff.errors import FlagdiffError

Headers = list[tuple[str, str]]

MOST_BYTES = 64 << 20  # of one body; in base64 it is still within the default of limits.body_mb
UNNAMED = "suite"

_END = b"\n]}}\n"
_UNSAFE = re.compile(r'[\x00-\x1f\x7f\\:*?"<>|\ud800-\udfff]|^[. ]|[. ]$|^$')  # on Windows, or in an artifact
_MOST_NAME_BYTES = 200


@dataclass
class Call:
    """One exchange, filled in as it happens."""

    method: str
    url: str
    request_headers: Headers
    request_body: bytearray = field(default_factory=bytearray)
    status: int = 0
    reason: str = ""
    headers: Headers = field(default_factory=list)
    body: bytearray = field(default_factory=bytearray)
    whole: bool = False  # the body came to its end
    failure: str = ""
    messages: list[dict[str, Any]] | None = None  # of a WebSocket
    marks: dict[str, Any] = field(default_factory=dict)  # further keys of the entry
    started: float = field(default_factory=time.time)
    answered: float = 0
    ended: float = 0

    def header(self, name: str) -> str:
        return header(self.headers, name)

    @property
    def is_stream(self) -> bool:
        """It is normal for the client to be the one that ends it."""
        return "event-stream" in self.header("content-type")

    def add_message(self, kind: str, data: str | bytes) -> None:
        """As Chrome's HAR export has them."""
        opcode, stored = (1, data) if isinstance(data, str) else (2, base64.b64encode(data).decode())
        self.messages = self.messages or []
        self.messages.append({"type": kind, "time": time.time(), "opcode": opcode, "data": stored})


def header(headers: Headers, name: str) -> str:
    return ", ".join(value for key, value in headers if key.lower() == name)


def keep(body: bytearray, chunk: bytes) -> None:
    if len(body) <= MOST_BYTES:
        body += chunk


def fresh_folder(folder: Path) -> Path:
    """Files of an earlier run would pass for tests of this one."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise FlagdiffError(f"{folder}: is not empty; record into a new folder, or delete this one")
    except OSError as error:
        raise FlagdiffError(f"{folder}: cannot be written ({text.explain(error)})") from None
    return folder


class HarLog:
    def __init__(self, folder: Path) -> None:
        self.folder = fresh_folder(folder)
        self.calls = self.answered = 0
        self._files: dict[str, Path] = {}
        self._taken: set[str] = set()
        self._creator = {"name": "flagdiff", "version": version("flagdiff")}

    @property
    def tests(self) -> int:
        return len(self._files)

    def add(self, test: str, call: Call) -> None:
        """One write puts the entry and the closing brackets in place of the old ones."""
        entry = json.dumps(_entry(call)).encode()
        path = self._files.get(test) or self._path_for(test)
        try:
            if test in self._files:
                _append(path, entry)
            else:
                head = json.dumps({"log": {"version": "1.2", "creator": self._creator, "_test": test, "entries": []}})
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(head.removesuffix("]}}").encode() + b"\n" + entry + _END)
        except OSError as error:
            raise FlagdiffError(f"{path}: cannot be written ({text.explain(error)})") from None
        self._files[test] = path
        self.calls += 1
        self.answered += bool(call.status)

    def _path_for(self, test: str) -> Path:
        """The test's name where it can be a path; else as much of it as can, and a digest to keep it apart."""
        parts = [_UNSAFE.sub("_", part) for part in test.replace("::", " › ").split("/")]
        name = "/".join(parts).encode()[:_MOST_NAME_BYTES].decode(errors="ignore")
        if name != test.replace("::", " › ") or name.casefold() in self._taken or ".har/" in name.casefold():
            name = f"{name.replace('/', '_')}-{hashlib.sha256(test.encode(errors='replace')).hexdigest()[:8]}"
        self._taken.add(name.casefold())
        return self.folder / f"{name}.har"


def _append(path: Path, entry: bytes) -> None:
    with path.open("r+b", buffering=0) as file:
        end = file.seek(-len(_END), os.SEEK_END)
        try:
            rest = memoryview(b",\n" + entry + _END)
            while rest:
                rest = rest[file.write(rest) :]
        except OSError:  # a full disk costs this call, and not those before it
            file.truncate(end + len(_END))
            file.seek(end)
            file.write(_END)
            raise


def _entry(call: Call) -> dict[str, Any]:
    ended = call.ended or time.time()
    answered = call.answered or ended
    wait, receive = (max(round(span * 1000, 3), 0) for span in (answered - call.started, ended - answered))
    common = {"httpVersion": "HTTP/1.1", "cookies": [], "headersSize": -1}
    request: dict[str, Any] = {
        "method": call.method,
        "url": call.url.encode(errors="surrogateescape").decode(errors="backslashreplace"),
        "headers": _pairs(call.request_headers),
        "queryString": _pairs(parse_qsl(call.url.partition("?")[2], keep_blank_values=True)),
        "bodySize": len(call.request_body),
        **common,
    }
    if 0 < len(call.request_body) <= MOST_BYTES:
        request["postData"] = {"mimeType": header(call.request_headers, "content-type")}
        request["postData"] |= _stored(bytes(call.request_body))
    response = {
        "status": call.status,
        "statusText": call.reason,
        "headers": _pairs(call.headers),
        "content": {"mimeType": call.header("content-type"), **_content(call)},
        "redirectURL": call.header("location"),
        "bodySize": len(call.body),
        **common,
        **({"_failureText": call.failure} if call.failure else {}),
    }
    socket = {} if call.messages is None else {"_resourceType": "websocket", "_webSocketMessages": call.messages}
    return {
        "startedDateTime": datetime.fromtimestamp(call.started, UTC).isoformat(timespec="microseconds"),
        "time": round(wait + receive, 3),
        "request": request,
        "response": response,
        "cache": {},
        "timings": {"send": 0, "wait": wait, "receive": receive},
        **socket,
        **call.marks,
    }


def _content(call: Call) -> dict[str, Any]:
    """Part of a body would pass for all of it, so it is left out, and compares as lost."""
    if len(call.body) > MOST_BYTES or not (call.whole or (call.is_stream and not call.failure)):
        return {"size": -1}
    body = bytes(call.body)
    if encoding := call.header("content-encoding"):
        with suppress(ValueError, TooLarge):  # a reader will say what is wrong with it
            body = decompress(body, encoding, MOST_BYTES)
    return {"size": len(body), **_stored(body)}


def _stored(body: bytes) -> dict[str, str]:
    try:
        return {"text": body.decode()}
    except UnicodeDecodeError:
        return {"text": base64.b64encode(body).decode(), "encoding": "base64"}


def _pairs(pairs: Headers) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]
