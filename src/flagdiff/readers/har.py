"""HAR files, from any producer."""

import re
import zlib
from contextlib import suppress

from msgspec import Raw, Struct

from flagdiff import text
from flagdiff.model.exchange import Exchange
from flagdiff.readers import har_entry
from flagdiff.readers.files import Store
from flagdiff.readers.survey import Candidate, Part, Survey

_LOG = re.compile(r'"log"\s*:\s*\{')
_ENTRIES = re.compile(rb'"entries"\s*:\s*\[')
_ATTACHED = re.compile(rb'"_(?:file|sha1)"\s*:\s*("(?:[^"\\]|\\.){0,1000}")')


class _Log(Struct):
    entries: list[Raw]  # views of the file, so that only one entry at a time is held twice


class _Har(Struct):
    log: _Log


def survey(candidate: Candidate) -> Survey | None:
    looks_like_one = candidate.opening.startswith("{") and (
        candidate.suffix == ".har" or _LOG.search(candidate.opening)
    )
    if not (looks_like_one and _ENTRIES.search(candidate.data)):
        return None
    data, file = candidate.data, candidate.file
    start, end = har_entry.time_span(data)
    attached = []
    for name in _ATTACHED.findall(data):
        with suppress(ValueError):
            attached.append(file.sibling(text.load_json(name, str)))
    part = Part(format="har", file=file, title=None, start=start, end=end, digest=zlib.crc32(data))
    return Survey(parts=[part], attached=[body for body in attached if body and body != file])


def read(store: Store, part: Part, assets: bool) -> list[Exchange]:
    entries = text.load_json(text.as_utf8(store.read(part.file)), _Har).log.entries
    store.check_size(f"{part.file}: one exchange", max(map(len, entries), default=0), "body_mb")
    attachments = har_entry.Attachments(store, part.file, lambda body: part.file.sibling(body.file or body.sha1 or ""))
    exchanges, source = [], part.file.source
    for number, stored in enumerate(entries, 1):
        try:
            entry = text.load_json(stored, har_entry.Entry)
        except ValueError as error:
            raise ValueError(f"entry {number}: {text.explain(error)}") from None
        exchanges.append(har_entry.to_exchange(entry, attachments, source, assets=assets))
    return exchanges
