"""HAR files, from any producer."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from msgspec.structs import replace

from flagdiff import text
from flagdiff.model.exchange import Exchange
from flagdiff.readers import har_entry, har_stream
from flagdiff.readers.files import Store
from flagdiff.readers.survey import Candidate, Part, Survey, span

_LOG = re.compile(r'"log"\s*:\s*\{')
_OURS = re.compile(rb'"creator"\s*:\s*\{\s*"name"\s*:\s*"flagdiff"')
_TEST = re.compile(r'"_test"\s*:\s*("(?:[^"\\]|\\.)*")\s*,\s*"entries"')  # as `record` and `replay` write it
_ATTACHED = re.compile(rb'_(?<="_)(?:file|sha1)"\s*:\s*("(?:[^"\\]|\\.){0,1000}")')
_OVERLAP = 4096  # between two blocks; longer than what is searched for


def survey(candidate: Candidate) -> Survey | None:
    if not (candidate.opening.startswith("{") and (candidate.suffix == ".har" or _LOG.search(candidate.opening))):
        return None
    file, has_entries, digest, data = candidate.file, False, 0, b""
    times: list[float] = []
    names: set[bytes] = set()
    for block in har_stream.blocks(candidate.store, file):
        data, digest = data[-_OVERLAP:] + block, zlib.crc32(block, digest)
        has_entries = has_entries or har_stream.ENTRIES.search(data) is not None
        times += har_entry.starts(data)
        names.update(_ATTACHED.findall(data))
    if not has_entries:
        return None
    attached = []
    for name in sorted(names):
        with suppress(ValueError):
            attached.append(file.sibling(text.load_json(name, str)))
    start, end = span(times)
    title = text.load_json(named[1], str) if (named := _TEST.search(candidate.opening)) else None
    part = Part(format="har", file=file, title=title, start=start, end=end, digest=digest, exchanges=len(times))
    return Survey(parts=[part], attached=[body for body in attached if body and body != file])


def read(store: Store, part: Part, assets: bool) -> Iterator[Exchange]:
    attachments = har_entry.Attachments(store, part.file, lambda body: part.file.sibling(body.file or body.sha1 or ""))
    source = part.file.source
    for entry in chain.from_iterable(har_stream.batches(store, part.file)):
        exchange = har_entry.to_exchange(entry, attachments, source, assets=assets)
        if exchange.lost == har_entry.STREAMED and _is_known_empty(entry) and _OURS.search(store.head(part.file, 4096)):
            exchange = replace(exchange, lost="")
        yield exchange


def _is_known_empty(entry: har_entry.Entry) -> bool:
    """By a recorder that keeps streamed bodies, and gives a size of 0 to no other."""
    return bool(entry.response and entry.response.content and entry.response.content.size == 0)
