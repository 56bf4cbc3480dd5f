"""HAR files, from any producer."""

import re
import zlib
from contextlib import suppress

import orjson
from msgspec import Struct

from flagdiff import text
from flagdiff.model.exchange import Exchange
from flagdiff.readers import har_entry
from flagdiff.readers.files import Store
from flagdiff.readers.survey import Candidate, Part, Survey

_LOG = re.compile(r'"log"\s*:\s*\{')
_ENTRIES = re.compile(rb'"entries"\s*:\s*\[')
_ATTACHED = re.compile(rb'"_(?:file|sha1)"\s*:\s*("(?:[^"\\]|\\.)*")')


class _Log(Struct):
    entries: list[har_entry.Entry]


class _Har(Struct):
    log: _Log


def survey(candidate: Candidate) -> Survey | None:
    looks_like_one = candidate.opening.startswith("{") and _LOG.search(candidate.opening)
    if not (looks_like_one and _ENTRIES.search(candidate.data)):
        return None
    data, file = candidate.data, candidate.file
    start, end = har_entry.time_span(data)
    attached = []
    for name in _ATTACHED.findall(data):
        with suppress(ValueError):
            attached.append(file.sibling(orjson.loads(name)))
    part = Part(format="har", file=file, title=None, start=start, end=end, digest=zlib.crc32(data))
    return Survey(parts=[part], attached=[body for body in attached if body and body != file])


def read(store: Store, part: Part, assets: bool) -> list[Exchange]:
    entries = text.load_json(store.read(part.file), _Har).log.entries
    attachments = har_entry.Attachments(store, part.file, lambda body: part.file.sibling(body.file or body.sha1 or ""))
    exchanges = []
    entries.reverse()
    while entries:  # each entry is freed as it is used, which halves the peak for a large file
        exchanges.append(har_entry.to_exchange(entries.pop(), attachments, part.file.source, assets=assets))
    return exchanges
