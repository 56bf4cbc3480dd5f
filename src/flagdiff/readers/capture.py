"""A run that a project captured: a zip with a head, a list of parts, and a file of calls for each part.

It keeps the parts as their own reader surveyed them, since which calls are a hook's and what a test is called
depend on the runs that it is later compared with.
"""

import base64
import json
from collections.abc import Collection
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from flagdiff import text
from flagdiff.model.exchange import Exchange
from flagdiff.readers import har_entry
from flagdiff.readers.files import File, Store
from flagdiff.readers.survey import Candidate, Part, Survey

T = TypeVar("T")

VERSION = 1
HEAD, PARTS = "flagdiff-run.json", "parts.json"
NO_ASSETS = "the run was captured without page_assets"
NO_PAGES = "the run was captured without its pages; capture it again"
NO_SOCKETS = "the run was captured without its sockets' messages; capture it again"

_BODIES = ("request_body", "body")
_NEVER = 1e300  # JSON has no infinity


class Head(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    captured: str  # ISO 8601, in UTC
    position: int  # among the project's runs
    tests: int
    calls: int
    key_id: str  # equal for runs in which a credential has the same stand-in
    mask: tuple[str, ...]  # the user's own secret names that were replaced
    page_assets: bool
    skipped: dict[str, int]


class _Versioned(Struct):
    version: int


def load_versioned(data: bytes, kind: type[T], newest: int) -> T:
    """Raises ValueError. The version is looked at first, since a newer file may have any shape."""
    version = text.load_json(data, _Versioned).version
    if version > newest:
        raise ValueError(f"version {version} is from a newer flagdiff; upgrade to read it")
    if version < 1:
        raise ValueError(f"there is no version {version}")
    return text.load_json(data, kind)


def read_head(store: Store, file: File) -> Head:
    return load_versioned(store.read(file.member(HEAD), "body_mb"), Head, VERSION)


def survey(candidate: Candidate) -> Survey | None:
    store, file = candidate.store, candidate.file
    if not (candidate.is_zip and HEAD in store.archive(file).NameToInfo):
        return None
    head = read_head(store, file)
    parts = []
    for stored in text.load_json(store.read(file.member(PARTS)), list[dict[str, Any]]):
        place = (file.path, (*file.members, stored.get("calls")), stored.get("name"))
        parts.append(msgspec.convert({**stored, "format": "capture", "file": place, "window": None}, Part))
    return Survey(
        parts=parts, skipped=head.skipped, unpacked=sum(one.file_size for one in store.archive(file).filelist)
    )


def read(store: Store, part: Part, assets: bool) -> list[Exchange]:
    shared = [(at, window) for at, window in enumerate(part.windows) if window.shared]
    exchanges = []
    for call in text.load_json(store.read(part.file), list[dict[str, Any]]):
        within = msgspec.convert(call.get("windows", ()), set[int])
        if next((window for at, window in shared if at in within), None) == part.window:
            exchanges.append(_exchange(call, assets))
    return exchanges


def _exchange(call: dict[str, Any], assets: bool) -> Exchange:
    for name in _BODIES:
        body = call.get(name, "")
        call[name] = body.encode() if type(body) is str else call.get(f"{name}_base64")
    exchange = msgspec.convert(call, Exchange)
    if not assets and exchange.role == "asset":
        return replace(exchange, body=b"", lost="")
    if "socket" not in call:  # captured before pages and sockets were read
        exchange = replace(exchange, incidental="prefetch" if har_entry.is_prefetch(exchange.request_headers) else "")
        if exchange.status == 101:
            return replace(exchange, socket=True, ms=None, lost=NO_SOCKETS, unkept=True)
    if exchange.role == "document" and exchange.lost == NO_ASSETS:
        is_whole = exchange.body or har_entry.has_no_body(exchange.method, exchange.status)
        return replace(exchange, lost="") if is_whole else replace(exchange, lost=NO_PAGES, unkept=True)
    return exchange


def dump_part(part: Part, member: str) -> dict[str, Any]:
    kept = {name: value for name, value in asdict(part).items() if name not in ("format", "file", "window")}
    windows = [window._replace(end=min(window.end, _NEVER)) for window in part.windows]
    return {"name": part.file.name, "calls": member, **kept, "windows": windows}


def dump_call(exchange: Exchange, windows: Collection[int]) -> dict[str, Any]:
    """`windows` are the positions of those of its part that it lies in."""
    call = asdict(exchange)
    for name in _BODIES:
        try:
            call[name] = call[name].decode()
        except UnicodeDecodeError:
            call[name], call[f"{name}_base64"] = None, base64.b64encode(call[name]).decode()
    return {**call, "windows": list(windows)} if windows else call


def dump(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # a lone surrogate in a header or a file's name
        return json.dumps(msgspec.to_builtins(value)).encode()
